//! What is remembered of a tracker between polls, so that an idle one costs one request.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    branch::CommitId,
    config::{Board, RepoName, TrackerSettings},
    issue::{Comment, CommentId, Issue},
    ticket::{Revision, TicketKey},
    trust::{Act, Person},
};
use nightjar_services::trackers::{Tracker, TrackerError};

use super::{blockers::Unmet, pulls::Ends};
use crate::project::Project;

/// Some changes, such as a deletion, leave the pulse as it was.
const LISTING_LASTS: TimeDelta = TimeDelta::minutes(15);
const TRUST_LASTS: TimeDelta = TimeDelta::hours(1);
/// For a server whose clock is behind.
const CLOCK_MARGIN: TimeDelta = TimeDelta::minutes(10);

type Shared = Arc<tokio::sync::Mutex<Memory>>;

#[derive(Default)]
pub(crate) struct Boards {
    memories: Mutex<HashMap<(Board, TrackerSettings), Shared>>,
    surveys: AtomicU64,
    pulls_asked_at: Mutex<HashMap<RepoName, Timestamp>>,
}

#[derive(Default)]
pub(super) struct Memory {
    listing: Option<Listing>,
    /// The repositories whose remote has been read since the listing was.
    pub caught_up: HashSet<RepoName>,
    pub pull_ends: HashMap<RepoName, Ends>,
    pub dossiers: HashMap<TicketKey, Dossier>,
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
    pulse: Option<Revision>,
    survey: u64,
}

/// What took requests of its own to find out about one ticket.
#[derive(Default)]
pub(super) struct Dossier {
    pub stamp: String,
    pub history: Option<Vec<Act>>,
    pub blockers: Option<Vec<String>>,
    pub dependencies: Option<Unmet>,
    /// With the comment of ours that had been delivered when they were read.
    pub comments: Option<(Option<CommentId>, Vec<Comment>)>,
}

impl Boards {
    pub(super) fn begin_survey(&self) -> u64 {
        self.surveys.fetch_add(1, Ordering::Relaxed)
    }

    /// Repositories with the same tracker settings share one.
    pub(super) fn of(&self, project: &Project) -> Shared {
        let mut memories = self.memories.lock().unwrap_or_else(PoisonError::into_inner);
        memories
            .entry((project.board.clone(), project.config.tracker(&project.repo)))
            .or_default()
            .clone()
    }

    /// Whether it is time to ask about each of a repository's pull requests again.
    pub(super) fn is_due(&self, repo: &RepoName, interval: TimeDelta, now: Timestamp) -> bool {
        let mut asked = self.pulls_asked_at.lock().unwrap_or_else(PoisonError::into_inner);
        let is_due = asked.get(repo).is_none_or(|at| (now - *at).abs() >= interval);
        asked.extend(is_due.then(|| (repo.clone(), now)));
        is_due
    }

    pub(crate) fn forget(&self) {
        self.memories.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

impl Memory {
    /// The wanted tickets, read again only if they may have changed.
    pub(super) async fn list(
        &mut self,
        tracker: &dyn Tracker,
        survey: u64,
        now: Timestamp,
    ) -> Result<Listing, TrackerError> {
        let pulse = async |at: Timestamp| {
            Ok::<_, TrackerError>(
                tracker
                    .change_stamp(at - CLOCK_MARGIN)
                    .await?
                    .map(|it| Revision::of(&it.to_string())),
            )
        };
        if let Some(known) =
            self.listing.as_mut().filter(|known| (now - known.at).abs() < LISTING_LASTS)
            && (known.survey == survey
                || (known.pulse.is_some() && pulse(known.at).await? == known.pulse))
        {
            known.survey = survey;
            return Ok(known.clone());
        }
        // The pulse first, so that a change during the reading shows next time.
        let listing = Listing {
            pulse: pulse(now).await?,
            issues: tracker.matching_issues().await?.into(),
            at: now,
            survey,
        };
        let keys: HashSet<_> = listing.issues.iter().map(|issue| &issue.key).collect();
        self.dossiers.retain(|key, _| keys.contains(key));
        // Closing a blocker does not change the ticket that it blocked.
        for dossier in self.dossiers.values_mut() {
            dossier.blockers.take_if(|blockers| !blockers.is_empty());
            dossier.dependencies.take_if(|unmet| !unmet.is_empty());
        }
        self.caught_up.clear();
        if (now - self.trust_read_at).abs() > TRUST_LASTS {
            (self.is_trusted, self.me, self.trust_read_at) = (HashMap::new(), None, now);
        }
        Ok(self.listing.insert(listing).clone())
    }

    /// Whether it is among the wanted tickets, and so is open.
    pub(super) fn is_listed(&self, key: &TicketKey) -> bool {
        self.listing.iter().flat_map(|it| it.issues.iter()).any(|issue| issue.key == *key)
    }

    pub(super) fn dossier(&mut self, issue: &Issue) -> &mut Dossier {
        let dossier = self.dossiers.entry(issue.key.clone()).or_default();
        if dossier.stamp != issue.stamp {
            *dossier = Dossier { stamp: issue.stamp.clone(), ..Dossier::default() };
        }
        dossier
    }
}
