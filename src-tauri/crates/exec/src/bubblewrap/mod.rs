//! The executor that runs commands inside bubblewrap. They can read the machine, less its secrets,
//! and can write little of it. The network stays open.

mod default_rules;
mod mounts;

use std::{
    future::pending,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use nightjar_model::text::one_line;

use crate::{
    command::{CommandSpec, PathRule},
    environment::Environment,
    local::Local,
    process::{Child, Ending, ProcessError},
    workspace::{Executor, Workspace, WorkspaceSpec},
};

/// Why no sandbox works on this machine.
#[derive(Debug, Clone, thiserror::Error)]
pub enum NoSandbox {
    #[error("Nightjar has a sandbox on Linux only")]
    NotLinux,
    #[error("bubblewrap is not installed. Install the package of that name")]
    NotInstalled,
    #[error("bubblewrap does not start ({0}). Allow it unprivileged user namespaces")]
    DoesNotStart(String),
}

/// A bubblewrap that has been seen to work.
#[derive(Clone)]
pub(crate) struct Bubblewrap {
    program: PathBuf,
    /// What starts `program`.
    local: Local,
}

impl Bubblewrap {
    /// Finds bubblewrap, and tries a command in it.
    pub(crate) async fn probe(local: Local, user: &Environment) -> Result<Self, NoSandbox> {
        if !cfg!(target_os = "linux") {
            return Err(NoSandbox::NotLinux);
        }
        let program = user.locate("bwrap", Path::new("/")).map_err(|_| NoSandbox::NotInstalled)?;
        // With no reaper, whose lock a worker that is starting would wait for.
        let candidate = Self { program, local: Local::default() };
        let mut printed = String::new();
        match candidate.run_nothing(user, &mut printed).await {
            Ok(true) => Ok(Self { local, ..candidate }),
            Ok(false) => Err(NoSandbox::DoesNotStart(one_line(&printed))),
            Err(error) => Err(NoSandbox::DoesNotStart(error.to_string())),
        }
    }

    /// Returns whether `true` succeeds inside. It has no time limit, because a machine that is only
    /// slow must not be taken for one with no sandbox.
    async fn run_nothing(
        &self,
        user: &Environment,
        printed: &mut String,
    ) -> Result<bool, ProcessError> {
        let root = Path::new("/");
        let spec =
            WorkspaceSpec { environment: user.clone(), user, rules: Vec::new(), scratch: root };
        let workspace = self.open(&spec).await?;
        let child =
            workspace.spawn(CommandSpec::shell("true", root, workspace.environment())).await?;
        let ending =
            child.stream(&[], pending::<()>(), |_, line| printed.extend([line, "\n"])).await?;
        Ok(matches!(ending, Ending::Exited(status) if status.success()))
    }
}

#[async_trait]
impl Executor for Bubblewrap {
    async fn open(&self, spec: &WorkspaceSpec<'_>) -> Result<Arc<dyn Workspace>, ProcessError> {
        if !self.program.is_file() {
            return Err(ProcessError::NotFound(self.program.display().to_string()));
        }
        Ok(Arc::new(BubblewrapWorkspace {
            bubblewrap: self.clone(),
            environment: spec.environment.clone().without(["TMPDIR"]),
            rules: [default_rules::for_user(spec.user), spec.rules.clone()].concat(),
            scratch: spec.scratch.to_owned(),
        }))
    }
}

struct BubblewrapWorkspace {
    bubblewrap: Bubblewrap,
    environment: Environment,
    rules: Vec<PathRule>,
    /// Where the throwaway copies of files go.
    scratch: PathBuf,
}

#[async_trait]
impl Workspace for BubblewrapWorkspace {
    fn environment(&self) -> &Environment {
        &self.environment
    }

    fn is_sandboxed(&self) -> bool {
        true
    }

    async fn spawn(&self, command: CommandSpec) -> Result<Child, ProcessError> {
        let Bubblewrap { program, local } = &self.bubblewrap;
        let args = mounts::arguments(&command, &self.rules, &self.scratch);
        // Its reaper also shuts off the sockets that no mount can hide, so every command needs one.
        let wrapped = CommandSpec { program: program.into(), args, needs_reaper: true, ..command };
        local.spawn(&wrapped, true)
    }
}
