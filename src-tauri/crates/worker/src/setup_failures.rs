//! The repositories whose set-up has failed on the base. A new worker tries each again.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use nightjar_model::{
    Timestamp,
    backoff::Backoff,
    ids::{RepoName, Revision},
};

use crate::error::RepoError;

/// The cause may be an outage, which ends without any change to the base.
const RETRY: Backoff = Backoff::new(Duration::from_mins(10), Duration::from_mins(160));

#[derive(Default)]
pub(crate) struct SetupFailures(Mutex<BTreeMap<RepoName, SetupFailure>>);

struct SetupFailure {
    /// Of the base and the settings.
    digest: Revision,
    reason: String,
    in_a_row: u32,
    retry_at: Timestamp,
}

impl SetupFailures {
    pub(crate) fn note(&self, repo: &RepoName, digest: Revision, reason: String, now: Timestamp) {
        let mut all = self.all();
        let in_a_row =
            1 + all.get(repo).filter(|it| it.digest == digest).map_or(0, |it| it.in_a_row);
        let retry_at = now + RETRY.delay(in_a_row);
        all.insert(repo.clone(), SetupFailure { digest, reason, in_a_row, retry_at });
    }

    /// Refuses, unless something has changed or another try is due.
    pub(crate) fn require_none(
        &self,
        repo: &RepoName,
        digest: &Revision,
        now: Timestamp,
    ) -> Result<(), RepoError> {
        match self.all().get(repo) {
            Some(it) if it.digest == *digest && now < it.retry_at => {
                Err(RepoError::SetupFails(it.reason.clone()))
            }
            _ => Ok(()),
        }
    }

    /// Why `repo` is held, if it is.
    pub(crate) fn error(&self, repo: &RepoName) -> Option<RepoError> {
        self.all().get(repo).map(|it| RepoError::SetupFails(it.reason.clone()))
    }

    pub(crate) fn forget(&self, repo: &RepoName) {
        self.all().remove(repo);
    }

    pub(crate) fn forget_all(&self) {
        self.all().clear();
    }

    fn all(&self) -> MutexGuard<'_, BTreeMap<RepoName, SetupFailure>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
