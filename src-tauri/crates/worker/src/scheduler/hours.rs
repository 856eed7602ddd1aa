//! Following the schedule through time: its flips, and the windows that were missed.

use std::ops::Range;

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    schedule::{ChangeKind, Schedule},
};
use nightjar_store::{Store, StoreError};

pub(super) struct Hours {
    pub schedule: Schedule,
    was_open: bool,
    /// The cursor. No window that began before it counts as missed.
    covered_until: Timestamp,
}

impl Hours {
    pub(super) fn new(
        schedule: Schedule,
        store: &Store,
        now: Timestamp,
    ) -> Result<Self, StoreError> {
        let stored = store.covered_until()?;
        let mut hours = Self {
            was_open: schedule.is_open(now),
            schedule,
            covered_until: stored.unwrap_or(now),
        };
        if stored.is_none() {
            // A first start has missed nothing.
            hours.cover(store, now)?;
        }
        Ok(hours)
    }

    pub(super) fn log_banner(&self, now: Timestamp) {
        for line in self.schedule.snapshot(now, false).describe(now) {
            tracing::info!("[schedule] {line}");
        }
    }

    /// Takes the schedule as it stands now. Returns how pickup has just flipped, if it has.
    pub(super) fn follow(
        &mut self,
        schedule: Schedule,
        store: &Store,
        now: Timestamp,
    ) -> Result<Option<ChangeKind>, StoreError> {
        // A cursor from a clock that was far ahead would hide every missed window until then.
        if self.covered_until > now + TimeDelta::days(1) {
            self.cover(store, now)?;
        }
        if schedule != self.schedule {
            // A window that has only just been written was not missed. A journey is no such edit.
            if (Schedule { zone: self.schedule.zone, ..schedule.clone() }) != self.schedule {
                self.cover(store, now)?;
            }
            self.schedule = schedule;
            self.log_banner(now);
        }
        let is_open = self.schedule.is_open(now);
        let has_flipped = std::mem::replace(&mut self.was_open, is_open) != is_open;
        if has_flipped {
            let until = self
                .schedule
                .snapshot(now, false)
                .until(now)
                .map(|until| format!(" until {until}"));
            match (is_open, until.unwrap_or_default()) {
                (true, until) => {
                    tracing::info!("[schedule] The working window opened: taking tickets{until}")
                }
                (false, until) => {
                    tracing::info!("[schedule] The working window closed: quiet{until}")
                }
            }
        }
        if is_open && (has_flipped || self.schedule.has_window_starting(self.covered_until, now)) {
            self.cover(store, now)?;
        }
        Ok(has_flipped.then_some(if is_open { ChangeKind::Open } else { ChangeKind::Close }))
    }

    pub(super) fn is_open(&self) -> bool {
        self.was_open
    }

    /// A window to catch up on. Waking from sleep needs no detection: it looks like any late start.
    pub(super) fn missed(&self, now: Timestamp) -> Option<Range<Timestamp>> {
        let may_catch_up =
            self.schedule.catch_up_missed && !self.was_open && !self.schedule.blocks_catch_up(now);
        may_catch_up.then(|| self.schedule.missed_window(self.covered_until, now)).flatten()
    }

    pub(super) fn cover(&mut self, store: &Store, now: Timestamp) -> Result<(), StoreError> {
        self.covered_until = now;
        store.set_covered_until(now)
    }
}
