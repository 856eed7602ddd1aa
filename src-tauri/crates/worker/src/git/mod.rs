//! The user's own `git`, run so that it can never wait for a person.

mod claims;
mod clone;
mod error;
mod gather;
mod history;
mod index;
mod litter;
mod merges;
mod objects;
mod remote;
mod settings;
mod spare;
mod unpushed;
mod worktree;

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Output,
    time::Duration,
};

use nightjar_agents::{
    Environment,
    process::{self, Apart, ProcessError},
};

pub(crate) use claims::{ClaimRef, Claims};
pub(crate) use clone::{ManagedClone, Signing};
pub(crate) use error::GitError;
pub(crate) use gather::Gathered;
pub(crate) use history::{History, branch_of};
pub(crate) use index::Index;
pub use objects::ChangedFile;
pub(crate) use objects::TreeFile;
pub(crate) use remote::{Depth, Origin, RemoteState};
pub(crate) use spare::{Caches, drop_spares};
pub(crate) use worktree::{Places, Worktree};

/// Enough to check out a very large repository.
const LOCAL_TIME_LIMIT: Duration = Duration::from_mins(15);

/// These may take long or start other programs, and must not outlive the worker.
const REAPED: [&str; 10] =
    ["add", "clean", "commit", "fetch", "lfs", "merge", "push", "reset", "submodule", "worktree"];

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

/// `environment` as git, or an agent that runs git, should have it.
pub fn unattended(environment: Environment) -> Environment {
    environment
        // Set when Nightjar is started from a hook or an alias, and would point at that repository.
        .without([
            "GIT_DIR",
            "GIT_WORK_TREE",
            "GIT_INDEX_FILE",
            "GIT_COMMON_DIR",
            "GIT_OBJECT_DIRECTORY",
        ])
        .without(["GIT_NAMESPACE", "GIT_PREFIX", "GPG_TTY", "SSH_ASKPASS"])
        .with("GIT_TERMINAL_PROMPT", "0")
        .with("GIT_ASKPASS", "")
        .with("SSH_ASKPASS_REQUIRE", "never")
        .with("GCM_INTERACTIVE", "never")
        .with("GIT_EDITOR", "true")
}

/// The address of the `origin` of the repository at `folder`, or with none its own path.
pub(crate) async fn origin_of(folder: &Path, environment: Environment) -> Result<String, GitError> {
    let git = Git::new(unattended(environment), folder)?;
    let own = match git.call("rev-parse", ["--show-toplevel"]).text().await {
        Ok(top) => top,
        Err(_) => git.call("rev-parse", ["--absolute-git-dir"]).text().await?,
    };
    Ok(match git.call("remote", ["get-url", "origin"]).text().await {
        Ok(origin) if origin.starts_with('.') => Path::new(&own).join(origin).display().to_string(),
        Ok(origin) => origin,
        Err(_) => own,
    })
}

pub(crate) async fn version(environment: Environment, folder: &Path) -> Result<String, GitError> {
    Git::new(environment, folder)?.call("version", [""; 0]).text().await
}

/// Adds a git setting through the environment, which unlike an argument list is private.
fn with_setting(environment: Environment, key: &str, value: &str) -> Environment {
    let count = environment.get("GIT_CONFIG_COUNT").and_then(|count| count.to_str()?.parse().ok());
    let index: u32 = count.unwrap_or(0);
    environment
        .with(format!("GIT_CONFIG_KEY_{index}"), key)
        .with(format!("GIT_CONFIG_VALUE_{index}"), value)
        .with("GIT_CONFIG_COUNT", (index + 1).to_string())
}

/// Git in one folder.
#[derive(Clone)]
struct Git {
    program: PathBuf,
    environment: Environment,
    folder: PathBuf,
}

impl Git {
    fn new(environment: Environment, folder: &Path) -> Result<Self, GitError> {
        // No display keeps passphrase dialogs away. English is for telling errors apart.
        let environment =
            environment.without(["DISPLAY", "WAYLAND_DISPLAY"]).with("LANGUAGE", "en");
        let program = environment.locate("git", folder).map_err(GitError::Process)?;
        Ok(Self { program, environment, folder: folder.to_owned() })
    }

    fn with(&self, name: &str, value: impl Into<OsString>) -> Self {
        Self { environment: self.environment.clone().with(name, value), ..self.clone() }
    }

    fn setting(self, key: &str, value: &str) -> Self {
        Self { environment: with_setting(self.environment, key, value), ..self }
    }

    fn call<'a>(
        &'a self,
        subcommand: &'static str,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Call<'a> {
        let args = args.into_iter().map(|arg| arg.as_ref().to_owned()).collect();
        Call { git: self, subcommand, args, input: &[], limit: LOCAL_TIME_LIMIT, runs_hooks: false }
    }
}

struct Call<'a> {
    git: &'a Git,
    subcommand: &'static str,
    args: Vec<OsString>,
    input: &'a [u8],
    limit: Duration,
    runs_hooks: bool,
}

impl<'a> Call<'a> {
    fn input(self, input: &'a [u8]) -> Self {
        Self { input, ..self }
    }

    fn within(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    /// Hooks are off unless asked for: one that ran during a push would see the token.
    fn with_hooks(self) -> Self {
        Self { runs_hooks: true, ..self }
    }

    async fn bytes(self) -> Result<Vec<u8>, GitError> {
        let output = self.output().await?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(GitError::from_output(self.subcommand, &output))
        }
    }

    async fn text(self) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.bytes().await?).trim_end().to_owned())
    }

    async fn run(self) -> Result<(), GitError> {
        self.bytes().await.map(drop)
    }

    /// For commands that say "no" with exit code 1.
    async fn answer(self) -> Result<Option<String>, GitError> {
        let output = self.output().await?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())),
            Some(1) => Ok(None),
            _ => Err(GitError::from_output(self.subcommand, &output)),
        }
    }

    async fn output(&self) -> Result<Output, GitError> {
        let Git { program, environment, folder } = self.git;
        let mut command = if REAPED.contains(&self.subcommand) {
            environment.reaped(program, folder)
        } else {
            environment.command(program, folder)
        };
        if !self.runs_hooks {
            command.args(["-c", "core.hooksPath=/dev/null"]);
        }
        command.args(FIXED_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        command.arg(self.subcommand).args(&self.args);
        let is_plumbing = PLUMBING.split(' ').any(|it| it == self.subcommand);
        let apart = if is_plumbing { Apart::Group } else { Apart::Session };
        process::capture_in(apart, command, self.input, self.limit).await.map_err(|error| {
            match error {
                ProcessError::TimedOut(limit) => {
                    GitError::TimedOut { subcommand: self.subcommand, limit }
                }
                other => GitError::Process(other),
            }
        })
    }
}
