//! A small process between the worker and an agent, a check or a long git command, so that nothing
//! they start outlives them, even if the worker is killed. It is this same program.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(not(target_os = "linux"), test))]
mod macos;

use std::{
    env,
    ffi::OsString,
    fs::File,
    io,
    path::Path,
    process::{self, Command},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

#[cfg(target_os = "linux")]
use linux::watch;
#[cfg(not(target_os = "linux"))]
use macos::watch;
use nix::{
    sys::signal::Signal,
    unistd::{getpid, getppid},
};
use tokio::signal::unix::{SignalKind, signal};

/// The first argument with which a program runs as the reaper. The worker's id, the lock and the
/// command follow.
const COMMAND: &str = "__reaper";
const SANDBOXED_COMMAND: &str = "__reaper-of-sandbox";
/// Shorter than the worker's own patience with the reaper.
const GRACE: Duration = Duration::from_secs(3);
const STOPPED: i32 = 128 + Signal::SIGTERM as i32;

static IS_ENABLED: AtomicBool = AtomicBool::new(false);

/// What to put in front of a command. Nothing, if this program cannot be a reaper.
pub(crate) fn prefix(lock: &Path, is_sandboxed: bool) -> Vec<OsString> {
    // Linux's name for it still works after an upgrade has replaced the program's file.
    let program =
        if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { env::current_exe() };
    let role = if is_sandboxed { SANDBOXED_COMMAND } else { COMMAND };
    match program {
        Ok(program) if IS_ENABLED.load(Ordering::Relaxed) => {
            vec![program.into(), role.into(), getpid().to_string().into(), lock.into()]
        }
        _ => Vec::new(),
    }
}

/// Lets `prefix` use this program. If this process was started as a reaper, does that work and exits.
pub(crate) fn enable() {
    IS_ENABLED.store(true, Ordering::Relaxed);
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [role, worker, lock, program, rest @ ..] = &arguments[..] else { return };
    if role != COMMAND && role != SANDBOXED_COMMAND {
        return;
    }
    let run = || {
        // A worker that starts after a crash waits for this lock before it touches a worktree.
        let lock = File::options().create(true).append(true).open(lock)?;
        lock.lock_shared()?;
        #[cfg(target_os = "linux")]
        if role == SANDBOXED_COMMAND {
            linux::forbid_abstract_sockets()?;
        }
        run_to_end(Command::new(program).args(rest), || *worker != *getppid().to_string())
    };
    process::exit(run().unwrap_or_else(|error: io::Error| {
        eprintln!("{} could not be run: {error}", program.display());
        127
    }));
}

/// Runs `command`, and ends all that it started when it ends, when this process is asked to, or when
/// its parent dies. Returns an exit code as a shell would.
pub(crate) fn run_to_end(command: &mut Command, is_orphaned: impl Fn() -> bool) -> io::Result<i32> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut request = signal(SignalKind::terminate())?;
        watch(command, request.recv(), is_orphaned).await
    })
}
