//! What the dispatcher tells the tray, the terminal and the API.

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    notice::NoticeKind,
    status::{NO_SANDBOX_NOTICE, Problem, Status},
};

use super::{Dispatcher, Phase, drain::Trigger};
use crate::StoreError;

const ANSWER_SHOWN_FOR: TimeDelta = TimeDelta::minutes(2);

impl Dispatcher {
    pub(super) fn log_banner(&self) {
        let (home, config) = (&self.context.home, self.settings.config());
        tracing::info!(
            "Nightjar {} is working in {}",
            env!("CARGO_PKG_VERSION"),
            home.root().display()
        );
        if !home.config_file().exists() {
            return tracing::info!("{}", Problem::NotSetUp);
        }
        if let Some(problem) = &self.settings.problem {
            return tracing::error!("{problem}");
        }
        let repos: Vec<_> = config.repos.iter().map(|repo| repo.name.as_str()).collect();
        tracing::info!(
            "Repositories: {}. Agent: {}",
            if repos.is_empty() { "none".into() } else { repos.join(", ") },
            config.defaults.agent.join(", then ")
        );
        match self.context.missing_sandbox(&config) {
            None if self.context.has_sandbox(&config) => tracing::info!("Agents run in a sandbox"),
            Some(why) => tracing::info!("{NO_SANDBOX_NOTICE} ({why})"),
            None => tracing::info!("{NO_SANDBOX_NOTICE}"),
        }
        self.refusal.iter().for_each(|why| tracing::info!("No agent will start: {why}"));
        if let Ok(Some(damage)) = self.context.store.damage() {
            tracing::error!("{damage}");
            self.context.post(&NoticeKind::Hold.saying("Nightjar is paused", &damage)).ok();
        }
        self.hours.log_banner(self.context.clock.now());
    }

    pub(super) fn status(&self, now: Timestamp) -> Result<Status, StoreError> {
        let manual_requested = self.context.home.run_now_marker().is_file();
        let working_on: Vec<_> = self.jobs.working_on().cloned().collect();
        let queued = self.drain.iter().filter_map(|drain| drain.tickets.as_ref()).flatten();
        Ok(Status {
            at: now,
            schedule: self.hours.schedule.snapshot(now, manual_requested),
            refusal: self.refusal.clone(),
            paused_until: self.context.store.paused_until()?,
            is_finishing: self.finish.is_cancelled(),
            queued: queued.count() + self.requests.queued(),
            catching_up: self.last_trigger == Some(Trigger::CatchUp) && !working_on.is_empty(),
            is_looking: working_on.is_empty() && self.is_busy(),
            working_on,
            problems: self.problems()?,
            run_now_answer: self.shown_answer(now).cloned(),
            warns_of_no_sandbox: !self.context.store.has_any_run()?
                && !self.context.has_sandbox(&self.settings.config()),
        })
    }

    pub(super) fn shown_answer(&self, now: Timestamp) -> Option<&String> {
        let (answer, at) = self.run_now_answer.as_ref()?;
        (now < *at + ANSWER_SHOWN_FOR).then_some(answer)
    }

    fn is_busy(&self) -> bool {
        !self.jobs.is_empty() || (self.settings.has_loaded && self.phase != Phase::Working)
    }

    fn problems(&self) -> Result<Vec<Problem>, StoreError> {
        let store = &self.context.store;
        let is_new = !self.settings.has_loaded && !self.context.home.config_file().exists();
        let mut problems = match self.settings.problem.clone() {
            Some(problem) if !is_new => vec![Problem::Settings(problem)],
            _ if self.settings.config().repos.is_empty() => vec![Problem::NotSetUp],
            _ => Vec::new(),
        };
        problems.extend(self.tokens.trouble().map(|it| Problem::Keychain(it.cause.to_string())));
        problems.extend(store.damage()?.map(Problem::Database));
        let stops =
            self.stops.iter().filter(|(_, why)| self.refusal.is_none() && why.needs_a_person());
        problems.extend(
            self.holds.list().chain(stops.map(|(repo, why)| why.holding(repo))).map(Problem::Held),
        );
        let unfollowed = self
            .lookout
            .problems()
            .filter(|(repo, _)| self.holds.list().all(|hold| hold.repo != **repo));
        problems.extend(unfollowed.map(|(_, problem)| problem).chain(self.errands.problems()));
        problems.extend(store.inbox(None)?.into_iter().map(|it| Problem::Approval(it.into())));
        for pending in store.pending_effects()? {
            if let Some(reason) = pending.last_error {
                problems.push(Problem::Undelivered {
                    run: pending.run,
                    key: store.existing_run(pending.run)?.task_key,
                    reason,
                });
            }
        }
        let failures = store.undismissed_failures()?.into_iter();
        problems.extend(failures.map(|run| Problem::Failed {
            run: run.id,
            reason: run.result(),
            key: run.task_key,
        }));
        Ok(problems)
    }
}
