//! Keeping track of each open result's latest commit, and of its diff.

use nightjar_git::{GitError, Merged};
use nightjar_model::{
    backlog::{PLACEHOLDER, is_bookkeeping},
    branch::CommitId,
    diff::digest_of,
    head::{ChangeSize, Measured, ResultHead, Version},
    run::{Run, RunStatus, Target, jobs::Destination},
};

use super::OpenRepo;
use crate::error::RepoError;

/// Notes the commit that `run` has delivered, if that is a result of its own or a round on one.
pub(crate) async fn note_delivered(
    repo: &OpenRepo,
    run: &Run,
    status: RunStatus,
) -> Result<(), RepoError> {
    let store = &repo.context.store;
    let opener = match run.policy().destination {
        _ if status == RunStatus::Reported => None,
        Destination::NewPull => Some(run.id),
        Destination::OpenPull => run.parent,
        _ => None,
    };
    let (Some(opener), Some(tip)) = (opener, store.end_commit(run.id)?) else { return Ok(()) };
    let target = store.run_state(run.id)?.target;
    let diff = match repo.clone.fork(&target.base_tip, &tip).await {
        Ok(base) => measure(repo, run, base, &tip).await.ok(),
        Err(_) => None,
    };
    let start = &run.claim.commit;
    let has_only_merged = run.policy().starts_without_agent
        && is_plain_merge(repo, start, &target, &tip).await.unwrap_or(false);
    let version = Version { commit: tip, diff };
    store.update_head(opener, &version, |head| {
        head.note_delivered(start, &version);
        if has_only_merged {
            head.note_base_merged(start, &version.commit);
        }
    })?;
    Ok(())
}

/// Whether `tip` has exactly the files that git makes of `start` and the base, with nothing that an
/// agent, a hook or a check has changed.
async fn is_plain_merge(
    repo: &OpenRepo,
    start: &CommitId,
    target: &Target,
    tip: &CommitId,
) -> Result<bool, GitError> {
    let clone = &repo.clone;
    let base = match &target.merge_base {
        Some(shared) => clone.stand_in(&target.base_tip, shared).await?,
        None => target.base_tip.clone(),
    };
    Ok(match clone.try_merge(start, &base, |_| false).await? {
        Merged::Cleanly(merged) => clone.tree_of(&merged).await? == clone.tree_of(tip).await?,
        Merged::Conflicts(_) => false,
    })
}

/// Notes that `opener`'s branch is at `tip` on the remote, whoever has pushed that, and that its
/// own work is the diff from `base`.
pub(crate) async fn note_tip(
    repo: &OpenRepo,
    opener: &Run,
    base: &CommitId,
    tip: &CommitId,
) -> Result<ResultHead, RepoError> {
    let is_known = |head: &ResultHead| {
        head.latest.commit == *tip && head.latest.diff.as_ref().is_some_and(|it| it.base == *base)
    };
    if let Some(head) = opener.head.clone().filter(is_known) {
        return Ok(head);
    }
    let diff = Some(measure(repo, opener, base.clone(), tip).await?);
    let version = Version { commit: tip.clone(), diff };
    Ok(repo.context.store.update_head(opener.id, &version, |head| head.latest = version.clone())?)
}

async fn measure(
    repo: &OpenRepo,
    run: &Run,
    base: CommitId,
    tip: &CommitId,
) -> Result<Measured, GitError> {
    let clone = &repo.clone;
    // Two tasks may both add the placeholder, which then leaves the second one's diff.
    let (mut files, patch) = tokio::try_join!(
        clone.changed_files(&base, tip),
        clone.whole_patch(&base, tip, &[PLACEHOLDER])
    )?;
    files.retain(|file| !is_bookkeeping(&file.path, &run.task_key));
    let lines = files.iter().filter_map(|file| file.lines);
    let size = ChangeSize {
        files: files.len(),
        added: lines.clone().map(|(added, _)| added).sum(),
        removed: lines.map(|(_, removed)| removed).sum(),
    };
    Ok(Measured { base, size, digest: digest_of(&patch) })
}
