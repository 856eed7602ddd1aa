//! Remembering when files were committed. Finding that out takes a walk through the whole history.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use nightjar_model::{Timestamp, branch::CommitId, ids::RepoName};

use crate::{CommitLog, GitError};

/// By path.
pub type CommitDates = Arc<HashMap<String, Option<Timestamp>>>;

/// The dates of one folder for each repository, brought up to date when its branch moves.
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
        let before = known().get(repo).cloned();
        let dates = match before {
            Some((then, dates)) if then == *tip => return Ok(dates),
            Some((then, mut dates)) if log.descends_from(tip, &then).await => {
                let range = format!("{}..{}", then.as_str(), tip.as_str());
                for touch in log.touches(&[&range], folder).await?.into_iter().rev() {
                    let date = Arc::make_mut(&mut dates).entry(touch.path).or_default();
                    // A merge may bring a commit that is older than the one that is known.
                    if *date <= Some(touch.at) {
                        *date = (!touch.is_removal).then_some(touch.at);
                    }
                }
                dates
            }
            _ => Arc::new(log.commit_dates(tip.as_str(), folder).await?),
        };
        known().insert(repo.clone(), (tip.clone(), dates.clone()));
        Ok(dates)
    }
}
