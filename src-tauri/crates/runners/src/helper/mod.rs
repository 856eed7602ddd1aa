//! The helper: the program inside a container that the worker speaks to.
//!
//! It is written in Perl, and sent at each start. Every image that is built on Debian or Ubuntu has
//! Perl, whatever its processor, while Nightjar's own program may be for macOS or Windows. It uses only
//! the modules of Debian's `perl-base`.

use std::time::Duration;

/// All that Nightjar writes in a container is below this folder.
pub(crate) const ROOT: &str = "/var/tmp/nightjar";
/// Begins the name of each variable that a Secret brings.
pub(crate) const SECRET_PREFIX: &str = "NIGHTJAR_SECRET_";

pub(crate) const PROGRAM: &str = concat!(
    include_str!("common.pl"),
    include_str!("files.pl"),
    include_str!("worktree.pl"),
    include_str!("probes.pl"),
    include_str!("serve.pl"),
);

/// The command that reads `PROGRAM` from its input, and runs it.
pub(crate) fn loader() -> [String; 3] {
    let size = PROGRAM.len();
    let script = format!(
        "$p = q(); sysread STDIN, $p, {size} - length $p, length $p or exit 1 until {size} == length $p; eval $p; die $@"
    );
    ["perl".into(), "-e".into(), script]
}

/// The arguments of `perl` as a container's first process. It ends the container at the `deadline`,
/// or when no worker has been heard from for as long as its `patience`.
pub(crate) fn first_process(deadline: Duration, patience: Duration) -> [String; 5] {
    let script = concat!(include_str!("common.pl"), include_str!("first_process.pl"));
    let [deadline, patience] = [deadline, patience].map(|it| it.as_secs().to_string());
    ["-e".into(), script.into(), "nightjar-container".into(), deadline, patience]
}
