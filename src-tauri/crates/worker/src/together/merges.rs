//! Merging some of the results onto the base, in the clone and with no worktree.

use std::collections::HashMap;

use nightjar_git::{GitError, Merged};
use nightjar_model::{
    backlog::is_bookkeeping,
    branch::CommitId,
    text::listed,
    together::{Probe, Trouble},
};

use super::results::OpenResult;
use crate::repo::OpenRepo;

pub(super) struct Merges<'a> {
    repo: &'a OpenRepo,
    pub base: &'a CommitId,
    pub results: &'a [OpenResult],
    /// What has come of each commit and result that have been merged.
    known: HashMap<(CommitId, usize), Result<CommitId, Trouble>>,
}

impl<'a> Merges<'a> {
    pub(super) fn new(repo: &'a OpenRepo, base: &'a CommitId, results: &'a [OpenResult]) -> Self {
        Self { repo, base, results, known: HashMap::new() }
    }

    /// The base with `results` merged in, in order, or else the first conflict.
    pub(super) async fn of(
        &mut self,
        results: &[usize],
    ) -> Result<Result<CommitId, Trouble>, GitError> {
        let mut commit = self.base.clone();
        for &result in results {
            let step = (commit, result);
            if !self.known.contains_key(&step) {
                let OpenResult { key, tip, below, .. } = &self.results[result];
                // Nightjar settles a stacked task's own file when the pull request below is merged.
                let is_harmless = |path: &str| below.is_some() && is_bookkeeping(path, key);
                let merged = match self.repo.clone.try_merge(&step.0, tip, is_harmless).await? {
                    Merged::Cleanly(commit) => Ok(commit),
                    Merged::Conflicts(files) => Err(Trouble {
                        cause: format!("there is a conflict in {}", listed(&files)),
                        output: None,
                    }),
                };
                self.known.insert(step.clone(), merged);
            }
            match &self.known[&step] {
                Ok(merged) => commit = merged.clone(),
                conflict => return Ok(conflict.clone()),
            }
        }
        Ok(Ok(commit))
    }
}

impl Probe for Merges<'_> {
    type Error = GitError;

    async fn trouble_with(&mut self, results: &[usize]) -> Result<Option<Trouble>, GitError> {
        Ok(self.of(results).await?.err())
    }
}
