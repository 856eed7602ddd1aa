//! The coming night: what it will run, what would spoil it, and a person's choices for it. Looking
//! starts no agent and runs none of a repository's commands.

mod warnings;

use std::sync::Arc;

use nightjar_model::{
    config::Config,
    queue::Queue,
    ticket::{Ticket, TicketName},
    tonight::{self, Choice, Facts, NightPlan, Tonight},
};
use nightjar_store::StoreError;

use crate::{commands::ControlError, context::Context, tickets};

pub struct NightPlanner(Arc<Context>);

impl NightPlanner {
    pub fn new(context: Arc<Context>) -> Self {
        Self(context)
    }

    /// It asks no service.
    pub fn plan(&self, config: &Config, queue: &Queue) -> Result<NightPlan, StoreError> {
        let Context { store, clock, .. } = &*self.0;
        let now = clock.now();
        let schedule = &config.schedule(|| clock.zone());
        let end = schedule.coming_night(now).map_or(now, |window| window.end);
        let choices = &store.night_choices(now)?;
        let usual = if queue.ready.is_empty() { Default::default() } else { store.usual_run()? };
        Ok(Facts { config, schedule, now, queue, choices, spent: store.spending(end)?, usual }
            .plan())
    }

    /// The plan, and what would spoil it.
    pub async fn check(&self, config: &Arc<Config>, queue: &Queue) -> Result<Tonight, StoreError> {
        let plan = self.plan(config, queue)?;
        let warnings = warnings::all(&self.0, config, queue, &plan).await?;
        Ok(Tonight { plan, warnings })
    }

    /// Puts a ticket first or leaves it out, or with `None` gives it its usual place again.
    pub async fn choose(
        &self,
        config: &Arc<Config>,
        name: &TicketName,
        choice: Option<Choice>,
    ) -> Result<Ticket, ControlError> {
        let context = &self.0;
        let (ticket, _) = tickets::find(context, config, name).await?;
        let now = context.clock.now();
        let until = tonight::choice_ends(config, &config.schedule(|| context.clock.zone()), now);
        context.store.set_night_choice(
            &ticket.repo,
            &ticket.key,
            choice.map(|it| (it, until)),
            now,
        )?;
        context.wake_worker()?;
        Ok(ticket)
    }
}
