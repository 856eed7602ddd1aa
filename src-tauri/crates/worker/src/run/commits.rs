//! Turning what is in a worktree into commits on the run's branch.

use std::{collections::HashSet, path::Path};

use nightjar_git::{ChangedFile, CommitOptions, Gathered, GitError, Signing, Worktree};
use nightjar_model::{
    backlog::is_bookkeeping,
    branch::{BranchName, CommitId},
    conventions::Conventions,
    ids::TicketKey,
    run::{Run, RunState, Target, jobs::Destination},
    text::clip,
};
use nightjar_store::{Store, StoreError};

use super::{blocked_hosts, commit_message, tidy};
use crate::{
    backlog,
    error::RepoError,
    repo::{OpenRepo, worktrees},
    transcript::Transcript,
};

/// Who has changed the worktree since the last commit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Agent,
    /// A check or a hook, such as a formatter.
    Tool,
}

/// Commits what is in the worktree, and returns the branch's tip. A run makes one commit of its
/// own, which takes in what later turns and checks change.
pub(super) async fn commit(
    repo: &OpenRepo,
    run: &Run,
    worktree: &Worktree,
    author: Author,
) -> Result<CommitId, RepoError> {
    let Gathered { tip, left_out } = stage_work(repo, run, worktree, author).await?;
    if let Some(why) = left_out {
        return Err(why.into());
    }
    let is_merging = worktree.is_merging();
    if !is_merging && !worktree.index().differs_from(&tip).await? {
        return Ok(tip);
    }
    let store = &repo.context.store;
    let state = store.run_state(run.id)?;
    let amends = !is_merging && state.own_commit == Some(tip) && may_rewrite(store, run)?;
    let wish = match run.policy().merges_base && (is_merging || amends) {
        true => format!("Merge {} into {}", state.target.base, run.branch),
        false => commit_message::wished(run, &state.report),
    };
    let conventions = repo.conventions(&state.target.base_tip).await?;
    let options = CommitOptions { amends, runs_hooks: runs_gits_hooks(repo, conventions) };
    let messages = commit_message::candidates(&conventions.commits, &wish, &run.task_key);
    commit_staged(worktree, messages, options).await?;
    let tip = repo.clone.tip(&run.branch).await?;
    store.update_state(run.id, |state| state.own_commit = Some(tip.clone()))?;
    Ok(tip)
}

/// Commits work that is not finished. It runs no hook and signs nothing, because either may be the
/// very thing that failed.
pub(super) async fn commit_unfinished(
    repo: &OpenRepo,
    run: &Run,
    worktree: &Worktree,
) -> Result<(), RepoError> {
    let Gathered { tip, left_out } = stage_work(repo, run, worktree, Author::Agent).await?;
    let index = worktree.index();
    if index.differs_from(&tip).await? {
        let message = format!("Save unfinished work on {}", run.task_key.label());
        let commit = index.commit(&[&tip], &message, Signing::Never).await?;
        repo.clone.set_branch(&run.branch, Some(&commit)).await?;
    }
    left_out.map_or(Ok(()), |why| Err(why.into()))
}

/// Tries the commit that will end a run, with git's hooks and its signature, and takes it back.
pub(crate) async fn dry_run(
    repo: &OpenRepo,
    base: &CommitId,
    branch: &BranchName,
    title: &str,
    key: &TicketKey,
) -> Result<(), RepoError> {
    let before = repo.clone.tip(branch).await?;
    let worktree = worktrees::open(repo, branch).await?;
    let conventions = repo.conventions(base).await?;
    let options = CommitOptions { amends: false, runs_hooks: runs_gits_hooks(repo, conventions) };
    let messages = commit_message::candidates(&conventions.commits, title, key);
    if let Err(error) = commit_staged(&worktree, messages, options).await {
        // There is no run yet on which to show them.
        let blocked = worktree.workspace.network().map(|it| it.take_blocked()).unwrap_or_default();
        return Err(match &blocked[..] {
            [] => error.into(),
            _ => RepoError::HookBlocked(error, blocked_hosts::advice(&blocked)),
        });
    }
    repo.clone.unpushed(branch, &before).sign().await?;
    Ok(repo.clone.set_branch(branch, Some(&before)).await?)
}

/// Not where the repository manages its own hooks: those run as commands, and would run twice.
fn runs_gits_hooks(repo: &OpenRepo, conventions: &Conventions) -> bool {
    conventions.hooks.manager.is_none() || repo.clone.settings.get("core.hookspath").is_some()
}

/// Not if another run of its team builds on its commits.
fn may_rewrite(store: &Store, run: &Run) -> Result<bool, StoreError> {
    Ok(!run.is_subtask() && !has_delegated(store, run)?)
}

fn has_delegated(store: &Store, run: &Run) -> Result<bool, StoreError> {
    Ok(store.children(run.id)?.iter().any(|child| !child.kind.policy().is_review))
}

/// The commit that a run's own work is compared with.
pub(super) fn diff_base<'a>(run: &'a Run, target: &'a Target) -> &'a CommitId {
    match run.policy().destination {
        Destination::OpenPull | Destination::Parent => &run.claim.commit,
        Destination::NewPull | Destination::Tracker => &target.base_tip,
    }
}

/// The commit that `tip` is proved against. For a round on a pull request of our own, that is the
/// base of the whole pull request.
pub(super) async fn proof_base(
    repo: &OpenRepo,
    run: &Run,
    target: &Target,
    tip: &CommitId,
) -> Result<CommitId, GitError> {
    let is_ours = run.works_on_open_pull() && run.parent.is_some();
    repo.clone.fork(if is_ours { &target.base_tip } else { diff_base(run, target) }, tip).await
}

/// The files that the run has changed, less Nightjar's own entries in a backlog.
pub(super) async fn changes(
    repo: &OpenRepo,
    run: &Run,
    target: &Target,
) -> Result<Vec<ChangedFile>, GitError> {
    let tip = repo.clone.tip(&run.branch).await?;
    let mut changes = repo.clone.changes(diff_base(run, target), &tip).await?;
    changes.retain(|file| !is_bookkeeping(&file.path, &run.task_key));
    Ok(changes)
}

/// After a check or a hook: leaves in the worktree only what it has changed in tracked files, and
/// returns one of those. Whatever else it leaves is not the agent's work, and must not be saved as such.
pub(super) async fn stage_what_tools_changed(
    run: &Run,
    worktree: &Worktree,
    tip: &CommitId,
) -> Result<Option<String>, GitError> {
    let mut changed = worktree.changed_since(tip).await?;
    // The task's own file is always committed as it was claimed.
    changed.retain(|path| !is_bookkeeping(path, &run.task_key));
    if changed.is_empty() {
        worktree.reset(tip).await?;
    } else {
        // A tool that renames or generates source leaves new files that its changes need.
        let kinds: HashSet<_> = changed.iter().filter_map(|it| Path::new(it).extension()).collect();
        let is_source = |new: &str| Path::new(new).extension().is_some_and(|it| kinds.contains(it));
        worktree.stage_untracked(is_source).await?;
        worktree.remove_untracked().await?;
    }
    worktree.note_generated_files().await?;
    Ok(changed.first().map(|path| clip(path, 200)))
}

/// Commits under the first of `messages` that git's hooks accept.
async fn commit_staged(
    worktree: &Worktree,
    messages: Vec<String>,
    options: CommitOptions,
) -> Result<(), GitError> {
    let mut outcome = Ok(());
    for message in messages {
        outcome = worktree.commit(&message, options).await;
        if !matches!(outcome, Err(GitError::Commit(_))) {
            break;
        }
    }
    outcome
}

/// Stages what is in the worktree, less its debris, and with the task's own file as it was claimed.
async fn stage_work(
    repo: &OpenRepo,
    run: &Run,
    worktree: &Worktree,
    author: Author,
) -> Result<Gathered, RepoError> {
    let mut gathered = worktree.gather(&run.claim.commit).await?;
    let prefix = format!("local/run-{}", run.id);
    for branch in worktree.keep_side_work(&run.claim.commit, &gathered.tip, &prefix).await? {
        let clone = repo.clone.path().display();
        Transcript::open(&repo.context, run.id).note(format!(
            "What the agent left in a stash or on another branch is kept on {branch} in {clone}"
        ));
    }
    // What is not staged must stay in the worktree, which is then kept.
    if author == Author::Agent && gathered.left_out.is_none() {
        tidy_up(repo, run, worktree, &mut gathered.tip).await?;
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

/// Tidies what is staged. The agent's own commits become one if they hold what is tidied away, or if
/// a tool checks messages, since only one message goes through its hook.
async fn tidy_up(
    repo: &OpenRepo,
    run: &Run,
    worktree: &Worktree,
    tip: &mut CommitId,
) -> Result<(), RepoError> {
    let store = &repo.context.store;
    let RunState { own_commit, target, .. } = store.run_state(run.id)?;
    let before = match own_commit {
        Some(own) if repo.clone.is_ancestor(&own, tip).await? => own,
        _ => run.claim.commit.clone(),
    };
    let tidied = tidy::staged_since(repo, run, worktree, &before).await?;
    if *tip == before || run.policy().merges_base || has_delegated(store, run)? {
        return Ok(());
    }
    let conventions = repo.conventions(&target.base_tip).await?;
    if conventions.commits.is_enforced()
        || conventions.hooks.of_message.is_some()
        || repo.clone.deltas(&before, tip).await?.iter().any(|it| tidied.contains(&it.path))
    {
        repo.clone.set_branch(&run.branch, Some(&before)).await?;
        *tip = before;
    }
    Ok(())
}
