//! The traits behind which a run's commands are started, wherever they run.

use std::{io, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use nightjar_model::packages::Logins;

use crate::{
    command::{CommandSpec, PathRule},
    environment::Environment,
    network::Network,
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

    /// `None` if its commands have all of the user's rights.
    fn confinement(&self) -> Option<&Confinement> {
        None
    }

    fn is_sandboxed(&self) -> bool {
        self.confinement().is_some()
    }

    /// `None` if its commands can reach any host.
    fn network(&self) -> Option<&Network> {
        self.confinement()?.network.as_deref()
    }

    /// `text` with this machine's paths in it as commands here know them.
    fn translate(&self, text: &str) -> String {
        text.to_owned()
    }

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
    pub worktree: PathBuf,
    /// Where commands see it, if the executor can choose that. Many caches record their own path.
    pub worktree_inside: PathBuf,
    pub folders: SandboxFolders,
    /// Whether the settings of package managers come with their logins.
    pub logins: Logins,
    /// `None` leaves the network open.
    pub network: Option<Arc<Network>>,
}

/// Where a sandbox keeps what stands in for the user's own folders.
#[derive(Clone)]
pub struct SandboxFolders {
    /// For what lasts as long as the worktree.
    pub run: PathBuf,
    /// For the caches of package managers.
    pub packages: PathBuf,
    /// For the agents' own folders, with their conversations.
    pub agents: PathBuf,
}

impl SandboxFolders {
    /// What commands have as their home.
    pub fn home(&self) -> PathBuf {
        self.run.join("home")
    }
}

/// What there is to know of a workspace that confines its commands.
pub struct Confinement {
    pub worktree: PathBuf,
    /// The folder that its commands start in, as they see it.
    pub worktree_inside: PathBuf,
    pub agents_folder: PathBuf,
    pub network: Option<Arc<Network>>,
}

/// A workspace that starts nothing, for a worktree that is only to be moved or removed.
#[derive(Default)]
pub struct ClosedWorkspace(Environment);

#[async_trait]
impl Workspace for ClosedWorkspace {
    fn environment(&self) -> &Environment {
        &self.0
    }

    async fn spawn(&self, command: CommandSpec) -> Result<Child, ProcessError> {
        let program = command.program.display().to_string();
        Err(ProcessError::Io { program, cause: io::Error::other("no workspace is open for it") })
    }
}
