//! Remembering when files were committed. Finding that out takes a walk through the whole history.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use nightjar_model::{Timestamp, branch::CommitId, ids::RepoName};

use crate::{CommitLog, GitError};

/// By path.
pub type CommitDates = Arc<HashMap<String, Option<Timestamp>>>;

/// The dates of one folder for each repository, kept until its branch moves.
#[derive(Default)]
pub struct CommitDateCache(Mutex<HashMap<RepoName, (CommitId, CommitDates)>>);

impl CommitDateCache {
    pub async fn get(
        &self,
        repo: &RepoName,
        log: &CommitLog,
        tip: &CommitId,
        folder: &str,
    ) -> Result<CommitDates, GitError> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, dates)) = known().get(repo).filter(|(then, _)| then == tip) {
            return Ok(dates.clone());
        }
        let dates = Arc::new(log.commit_dates(tip.as_str(), folder).await?);
        known().insert(repo.clone(), (tip.clone(), dates.clone()));
        Ok(dates)
    }
}
