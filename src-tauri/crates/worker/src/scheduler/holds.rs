//! Repositories in which no agent starts, and when to try them again.

use std::{collections::BTreeMap, mem, time::Duration};

use nightjar_model::{
    Timestamp,
    alert::Alert,
    backoff::Backoff,
    ids::RepoName,
    queue::{Hold, HoldCause, Queue},
};
use nightjar_store::{Store, StoreError};

use crate::context::Context;

const RETRY: Backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(1024));
const LONGEST_OUTAGE: Duration = Duration::from_mins(10);

pub(super) struct Holds(BTreeMap<RepoName, Held>);

struct Held {
    hold: Hold,
    cause: Cause,
    since: Timestamp,
    /// Whether this process has said so in its log.
    is_logged: bool,
    /// Whether it is new, and has not been announced yet.
    is_news: bool,
}

#[derive(Clone, Copy)]
enum Cause {
    /// The next reading of the queue tries again.
    Unreadable,
    /// A claim checks out the code and may raise a signing prompt, so it is tried ever less often.
    Unclaimable { failures: u32, retry_at: Timestamp },
}

impl Cause {
    const TRY_NOW: Self = Self::Unclaimable { failures: 0, retry_at: Timestamp::MIN_UTC };
}

impl Holds {
    pub(super) fn load(store: &Store, since: Timestamp) -> Result<Self, StoreError> {
        let held = |hold: Hold| {
            (
                hold.repo.clone(),
                Held { hold, cause: Cause::TRY_NOW, since, is_logged: false, is_news: false },
            )
        };
        Ok(Self(store.holds()?.into_iter().map(held).collect()))
    }

    pub(super) fn list(&self) -> impl Iterator<Item = Hold> {
        self.0.values().map(|held| held.hold.clone())
    }

    /// Sends an alert about each hold that is new. A locked keychain has an alert of its own.
    pub(super) fn announce(
        &mut self,
        context: &Context,
        is_keychain_troubled: bool,
    ) -> Result<(), StoreError> {
        for Held { hold, is_news, .. } in self.0.values_mut() {
            if mem::take(is_news) && !is_keychain_troubled && hold.cause != HoldCause::NoBacklog {
                context.post(&Alert::held(&hold.repo, &hold.reason))?;
            }
        }
        Ok(())
    }

    /// Whether `repo` is held, and by more than a passing outage.
    pub(super) fn is_lasting(&self, repo: &RepoName, now: Timestamp) -> bool {
        self.0.get(repo).is_some_and(|held| {
            held.hold.cause == HoldCause::Token || held.since + LONGEST_OUTAGE <= now
        })
    }

    pub(super) fn may_claim_in(&self, repo: &RepoName, now: Timestamp) -> bool {
        !matches!(self.0.get(repo), Some(Held { cause: Cause::Unclaimable { retry_at, .. }, .. }) if now < *retry_at)
    }

    /// For when a person may have mended something.
    pub(super) fn try_again_now(&mut self) {
        let unclaimable =
            self.0.values_mut().filter(|held| matches!(held.cause, Cause::Unclaimable { .. }));
        unclaimable.for_each(|held| held.cause = Cause::TRY_NOW);
    }

    pub(super) fn follow_queue(
        &mut self,
        store: &Store,
        queue: &Queue,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        self.release_fixed(store, queue)?;
        queue.held.iter().try_for_each(|hold| self.hold(store, hold, Cause::Unreadable, now))
    }

    pub(super) fn release_fixed(&mut self, store: &Store, queue: &Queue) -> Result<(), StoreError> {
        let is_over = |repo: &RepoName, held: &Held| {
            let holds_a_ticket = queue.ready.iter().any(|ticket| ticket.repo == *repo);
            let is_readable = queue.held.iter().all(|hold| hold.repo != *repo);
            is_readable && (matches!(held.cause, Cause::Unreadable) || !holds_a_ticket)
        };
        let over: Vec<_> = self
            .0
            .iter()
            .filter(|(repo, held)| is_over(repo, held))
            .map(|(repo, _)| repo.clone())
            .collect();
        over.iter().try_for_each(|repo| self.release(store, repo))
    }

    pub(super) fn claim_failed(
        &mut self,
        store: &Store,
        hold: &Hold,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let failures = match self.0.get(&hold.repo).map(|held| held.cause) {
            Some(Cause::Unclaimable { failures, .. }) => failures + 1,
            _ => 1,
        };
        let retry_at = now + RETRY.delay(failures);
        self.hold(store, hold, Cause::Unclaimable { failures, retry_at }, now)
    }

    pub(super) fn release(&mut self, store: &Store, repo: &RepoName) -> Result<(), StoreError> {
        if self.0.remove(repo).is_some() {
            tracing::info!("{repo} is no longer held");
            store.release(repo)?;
        }
        Ok(())
    }

    fn hold(
        &mut self,
        store: &Store,
        hold: &Hold,
        cause: Cause,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let is_news = self.0.get(&hold.repo).is_none_or(|was| !was.is_logged || was.hold != *hold);
        let since = self.0.get(&hold.repo).map_or(now, |was| was.since);
        self.0.insert(
            hold.repo.clone(),
            Held { hold: hold.clone(), cause, since, is_logged: true, is_news },
        );
        if is_news {
            tracing::warn!("{} is held: {}", hold.repo, hold.reason);
            // Any reading of the queue finds the other kind out for itself.
            match cause {
                Cause::Unclaimable { .. } => store.hold(hold)?,
                Cause::Unreadable => store.release(&hold.repo)?,
            }
        }
        Ok(())
    }
}
