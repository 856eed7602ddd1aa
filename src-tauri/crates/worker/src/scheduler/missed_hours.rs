//! Noting the working hours that were lost because the machine slept or the worker was not running.

use chrono::TimeDelta;
use nightjar_model::{Timestamp, missed_window::MissedWindowCause};
use nightjar_store::StoreError;

use super::{Mode, hours::Hours, tick::Tick};
use crate::context::Context;

/// Well above one step of the scheduler's timer.
const LEAST_SLEEP: TimeDelta = TimeDelta::minutes(2);
const SIGN_IN_INTERVAL: TimeDelta = TimeDelta::minutes(1);
const LONGEST_ABSENCE: TimeDelta = TimeDelta::days(7);

#[derive(Default)]
pub(super) struct MissedHours {
    last_look: Option<Timestamp>,
    /// When the store was last told that the worker is running.
    signed_in: Option<Timestamp>,
}

impl MissedHours {
    pub(super) fn was_awake_at(&mut self, time: Timestamp) {
        self.last_look = self.last_look.map(|_| time);
    }

    /// Stores the hours that were lost since the last look. Call it before `hours` follow the clock.
    pub(super) fn note(&mut self, tick: &Tick, hours: &Hours) -> Result<(), StoreError> {
        let store = &tick.context.store;
        let schedule = &hours.schedule;
        let now = tick.now;
        let absence = match self.last_look.replace(now) {
            Some(last) => (now - last > LEAST_SLEEP).then_some((last, MissedWindowCause::Asleep)),
            // Between two runs of `--once`, nobody expects a worker.
            None => store.last_seen()?.filter(|(_, cause)| {
                tick.mode == Mode::Resident || *cause == MissedWindowCause::Crashed
            }),
        };
        if let Some((since, cause)) = absence
            && !store.is_paused(now)?
        {
            for missed in cause.missed_windows(since.max(now - LONGEST_ABSENCE)..now, schedule) {
                let [from, to] = [missed.from, missed.to]
                    .map(|at| at.with_timezone(&schedule.zone).format("%a %H:%M"));
                tracing::warn!("The working hours from {from} to {to} were lost: {cause}");
                store.add_missed_window(&missed)?;
            }
        }
        // Outside the working hours a crash loses none, and the disk may rest.
        let is_due = |last: Timestamp| {
            hours.is_open() && ((now - last).abs() >= SIGN_IN_INTERVAL || !schedule.is_open(now))
        };
        if absence.is_some() || self.signed_in.is_none_or(is_due) {
            self.signed_in = Some(now);
            store.sign_in(now)?;
        }
        Ok(())
    }

    /// Stores that the worker has stopped in good order.
    pub(super) fn sign_out(&self, context: &Context) -> Result<(), StoreError> {
        match self.last_look {
            Some(_) => context.store.sign_out(context.clock.now()),
            None => Ok(()),
        }
    }
}
