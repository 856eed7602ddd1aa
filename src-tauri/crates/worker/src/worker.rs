//! Starting a worker, watching it and stopping it.

use std::{sync::Arc, time::Duration};

use futures_util::FutureExt;
use nightjar_files::Lock;
use nightjar_model::{config::Config, hint::Hint, ids::RunId, status::Status, transcript::Event};
use tokio::sync::{broadcast, watch};
use tokio_util::sync::CancellationToken;

use crate::{
    commands::Control,
    context::Context,
    delegation::ToolAccess,
    error::FatalError,
    home::{Holder, Home},
    run::RunLoop,
    scheduler::{Mode, Scheduler},
    webhooks::Inbox,
};

/// The one worker of a home.
pub struct Worker {
    scheduler: Scheduler,
    publisher: watch::Sender<Status>,
    handle: Handle,
    _home: Lock,
}

/// A way to watch and steer a worker that runs in this process.
#[derive(Clone)]
pub struct Handle {
    pub control: Control,
    pub tools: Arc<ToolAccess>,
    pub status: watch::Receiver<Status>,
    /// The last good settings.
    pub config: watch::Receiver<Arc<Config>>,
    context: Arc<Context>,
    inbox: Arc<Inbox>,
    shutdown: CancellationToken,
    finish: CancellationToken,
}

impl Worker {
    /// Takes the home in the name of `program`. Settings that do not load are no error here:
    /// the worker shows the problem, and starts nothing until they do.
    pub async fn new(context: Arc<Context>, program: &str, mode: Mode) -> Result<Self, FatalError> {
        let taken = Holder::take(&context.home, program).await?;
        let home = taken.map_err(|holder| FatalError::HomeIsHeld {
            home: context.home.root().to_owned(),
            holder,
        })?;
        let control = Control::new(context.clone());
        let tools = Arc::new(ToolAccess::default());
        let inbox = Arc::new(Inbox::new(context.wake.clone()));
        let shutdown = CancellationToken::new();
        let finish = CancellationToken::new();
        let run_loop = RunLoop::new(context.clone(), tools.clone());
        let scheduler = Scheduler::new(
            run_loop,
            control.tickets.clone(),
            inbox.clone(),
            mode,
            shutdown.clone(),
            finish.clone(),
        )
        .await?;
        let (publisher, status) = watch::channel(scheduler.current_status()?);
        let config = scheduler.config();
        let handle = Handle { control, tools, status, config, context, inbox, shutdown, finish };
        Ok(Self { scheduler, publisher, handle, _home: home })
    }

    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    pub async fn run(self) -> Result<(), FatalError> {
        self.scheduler.run(self.publisher).await
    }
}

impl Handle {
    pub fn home(&self) -> &Home {
        &self.context.home
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// Passes on what a webhook has said. It does not say of which repository.
    pub fn add_hint(&self, hint: Hint) {
        self.config.borrow().repos.iter().for_each(|repo| self.inbox.add(&repo.name, hint));
    }

    /// Waits, but not for long, until the worker has taken up `workspace.toml` as it is now.
    pub async fn reloaded(&self) {
        let on_disk = self.home().read_config().ok();
        let mut in_force = self.config.clone();
        self.context.wake.notify_one();
        let reloading =
            in_force.wait_for(|config| on_disk.as_ref().is_none_or(|it| *it == **config));
        tokio::time::timeout(Duration::from_secs(3), reloading.map(drop)).await.ok();
    }

    /// Takes no more tickets, and lets `Worker::run` return once the running work is delivered.
    pub fn finish(&self) {
        tracing::info!("Stopping once the running work has finished");
        self.finish.cancel();
        self.context.wake.notify_one();
    }

    /// Transcript events as they happen. A slow reader misses some.
    pub fn activity(&self) -> broadcast::Receiver<(RunId, Event)> {
        self.context.activity.subscribe()
    }

    /// Stops every agent, saves its work, and lets `Worker::run` return.
    pub fn stop(&self) {
        tracing::info!("Stopping, and saving any unfinished work");
        self.shutdown.cancel();
    }
}
