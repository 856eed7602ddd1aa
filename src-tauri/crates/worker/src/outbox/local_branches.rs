//! The branches in Nightjar's own clone: keeping work that is not pushed, and deleting what has
//! served its purpose.

use super::publish;
use nightjar_model::{
    branch::BranchName,
    pull::PullEnd,
    run::{Run, jobs::Destination},
};
use nightjar_store::StoreError;

use crate::{
    error::RepoError,
    repo::{OpenRepo, push, push_guard, worktrees},
    transcript::Transcript,
};

/// Leaves the run's own branch as it was claimed, if its commits must not be pushed.
pub(super) async fn withhold_if_need_be(repo: &OpenRepo, run: &Run) -> Result<(), RepoError> {
    if run.kept_on.is_some() {
        return Ok(repo.clone.set_branch(&run.branch, Some(&run.claim.commit)).await?);
    }
    let why = match push_guard::blocker(repo, run).await? {
        Some(blocker) => Some(blocker.to_string()),
        None => publish::base_blocker(repo, run).await?,
    };
    let Some(why) = why else {
        // A later attempt builds on these commits, and cannot change them once they are pushed.
        return Ok(push::reword_commits(repo, run).await?);
    };
    let OpenRepo { clone, context, .. } = repo;
    let local = kept_branch(run);
    clone.set_branch(&local, Some(&clone.tip(&run.branch).await?)).await?;
    let place = format!("It was not pushed, and is on {local} in {}", clone.path().display());
    let reason = match run.result() {
        said if said.ends_with(&why) => format!("{said}. {place}"),
        other => format!("{}. Also, {why}. {place}", other.trim_end_matches('.')),
    };
    Transcript::open(context, run.id).note(format!("Withheld: {why}. {place}"));
    context.store.keep_on(run.id, &local, &reason)?;
    Ok(clone.set_branch(&run.branch, Some(&run.claim.commit)).await?)
}

/// Moves the run's work to a branch that is never pushed.
pub(super) async fn keep_locally(repo: &OpenRepo, run: &Run) -> Result<(), RepoError> {
    let clone = &repo.clone;
    let local = kept_branch(run);
    let tip = clone.tip(&run.branch).await?;
    if tip != run.claim.commit && run.kept_on.is_none() {
        clone.set_branch(&local, Some(&tip)).await?;
        // The reason is published, and the path is nobody else's business.
        let reason = format!(
            "{}. The work so far is on {local} in Nightjar's clone",
            run.result().trim_end_matches('.')
        );
        Transcript::open(&repo.context, run.id)
            .note(format!("The clone is {}", clone.path().display()));
        repo.context.store.keep_on(run.id, &local, &reason)?;
    }
    Ok(clone.set_branch(&run.branch, Some(&run.claim.commit)).await?)
}

/// Deletes the run's branch and those of its subtasks, unless they have work that is nowhere else.
pub(super) async fn delete_branch(repo: &OpenRepo, run: &Run) -> Result<(), RepoError> {
    let Ok(tip) = repo.clone.tip(&run.branch).await else { return Ok(()) };
    repo.context.store.set_tip(run.id, &tip)?;
    let has_served = match run.policy().destination {
        Destination::NewPull => {
            tip == run.claim.commit || run.delivered.pull_end == Some(PullEnd::Merged)
        }
        _ => run.parent.is_none() || run.is_read_only,
    };
    if has_served && !worktrees::paths(repo, &run.branch).files.exists() {
        repo.clone.set_branch(&run.branch, None).await?;
    }
    if run.delivered.pull_end == Some(PullEnd::Merged) {
        for session in
            repo.context.store.subtree(run.id)?.iter().skip(1).filter(|it| it.has_result())
        {
            repo.clone
                .set_branch(&repo.context.store.existing_run(session.id)?.branch, None)
                .await?;
        }
    }
    Ok(())
}

/// Notes where the run leaves its branch, before another run may have it.
pub(super) async fn note_end(repo: &OpenRepo, run: &Run) -> Result<(), StoreError> {
    match repo.clone.tip(&run.branch).await {
        Ok(tip) if run.delivered.pull_end.is_none() => {
            repo.context.store.set_end_commit(run.id, &tip)
        }
        _ => Ok(()),
    }
}

/// The name under which a run's work is kept if it is not pushed.
pub(super) fn kept_branch(run: &Run) -> BranchName {
    BranchName::existing(format!("local/run-{}", run.id))
}
