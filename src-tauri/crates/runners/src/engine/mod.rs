//! The engines, each through its own client. So they have the user's contexts and login plugins, and
//! cost nothing where no runner is used.

mod docker;
mod kubernetes;
mod pod;

use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Duration};

use async_trait::async_trait;
use nightjar_exec::{
    CommandSpec, Environment, Local,
    process::{Child, ProcessError},
};
use nightjar_model::{
    claim::MachineId,
    config::{EngineSettings, Image, RunnerKind, RunnerSettings},
    runner::RunnerError,
};
use serde::{Deserialize, Serialize};

use crate::link::last_words;

/// For all but starting a container, which may have to pull its image.
const TIME_LIMIT: Duration = Duration::from_secs(30);
const OWNER_LABEL: &str = "nightjar-owner";

#[async_trait]
pub(crate) trait Engine: Send + Sync {
    /// Ends when the container called `name` runs.
    async fn start(&self, name: &str, launch: &Launch) -> Result<Place, RunnerError>;

    /// Starts `command` in it, with its standard input left open.
    async fn exec(&self, place: &Place, command: &[String]) -> Result<Child, RunnerError>;

    /// `None` if it still runs, or the engine does not tell.
    async fn why_gone(&self, name: &str) -> Option<RunnerError>;

    /// It is no error if there is none.
    async fn remove(&self, name: &str) -> Result<(), RunnerError>;

    async fn remove_all_of(&self, owner: &Owner) -> Result<(), RunnerError>;
}

/// All that decides how a container starts.
#[derive(Clone)]
pub struct Launch {
    pub settings: RunnerSettings,
    pub image: Image,
    pub owner: Owner,
    pub is_network_open: bool,
    /// The agents' keys, by their variables. On Kubernetes they arrive by a Secret.
    pub keys: BTreeMap<String, String>,
    /// The longest that it lives.
    pub deadline: Duration,
    /// How long it lives on without word from the worker.
    pub patience: Duration,
}

/// The value of the label by which a worker knows its own containers.
#[derive(Debug, Clone)]
pub struct Owner(String);

impl Owner {
    pub fn worker(machine: &MachineId) -> Self {
        Self(machine.as_str().into())
    }

    /// The doctor and the wizard may be at work while a worker starts, which must leave theirs alone.
    pub fn dry_run(machine: &MachineId) -> Self {
        Self(format!("{}-dry-run", machine.as_str()))
    }

    fn label(&self) -> String {
        format!("{OWNER_LABEL}={}", self.0)
    }
}

/// A container that runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Place {
    /// What the client calls it: the container's name, or the pod's.
    pub target: String,
    /// Such as `the pod nightjar-1f0c-x7k2p on node-3`.
    pub description: String,
    /// A pod's address in its cluster.
    pub address: Option<String>,
}

/// `user` is the environment that its client gets.
pub(crate) fn of(
    settings: &RunnerSettings,
    user: &Environment,
) -> Result<Arc<dyn Engine>, RunnerError> {
    let kind = settings.kind();
    let environment = user.with_profile();
    let program = environment.locate(kind.client(), &environment.home());
    let program = program.map_err(|_| RunnerError::NoClient(kind))?;
    let flag = if kind == RunnerKind::Podman { "--connection" } else { "--context" };
    let options = Vec::from_iter(settings.context.iter().map(|name| format!("{flag}={name}")));
    let client = Client { kind, program, options, environment };
    Ok(match &settings.engine {
        EngineSettings::Docker { max_processes } | EngineSettings::Podman { max_processes } => {
            Arc::new(docker::Docker { client, max_processes: *max_processes })
        }
        EngineSettings::Kubernetes(cluster) => {
            Arc::new(kubernetes::Kubernetes::new(client, cluster, settings.memory))
        }
    })
}

struct Client {
    kind: RunnerKind,
    program: PathBuf,
    /// They come before each command.
    options: Vec<String>,
    environment: Environment,
}

impl Client {
    async fn spawn(&self, arguments: &[impl AsRef<str>]) -> Result<Child, RunnerError> {
        let command = CommandSpec::new(&self.program, &self.environment.home(), &self.environment)
            .args(&self.options)
            .args(arguments.iter().map(AsRef::as_ref));
        let started = Local::default().workspace(Environment::default()).spawn(command).await;
        started.map_err(|error| self.refusal(error.to_string()))
    }

    /// Returns what it has printed.
    async fn run(&self, arguments: &[&str], input: &[u8]) -> Result<String, RunnerError> {
        let ran = self.run_within(TIME_LIMIT, arguments, input).await;
        ran?.ok_or_else(|| self.refusal(ProcessError::TimedOut(TIME_LIMIT).to_string()))
    }

    /// `None` if it has taken too long.
    async fn run_within(
        &self,
        limit: Duration,
        arguments: &[impl AsRef<str>],
        input: &[u8],
    ) -> Result<Option<String>, RunnerError> {
        match self.spawn(arguments).await?.capture(input, limit).await {
            Ok(output) if output.status.success() => {
                Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned()))
            }
            Ok(output) => Err(self.refusal(last_words(&output.stderr))),
            Err(ProcessError::TimedOut(_)) => Ok(None),
            Err(error) => Err(self.refusal(error.to_string())),
        }
    }

    fn refusal(&self, said: String) -> RunnerError {
        RunnerError::Refused { kind: self.kind, said }
    }
}

/// Whether an engine has `said` that the container's first process could not be found.
fn lacks_perl(said: &str, image: &Image) -> Option<RunnerError> {
    (said.contains("perl") && said.contains("not found"))
        .then(|| RunnerError::ImageLacks { image: image.clone(), programs: vec!["perl".into()] })
}
