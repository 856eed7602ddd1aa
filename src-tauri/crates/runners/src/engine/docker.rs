//! Docker, and Podman, whose client takes the same commands. Nothing of this machine is mounted, so
//! the engine may as well be on another.

use std::num::NonZeroU32;

use async_trait::async_trait;
use nightjar_exec::process::Child;
use nightjar_model::{
    config::{Image, RunnerKind},
    runner::RunnerError,
};

use super::{Client, Engine, Launch, Owner, Place, lacks_perl};
use crate::helper;

const FIXED: &str = "run --detach --rm --init=false --no-healthcheck --cap-drop=ALL \
                     --security-opt=no-new-privileges --workdir=/ --entrypoint=perl";
/// How the two clients, in several versions, say that they could not get an image.
const SIGNS_OF_NO_IMAGE: [&str; 7] = [
    "unable to find image",
    "pull access denied",
    "manifest unknown",
    "initializing source",
    "trying to pull",
    "short-name",
    "failed to resolve reference",
];

pub(super) struct Docker {
    pub client: Client,
    pub max_processes: NonZeroU32,
}

impl Docker {
    fn arguments(&self, name: &str, launch: &Launch) -> Vec<String> {
        let Launch { settings, image, owner, .. } = launch;
        let mut arguments = Vec::from_iter(FIXED.split_whitespace().map(str::to_owned));
        arguments.extend([
            format!("--name={name}"),
            format!("--label={}", owner.label()),
            format!("--user={0}:{0}", settings.user),
            format!("--cpus={}", settings.cpus),
            format!("--memory={}m", settings.memory.0),
            format!("--memory-swap={}m", settings.memory.0),
            format!("--pids-limit={}", self.max_processes),
        ]);
        arguments.extend((!launch.is_network_open).then(|| "--network=none".into()));
        // Podman would hand on this machine's proxy, with its login.
        arguments
            .extend((self.client.kind == RunnerKind::Podman).then(|| "--http-proxy=false".into()));
        arguments.push(image.to_string());
        arguments.extend(helper::first_process(launch.deadline, launch.patience));
        arguments
    }

    async fn remove_named(&self, names: Vec<&str>) -> Result<(), RunnerError> {
        let arguments = [vec!["rm", "--force", "--volumes"], names].concat();
        match self.client.run(&arguments, &[]).await {
            Err(error) if !is_on_its_way_out(&error) => Err(error),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Engine for Docker {
    async fn start(&self, name: &str, launch: &Launch) -> Result<Place, RunnerError> {
        let limit = launch.settings.start_timeout;
        let started = self.client.run_within(limit, &self.arguments(name, launch), &[]).await;
        started.map_err(|it| explain(it, &launch.image))?.ok_or(RunnerError::SlowStart(limit))?;
        let description = format!("the {} container {name}", self.client.kind.title());
        Ok(Place { target: name.into(), description, address: None })
    }

    async fn exec(&self, place: &Place, command: &[String]) -> Result<Child, RunnerError> {
        let mut start = vec!["exec".into(), "--interactive".into()];
        // Podman looks for the keys that detach even where there is no terminal.
        start.extend((self.client.kind == RunnerKind::Podman).then(|| "--detach-keys=".into()));
        start.push(place.target.clone());
        self.client.spawn(&[&start, command].concat()).await
    }

    async fn why_gone(&self, name: &str) -> Option<RunnerError> {
        let arguments = ["container", "inspect", "--format={{.State.Running}}", name];
        let is_gone = match self.client.run(&arguments, &[]).await {
            Ok(is_running) => is_running == "false",
            Err(error) => is_on_its_way_out(&error),
        };
        is_gone.then(|| RunnerError::Removed("something has stopped or removed it".into()))
    }

    async fn remove(&self, name: &str) -> Result<(), RunnerError> {
        self.remove_named(vec![name]).await
    }

    async fn remove_all_of(&self, owner: &Owner) -> Result<(), RunnerError> {
        let filter = format!("--filter=label={}", owner.label());
        match self.client.run(&["ps", "--all", "--quiet", &filter], &[]).await? {
            none if none.is_empty() => Ok(()),
            ids => self.remove_named(ids.lines().collect()).await,
        }
    }
}

fn is_on_its_way_out(error: &RunnerError) -> bool {
    let said = error.to_string().to_lowercase();
    ["no such container", "no container with", "already in progress"]
        .iter()
        .any(|it| said.contains(it))
}

fn explain(error: RunnerError, image: &Image) -> RunnerError {
    let RunnerError::Refused { said, .. } = &error else { return error };
    let is_missing = SIGNS_OF_NO_IMAGE.iter().any(|sign| said.to_lowercase().contains(sign));
    let missing = || RunnerError::MissingImage { image: image.clone(), said: said.clone() };
    lacks_perl(said, image).or(is_missing.then(missing)).unwrap_or(error)
}
