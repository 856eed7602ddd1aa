//! The one connection to a container. It is the standard input and output of `docker exec` or
//! `kubectl exec`, and carries all commands, files and network connections. So the container never has
//! to reach this machine, and needs no network at all.

mod frame;
mod streams;

use std::{
    collections::HashMap,
    convert::Infallible,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use nightjar_exec::process::{Child, Process, Reader};
use nightjar_model::{
    runner::RunnerError,
    text::{clip, one_line},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream},
    sync::{mpsc, oneshot, watch},
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::helper;
use frame::Frame;
use streams::Streams;

const PING_INTERVAL: Duration = Duration::from_secs(5);
/// The helper waits longer, so that the worker is the first to know.
const MAX_SILENCE: Duration = Duration::from_secs(45);
/// For a task, which may have to carry a large repository over a slow line.
const TASK_TIME_LIMIT: Duration = Duration::from_mins(60);
const MAX_SAID_BYTES: u64 = 64 * 1024;

/// It lasts until it is dropped.
pub(crate) struct Link {
    shared: Arc<Shared>,
    _carrying: JoinSet<()>,
}

struct Shared {
    streams: Arc<Streams>,
    commands: Mutex<Commands>,
    state: watch::Sender<State>,
}

#[derive(Clone)]
enum State {
    Connecting,
    Connected,
    Lost(String),
}

#[derive(Default)]
struct Commands {
    last_id: u32,
    running: HashMap<u32, (oneshot::Sender<Exit>, mpsc::UnboundedSender<Connection>)>,
}

/// A command, with every path as the container has it.
#[derive(Default)]
pub(crate) struct Request {
    pub folder: String,
    /// Those of the container's loopback that lead to the worker while it runs.
    pub ports: Vec<u16>,
    pub variables: Vec<Variable>,
    pub words: Vec<String>,
}

/// A change to the image's own variables.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Variable {
    Set(String, String),
    FromSecret(String),
    Unset(String),
}

pub(crate) struct Started {
    pub stdin: DuplexStream,
    pub stdout: DuplexStream,
    pub stderr: DuplexStream,
    pub connections: mpsc::UnboundedReceiver<Connection>,
    pub ending: Ending,
}

/// One that a command has made to `port`.
pub(crate) struct Connection {
    pub port: u16,
    pub reader: DuplexStream,
    pub writer: DuplexStream,
}

pub(crate) struct Ending {
    id: u32,
    exit: oneshot::Receiver<Exit>,
    shared: Arc<Shared>,
}

pub(crate) struct Exit {
    pub code: u8,
    /// Whether the system has killed a process meanwhile, for want of memory.
    pub ran_out_of_memory: bool,
}

impl Link {
    /// `client` has been started with the helper's loader.
    pub(crate) async fn over(client: Child) -> Result<Self, RunnerError> {
        let (to_helper, frames) = mpsc::channel(4);
        let shared = Arc::new(Shared {
            streams: Streams::new(to_helper),
            commands: Mutex::default(),
            state: watch::Sender::new(State::Connecting),
        });
        let mut carrying = JoinSet::new();
        carrying.spawn(shared.clone().carry(client, frames));
        let mut state = shared.state.subscribe();
        let link = Self { shared, _carrying: carrying };
        state.wait_for(|it| !matches!(it, State::Connecting)).await.ok();
        link.shared.require_connection().map(|()| link)
    }

    pub(crate) fn require_connection(&self) -> Result<(), RunnerError> {
        self.shared.require_connection()
    }

    /// When it ends, the helper ends all that it has started.
    pub(crate) async fn start_command(&self, request: Request) -> Started {
        self.start(frame::USERS_COMMAND, request).await
    }

    /// Starts one of the helper's own functions in `folder`. The first of `words` is its name.
    pub(crate) async fn start_task(&self, folder: &str, words: Vec<String>) -> Child {
        let request = Request { folder: folder.into(), words, ..Request::default() };
        let Started { stdin, stdout, stderr, ending, .. } = self.start(frame::TASK, request).await;
        Child {
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            stderr: Box::new(stderr),
            process: Process::remote(async |stop| Ok(ending.wait_or_stop(stop).await?.code)),
        }
    }

    /// Sees such a task to its end.
    pub(crate) async fn run_task(
        &self,
        folder: &str,
        words: Vec<String>,
        input: impl AsyncRead + Unpin,
        output: impl AsyncWrite + Unpin,
    ) -> Result<(), RunnerError> {
        let ended = self.start_task(folder, words).await.pipe(input, output, TASK_TIME_LIMIT).await;
        self.require_connection()?;
        match ended.map_err(|error| RunnerError::Transfer(error.to_string()))? {
            ended if ended.status.success() => Ok(()),
            ended => Err(RunnerError::Transfer(last_words(&ended.stderr))),
        }
    }

    /// For a task that only prints a few words.
    pub(crate) async fn ask(
        &self,
        task: &str,
        arguments: &[String],
    ) -> Result<String, RunnerError> {
        let mut answer = vec![0; MAX_SAID_BYTES as usize];
        let mut room = io::Cursor::new(&mut answer[..]);
        let words = [&[task.to_owned()], arguments].concat();
        self.run_task(helper::ROOT, words, tokio::io::empty(), &mut room).await?;
        let length = room.position() as usize;
        Ok(String::from_utf8_lossy(&answer[..length]).into_owned())
    }

    async fn start(&self, kind: u8, request: Request) -> Started {
        let Shared { streams, .. } = &*self.shared;
        let (report_exit, exit) = oneshot::channel();
        let (report_connection, connections) = mpsc::unbounded_channel();
        let id = {
            let mut commands = self.shared.commands();
            commands.last_id += 2;
            let id = commands.last_id;
            commands.running.insert(id, (report_exit, report_connection));
            id
        };
        let (stdout, stderr) = (streams.reader(id), streams.reader(id + 1));
        streams.send(Frame { kind, id, payload: request.encode() }).await;
        let stdin = streams.writer(id);
        if self.require_connection().is_err() {
            self.shared.end_all();
        }
        let ending = Ending { id, exit, shared: self.shared.clone() };
        Started { stdin, stdout, stderr, connections, ending }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.shared.lose("Nightjar has closed it".into());
    }
}

impl Ending {
    pub(crate) async fn wait_or_stop(mut self, stop: impl Future) -> Result<Exit, RunnerError> {
        let exit = tokio::select! {
            exit = &mut self.exit => exit,
            () = async { drop(stop.await) } => {
                self.shared.streams.send(Frame::empty(frame::STOP, self.id)).await;
                self.exit.await
            }
        };
        self.shared.require_connection().or_else(|lost| exit.as_ref().map(drop).or(Err(lost)))?;
        exit.map_err(|gone| RunnerError::ConnectionLost(gone.to_string()))
    }
}

impl Request {
    fn encode(self) -> Vec<u8> {
        let ports = Vec::from_iter(self.ports.iter().map(u16::to_string)).join(",");
        let start = [self.folder, ports, self.variables.len().to_string()];
        let variables = self.variables.into_iter().map(|variable| match variable {
            Variable::Set(name, value) => format!("={name}={value}"),
            Variable::FromSecret(name) => format!("${name}"),
            Variable::Unset(name) => format!("-{name}"),
        });
        let fields = start.into_iter().chain(variables).chain(self.words);
        Vec::from_iter(fields.map(|it| it.replace('\0', ""))).join("\0").into_bytes()
    }
}

impl Shared {
    /// Ends when the link is lost.
    async fn carry(self: Arc<Self>, client: Child, frames: mpsc::Receiver<Frame>) {
        let Child { stdin, stdout, mut stderr, process } = client;
        let mut said = Vec::new();
        let cause = {
            let mut listening = std::pin::pin!(async {
                (&mut stderr).take(MAX_SAID_BYTES).read_to_end(&mut said).await?;
                tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await
            });
            let mut has_heard_all = false;
            let Err(cause) = tokio::select! {
                ended = self.receive(stdout) => ended,
                ended = transmit(stdin, frames) => ended,
                never = async {
                    listening.as_mut().await.ok();
                    has_heard_all = true;
                    std::future::pending().await
                } => never,
            };
            if !has_heard_all {
                timeout(Duration::from_secs(1), listening).await.ok();
            }
            cause
        };
        drop(process);
        self.lose(match cause.kind() {
            io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe if said.is_empty() => {
                "it was closed from the other side".into()
            }
            io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe => last_words(&said),
            _ => cause.to_string(),
        });
    }

    async fn receive(&self, from: Reader) -> io::Result<Infallible> {
        let mut from = BufReader::new(from);
        let silent = |_| io::Error::other(format!("no answer for {} s", MAX_SILENCE.as_secs()));
        loop {
            let frame = timeout(MAX_SILENCE, Frame::read(&mut from)).await.map_err(silent)??;
            match (frame.kind, &frame.payload[..]) {
                (frame::PING, _) => drop(self.state.send_replace(State::Connected)),
                (frame::EXITED, &[code, memory]) => {
                    if let Some((report, _)) = self.commands().running.remove(&frame.id) {
                        report.send(Exit { code, ran_out_of_memory: memory != 0 }).ok();
                    }
                    self.streams.take(Frame::empty(frame::REFUSED, frame.id))?;
                }
                (frame::CONNECTED, _) if self.streams.are_too_many() => {
                    return Err(io::Error::other("the container has made too many connections"));
                }
                (frame::CONNECTED, &[a, b, c, d, high, low]) => {
                    let connection = Connection {
                        port: u16::from_be_bytes([high, low]),
                        reader: self.streams.reader(frame.id),
                        writer: self.streams.writer(frame.id),
                    };
                    let command = u32::from_be_bytes([a, b, c, d]);
                    if let Some((_, report)) = self.commands().running.get(&command) {
                        report.send(connection).ok();
                    }
                }
                _ => self.streams.take(frame)?,
            }
        }
    }

    fn require_connection(&self) -> Result<(), RunnerError> {
        match &*self.state.borrow() {
            State::Lost(why) => Err(RunnerError::ConnectionLost(why.clone())),
            State::Connecting | State::Connected => Ok(()),
        }
    }

    fn lose(&self, why: String) {
        self.state.send_replace(State::Lost(why));
        self.end_all();
    }

    fn end_all(&self) {
        self.commands().running.clear();
        self.streams.end_all();
    }

    fn commands(&self) -> MutexGuard<'_, Commands> {
        self.commands.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn transmit(
    mut to: impl AsyncWrite + Unpin,
    mut frames: mpsc::Receiver<Frame>,
) -> io::Result<Infallible> {
    to.write_all(helper::PROGRAM.as_bytes()).await?;
    let mut next_ping = std::pin::pin!(sleep(PING_INTERVAL));
    loop {
        let frame = tokio::select! {
            Some(frame) = frames.recv() => frame,
            () = &mut next_ping => {
                next_ping.set(sleep(PING_INTERVAL));
                Frame::empty(frame::PING, 0)
            }
        };
        to.write_all(&frame.bytes()).await?;
        to.flush().await?;
    }
}

/// The end of what a program has printed, as one short line.
pub(crate) fn last_words(printed: &[u8]) -> String {
    let printed = String::from_utf8_lossy(printed);
    // Docker ends with advice, and kubectl logs each of its tries before it says the same plainly.
    let is_noise = |line: &str| ["--help", "Unhandled Error"].iter().any(|it| line.contains(it));
    let lines = Vec::from_iter(printed.lines().filter(|it| !it.trim().is_empty() && !is_noise(it)));
    let last = one_line(&lines[lines.len().saturating_sub(2)..].join(" "));
    clip(last.trim_end_matches('.'), 400)
}
