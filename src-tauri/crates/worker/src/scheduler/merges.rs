//! When the merges that a person has asked for are tried. Neither the hours nor a pause hold them up.

use chrono::TimeDelta;
use nightjar_model::{Timestamp, merge::MergeId};
use nightjar_store::StoreError;

use super::{tasks::BackgroundTasks, tick::Tick};

#[derive(Default)]
pub(super) struct MergeTimer {
    is_trying: bool,
    /// The merges that were left waiting, and when to try them again.
    waiting: Option<(Vec<MergeId>, Timestamp)>,
}

impl MergeTimer {
    pub(super) fn try_if_due(
        &mut self,
        tick: &Tick,
        tasks: &mut BackgroundTasks,
    ) -> Result<(), StoreError> {
        if self.is_trying || tick.is_finishing {
            return Ok(());
        }
        let next = Vec::from_iter(tick.context.store.next_merges()?.iter().map(|it| it.id));
        // A clock that was set back must not put them off.
        let is_pausing = |(known, at): &(Vec<_>, Timestamp)| {
            *known == next && tick.now < *at && *at < tick.now + TimeDelta::minutes(1)
        };
        if next.is_empty() {
            self.waiting = None;
        } else if !self.waiting.as_ref().is_some_and(is_pausing) {
            self.is_trying = true;
            self.waiting = Some((next, tick.now));
            tasks.advance_merges(&tick.config);
        }
        Ok(())
    }

    pub(super) fn tried(&mut self, tick: &Tick, pause: Option<TimeDelta>) {
        self.is_trying = false;
        self.waiting =
            self.waiting.take().zip(pause).map(|((tried, _), it)| (tried, tick.now + it));
    }

    pub(super) fn moment(&self) -> Option<Timestamp> {
        self.waiting.as_ref().filter(|_| !self.is_trying).map(|(_, at)| *at)
    }
}
