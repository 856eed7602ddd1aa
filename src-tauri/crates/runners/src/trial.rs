//! The trial launch, which proves a runner before a ticket is claimed for it.

use std::collections::BTreeMap;

use nightjar_exec::Environment;
use nightjar_model::{
    config::{Megabytes, RunnerKind, RunnerSettings},
    runner::RunnerError,
};
use tokio::io::AsyncReadExt;

use crate::{
    container::{Container, require_closed_network},
    engine::{self, Launch},
    helper,
};

/// Beside Perl, without which no container starts.
const NEEDED: [&str; 2] = ["git", "/bin/sh"];
const PROBE_PORT: u16 = 31281;

/// Starts a container and removes it. Returns those of `programs` that its image lacks.
pub async fn try_out(
    launch: &Launch,
    user: &Environment,
    programs: &[String],
) -> Result<Vec<String>, RunnerError> {
    let launch = Launch { keys: BTreeMap::new(), ..launch.clone() };
    let engine = engine::of(&launch.settings, user)?;
    // It comes first, so that the large pod never holds a node while it waits for the small one.
    let other = match launch.settings.kind() == RunnerKind::Kubernetes && !launch.is_network_open {
        true => Some(Container::start(engine.clone(), &small_and_open(&launch)).await?),
        false => None,
    };
    let found = match Container::start(engine, &launch).await {
        Ok(container) => {
            let found = examine(&container, other.as_ref(), &launch, programs).await;
            container.remove().await;
            found
        }
        Err(why) => Err(why),
    };
    if let Some(other) = other {
        other.remove().await;
    }
    found
}

fn small_and_open(launch: &Launch) -> Launch {
    let settings = RunnerSettings { cpus: 0.1, memory: Megabytes(64), ..launch.settings.clone() };
    Launch { settings, is_network_open: true, ..launch.clone() }
}

async fn examine(
    container: &Container,
    other_pod: Option<&Container>,
    launch: &Launch,
    programs: &[String],
) -> Result<Vec<String>, RunnerError> {
    let lacking = container.lacks(&NEEDED.map(str::to_owned)).await?;
    if !lacking.is_empty() {
        return Err(RunnerError::ImageLacks { image: launch.image.clone(), programs: lacking });
    }
    if let Some(other) = other_pod {
        require_out_of_reach(other, container).await?;
    }
    container.lacks(programs).await
}

/// A cluster's own servers may be out of reach for other reasons than the policy. The `other` pod,
/// to which no policy applies, is not.
async fn require_out_of_reach(other: &Container, closed: &Container) -> Result<(), RunnerError> {
    let address = format!("{}:{PROBE_PORT}", other.place.address.as_deref().unwrap_or_default());
    let words = vec!["listen_for_probe".into(), address.clone()];
    let mut listener = other.link.start_task(helper::ROOT, words).await;
    match listener.stdout.read_u8().await {
        Ok(_) => require_closed_network(&closed.link, &[address]).await,
        Err(_) => Err(RunnerError::Refused {
            kind: RunnerKind::Kubernetes,
            said: format!("a pod cannot listen on {address}, so its network cannot be tried"),
        }),
    }
}
