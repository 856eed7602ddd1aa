//! When each repository's pull requests are looked at: at every poll, and whenever a webhook says so.

use std::{collections::BTreeMap, convert::Infallible, mem, sync::Arc};

use chrono::TimeDelta;
use nightjar_model::{Timestamp, help::HelpTopic, ids::RepoName, status::Problem};
use tokio::task::JoinSet;

use super::{Mode, pickup::Pickup, tasks::BackgroundTasks, tick::Tick};
use crate::{
    context::Context,
    error::RepoError,
    pulls::PullWatcher,
    repo::problems,
    webhooks::{self, Inbox},
};

/// Webhooks may cause twenty looks at once, and after that one in this time.
const HINT_COST: TimeDelta = TimeDelta::seconds(3);
const HINT_BURST: i32 = 20;
/// A laptop is often offline for a moment.
const FAILURES_TO_SHOW: u32 = 3;

pub(super) struct PullPoller {
    repos: BTreeMap<RepoName, RepoPollState>,
    inbox: Arc<Inbox>,
    /// The connections to relays. They end when this is dropped.
    links: JoinSet<Infallible>,
    /// When the looks that webhooks have caused will be paid off.
    hint_debt: Timestamp,
}

#[derive(Default)]
struct RepoPollState {
    /// `None` before the first look, and while a background task has it.
    watcher: Option<Box<PullWatcher>>,
    is_looking: bool,
    /// `None` if a look is owed.
    looked_at: Option<Timestamp>,
    failures: u32,
    trouble: Option<String>,
}

impl PullPoller {
    pub(super) fn new(inbox: Arc<Inbox>) -> Self {
        Self {
            repos: BTreeMap::new(),
            inbox,
            links: JoinSet::new(),
            hint_debt: Timestamp::default(),
        }
    }

    /// Follows the repositories that the settings now have, and connects to their relays.
    pub(super) fn follow_settings(&mut self, Tick { context, config, mode, .. }: &Tick) {
        let mut known = mem::take(&mut self.repos);
        let on_forges = config.repos.iter().filter(|repo| repo.may_have_forge());
        self.repos = on_forges
            .map(|repo| (repo.name.clone(), known.remove(&repo.name).unwrap_or_default()))
            .collect();
        self.links = JoinSet::new();
        for repo in config.repos.iter().filter(|_| *mode == Mode::Resident) {
            if let Some(relay) = repo.relay.clone() {
                self.links.spawn(webhooks::stay_connected(
                    context.clone(),
                    config.clone(),
                    self.inbox.clone(),
                    repo.clone(),
                    relay,
                ));
            }
        }
    }

    /// With `None`, at every repository.
    pub(super) fn look_soon(&mut self, repo: Option<&RepoName>) {
        let chosen =
            self.repos.iter_mut().filter(|(name, _)| repo.is_none_or(|repo| repo == *name));
        chosen.for_each(|(_, state)| state.looked_at = None);
    }

    pub(super) fn is_looking(&self) -> bool {
        self.repos.values().any(|state| state.is_looking)
    }

    /// Starts the looks that are due. A hint about tickets is passed on to `pickup`.
    pub(super) fn look_if_due(
        &mut self,
        tick: &Tick,
        tasks: &mut BackgroundTasks,
        pickup: &mut Pickup,
    ) {
        if tick.is_finishing {
            return;
        }
        let now = tick.now;
        // A clock that was set back must not put them off.
        self.hint_debt = self.hint_debt.min(now + HINT_COST * (HINT_BURST + 1));
        let takes_hints = self.takes_hints_at() <= now;
        let mut hints = self.inbox.hints();
        let mut is_hinted = takes_hints && mem::take(&mut hints.of_tickets);
        if is_hinted {
            pickup.poll_soon();
        }
        for (repo, state) in self.repos.iter_mut().filter(|(_, state)| !state.is_looking) {
            let hinted = takes_hints.then(|| hints.of_pulls.remove(repo)).flatten();
            let is_due = state.looked_at.is_none_or(|last| {
                tick.mode == Mode::Resident && (now < last || last + tick.poll_interval() <= now)
            });
            is_hinted |= hinted.is_some();
            if is_due || hinted.is_some() {
                state.is_looking = true;
                state.looked_at = Some(now);
                tasks.look_at_pulls(
                    &tick.config,
                    repo.clone(),
                    state.watcher.take().unwrap_or_default(),
                    hinted.unwrap_or_default(),
                );
            }
        }
        if is_hinted {
            self.hint_debt = self.hint_debt.max(now) + HINT_COST;
        }
    }

    /// Takes the result of a look. Returns whether the repository is still followed.
    pub(super) fn looked(
        &mut self,
        context: &Context,
        repo: &RepoName,
        watcher: Box<PullWatcher>,
        failure: Option<RepoError>,
    ) -> bool {
        let Some(state) = self.repos.get_mut(repo) else { return false };
        let trouble = failure.as_ref().map(|error| problems::report(context, repo, error));
        if let Some(trouble) = trouble.as_ref().filter(|_| trouble != state.trouble) {
            tracing::warn!("The pull requests of {repo} cannot be read: {trouble}");
        }
        state.failures = match failure {
            Some(error) if error.is_permanent() => FAILURES_TO_SHOW,
            Some(_) => state.failures.saturating_add(1),
            None => 0,
        };
        state.watcher = Some(watcher);
        state.is_looking = false;
        state.trouble = trouble;
        true
    }

    pub(super) fn problems(&self) -> impl Iterator<Item = (&RepoName, Problem)> {
        let failing = self.repos.iter().filter(|(_, state)| state.failures >= FAILURES_TO_SHOW);
        failing.filter_map(|(repo, state)| {
            let title = format!("The pull requests of {repo} are not followed");
            Some((
                repo,
                Problem::Trouble {
                    title,
                    detail: state.trouble.clone()?,
                    help: HelpTopic::APullRequestCannotBeFollowed,
                },
            ))
        })
    }

    /// The times at which a look may be due.
    pub(super) fn moments(&self, tick: &Tick) -> impl Iterator<Item = Timestamp> {
        let polls =
            self.repos.values().filter_map(|state| Some(state.looked_at? + tick.poll_interval()));
        polls.chain([self.takes_hints_at()])
    }

    fn takes_hints_at(&self) -> Timestamp {
        self.hint_debt - HINT_COST * HINT_BURST
    }
}
