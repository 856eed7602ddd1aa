//! Two clocks: wall time for schedules, awake time for time-outs.

use std::{env, time::Duration};

use chrono::Utc;
use chrono_tz::Tz;
use futures_util::future::BoxFuture;
use nightjar_model::Timestamp;

pub trait Clock: Send + Sync {
    /// Wall time, which goes on while the machine sleeps.
    fn now(&self) -> Timestamp;

    /// The machine's time zone, which changes when its owner travels.
    fn zone(&self) -> Tz;

    /// Ends once the machine has been awake for `duration`.
    fn awake_for(&self, duration: Duration) -> BoxFuture<'static, ()>;
}

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Utc::now()
    }

    fn zone(&self) -> Tz {
        let from_variable =
            env::var("TZ").ok().and_then(|name| name.trim_start_matches(':').parse().ok());
        from_variable
            .or_else(|| iana_time_zone::get_timezone().ok()?.parse().ok())
            .unwrap_or(Tz::UTC)
    }

    fn awake_for(&self, duration: Duration) -> BoxFuture<'static, ()> {
        // Timers stand still in sleep on Linux and macOS. On Windows they do not, so the time is
        // counted in steps, and a sleep of any length costs one of them.
        const STEP: Duration = Duration::from_secs(30);
        Box::pin(async move {
            let mut left = duration;
            while !left.is_zero() {
                tokio::time::sleep(left.min(STEP)).await;
                left = left.saturating_sub(STEP);
            }
        })
    }
}
