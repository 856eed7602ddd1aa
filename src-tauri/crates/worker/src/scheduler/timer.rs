//! How long the scheduler sleeps when nothing wakes it.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;
use futures_util::future::BoxFuture;
use nightjar_exec::Clock;
use nightjar_model::Timestamp;

/// Timers stand still while the machine sleeps, so this is how late a waking is noticed at most.
const STEP: Duration = Duration::from_secs(30);
/// In quiet hours, how stale the battery, the disk and the time zone may be.
const LONGEST_WHEN_QUIET: Duration = Duration::from_mins(5);
/// How far a step may be off on the clock, if nothing has happened to it.
const DRIFT: TimeDelta = TimeDelta::seconds(2);

pub(super) struct SleepTimer {
    clock: Arc<dyn Clock>,
    left: Duration,
    step: BoxFuture<'static, ()>,
    /// When the machine was last known not to have slept.
    pub awake_at: Timestamp,
}

impl SleepTimer {
    /// One that ends at the first of `moments` that is still ahead. It may last longer if `is_quiet`.
    pub(super) fn until_first(
        clock: Arc<dyn Clock>,
        now: Timestamp,
        moments: impl Iterator<Item = Timestamp>,
        is_quiet: bool,
    ) -> Self {
        let waits = moments.filter(|at| now < *at).filter_map(|at| (at - now).to_std().ok());
        let longest = if is_quiet { LONGEST_WHEN_QUIET } else { STEP };
        Self::new(clock, now, waits.fold(longest, Duration::min))
    }

    fn new(clock: Arc<dyn Clock>, now: Timestamp, length: Duration) -> Self {
        Self { step: clock.awake_for(length.min(STEP)), clock, left: length, awake_at: now }
    }

    /// Ends early if the machine has slept, or its clock has been set.
    pub(super) async fn wait(&mut self) {
        loop {
            self.step.as_mut().await;
            let now = self.clock.now();
            if self.left <= STEP || (now - (self.awake_at + STEP)).abs() > DRIFT {
                return;
            }
            let passed = (now - self.awake_at).to_std().unwrap_or(STEP);
            *self = Self::new(self.clock.clone(), now, self.left.saturating_sub(passed));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use futures_util::FutureExt;

    use super::*;

    /// Each wait ends at once, and moves the clock on by its length and by `slept`.
    struct InstantClock {
        now: Mutex<Timestamp>,
        slept: TimeDelta,
    }

    impl Clock for InstantClock {
        fn now(&self) -> Timestamp {
            *self.now.lock().unwrap()
        }

        fn zone(&self) -> chrono_tz::Tz {
            chrono_tz::UTC
        }

        fn awake_for(&self, duration: Duration) -> BoxFuture<'static, ()> {
            *self.now.lock().unwrap() += TimeDelta::from_std(duration).unwrap() + self.slept;
            Box::pin(async {})
        }
    }

    #[test]
    fn a_long_wait_ends_on_time_or_at_the_first_step_after_a_sleep() {
        for (slept, end, awake_at) in [(0, 100, 90), (3600, 3630, 0), (-60, -30, 0)] {
            let clock =
                Arc::new(InstantClock { now: Mutex::default(), slept: TimeDelta::seconds(slept) });
            let mut timer = SleepTimer::new(clock.clone(), clock.now(), Duration::from_secs(100));
            timer.wait().now_or_never().unwrap();
            assert_eq!((clock.now().timestamp(), timer.awake_at.timestamp()), (end, awake_at));
        }
    }
}
