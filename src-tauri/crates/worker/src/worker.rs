//! Starting a worker, watching it and stopping it.

use std::{sync::Arc, time::Duration};

use futures_util::FutureExt;
use nightjar_model::{config::Config, run::RunId, status::Status, transcript::Event};
use tokio::sync::{broadcast, watch};
use tokio_util::sync::CancellationToken;

use crate::{Context, Control, Holder, Home, WorkerError, dispatcher::Dispatcher, lock::Lock};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Until it is stopped.
    Resident,
    /// Recover, drain once if the schedule and the gate allow, finish what follows, and end.
    Once,
}

/// The one worker of a home.
pub struct Worker {
    dispatcher: Dispatcher,
    publisher: watch::Sender<Status>,
    handle: Handle,
    _home: Lock,
}

#[derive(Clone)]
pub struct Handle {
    pub control: Control,
    pub status: watch::Receiver<Status>,
    /// The last good settings.
    pub config: watch::Receiver<Arc<Config>>,
    context: Arc<Context>,
    shutdown: CancellationToken,
    finish: CancellationToken,
}

impl Worker {
    /// Takes the home in the name of `program`. Settings that do not load are no error here:
    /// the worker shows the problem, and starts nothing until they do.
    pub async fn new(
        context: Arc<Context>,
        program: &str,
        mode: Mode,
    ) -> Result<Self, WorkerError> {
        let home = Holder::take(&context.home, program).await?;
        let (shutdown, finish) = (CancellationToken::new(), CancellationToken::new());
        let dispatcher =
            Dispatcher::new(context.clone(), mode, shutdown.clone(), finish.clone()).await?;
        let ((publisher, status), config) =
            (watch::channel(dispatcher.current_status()?), dispatcher.config());
        let handle = Handle {
            control: Control::new(context.clone()),
            status,
            config,
            context,
            shutdown,
            finish,
        };
        Ok(Self { dispatcher, publisher, handle, _home: home })
    }

    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    pub async fn run(self) -> Result<(), WorkerError> {
        self.dispatcher.run(self.publisher).await
    }
}

impl Handle {
    pub fn home(&self) -> &Home {
        &self.context.home
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// Waits, but not for long, until the worker has taken up `workspace.toml` as it is now.
    pub async fn reloaded(&self) {
        let (on_disk, mut in_force) = (self.home().read_config().ok(), self.config.clone());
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
