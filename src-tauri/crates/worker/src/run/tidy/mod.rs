//! Keeping out of a commit what nobody meant to be there: debris, and needless changes.

mod debris;
mod needless;

use std::collections::BTreeSet;

use nightjar_git::Worktree;
use nightjar_model::{
    branch::CommitId,
    evidence::{Explanation, Finding, FindingKind},
    run::{Run, RunState},
};
use nightjar_store::StoreError;

use super::remarks;
use crate::{error::RepoError, repo::OpenRepo};

struct Tidying<'a> {
    repo: &'a OpenRepo,
    run: &'a Run,
    worktree: &'a Worktree,
    state: RunState,
    /// What the agent was asked, in lower case. What that speaks of is no accident.
    brief: String,
}

/// Tidies what has been staged since `before`, and returns the paths that this has changed.
pub(super) async fn staged_since(
    repo: &OpenRepo,
    run: &Run,
    worktree: &Worktree,
    before: &CommitId,
) -> Result<BTreeSet<String>, RepoError> {
    let store = &repo.context.store;
    // A round's brief quotes the pull request, with its list of files and what an earlier tidying has said.
    let headings = [FindingKind::DebrisLeftOut, FindingKind::Restored].map(|kind| kind.to_string());
    let brief = store.brief(run.id)?.unwrap_or_default();
    let asked = brief.lines().filter(|line| {
        let is_listed_file = line.starts_with("- `") && line.contains("` (+");
        !is_listed_file && headings.iter().all(|it| !line.contains(it))
    });
    let brief = Vec::from_iter(asked).join("\n").to_lowercase();
    let tidying = Tidying { repo, run, worktree, state: store.run_state(run.id)?, brief };

    let mut deltas = worktree.index().deltas(before).await?;
    deltas.retain(|delta| !tidying.is_explained(&delta.path));
    let mut tidied = BTreeSet::new();
    if run.policy().merges_base {
        // What the merge brings is other people's work.
        let own = worktree.index().deltas(&tidying.state.target.base_tip).await?;
        deltas.retain(|delta| own.iter().any(|it| it.path == delta.path && it.old.is_none()));
    } else {
        tidied.extend(tidying.undo_needless_changes(&deltas).await?);
    }
    tidied.extend(tidying.leave_debris_out(&deltas, before).await?);
    tidying.look_at_ignored_files().await?;
    Ok(tidied)
}

impl Tidying<'_> {
    fn is_explained(&self, path: &str) -> bool {
        Explanation::of(path, &self.state.report.explanations).is_some()
    }

    /// Whether the brief has the name of this file.
    fn is_named(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or_default().to_lowercase();
        !name.is_empty() && self.brief.contains(&name)
    }

    fn remark(&self, finding: Finding) -> Result<(), StoreError> {
        remarks::add(self.repo, self.run, finding)
    }
}
