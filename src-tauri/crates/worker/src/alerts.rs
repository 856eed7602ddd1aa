//! Sending the stored alerts to a channel. One stays unsent until the channel has taken it, however
//! late that is.

use std::{collections::BTreeMap, convert::Infallible, mem, time::Duration};

use nightjar_model::{
    alert::{Alert, AlertKind},
    backoff::Backoff,
};
use nightjar_services::alerts::{AlertChannel, SendError};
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

#[derive(Debug, thiserror::Error)]
enum DeliveryError {
    #[error(transparent)]
    Send(#[from] SendError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Sends every alert to `channel`, for ever. `news` is told whenever there may be a new one.
pub async fn deliver(context: &Context, channel: &dyn AlertChannel, news: &Notify) -> Infallible {
    let mut last_sent = BTreeMap::new();
    let mut failures = 0;
    loop {
        match send_due(context, channel, &mut last_sent).await {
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
    channel: &dyn AlertChannel,
    last_sent: &mut BTreeMap<AlertKind, Instant>,
) -> Result<bool, DeliveryError> {
    let mut unsent = Vec::new();
    for _ in 0..MAX_LULLS {
        let earlier = mem::replace(&mut unsent, context.store.unsent_alerts(channel.name())?);
        if earlier.len() == unsent.len() {
            break;
        }
        sleep(LULL).await;
    }
    let mut bursts: BTreeMap<_, (Vec<_>, Vec<_>)> = BTreeMap::new();
    for (id, alert) in unsent {
        bursts.entry(alert.kind).or_default().extend([(id, alert)]);
    }
    let mut is_done = true;
    for (kind, (ids, burst)) in bursts {
        if last_sent.get(&kind).is_some_and(|at| at.elapsed() < GAP) {
            is_done = false;
            continue;
        }
        let is_wanted =
            context.home.read_config().map_or(true, |config| channel.wants(kind, &config));
        if let Some(alert) = Alert::merged(&burst).filter(|_| is_wanted) {
            channel.send(alert).await?;
            last_sent.insert(kind, Instant::now());
        }
        ids.into_iter().try_for_each(|id| context.store.mark_sent(id, channel.name()))?;
    }
    Ok(is_done)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::testing::Fixture;
    use nightjar_model::config::Config;
    use std::sync::Mutex;

    struct Recorder {
        name: &'static str,
        is_up: bool,
        titles: Mutex<Vec<String>>,
    }

    #[async_trait::async_trait]
    impl AlertChannel for Recorder {
        fn name(&self) -> &str {
            self.name
        }

        fn wants(&self, kind: AlertKind, _: &Config) -> bool {
            kind != AlertKind::Summary
        }

        async fn send(&self, alert: Alert) -> Result<(), SendError> {
            if !self.is_up {
                return Err(SendError("it is down".into()));
            }
            self.titles.lock().unwrap().push(alert.title);
            Ok(())
        }
    }

    #[tokio::test(start_paused = true)]
    async fn each_channel_gets_each_burst_once_however_late() {
        let fixture = Fixture::new("", "");
        for (kind, title) in
            [(AlertKind::Failure, "a"), (AlertKind::Failure, "b"), (AlertKind::Summary, "c")]
        {
            fixture.context.post(&kind.saying(title, "")).unwrap();
        }
        let sent = async |name, is_up| {
            let channel = Recorder { name, is_up, titles: Mutex::default() };
            let result = send_due(&fixture.context, &channel, &mut BTreeMap::new()).await;
            assert_eq!(result.is_ok(), is_up);
            channel.titles.into_inner().unwrap()
        };

        assert_eq!(sent("desktop", true).await, ["2 runs failed"]);
        assert_eq!(sent("phone", false).await, [""; 0]);
        assert_eq!(sent("phone", true).await, ["2 runs failed"]);
        assert_eq!(sent("desktop", true).await, [""; 0]);
    }
}
