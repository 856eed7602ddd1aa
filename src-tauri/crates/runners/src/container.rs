//! One container, from its start to its removal.

use std::{sync::Arc, time::Duration};

use nightjar_model::{config::RunnerKind, runner::RunnerError};
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use crate::{
    engine::{Engine, Launch, Place},
    helper,
    link::Link,
};

/// Many network plugins close a pod's network only a moment after its start.
const TIME_TO_CLOSE_NETWORK: Duration = Duration::from_secs(15);
/// A pod's status lags behind the end of its container.
const TIME_FOR_STATUS: Duration = Duration::from_secs(2);

pub(crate) struct Container {
    pub link: Link,
    pub place: Place,
    pub lease: Lease,
}

/// Stands for a container that may exist. Dropping it has that removed in the background.
pub(crate) struct Lease {
    pub name: String,
    engine: Arc<dyn Engine>,
    is_removed: bool,
}

impl Container {
    /// A pod whose network should be closed, and is not, is refused.
    pub(crate) async fn start(
        engine: Arc<dyn Engine>,
        launch: &Launch,
    ) -> Result<Self, RunnerError> {
        let name = format!("nightjar-{:.12}", Uuid::new_v4().simple().to_string());
        let mut lease = Lease { name, engine, is_removed: false };
        let starting = async {
            let place = lease.engine.start(&lease.name, launch).await?;
            let link = connect(&*lease.engine, &place).await.map_err(|error| match error {
                RunnerError::ConnectionLost(said) => {
                    RunnerError::Refused { kind: launch.settings.kind(), said }
                }
                other => other,
            })?;
            if launch.settings.kind() == RunnerKind::Kubernetes && !launch.is_network_open {
                require_closed_network(&link, &[]).await?;
            }
            Ok((place, link))
        };
        match starting.await {
            Ok((place, link)) => Ok(Self { link, place, lease }),
            Err(why) => {
                // There may be none, and whatever has stopped the start may stop this too.
                lease.is_removed = true;
                lease.engine.remove(&lease.name).await.ok();
                Err(why)
            }
        }
    }

    /// One that an earlier worker has started. Its helper ends whatever still runs in it.
    pub(crate) async fn adopt(
        engine: Arc<dyn Engine>,
        name: String,
        place: Place,
    ) -> Result<Self, RunnerError> {
        match connect(&*engine, &place).await {
            Ok(link) => Ok(Self { link, place, lease: Lease { name, engine, is_removed: false } }),
            Err(why) => Err(engine.why_gone(&name).await.unwrap_or(why)),
        }
    }

    /// Connects anew after the link was lost. An error is why the container is gone, if that is known.
    pub(crate) async fn reconnect(&mut self) -> Result<(), Option<RunnerError>> {
        let Lease { name, engine, .. } = &self.lease;
        if let Some(why) = engine.why_gone(name).await {
            return Err(Some(why));
        }
        match connect(&**engine, &self.place).await {
            Ok(link) => self.link = link,
            Err(_) => {
                sleep(TIME_FOR_STATUS).await;
                return Err(engine.why_gone(name).await);
            }
        }
        Ok(())
    }

    /// Those of `programs` that the image lacks.
    pub(crate) async fn lacks(&self, programs: &[String]) -> Result<Vec<String>, RunnerError> {
        let answer = self.link.ask("missing_programs", programs).await?;
        Ok(answer.split_terminator('\0').map(str::to_owned).collect())
    }

    pub(crate) async fn remove(self) {
        drop(self.link);
        self.lease.remove().await;
    }
}

impl Lease {
    async fn remove(mut self) {
        remove(&*self.engine, &self.name).await;
        self.is_removed = true;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(runtime) =
            tokio::runtime::Handle::try_current().ok().filter(|_| !self.is_removed)
        {
            let (engine, name) = (self.engine.clone(), self.name.clone());
            runtime.spawn(async move { remove(&*engine, &name).await });
        }
    }
}

async fn remove(engine: &dyn Engine, name: &str) {
    if let Err(RunnerError::Refused { said, .. }) = engine.remove(name).await {
        tracing::warn!("The container {name} could not be removed, and will end by itself: {said}");
    }
}

async fn connect(engine: &dyn Engine, place: &Place) -> Result<Link, RunnerError> {
    Link::over(engine.exec(place, &helper::loader()).await?).await
}

/// Refuses if the pod can reach its cluster's API, its name server or one of `addresses`.
pub(crate) async fn require_closed_network(
    link: &Link,
    addresses: &[String],
) -> Result<(), RunnerError> {
    let start = Instant::now();
    loop {
        match link.ask("reach", addresses).await? {
            nothing if nothing.is_empty() => return Ok(()),
            reached if start.elapsed() > TIME_TO_CLOSE_NETWORK => {
                return Err(RunnerError::OpenNetwork(reached));
            }
            _ => sleep(Duration::from_millis(250)).await,
        }
    }
}
