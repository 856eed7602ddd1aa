//! The traits behind which a run's commands are started, wherever they run.

use std::{io, path::Path, sync::Arc};

use async_trait::async_trait;

use crate::{
    command::{CommandSpec, PathRule},
    environment::Environment,
    process::{Child, ProcessError},
};

/// A way to run commands, such as directly or in a sandbox.
#[async_trait]
pub trait Executor: Send + Sync {
    /// Prepares a place for one worktree's commands. After an error, they must not run at all.
    async fn open(&self, spec: &WorkspaceSpec<'_>) -> Result<Arc<dyn Workspace>, ProcessError>;
}

/// Where one worktree's commands run: its git, its set-up, its agents and its checks.
#[async_trait]
pub trait Workspace: Send + Sync {
    /// The variables that a command here starts from.
    fn environment(&self) -> &Environment;

    /// Whether path rules are enforced.
    fn is_sandboxed(&self) -> bool;

    /// Starts `command`, with its standard input left open.
    async fn spawn(&self, command: CommandSpec) -> Result<Child, ProcessError>;
}

/// What the commands of a workspace get. Its paths need not exist until a command starts.
pub struct WorkspaceSpec<'a> {
    pub environment: Environment,
    /// The user's whole environment, which tells where their secrets and caches are.
    pub user: &'a Environment,
    /// Added to the executor's own. Of two rules for one path, the later wins.
    pub rules: Vec<PathRule>,
    /// A folder that commands may write to, and in which the executor may keep files.
    pub scratch: &'a Path,
}

/// A workspace that starts nothing, for a worktree that is only to be moved or removed.
#[derive(Default)]
pub struct ClosedWorkspace(Environment);

#[async_trait]
impl Workspace for ClosedWorkspace {
    fn environment(&self) -> &Environment {
        &self.0
    }

    fn is_sandboxed(&self) -> bool {
        false
    }

    async fn spawn(&self, command: CommandSpec) -> Result<Child, ProcessError> {
        let program = command.program.display().to_string();
        Err(ProcessError::Io { program, cause: io::Error::other("no workspace is open for it") })
    }
}
