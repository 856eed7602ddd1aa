//! Being there for the working hours: keeping the machine awake, and noting the hours that were lost.

use std::sync::Once;

use chrono::TimeDelta;
use nightjar_model::{Timestamp, lapse::LapseCause};
use nightjar_services::power::{self, SleepInhibitor};

use super::Dispatcher;
use crate::{Mode, StoreError};

/// Well above one step of the dispatcher's nap.
const LEAST_SLEEP: TimeDelta = TimeDelta::minutes(2);
const SIGN_IN_INTERVAL: TimeDelta = TimeDelta::minutes(1);
const LONGEST_ABSENCE: TimeDelta = TimeDelta::days(7);

#[derive(Default)]
pub(super) struct Attendance {
    last_look: Option<Timestamp>,
    signed_in: Option<Timestamp>,
    vigil: Option<SleepInhibitor>,
}

impl Attendance {
    pub(super) fn was_awake_at(&mut self, time: Timestamp) {
        self.last_look = self.last_look.map(|_| time);
    }
}

impl Dispatcher {
    /// Call before the schedule is followed to `now`.
    pub(super) fn note_absence(&mut self, now: Timestamp) -> Result<(), StoreError> {
        let (store, schedule) = (&self.context.store, &self.hours.schedule);
        let absence = match self.attendance.last_look.replace(now) {
            Some(last) => (now - last > LEAST_SLEEP).then_some((last, LapseCause::Asleep)),
            // Between two runs of `--once`, nobody expects a worker.
            None => store
                .last_seen()?
                .filter(|(_, cause)| self.mode == Mode::Resident || *cause == LapseCause::Crashed),
        };
        if let Some((since, cause)) = absence
            && !store.is_paused(now)?
        {
            for lapse in cause.lapses(since.max(now - LONGEST_ABSENCE)..now, schedule) {
                let [from, to] = [lapse.from, lapse.to]
                    .map(|at| at.with_timezone(&schedule.zone).format("%a %H:%M"));
                tracing::warn!("The working hours from {from} to {to} were lost: {cause}");
                store.add_lapse(&lapse)?;
            }
        }
        // Outside the working hours a crash loses none, and the disk may rest.
        let is_due = |last: Timestamp| {
            self.hours.is_open()
                && ((now - last).abs() >= SIGN_IN_INTERVAL || !schedule.is_open(now))
        };
        if absence.is_some() || self.attendance.signed_in.is_none_or(is_due) {
            self.attendance.signed_in = Some(now);
            store.sign_in(now)?;
        }
        Ok(())
    }

    pub(super) fn sign_out(&self) -> Result<(), StoreError> {
        let last = self.attendance.last_look.map(|_| self.context.clock.now());
        last.map_or(Ok(()), |now| self.context.store.sign_out(now))
    }

    pub(super) fn keep_awake_if_need_be(&mut self, now: Timestamp) {
        let is_working = self.jobs.working_on().next().is_some() || self.jobs.is_delivering();
        if is_working || self.expects_work(now) {
            self.attendance.vigil.get_or_insert_with(|| SleepInhibitor::begin(say_once));
        } else {
            self.attendance.vigil = None;
        }
    }

    fn expects_work(&self, now: Timestamp) -> bool {
        let (config, schedule) = (self.settings.config(), &self.hours.schedule);
        config.worker.keep_awake
            && !config.repos.is_empty()
            && self.refusal != Some(nightjar_model::gate::Refusal::Paused)
            && schedule.is_near_working_hours(now)
            && power::discharging_percent().is_none()
    }
}

fn say_once(cause: String) {
    static SAID: Once = Once::new();
    SAID.call_once(|| tracing::info!("This machine cannot be kept awake: {cause}"));
}
