//! Showing the stored alerts on the desktop. One stays unsent until it has been shown, however late
//! that is.

use std::{collections::BTreeMap, convert::Infallible, mem, time::Duration};

use nightjar_model::{
    alert::{Alert, AlertKind, PostedAlert},
    backoff::Backoff,
};
use nightjar_store::StoreError;
use tokio::{
    sync::Notify,
    time::{Instant, sleep},
};

use crate::context::Context;

/// A burst is over when nothing has been added to it for this long.
const LULL: Duration = Duration::from_millis(1500);
const MAX_LULLS: usize = 8;
/// What comes sooner after an alert of its kind is gathered into the next.
const GAP: Duration = Duration::from_secs(30);
const RETRY: Backoff = Backoff::new(Duration::from_secs(5), Duration::from_secs(320));

/// The name under which the store knows what has been shown.
const CHANNEL: &str = "desktop";

#[derive(Debug, thiserror::Error)]
enum DeliveryError {
    #[error("Notifications cannot be shown, and are kept until they can: {0}")]
    NotShown(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Passes every alert to `show`, for ever. `news` is told whenever there may be a new one.
pub async fn show_on_desktop(
    context: &Context,
    show: impl AsyncFn(Alert) -> Result<(), String>,
    news: &Notify,
) -> Infallible {
    let mut last_sent = BTreeMap::new();
    let mut failures = 0;
    loop {
        match send_due(context, &show, &mut last_sent).await {
            Ok(is_done) => {
                failures = 0;
                if is_done { news.notified().await } else { sleep(RETRY.delay(1)).await }
            }
            Err(error) => {
                if failures == 0 {
                    tracing::warn!("{error}");
                }
                failures += 1;
                sleep(RETRY.delay(failures)).await;
            }
        }
    }
}

/// Sends one alert for each burst of one kind. Returns whether none is left.
async fn send_due(
    context: &Context,
    show: &impl AsyncFn(Alert) -> Result<(), String>,
    last_sent: &mut BTreeMap<AlertKind, Instant>,
) -> Result<bool, DeliveryError> {
    let mut unsent = Vec::new();
    for _ in 0..MAX_LULLS {
        let earlier = mem::replace(&mut unsent, context.store.unsent_alerts(CHANNEL, false)?);
        if earlier.len() == unsent.len() {
            break;
        }
        sleep(LULL).await;
    }
    let mut bursts: BTreeMap<_, (Vec<_>, Vec<_>)> = BTreeMap::new();
    for PostedAlert { id, alert, .. } in unsent {
        bursts.entry(alert.kind).or_default().extend([(id, alert)]);
    }
    let mut is_done = true;
    for (kind, (ids, burst)) in bursts {
        if last_sent.get(&kind).is_some_and(|at| at.elapsed() < GAP) {
            is_done = false;
            continue;
        }
        let is_wanted = context.home.read_config().map_or(true, |config| config.notifies(kind));
        if let Some(alert) = Alert::merged(&burst).filter(|_| is_wanted) {
            show(alert).await.map_err(DeliveryError::NotShown)?;
            last_sent.insert(kind, Instant::now());
        }
        context.store.mark_sent(&ids, CHANNEL)?;
    }
    Ok(is_done)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::testing::Fixture;
    use std::cell::RefCell;

    #[tokio::test(start_paused = true)]
    async fn each_burst_is_shown_once_however_late() {
        let fixture = Fixture::new("", "");
        for title in ["a", "b"] {
            fixture.context.post(&AlertKind::Failure.saying(title, "")).unwrap();
        }
        let shown = async |is_up: bool| {
            let titles = RefCell::new(Vec::new());
            let show = async |alert: Alert| {
                is_up.then(|| titles.borrow_mut().push(alert.title)).ok_or("it is down".into())
            };
            let result = send_due(&fixture.context, &show, &mut BTreeMap::new()).await;
            assert_eq!(result.is_ok(), is_up);
            titles.into_inner()
        };

        assert_eq!(shown(false).await, [""; 0]);
        assert_eq!(shown(true).await, ["2 runs failed"]);
        assert_eq!(shown(true).await, [""; 0]);
    }
}
