//! "Try the demo": a second worker in a throwaway home, beside the user's own.

use std::{sync::Arc, time::Duration};

use nightjar_demo::{Demo, stand_in::Pace};
use nightjar_exec::Environment;
use nightjar_worker::{Context, Handle, Mode, SystemClock, Worker};
use tokio::{
    sync::{Mutex, watch},
    task::JoinHandle,
    time::sleep,
};

/// With nobody watching for this long, the demo ends.
const ABSENCE: Duration = Duration::from_secs(10);

pub(crate) struct DemoSlot {
    /// The thread of the user's worker, which the demo's shares. The API's own are not for workers.
    workers: tokio::runtime::Handle,
    running: Mutex<Option<(Handle, JoinHandle<()>)>>,
    /// Each of the demo's event streams holds a receiver.
    pub audience: watch::Sender<()>,
}

impl DemoSlot {
    /// Call it on the thread of the user's worker.
    pub(crate) fn new() -> Self {
        Self {
            workers: tokio::runtime::Handle::current(),
            running: Mutex::default(),
            audience: watch::Sender::default(),
        }
    }

    pub(crate) async fn start(
        &self,
        environment: Environment,
    ) -> Result<(), Box<dyn std::error::Error>> {
        self.stop().await;
        let folder = tempfile::Builder::new().prefix("nightjar-demo-").tempdir()?;
        let demo = Demo::create(folder.path(), environment, Pace::Watchable).await?;
        let context = Context::open(demo.home, demo.environment, Arc::new(SystemClock))?;
        let worker = Worker::new(context, "the demo", Mode::Resident).await?;
        let handle = worker.handle();
        let audience = self.audience.clone();
        let watched = handle.clone();
        let task = self.workers.spawn(async move {
            let deserted = async {
                sleep(ABSENCE).await;
                while audience.receiver_count() > 0 {
                    audience.closed().await;
                    // A page that is only reloading comes back.
                    sleep(ABSENCE).await;
                }
                watched.stop();
                std::future::pending().await
            };
            let outcome =
                tokio::select! { outcome = worker.run() => outcome, never = deserted => never };
            outcome.inspect_err(|error| tracing::error!("The demo has ended: {error}")).ok();
            drop(folder);
        });
        if let Some((other, _)) = self.running.lock().await.replace((handle, task)) {
            other.stop();
        }
        Ok(())
    }

    pub(crate) async fn worker(&self) -> Option<Handle> {
        self.running
            .lock()
            .await
            .as_ref()
            .filter(|(_, task)| !task.is_finished())
            .map(|(worker, _)| worker.clone())
    }

    pub(crate) async fn stop(&self) {
        let running = self.running.lock().await.take();
        if let Some((worker, task)) = running {
            worker.stop();
            task.await.ok();
        }
    }
}
