//! What a process and all below it use.

use std::{fmt, fs, time::Duration};

use nix::{time::clock_getcpuclockid, unistd::Pid};

/// In KiB.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Memory {
    anonymous: u32,
    proportional: u32,
}

impl Memory {
    pub(crate) fn of(root: u32) -> Self {
        Self::of_all(tree(root))
    }

    /// Without its children.
    pub(crate) fn of_one(pid: u32) -> Self {
        Self::of_all(vec![pid])
    }

    pub(crate) fn mebibytes(self) -> f64 {
        f64::from(self.anonymous) / 1024.0
    }

    fn of_all(pids: Vec<u32>) -> Self {
        let rollups: String = pids.into_iter().map(|pid| read(pid, "smaps_rollup")).collect();
        let sum = |name| {
            let values = rollups
                .lines()
                .filter_map(|line| line.strip_prefix(name)?.split_whitespace().next());
            values.map(|it: &str| it.parse::<u32>().unwrap()).sum()
        };
        Self { anonymous: sum("Anonymous:"), proportional: sum("Pss:") }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [anonymous, proportional] =
            [self.anonymous, self.proportional].map(|it| f64::from(it) / 1024.0);
        write!(f, "{anonymous:.1} MiB (PSS {proportional:.0})")
    }
}

/// The children that have ended count too, in ticks of 10 ms.
pub(crate) fn processor_time(root: u32) -> Duration {
    let of_one = |pid: u32| {
        let own =
            clock_getcpuclockid(Pid::from_raw(pid.cast_signed())).and_then(|clock| clock.now());
        let stat = read(pid, "stat");
        let ticks = stat.rsplit(')').next().unwrap().split_whitespace().skip(13).take(2);
        own.map_or(Duration::ZERO, Into::into)
            + Duration::from_millis(ticks.map(|it| 10 * it.parse::<u64>().unwrap()).sum())
    };
    tree(root).into_iter().map(of_one).sum()
}

fn tree(root: u32) -> Vec<u32> {
    let all = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|it| it.file_name().to_str()?.parse().ok());
    let children = all.filter(|pid| read(*pid, "status").contains(&format!("\nPPid:\t{root}\n")));
    [root].into_iter().chain(children.flat_map(tree)).collect()
}

/// Empty once the process has gone.
fn read(pid: u32, file: &str) -> String {
    fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default()
}
