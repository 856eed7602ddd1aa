//! The worker in a terminal.

use std::sync::Arc;

use anyhow::{Result, bail};
use nightjar_worker::{Context, Mode, StopSignals, Worker, logging};

use crate::progress::Progress;

pub(crate) async fn in_terminal(context: Arc<Context>, mode: Mode) -> Result<()> {
    let mut signals = StopSignals::listen()?;
    let worker = Worker::new(context, "nightjar worker", mode).await?;
    let handle = worker.handle();
    let progress = Progress::new();
    logging::start(handle.home(), progress.log_writer(), console::colors_enabled());

    let impatience = async {
        signals.next().await;
        handle.stop();
        signals.next().await;
    };
    tokio::select! {
        outcome = nightjar_api::work(worker) => Ok(outcome?),
        never = progress.follow(&handle) => match never {},
        () = impatience => bail!("stopped at once. The next start recovers any unfinished run"),
    }
}
