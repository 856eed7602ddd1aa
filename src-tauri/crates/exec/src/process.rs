//! Supervises child processes, so that they cannot prompt anyone and cannot run for ever.
//!
//! One that might ask a question leads a session of its own, so it has no terminal to ask on.
//! Each one's whole process group ends with it.

use std::{
    any::Any,
    io,
    pin::pin,
    process::{ExitStatus, Output, Stdio},
    sync::Mutex,
    time::Duration,
};

use nightjar_model::runner::RunnerError;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, BufReader},
    process::Command,
    sync::oneshot,
    task::JoinHandle,
    time::{sleep, timeout},
};

/// Between asking a process to end and killing it.
const GRACE: Duration = Duration::from_secs(5);
/// How long a pipe may stay open after the group has gone: a daemon may have inherited it.
const PIPE_GRACE: Duration = Duration::from_secs(2);
/// A longer line arrives in pieces, so that memory stays bounded.
const MAX_LINE_BYTES: u64 = 16 * 1024 * 1024;
const MAX_STDERR_BYTES: u64 = 1024 * 1024;
#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("{0} was not found, or cannot be run. Install it, or give its full path")]
    NotFound(String),
    #[error("{program} could not be run: {cause}")]
    Io { program: String, cause: io::Error },
    #[error("no answer within {} s", .0.as_secs())]
    TimedOut(Duration),
    #[error(transparent)]
    Runner(#[from] RunnerError),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pipe {
    Stdout,
    Stderr,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending<Why> {
    Exited(ExitStatus),
    Stopped(Why),
}

/// How a process ended, in words: `exit code 2`, `signal: 9 (SIGKILL)`.
pub fn describe(status: ExitStatus) -> String {
    status.code().map_or_else(|| status.to_string(), |code| format!("exit code {code}"))
}

fn exit_status(code: u8) -> ExitStatus {
    #[cfg(unix)]
    return std::os::unix::process::ExitStatusExt::from_raw(i32::from(code) << 8);
    #[cfg(windows)]
    return std::os::windows::process::ExitStatusExt::from_raw(code.into());
}

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;

/// A command that has started. `capture` and `stream` see it to its end. For an exchange in both
/// directions, use its parts.
pub struct Child {
    pub stdin: Box<dyn AsyncWrite + Send + Unpin>,
    pub stdout: Reader,
    pub stderr: Reader,
    pub process: Process,
}

impl Child {
    /// Starts `command` in a group of its own, and if it `may_prompt` in a session of its own.
    pub(crate) fn spawn(command: Command, may_prompt: bool) -> Result<Self, ProcessError> {
        let program = command.as_std().get_program().to_string_lossy().into_owned();
        let failed = |cause| ProcessError::Io { program: program.clone(), cause };
        let mut leader = spawn_leader(command, may_prompt).map_err(failed)?;
        let pipes = (leader.stdin().take(), leader.stdout().take(), leader.stderr().take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(failed(io::ErrorKind::BrokenPipe.into()));
        };
        Ok(Self {
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            stderr: Box::new(stderr),
            process: Process { program, state: State::Running(leader), kept: None },
        })
    }

    /// Keeps `value` for as long as the process is supervised.
    pub fn keeping(mut self, value: impl Any + Send + Sync) -> Self {
        self.process.kept = Some(Box::new(value));
        self
    }

    /// One that has printed this and exited, for a fake workspace to return.
    pub fn exited(code: u8, stdout: &str, stderr: &str) -> Self {
        let state = State::Ended(exit_status(code));
        Self {
            stdin: Box::new(tokio::io::sink()),
            stdout: Box::new(io::Cursor::new(stdout.to_owned())),
            stderr: Box::new(io::Cursor::new(stderr.to_owned())),
            process: Process { program: String::new(), state, kept: None },
        }
    }

    /// Gives it `input`, waits for its end, and returns what it printed.
    pub async fn capture(self, input: &[u8], limit: Duration) -> Result<Output, ProcessError> {
        let mut stdout = Vec::new();
        let output = self.pipe(input, &mut stdout, limit).await?;
        Ok(Output { stdout, ..output })
    }

    /// Like `capture`, for more than fits in memory. What it prints goes to `output` instead.
    pub async fn pipe(
        self,
        input: impl AsyncRead + Unpin,
        mut output: impl AsyncWrite + Unpin,
        limit: Duration,
    ) -> Result<Output, ProcessError> {
        let mut stderr = Vec::new();
        let kept_err = &mut stderr;
        let read = move |mut out: Reader, mut err: Reader| async move {
            let read_stderr = async {
                (&mut err).take(MAX_STDERR_BYTES).read_to_end(kept_err).await?;
                tokio::io::copy(&mut err, &mut tokio::io::sink()).await
            };
            tokio::try_join!(tokio::io::copy(&mut out, &mut output), read_stderr).map(drop)
        };
        match self.supervise(input, sleep(limit), read).await? {
            Ending::Exited(status) => Ok(Output { status, stdout: Vec::new(), stderr }),
            Ending::Stopped(()) => Err(ProcessError::TimedOut(limit)),
        }
    }

    /// Gives it `input`, and passes on each line that it prints, until it ends or `stop` does.
    pub async fn stream<Why>(
        self,
        input: &[u8],
        stop: impl Future<Output = Why>,
        on_line: impl FnMut(Pipe, &str),
    ) -> Result<Ending<Why>, ProcessError> {
        let on_line = &Mutex::new(on_line);
        let read = |out, err| async move {
            tokio::try_join!(lines(Pipe::Stdout, out, on_line), lines(Pipe::Stderr, err, on_line))
                .map(drop)
        };
        self.supervise(input, stop, read).await
    }

    async fn supervise<Why, Reading: Future<Output = io::Result<()>>>(
        self,
        mut input: impl AsyncRead + Unpin,
        stop: impl Future<Output = Why>,
        read: impl FnOnce(Reader, Reader) -> Reading,
    ) -> Result<Ending<Why>, ProcessError> {
        let Self { mut stdin, stdout, stderr, mut process } = self;
        let program = process.program.clone();
        let feed = async move {
            // A program need not read its input.
            tokio::io::copy(&mut input, &mut stdin).await.ok();
            drop(stdin);
            std::future::pending().await
        };
        let mut reading = pin!(async {
            tokio::select! { read = read(stdout, stderr) => read, never = feed => never }
        });
        let mut waiting = pin!(process.wait_or_stop(stop));
        let (read, ending) = tokio::select! {
            ending = &mut waiting => (timeout(PIPE_GRACE, reading).await.unwrap_or(Ok(())), ending),
            read = &mut reading => (read, waiting.await),
        };
        read.map_err(|cause| ProcessError::Io { program, cause }).and(ending)
    }
}

async fn lines(
    pipe: Pipe,
    from: Reader,
    on_line: &Mutex<impl FnMut(Pipe, &str)>,
) -> io::Result<()> {
    let mut from = BufReader::new(from);
    let mut line = Vec::new();
    while (&mut from).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await? > 0 {
        if let Ok(mut on_line) = on_line.lock() {
            on_line(pipe, String::from_utf8_lossy(&line).trim_end());
        }
        line.clear();
    }
    Ok(())
}

/// A child and all that it starts without leaving its group (on Windows, its job).
pub struct Process {
    program: String,
    state: State,
    kept: Option<Box<dyn Any + Send + Sync>>,
}

enum State {
    Running(Box<dyn ChildWrapper>),
    /// Dropping the sender asks it to end.
    Remote(Option<oneshot::Sender<()>>, JoinHandle<Result<u8, RunnerError>>),
    Ended(ExitStatus),
}

impl Process {
    /// One that runs elsewhere. `supervise` sees it to its end, and returns its exit code. It goes on
    /// if this is dropped, and has to stop the command when the future that it is given ends.
    pub fn remote<Supervising>(supervise: impl FnOnce(oneshot::Receiver<()>) -> Supervising) -> Self
    where
        Supervising: Future<Output = Result<u8, RunnerError>> + Send + 'static,
    {
        let (stop, stopped) = oneshot::channel();
        let state = State::Remote(Some(stop), tokio::spawn(supervise(stopped)));
        Self { program: "the container's command".into(), state, kept: None }
    }

    /// Waits until the child exits or `stop` ends, and then ends all that is left of its group.
    pub async fn wait_or_stop<Why>(
        &mut self,
        stop: impl Future<Output = Why>,
    ) -> Result<Ending<Why>, ProcessError> {
        let failed = |cause| ProcessError::Io { program: self.program.clone(), cause };
        let (status, why) = match &mut self.state {
            State::Ended(status) => (*status, None),
            State::Running(leader) => wait_for_group(&mut **leader, stop).await.map_err(failed)?,
            State::Remote(asking, task) => {
                let (ended, why) = tokio::select! {
                    ended = &mut *task => (ended, None),
                    why = stop => {
                        *asking = None;
                        (task.await, Some(why))
                    }
                };
                let code = ended.map_err(|panic| failed(panic.into()))?;
                // The caller's reason comes first, even if the container has been lost meanwhile.
                (exit_status(if why.is_some() { code.unwrap_or(1) } else { code? }), why)
            }
        };
        self.state = State::Ended(status);
        Ok(why.map_or(Ending::Exited(status), Ending::Stopped))
    }
}

async fn wait_for_group<Why>(
    leader: &mut dyn ChildWrapper,
    stop: impl Future<Output = Why>,
) -> io::Result<(ExitStatus, Option<Why>)> {
    // The inner child is the leader alone; waiting on the wrapper would wait for stragglers too.
    let why = tokio::select! {
        status = leader.inner_mut().wait() => status.map(|_| None)?,
        why = stop => Some(why),
    };
    if why.is_some() {
        ask_to_end(leader);
        timeout(GRACE, leader.inner_mut().wait()).await.ok();
    }
    // This fails when the group is empty, which is what we want of it.
    leader.start_kill().ok();
    Ok((leader.inner_mut().wait().await?, why))
}

impl Drop for Process {
    /// Asks rather than kills, so that git removes its lock files.
    fn drop(&mut self) {
        if let State::Running(leader) = &mut self.state {
            ask_to_end(&mut **leader);
        }
    }
}

#[cfg_attr(windows, expect(unused_variables, reason = "a job object serves for both"))]
fn spawn_leader(mut command: Command, may_prompt: bool) -> io::Result<Box<dyn ChildWrapper>> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    if may_prompt {
        command.wrap(process_wrap::tokio::ProcessSession);
    } else {
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
    }
    #[cfg(windows)]
    // Killing on drop also has the system end the job when the worker dies.
    command.wrap(process_wrap::tokio::KillOnDrop).wrap(process_wrap::tokio::JobObject);
    #[cfg(windows)]
    // The app has no console, so each child would open one. The job object would overwrite a
    // flag that was set on the command itself.
    command.wrap(process_wrap::tokio::CreationFlags(CREATE_NO_WINDOW));
    command.spawn()
}

fn ask_to_end(leader: &mut dyn ChildWrapper) {
    #[cfg(unix)]
    leader.signal(nix::sys::signal::Signal::SIGTERM as i32).ok();
    #[cfg(windows)]
    leader.start_kill().ok();
}
