//! Turning what is in a worktree into commits on the run's branch.

use nightjar_git::{ChangedFile, Gathered, GitError, Signing, Worktree};
use nightjar_model::{
    branch::{BranchName, CommitId},
    ids::TicketKey,
    run::{Run, Target, jobs::Destination},
};

use super::blocked_hosts;
use crate::{
    backlog,
    error::RepoError,
    repo::{OpenRepo, worktrees},
    transcript::Transcript,
};

/// Commits the agent's work, with the repository's hooks, and returns the branch's tip.
pub(super) async fn commit(
    repo: &OpenRepo,
    run: &Run,
    worktree: &Worktree,
    subject: &str,
) -> Result<CommitId, RepoError> {
    let Gathered { tip, left_out } = stage_work(repo, run, worktree).await?;
    if let Some(why) = left_out {
        return Err(why.into());
    }
    if worktree.is_merging() || worktree.index().differs_from(&tip).await? {
        commit_staged(worktree, subject, &run.task_key).await?;
    }
    Ok(repo.clone.tip(&run.branch).await?)
}

/// Commits work that is not finished. It runs no hook and signs nothing, because either may be the
/// very thing that failed.
pub(super) async fn commit_unfinished(
    repo: &OpenRepo,
    run: &Run,
    worktree: &Worktree,
) -> Result<(), RepoError> {
    let Gathered { tip, left_out } = stage_work(repo, run, worktree).await?;
    let index = worktree.index();
    if index.differs_from(&tip).await? {
        let message = format!("Save unfinished work on {}", run.task_key.label());
        let commit = index.commit(&[&tip], &message, Signing::Never).await?;
        repo.clone.set_branch(&run.branch, Some(&commit)).await?;
    }
    left_out.map_or(Ok(()), |why| Err(why.into()))
}

/// Tries the commit that will end a run, with its hooks and its signature, and takes it back.
/// Returns the branch's tip, which is as it was.
pub(crate) async fn dry_run(
    repo: &OpenRepo,
    branch: &BranchName,
    title: &str,
    key: &TicketKey,
) -> Result<CommitId, RepoError> {
    let before = repo.clone.tip(branch).await?;
    let worktree = worktrees::open(repo, branch).await?;
    if let Err(error) = commit_staged(&worktree, title, key).await {
        // There is no run yet on which to show them.
        let blocked = worktree.workspace.network().map(|it| it.take_blocked()).unwrap_or_default();
        return Err(match &blocked[..] {
            [] => error.into(),
            _ => RepoError::HookBlocked(error, blocked_hosts::advice(&blocked)),
        });
    }
    repo.clone.unpushed(branch, &before).sign().await?;
    repo.clone.set_branch(branch, Some(&before)).await?;
    Ok(before)
}

/// The commit that a run's own work is compared with.
pub(super) fn diff_base<'a>(run: &'a Run, target: &'a Target) -> &'a CommitId {
    match run.policy().destination {
        Destination::OpenPull | Destination::Parent => &run.claim.commit,
        Destination::NewPull | Destination::Tracker => &target.base_tip,
    }
}

/// The files that the run has changed, less Nightjar's own entries in a backlog.
pub(super) async fn changes(
    repo: &OpenRepo,
    run: &Run,
    target: &Target,
) -> Result<Vec<ChangedFile>, GitError> {
    let tip = repo.clone.tip(&run.branch).await?;
    let mut changes = repo.clone.changes(diff_base(run, target), &tip).await?;
    changes.retain(|file| !backlog::is_bookkeeping(&file.path, &run.task_key));
    Ok(changes)
}

/// Commits under the ticket's title, or under a plain subject if a hook will not have that.
async fn commit_staged(worktree: &Worktree, title: &str, key: &TicketKey) -> Result<(), GitError> {
    let key = key.label();
    match worktree.commit(&format!("{title}\n\nTask: {key}\n")).await {
        Err(GitError::Commit(_)) => {
            worktree.commit(&format!("chore: work on a task\n\nTask: {key}\n")).await
        }
        other => other,
    }
}

/// Stages what the agent left, with the task's own file as it was claimed.
async fn stage_work(
    repo: &OpenRepo,
    run: &Run,
    worktree: &Worktree,
) -> Result<Gathered, RepoError> {
    let mut gathered = worktree.gather(&run.claim.commit).await?;
    // Only a ticket's claim is a commit that no other run's branch can have.
    let prefix = format!("local/run-{}", run.id);
    let side_work = if run.policy().takes_ticket {
        worktree.keep_side_work(&run.claim.commit, &gathered.tip, &prefix).await?
    } else {
        Vec::new()
    };
    for branch in side_work {
        let clone = repo.clone.path().display();
        Transcript::open(&repo.context, run.id).note(format!(
            "What the agent left in a stash or on another branch is kept on {branch} in {clone}"
        ));
    }
    if run.is_backlog_task() || (run.parent.is_some() && repo.source.is_none()) {
        let claimed = backlog::task_at(&repo.clone, &run.claim.commit, &run.task_key).await?;
        let file = claimed.as_ref().and_then(|(path, task)| Some((path, task.as_ref().ok()?)));
        backlog::place(&worktree.index(), &run.task_key, file).await?;
        // The edit would be published in the history, so the agent's commits become one.
        if !run.policy().merges_base
            && gathered.tip != run.claim.commit
            && backlog::touches_task(repo, run, &gathered.tip).await?
        {
            gathered.tip = run.claim.commit.clone();
            repo.clone.set_branch(&run.branch, Some(&run.claim.commit)).await?;
        }
    }
    Ok(gathered)
}
