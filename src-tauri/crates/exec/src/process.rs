//! Child processes that cannot prompt anyone and cannot run for ever.
//!
//! One that might ask a question leads a session of its own, so it has no terminal to ask on.
//! Each one's whole process group ends with it.

use std::{
    io,
    pin::pin,
    process::{ExitStatus, Output, Stdio},
    sync::Mutex,
    time::Duration,
};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{ChildStderr, ChildStdout, Command},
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

/// How a child is set apart from the worker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Apart {
    Session,
    /// For a program that never asks a question. It starts sooner, as the worker need not fork.
    Group,
}

/// How a process ended, in words: `exit code 2`, `signal: 9 (SIGKILL)`.
pub fn describe(status: ExitStatus) -> String {
    status.code().map_or_else(|| status.to_string(), |code| format!("exit code {code}"))
}

/// Runs `command` to its end and returns what it printed.
pub async fn capture(
    command: Command,
    input: &[u8],
    limit: Duration,
) -> Result<Output, ProcessError> {
    capture_in(Apart::Session, command, input, limit).await
}

pub async fn capture_in(
    apart: Apart,
    command: Command,
    input: &[u8],
    limit: Duration,
) -> Result<Output, ProcessError> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (kept_out, kept_err) = (&mut stdout, &mut stderr);
    let read = move |mut out: ChildStdout, mut err: ChildStderr| async move {
        let read_stderr = async {
            (&mut err).take(MAX_STDERR_BYTES).read_to_end(kept_err).await?;
            tokio::io::copy(&mut err, &mut tokio::io::sink()).await
        };
        tokio::try_join!(out.read_to_end(kept_out), read_stderr).map(drop)
    };
    match supervise(apart, command, input, sleep(limit), read).await? {
        Ending::Exited(status) => Ok(Output { status, stdout, stderr }),
        Ending::Stopped(()) => Err(ProcessError::TimedOut(limit)),
    }
}

/// Runs `command` until it ends or `stop` does, passing on each line as it is printed.
pub async fn stream<Why>(
    command: Command,
    input: &[u8],
    stop: impl Future<Output = Why>,
    on_line: impl FnMut(Pipe, &str),
) -> Result<Ending<Why>, ProcessError> {
    stream_in(Apart::Session, command, input, stop, on_line).await
}

pub async fn stream_in<Why>(
    apart: Apart,
    command: Command,
    input: &[u8],
    stop: impl Future<Output = Why>,
    on_line: impl FnMut(Pipe, &str),
) -> Result<Ending<Why>, ProcessError> {
    let on_line = &Mutex::new(on_line);
    let read = |out, err| async move {
        tokio::try_join!(lines(Pipe::Stdout, out, on_line), lines(Pipe::Stderr, err, on_line))
            .map(drop)
    };
    supervise(apart, command, input, stop, read).await
}

async fn lines(
    pipe: Pipe,
    from: impl AsyncRead + Unpin,
    on_line: &Mutex<impl FnMut(Pipe, &str)>,
) -> io::Result<()> {
    let (mut from, mut line) = (BufReader::new(from), Vec::new());
    while (&mut from).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await? > 0 {
        if let Ok(mut on_line) = on_line.lock() {
            on_line(pipe, String::from_utf8_lossy(&line).trim_end());
        }
        line.clear();
    }
    Ok(())
}

async fn supervise<Why, Reading: Future<Output = io::Result<()>>>(
    apart: Apart,
    command: Command,
    input: &[u8],
    stop: impl Future<Output = Why>,
    read: impl FnOnce(ChildStdout, ChildStderr) -> Reading,
) -> Result<Ending<Why>, ProcessError> {
    let program = command.as_std().get_program().to_string_lossy().into_owned();
    let supervised = async {
        let mut group = Group::spawn(apart, command)?;
        let pipes = (
            group.leader.stdin().take(),
            group.leader.stdout().take(),
            group.leader.stderr().take(),
        );
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let feed = async move {
            // A program need not read its input.
            stdin.write_all(input).await.ok();
            drop(stdin);
            std::future::pending().await
        };
        let mut reading = pin!(async {
            tokio::select! { read = read(stdout, stderr) => read, never = feed => never }
        });
        let mut living = pin!(group.live_until(stop));
        tokio::select! {
            ending = &mut living => {
                timeout(PIPE_GRACE, reading).await.unwrap_or(Ok(()))?;
                ending
            }
            read = &mut reading => read.and(living.await),
        }
    };
    supervised.await.map_err(|cause| ProcessError::Io { program, cause })
}

/// A child and all that it starts without leaving its group (on Windows, its job).
struct Group {
    leader: Box<dyn ChildWrapper>,
    has_ended: bool,
}

impl Group {
    #[cfg_attr(windows, expect(unused_variables, reason = "a job object serves for both"))]
    fn spawn(apart: Apart, mut command: Command) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        match apart {
            Apart::Session => command.wrap(process_wrap::tokio::ProcessSession),
            Apart::Group => command.wrap(process_wrap::tokio::ProcessGroup::leader()),
        };
        #[cfg(windows)]
        // Killing on drop also has the system end the job when the worker dies.
        command.wrap(process_wrap::tokio::KillOnDrop).wrap(process_wrap::tokio::JobObject);
        #[cfg(windows)]
        // The app has no console, so each child would open one. The job object would overwrite a
        // flag that was set on the command itself.
        command.wrap(process_wrap::tokio::CreationFlags(CREATE_NO_WINDOW));
        Ok(Self { leader: command.spawn()?, has_ended: false })
    }

    async fn live_until<Why>(
        &mut self,
        stop: impl Future<Output = Why>,
    ) -> io::Result<Ending<Why>> {
        // The inner child is the leader alone; waiting on the wrapper would wait for stragglers too.
        let ending = tokio::select! {
            status = self.leader.inner_mut().wait() => Ending::Exited(status?),
            why = stop => Ending::Stopped(why),
        };
        if matches!(ending, Ending::Stopped(_)) {
            self.ask_to_end();
            timeout(GRACE, self.leader.inner_mut().wait()).await.ok();
        }
        // This fails when the group is empty, which is what we want of it.
        self.leader.start_kill().ok();
        self.leader.inner_mut().wait().await?;
        self.has_ended = true;
        Ok(ending)
    }

    fn ask_to_end(&mut self) {
        #[cfg(unix)]
        const SIGTERM: i32 = 15;
        #[cfg(unix)]
        self.leader.signal(SIGTERM).ok();
        #[cfg(windows)]
        self.leader.start_kill().ok();
    }
}

impl Drop for Group {
    /// Asks rather than kills, so that git removes its lock files.
    fn drop(&mut self) {
        if !self.has_ended {
            self.ask_to_end();
        }
    }
}
