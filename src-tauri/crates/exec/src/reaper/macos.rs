//! The reaper on macOS, which has no subreaper. It reads the process table twice a second and notes
//! each descendant. It misses one that leaves its group and loses its parent between two readings.

use std::{
    collections::BTreeSet,
    io,
    os::unix::process::ExitStatusExt,
    pin::pin,
    process::Command,
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::{Pid, getpid},
};

use super::{GRACE, STOPPED};

const INTERVAL: Duration = Duration::from_millis(500);

/// Identifies a process. An id may be used again, but not with the same start time.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Process {
    id: i32,
    started: String,
}

/// The command's processes that lived at the last reading.
struct Descendants(BTreeSet<Process>);

/// Runs `command` until it ends, `stop` does, or the worker dies, and then ends all that it started.
/// Returns an exit code as a shell would.
pub(super) async fn watch(
    command: &mut Command,
    stop: impl Future,
    is_orphaned: impl Fn() -> bool,
) -> io::Result<i32> {
    let command = std::mem::replace(command, Command::new(""));
    let mut leader = tokio::process::Command::from(command).spawn()?;
    let mut descendants = Descendants(BTreeSet::new());
    let mut stop = pin!(stop);
    let code = loop {
        tokio::select! {
            status = leader.wait() => {
                break status.map(|it| it.code().unwrap_or(128 + it.signal().unwrap_or(0)));
            }
            _ = &mut stop => break Ok(STOPPED),
            () = tokio::time::sleep(INTERVAL) => descendants.refresh(leader.id()),
        }
        if is_orphaned() {
            break Ok(STOPPED);
        }
    };
    descendants.end(leader.id());
    code
}

impl Descendants {
    /// Reads the process table. `leader` has not been waited for, so its id is still its own.
    fn refresh(&mut self, leader: Option<u32>) {
        let Ok(table) = table() else { return };
        let mut living: BTreeSet<Process> = BTreeSet::new();
        loop {
            let is_ours = |(process, parent, group): &&(Process, i32, i32)| {
                Some(process.id.cast_unsigned()) == leader
                    || (*group == getpid().as_raw() && process.id != *group && parent != group)
                    || self.0.contains(process)
                    || living.iter().any(|ours| ours.id == *parent)
            };
            let found: BTreeSet<_> =
                table.iter().filter(is_ours).map(|row| row.0.clone()).collect();
            if found.len() == living.len() {
                break self.0 = found;
            }
            living = found;
        }
    }

    fn end(&mut self, leader: Option<u32>) {
        for signal in [Signal::SIGTERM, Signal::SIGKILL] {
            let start = Instant::now();
            self.refresh(leader);
            for process in &self.0 {
                kill(Pid::from_raw(process.id), signal).ok();
            }
            while signal == Signal::SIGTERM && !self.0.is_empty() && start.elapsed() < GRACE {
                std::thread::sleep(INTERVAL / 10);
                self.refresh(leader);
            }
        }
    }
}

/// Each living process, with its parent and its group.
fn table() -> io::Result<Vec<(Process, i32, i32)>> {
    let columns = ["pid=", "ppid=", "pgid=", "state=", "lstart="].map(|column| ["-o", column]);
    let listing = Command::new("/bin/ps").arg("-A").args(columns.concat()).output()?;
    let read = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        let [id, parent, group, state, started @ ..] = &words[..] else { return None };
        let process = Process { id: id.parse().ok()?, started: started.join(" ") };
        (!state.starts_with('Z')).then_some((process, parent.parse().ok()?, group.parse().ok()?))
    };
    Ok(String::from_utf8_lossy(&listing.stdout).lines().filter_map(read).collect())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_child_in_a_session_of_its_own_that_ignores_the_request_is_killed() {
        let folder = tempfile::tempdir().unwrap();
        let mark = folder.path().join("pid");
        let script = r#"setsid sh -c 'trap "" TERM; echo $$ > "$0"; exec sleep 1000' "$0" & wait"#;
        let child = || std::fs::read_to_string(&mark).ok()?.trim().parse::<i32>().ok();
        let mut command = Command::new("sh");
        command.args(["-c", script]).arg(&mark);
        let code = watch(&mut command, std::future::pending::<()>(), || child().is_some()).await;
        assert_eq!(code.unwrap(), STOPPED);
        let lives = || table().unwrap().iter().any(|row| Some(row.0.id) == child());
        assert!((0..500).any(|_| !lives()));
    }
}
