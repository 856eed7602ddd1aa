//! The reaper on Linux. As a subreaper, it becomes the parent of whatever is orphaned below it, in
//! any session. It signals only its own children, whose ids cannot be reused until it has waited.

use std::{
    collections::BTreeSet,
    fs, io,
    pin::pin,
    process::Command,
    time::{Duration, Instant},
};

use landlock::{Ruleset, RulesetAttr, Scope};
use nix::{
    errno::Errno,
    sys::{
        prctl,
        signal::{Signal, kill, killpg},
        wait::{WaitPidFlag, WaitStatus, waitpid},
    },
    unistd::{Pid, getpid},
};
use tokio::signal::unix::{SignalKind, signal};

use super::{GRACE, STOPPED};

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Shuts off the sockets that have no file to hide, on which an X server or an older session bus
/// listens. On kernels before 6.12 this does nothing.
pub(super) fn forbid_abstract_sockets() -> io::Result<()> {
    let restrict =
        || Ruleset::default().scope(Scope::AbstractUnixSocket)?.create()?.restrict_self();
    restrict().map(drop).map_err(io::Error::other)
}

/// Runs `command` until it ends, `stop` does, or the worker dies, and then ends all that it started.
/// Returns an exit code as a shell would.
pub(super) async fn watch(
    command: &mut Command,
    stop: impl Future,
    is_orphaned: impl Fn() -> bool,
) -> io::Result<i32> {
    let mut stop = pin!(stop);
    let mut deaths = signal(SignalKind::child())?;
    prctl::set_child_subreaper(true)?;
    prctl::set_pdeathsig(Signal::SIGTERM)?;
    if is_orphaned() {
        return Ok(STOPPED);
    }
    let leader = Pid::from_raw(command.spawn()?.id().cast_signed());
    let code = loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::Exited(pid, code)) if pid == leader => break Ok(code),
            Ok(WaitStatus::Signaled(pid, signal, _)) if pid == leader => {
                break Ok(128 + signal as i32);
            }
            Ok(WaitStatus::StillAlive) => tokio::select! {
                _ = deaths.recv() => {}
                _ = &mut stop => break Ok(STOPPED),
            },
            Ok(_) => {}
            Err(error) => break Err(error.into()),
        }
    };
    end_descendants();
    code
}

/// Ends every child. Each hands its own children over, so this goes on until there is none.
fn end_descendants() {
    // The reaper leads this group, and has caught the signal for itself. As the first process of a
    // sandbox its id is 1, which stands for every process in that sandbox.
    killpg(getpid(), Signal::SIGTERM).ok();
    let start = Instant::now();
    let mut asked = BTreeSet::new();
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::StillAlive) => {}
            Err(Errno::ECHILD) => return,
            _ => continue,
        }
        let is_late = start.elapsed() > GRACE;
        let signalled = children().filter(|child| match asked.insert(*child) {
            _ if is_late => kill(*child, Signal::SIGKILL).is_ok(),
            true => kill(*child, Signal::SIGTERM).is_ok(),
            false => true,
        });
        // What is left then runs as another user, as after `sudo`, and cannot be ended from here.
        if signalled.count() == 0 && start.elapsed() > GRACE + GRACE / 3 {
            return;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn children() -> impl Iterator<Item = Pid> {
    let parent = format!("PPid:\t{}", getpid());
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
        let status = fs::read(entry.path().join("status")).ok()?;
        String::from_utf8_lossy(&status).lines().any(|line| line == parent).then_some(pid)
    })
}
