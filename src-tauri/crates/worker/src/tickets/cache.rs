//! What is remembered of a tracker between polls, so that an idle one costs one request.

use std::{
    collections::{HashMap, HashSet},
    mem,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    branch::CommitId,
    config::TrackerSettings,
    ids::{CommentId, RepoName, Revision, TicketKey, TrackerProject},
    issue::{Blocker, Comment, Issue},
    queue::Queue,
    trust::{Act, Person},
};
use nightjar_services::trackers::{Tracker, TrackerError};

use super::{Purpose, blockers::Unmet, retire::Sweep};
use crate::{pulls::ends::PullEnds, repo::OpenRepo};

/// Some changes, such as a deletion, leave the change stamp as it was.
const LISTING_LASTS: TimeDelta = TimeDelta::minutes(15);
const PULL_SWEEP_INTERVAL: TimeDelta = TimeDelta::hours(1);
const CLAIM_SWEEP_INTERVAL: TimeDelta = TimeDelta::hours(1);
const TRUST_LASTS: TimeDelta = TimeDelta::hours(1);
/// For a server whose clock is behind.
const CLOCK_MARGIN: TimeDelta = TimeDelta::minutes(10);

type Shared = Arc<tokio::sync::Mutex<TrackerCache>>;

#[derive(Default)]
pub(crate) struct TicketCache {
    trackers: Mutex<HashMap<(TrackerProject, TrackerSettings), Shared>>,
    readings: AtomicU64,
    /// The queue as a person has just refreshed it, for the scheduler to take.
    refreshed: Mutex<Option<Queue>>,
}

#[derive(Default)]
pub(super) struct TrackerCache {
    listing: Option<Listing>,
    /// The repositories whose remote has been read since the listing was.
    pub caught_up: HashSet<RepoName>,
    pub pull_ends: HashMap<RepoName, PullEnds>,
    pulls_swept_at: HashMap<RepoName, Timestamp>,
    /// When finished claims were last all looked at, and where the default branch was at the last look.
    claims_swept: HashMap<RepoName, (Timestamp, CommitId)>,
    pub details: HashMap<TicketKey, TicketDetails>,
    pub is_trusted: HashMap<Person, bool>,
    pub me: Option<Option<Person>>,
    trust_read_at: Timestamp,
    /// Abandoned claims whose tickets have turned out to need nothing.
    pub settled: HashSet<CommitId>,
}

#[derive(Clone)]
pub(super) struct Listing {
    pub issues: Arc<[Issue]>,
    pub at: Timestamp,
    change_stamp: Option<Revision>,
    reading: u64,
}

/// What took requests of its own to find out about one ticket.
#[derive(Default)]
pub(super) struct TicketDetails {
    pub stamp: String,
    pub history: Option<Vec<Act>>,
    pub blockers: Option<Vec<Blocker>>,
    pub dependencies: Option<Unmet>,
    /// With the comment of ours that had been delivered when they were read.
    pub comments: Option<(Option<CommentId>, Vec<Comment>)>,
}

impl TicketCache {
    pub(super) fn begin_reading(&self) -> u64 {
        self.readings.fetch_add(1, Ordering::Relaxed)
    }

    /// Repositories with the same tracker settings share one.
    pub(super) fn of(&self, repo: &OpenRepo) -> Shared {
        let mut trackers = self.trackers.lock().unwrap_or_else(PoisonError::into_inner);
        trackers
            .entry((repo.tracker_project.clone(), repo.config.tracker(&repo.settings)))
            .or_default()
            .clone()
    }

    pub(crate) fn set_refreshed(&self, queue: Queue) {
        *self.refreshed.lock().unwrap_or_else(PoisonError::into_inner) = Some(queue);
    }

    pub(crate) fn take_refreshed(&self) -> Option<Queue> {
        self.refreshed.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    pub(crate) fn forget(&self) {
        self.trackers.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

impl TrackerCache {
    /// The wanted tickets, read again only if they may have changed.
    pub(super) async fn list(
        &mut self,
        tracker: &dyn Tracker,
        reading: u64,
        now: Timestamp,
    ) -> Result<Listing, TrackerError> {
        let change_stamp = async |at: Timestamp| {
            Ok::<_, TrackerError>(
                tracker
                    .change_stamp(at - CLOCK_MARGIN)
                    .await?
                    .map(|it| Revision::of(&it.to_string())),
            )
        };
        if let Some(known) =
            self.listing.as_mut().filter(|known| (now - known.at).abs() < LISTING_LASTS)
            && (known.reading == reading
                || (known.change_stamp.is_some()
                    && change_stamp(known.at).await? == known.change_stamp))
        {
            known.reading = reading;
            return Ok(known.clone());
        }
        // The change stamp first, so that a change during the reading shows next time.
        let listing = Listing {
            change_stamp: change_stamp(now).await?,
            issues: tracker.matching_issues().await?.into(),
            at: now,
            reading,
        };
        let keys: HashSet<_> = listing.issues.iter().map(|issue| &issue.key).collect();
        self.details.retain(|key, _| keys.contains(key));
        // Closing a blocker does not change the ticket that it blocked.
        for details in self.details.values_mut() {
            details.blockers.take_if(|blockers| blockers.iter().any(|it| it.is_open));
            details.dependencies.take_if(|unmet| !unmet.is_empty());
        }
        self.caught_up.clear();
        if (now - self.trust_read_at).abs() > TRUST_LASTS {
            self.is_trusted = HashMap::new();
            self.me = None;
            self.trust_read_at = now;
        }
        Ok(self.listing.insert(listing).clone())
    }

    /// Whether it is time to ask about each of a repository's pull requests. Only a reading that
    /// records what it finds counts as having asked.
    pub(super) fn is_pull_sweep_due(
        &mut self,
        repo: &RepoName,
        purpose: Purpose,
        now: Timestamp,
    ) -> bool {
        let is_due =
            self.pulls_swept_at.get(repo).is_none_or(|at| (now - *at).abs() >= PULL_SWEEP_INTERVAL);
        if is_due && purpose.records() {
            self.pulls_swept_at.insert(repo.clone(), now);
        }
        is_due
    }

    /// Which finished claims to look at, now that the default branch is at `tip`.
    pub(super) fn due_sweep(
        &mut self,
        repo: &RepoName,
        tip: &CommitId,
        now: Timestamp,
    ) -> Option<Sweep> {
        match self.claims_swept.get_mut(repo) {
            Some((at, then)) if (now - *at).abs() < CLAIM_SWEEP_INTERVAL => {
                (mem::replace(then, tip.clone()) != *tip).then_some(Sweep::WhatHasLanded)
            }
            _ => {
                self.claims_swept.insert(repo.clone(), (now, tip.clone()));
                Some(Sweep::All)
            }
        }
    }

    /// Whether it is among the wanted tickets, and so is open.
    pub(super) fn is_listed(&self, key: &TicketKey) -> bool {
        self.listing.iter().flat_map(|it| it.issues.iter()).any(|issue| issue.key == *key)
    }

    pub(super) fn details(&mut self, issue: &Issue) -> &mut TicketDetails {
        let details = self.details.entry(issue.key.clone()).or_default();
        if details.stamp != issue.stamp {
            *details = TicketDetails { stamp: issue.stamp.clone(), ..TicketDetails::default() };
        }
        details
    }
}
