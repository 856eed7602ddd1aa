//! When a repository's open results are tried together: once the other work has ended, if they have
//! changed since they last were.

use std::{collections::BTreeMap, time::Duration};

use nightjar_model::{Timestamp, backoff::Backoff, ids::RepoName};
use nightjar_store::StoreError;

use super::{Mode, tasks::BackgroundTasks, tick::Tick};
use crate::{error::RepoError, repo::problems, start_conditions};

const RETRY: Backoff = Backoff::new(Duration::from_mins(1), Duration::from_mins(64));

#[derive(Default)]
pub(super) struct MergeChecks {
    /// The store's revision when nothing was due. Until that changes, nothing is.
    settled_at: Option<u32>,
    /// For each repository whose merge check has failed: how often, and when to try again.
    retries: BTreeMap<RepoName, (u32, Timestamp)>,
}

impl MergeChecks {
    /// For when a person may have mended something.
    pub(super) fn try_again_now(&mut self) {
        self.retries.clear();
    }

    /// Call it only when no other work is under way or due.
    pub(super) fn start_if_due(
        &mut self,
        tick: &Tick,
        tasks: &mut BackgroundTasks,
    ) -> Result<(), StoreError> {
        let Tick { context, config, .. } = tick;
        let revision = context.store.revision()?;
        if tasks.is_trying_results() || tick.is_finishing || self.settled_at == Some(revision) {
            return Ok(());
        }
        let mut is_any_due = false;
        for repo in &config.repos {
            let Some(results) = context.store.untried_results(&repo.name)? else { continue };
            is_any_due = true;
            let may_try = self.retries.get(&repo.name).is_none_or(|(_, at)| *at <= tick.now);
            if may_try && start_conditions::refusal_of_checks(context, config)?.is_none() {
                tasks.try_results(config, repo.name.clone(), results);
                break;
            }
        }
        self.settled_at = (!is_any_due).then_some(revision);
        Ok(())
    }

    pub(super) fn tried(&mut self, tick: &Tick, repo: RepoName, failure: Option<RepoError>) {
        let failures = self.retries.remove(&repo).map_or(1, |(failures, _)| failures + 1);
        let Some(error) = failure else { return };
        if failures == 1 {
            let cause = problems::describe(&tick.context, &error);
            tracing::warn!("The results of {repo} were not tried together: {cause}");
        }
        let retry_at = match tick.mode {
            Mode::Once => Timestamp::MAX_UTC,
            Mode::Resident => tick.now + RETRY.delay(failures),
        };
        self.retries.insert(repo, (failures, retry_at));
    }

    pub(super) fn moments(&self) -> impl Iterator<Item = Timestamp> {
        self.retries.values().map(|(_, at)| *at)
    }
}
