//! Keeping a worker in the home. Nothing else will restart it.

use std::{
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use nightjar_api::Quit;
use nightjar_model::{alert::AlertKind, backoff::Backoff};
use nightjar_worker::{Context, FatalError, Mode, Worker};
use tokio::{
    sync::{Notify, watch},
    time::sleep,
};

const LONGEST_DELAY: Duration = Duration::from_mins(5);
const RESTART: Backoff = Backoff::new(Duration::from_secs(1), LONGEST_DELAY);
/// A terminal worker that is only being restarted gets its home back.
const HANDOVER: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Supervisor {
    pub quit: watch::Sender<Option<Quit>>,
    /// Whether the worker is this process's own, rather than one that the app has attached to.
    pub is_embedded: watch::Sender<bool>,
    /// Told when no worker answers.
    pub vacancy: Notify,
}

impl Supervisor {
    /// Returns once the app may exit.
    pub(crate) async fn run(&self, context: &Arc<Context>, on_alert: impl Fn()) {
        let report = |cause: &str| {
            let alert =
                AlertKind::Restart.saying("The worker stopped, and is being restarted", cause);
            context.post(&alert).inspect_err(|error| tracing::error!("{error}")).ok();
            on_alert();
        };
        self.keep_alive(async || self.work(context).await, report).await;
    }

    async fn keep_alive(
        &self,
        work: impl AsyncFn() -> Result<(), FatalError>,
        report: impl Fn(&str),
    ) {
        let mut failures = 0;
        let mut quit = self.quit.subscribe();
        loop {
            let started = Instant::now();
            let ending = AssertUnwindSafe(work()).catch_unwind().await;
            self.is_embedded.send_replace(false);
            let cause = match ending {
                Ok(Ok(())) => return,
                Ok(Err(FatalError::HomeIsHeld { holder, .. })) => {
                    tracing::info!("Attached to {holder}");
                    let vacated = self.vacancy.notified().then(|()| sleep(HANDOVER));
                    tokio::select! { () = vacated => continue, _ = quit.wait_for(Option::is_some) => return }
                }
                Ok(Err(error)) => error.to_string(),
                Err(_) => "It crashed. Unfinished runs are recovered when it starts".to_owned(),
            };
            failures = if started.elapsed() > LONGEST_DELAY { 1 } else { failures + 1 };
            let delay = RESTART.delay(failures);
            tracing::error!(
                "The worker stopped, and starts again in {} s: {cause}",
                delay.as_secs()
            );
            report(&cause);
            tokio::select! { () = sleep(delay) => {}, _ = quit.wait_for(Option::is_some) => return }
        }
    }

    async fn work(&self, context: &Arc<Context>) -> Result<(), FatalError> {
        let worker = Worker::new(context.clone(), "nightjar-app", Mode::Resident).await?;
        self.is_embedded.send_replace(true);
        let handle = worker.handle();
        let mut quit = self.quit.subscribe();
        let obeying = async {
            loop {
                match *quit.borrow_and_update() {
                    Some(Quit::Now) => handle.stop(),
                    Some(Quit::AfterRunningWork) => handle.finish(),
                    None => {}
                }
                quit.changed().await.ok();
            }
        };
        tokio::select! { outcome = nightjar_api::work(worker) => outcome, never = obeying => never }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use super::*;

    #[tokio::test]
    async fn a_worker_that_panics_is_reported_and_started_again() {
        let starts = Cell::new(0);
        let reports = RefCell::new(Vec::new());
        let work = async || {
            assert!(starts.replace(starts.get() + 1) > 0, "the first start panics");
            Ok(())
        };
        Supervisor::default()
            .keep_alive(work, |cause| reports.borrow_mut().push(cause.to_owned()))
            .await;
        assert_eq!(starts.get(), 2);
        assert!(matches!(&reports.borrow()[..], [only] if only.contains("crashed")));
    }
}
