//! When the evening check is made, and the plan for the night that the tray shows.

use std::{mem, ops::Range};

use nightjar_model::{
    Timestamp,
    queue::Queue,
    schedule::Schedule,
    tonight::{self, NightPlan, TicketChoice, Tonight},
};
use nightjar_store::StoreError;

use super::{job_queue::JobQueue, tasks::BackgroundTasks, tick::Tick};
use crate::tonight::NightPlanner;

/// As many as fit in a menu.
const TICKETS_SHOWN: usize = 10;

#[derive(Default)]
pub(super) struct EveningCheck {
    /// The opening of the latest window that this process has checked.
    checked_for: Option<Timestamp>,
    plan: Option<NightPlan>,
    /// When these change, the queue is read again for the plan.
    choices: Vec<TicketChoice>,
    /// The next evening, up to the opening of its window.
    evening: Option<Range<Timestamp>>,
}

impl EveningCheck {
    /// A machine that wakes during the evening checks then. Once the window has opened it is too
    /// late, and the message would only wake its owner.
    pub(super) fn start_if_due(
        &mut self,
        tick: &Tick,
        tasks: &mut BackgroundTasks,
        schedule: &Schedule,
    ) -> Result<(), StoreError> {
        let Tick { context, config, now, .. } = tick;
        self.evening = tonight::next_evening(config, schedule, *now);
        if tick.is_finishing || config.repos.is_empty() || tasks.is_looking_at_night() {
            return Ok(());
        }
        let opening = self.evening.as_ref().filter(|it| it.contains(now)).map(|it| it.end);
        if opening.is_some() && mem::replace(&mut self.checked_for, opening) != opening {
            tasks.look_at_night(config, opening);
        } else if self.plan(*now).is_some() {
            let choices = context.store.night_choices(*now)?;
            if mem::replace(&mut self.choices, choices) != self.choices {
                tasks.look_at_night(config, None);
            }
        }
        Ok(())
    }

    /// Takes the result of the check for the window that opens at `opening`.
    pub(super) fn checked(
        &mut self,
        tick: &Tick,
        jobs: &mut JobQueue,
        opening: Timestamp,
        tonight: &Tonight,
    ) -> Result<(), StoreError> {
        let store = &tick.context.store;
        if store.evening_sent_for()? != Some(opening) {
            tracing::info!("Tonight: {}", tonight.plan.summary);
            tonight.warnings.iter().for_each(|warning| tracing::warn!("Tonight: {}", warning.text));
            store.post_evening(&tonight.alert(), opening, tick.now)?;
        }
        // A reading counts as a run, and must not cost the night one of its own.
        let NightPlan { tickets, spare_runs, .. } = &tonight.plan;
        jobs.set_readings(&tickets[..tickets.len().min(*spare_runs)], opening);
        Ok(())
    }

    pub(super) fn follow_queue(
        &mut self,
        Tick { context, config, .. }: &Tick,
        queue: &Queue,
    ) -> Result<(), StoreError> {
        let mut plan = NightPlanner::new(context.clone()).plan(config, queue)?;
        plan.later += plan.tickets.len().saturating_sub(TICKETS_SHOWN);
        for tickets in [&mut plan.tickets, &mut plan.left_out] {
            tickets.truncate(TICKETS_SHOWN);
            tickets.shrink_to_fit();
        }
        self.plan = Some(plan);
        Ok(())
    }

    /// `None` if the queue has not been read for the coming night.
    pub(super) fn plan(&self, now: Timestamp) -> Option<&NightPlan> {
        self.plan.as_ref().filter(|plan| plan.ends_at.is_none_or(|end| now < end))
    }

    pub(super) fn moment(&self) -> Option<Timestamp> {
        self.evening.as_ref().map(|evening| evening.start)
    }
}
