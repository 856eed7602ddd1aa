//! What a round owes to the past of its pull request: it answers only for its own edits.

use std::collections::HashSet;

use nightjar_git::GitError;
use nightjar_model::{branch::CommitId, evidence::Finding, run::Run};

use crate::{error::RepoError, repo::OpenRepo};

const BY_A_PERSON: &str = " A person pushed that change.";

#[derive(Default)]
pub(super) struct Earlier {
    findings: Vec<Finding>,
    changed_by_round: HashSet<String>,
    /// Since the pull request was last checked.
    changed_by_people: HashSet<String>,
}

impl Earlier {
    /// It is empty unless `run` is a round on a pull request of our own.
    pub(super) async fn of(repo: &OpenRepo, run: &Run, tip: &CommitId) -> Result<Self, RepoError> {
        let Some(opener) = run.parent else { return Ok(Self::default()) };
        let state = repo.context.store.run_state(opener)?;
        let paths = async |old, new| {
            Ok::<_, GitError>(HashSet::from_iter(
                repo.clone.deltas(old, new).await?.into_iter().map(|it| it.path),
            ))
        };
        let changed_by_people = match &state.evidence {
            // That commit may be gone, if a person has rewritten the branch.
            Some(evidence) => paths(&evidence.commit, &run.claim.commit).await.unwrap_or_default(),
            None => HashSet::new(),
        };
        Ok(Self {
            findings: state.findings(),
            changed_by_round: paths(&run.claim.commit, tip).await?,
            changed_by_people,
        })
    }

    /// An explanation holds for as long as the edit that it explained is as it was.
    pub(super) fn apply_to(&self, finding: Finding) -> Finding {
        let Some(path) = finding.path.as_ref().filter(|_| finding.explanation.is_none()) else {
            return finding;
        };
        let is_untouched = !self.changed_by_round.contains(path);
        let of_file = || self.findings.iter().filter(|it| it.path == finding.path);
        if is_untouched
            && (self.changed_by_people.contains(path)
                || of_file().any(|it| it.text.ends_with(BY_A_PERSON)))
        {
            return Finding {
                blocking: false,
                text: finding.text.clone() + BY_A_PERSON,
                ..finding
            };
        }
        let is_same =
            |it: &&Finding| it.is_same_as(&finding) || (is_untouched && it.kind == finding.kind);
        match of_file().filter(is_same).find(|it| it.explanation.is_some()) {
            Some(known) => Finding {
                blocking: known.blocking && finding.blocking,
                explanation: known.explanation.clone(),
                ..finding
            },
            None => finding,
        }
    }

    /// Whether the pull request is a draft for this already.
    pub(super) fn is_blocked_by(&self, finding: &Finding) -> bool {
        self.findings.iter().any(|it| it.blocking && it.is_same_as(finding))
    }
}
