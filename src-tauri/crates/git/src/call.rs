//! One run of git, and what is made of its output.

use std::{
    ffi::{OsStr, OsString},
    process::Output,
    time::Duration,
};

use nightjar_exec::{
    CommandSpec,
    process::{Child, Ending, Pipe, ProcessError},
};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{Git, GitError};

/// Enough to check out a very large repository.
pub(crate) const LOCAL_TIME_LIMIT: Duration = Duration::from_mins(15);

/// These may take long or start other programs, and must not outlive the worker.
const REAPED: [&str; 11] = [
    "add",
    "checkout",
    "clean",
    "commit",
    "fetch",
    "lfs",
    "merge",
    "push",
    "reset",
    "submodule",
    "worktree",
];

/// These start no signer, filter or SSH, so nothing in them could ask a question.
const PLUMBING: &str = "cat-file config diff-index diff-tree for-each-ref hash-object log ls-files \
    ls-tree merge-base mktree read-tree rev-list rev-parse symbolic-ref update-ref var write-tree";

const FIXED_SETTINGS: [&str; 8] = [
    // Moving the last task out of a folder must not read as renaming the folder.
    "merge.directoryRenames=false",
    "core.fsmonitor=false",
    "core.useReplaceRefs=false",
    // Work is on the disk before its worktree goes.
    "core.fsync=committed,reference",
    "core.fsyncMethod=batch",
    // A sandbox would go on seeing the old packed refs.
    "gc.packRefs=false",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
];

impl Git {
    pub(crate) fn call<'a>(
        &'a self,
        subcommand: &'static str,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Call<'a> {
        let args = args.into_iter().map(|arg| arg.as_ref().to_owned()).collect();
        Call { git: self, subcommand, args, input: &[], limit: LOCAL_TIME_LIMIT, runs_hooks: false }
    }
}

pub(crate) struct Call<'a> {
    git: &'a Git,
    subcommand: &'static str,
    args: Vec<OsString>,
    input: &'a [u8],
    limit: Duration,
    runs_hooks: bool,
}

impl<'a> Call<'a> {
    pub(crate) fn input(self, input: &'a [u8]) -> Self {
        Self { input, ..self }
    }

    pub(crate) fn within(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    /// Hooks are off unless asked for: one that ran during a push would see the token.
    pub(crate) fn with_hooks(self) -> Self {
        Self { runs_hooks: true, ..self }
    }

    pub(crate) async fn bytes(self) -> Result<Vec<u8>, GitError> {
        let output = self.output().await?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(GitError::from_output(self.subcommand, &output))
        }
    }

    pub(crate) async fn text(self) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.bytes().await?).trim_end().to_owned())
    }

    pub(crate) async fn run(self) -> Result<(), GitError> {
        self.bytes().await.map(drop)
    }

    /// For commands that say "no" with exit code 1.
    pub(crate) async fn answer(self) -> Result<Option<String>, GitError> {
        let output = self.output().await?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())),
            Some(1) => Ok(None),
            _ => Err(GitError::from_output(self.subcommand, &output)),
        }
    }

    /// For a listing that grows with the repository's age, and is never held whole.
    pub(crate) async fn lines(self, mut on_line: impl FnMut(&str)) -> Result<(), GitError> {
        let mut stderr = Vec::new();
        let sort = |pipe, line: &str| match pipe {
            Pipe::Stdout => on_line(line),
            Pipe::Stderr => stderr.extend(line.bytes().chain(*b"\n")),
        };
        let stop = tokio::time::sleep(self.limit);
        let ending = self.spawn().await?.stream(self.input, stop, sort).await;
        match ending.map_err(GitError::Process)? {
            Ending::Exited(status) if status.success() => Ok(()),
            Ending::Exited(status) => {
                let output = Output { status, stdout: Vec::new(), stderr };
                Err(GitError::from_output(self.subcommand, &output))
            }
            Ending::Stopped(()) => Err(self.timed_out()),
        }
    }

    /// For more than fits in memory, in either direction.
    pub(crate) async fn pipe(
        self,
        input: impl AsyncRead + Unpin,
        output: impl AsyncWrite + Unpin,
    ) -> Result<(), GitError> {
        let ended = self.spawn().await?.pipe(input, output, self.limit).await;
        match ended.map_err(GitError::Process)? {
            ended if ended.status.success() => Ok(()),
            ended => Err(GitError::from_output(self.subcommand, &ended)),
        }
    }

    pub(crate) async fn output(&self) -> Result<Output, GitError> {
        match self.spawn().await?.capture(self.input, self.limit).await {
            Err(ProcessError::TimedOut(_)) => Err(self.timed_out()),
            other => other.map_err(GitError::Process),
        }
    }

    fn timed_out(&self) -> GitError {
        GitError::TimedOut { subcommand: self.subcommand, limit: self.limit }
    }

    pub(crate) async fn spawn(&self) -> Result<Child, GitError> {
        let Git { workspace, program, environment, folder } = self.git;
        let mut command = CommandSpec {
            runs_users_code: self.runs_hooks,
            needs_reaper: REAPED.contains(&self.subcommand),
            may_prompt: !PLUMBING.split(' ').any(|it| it == self.subcommand),
            ..CommandSpec::new(program, folder, environment)
        };
        if !self.runs_hooks {
            command = command.args(["-c", "core.hooksPath=/dev/null"]);
        }
        command = command.args(FIXED_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command = command.args([self.subcommand]).args(&self.args);
        workspace.spawn(command).await.map_err(GitError::Process)
    }
}
