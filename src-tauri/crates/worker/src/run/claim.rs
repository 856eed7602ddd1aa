//! Claiming work. All that its run will need is tried here first, before any money is spent.

use std::{sync::Arc, time::Duration};

use nightjar_git::{GitError, ManagedClone, Worktree};
use nightjar_model::{
    branch::{BranchName, ClaimName, CommitId},
    claim::Attempt,
    config::Assignee,
    ids::TicketKey,
    issue::Column,
    queue::WaitReason,
};
use nightjar_services::trackers::Tracker;
use nightjar_store::NewRun;
use uuid::Uuid;

use super::{ActiveRun, agent, commits};
use crate::{
    backlog,
    error::RepoError,
    home::disk,
    repo::{OpenRepo, lease, runner, worktrees},
    start_conditions::InstalledAgent,
    tickets::{Brief, ReadyTicket},
};

/// A run that has been decided on.
pub(crate) struct RunSpec {
    pub new: NewRun,
    pub claim: ClaimName,
    /// The claim's ref when the decision was made. If it has moved since, the decision is void.
    pub judged_at: Option<CommitId>,
    pub ticket: Option<TicketClaim>,
}

impl RunSpec {
    /// Lets a run that could only read commit to `branch`.
    pub(crate) fn writing_on(mut self, branch: BranchName) -> Self {
        self.new.attempt.branch = branch;
        self.new.is_read_only = false;
        self
    }
}

/// What the claim of a ticket has beside that of any other job. Its branch is pushed with it.
pub(crate) struct TicketClaim {
    pub ready: ReadyTicket,
    pub tracker: Option<Arc<dyn Tracker>>,
    /// Whether the worktree exists already, with an earlier attempt's work in it.
    pub is_checked_out: bool,
    /// The branch in the clone and on the remote, before the claim.
    pub local_tip: Option<CommitId>,
    pub remote_tip: Option<CommitId>,
}

/// Refuses if no run could start in `repo`. Returns the agent that would do the work.
pub(crate) async fn check_machine(
    repo: &OpenRepo,
    assignee: &Assignee,
) -> Result<InstalledAgent, RepoError> {
    match runner::of(repo) {
        Some(_) => runner::require_working(repo).await?,
        None => repo.executor().await.map(drop)?,
    }
    let agent = agent::readiest(repo, assignee)?;
    worktrees::require_room(repo).await?;
    disk::keep_reserve(&repo.context.home);
    Ok(agent)
}

/// Takes the work for this machine, and starts its run. An error leaves the work as it was, and is
/// `WaitReason::Taken` if another machine got there first.
pub(crate) async fn claim(repo: OpenRepo, mut spec: RunSpec) -> Result<ActiveRun, RepoError> {
    let now = repo.context.clock.now();
    if let Some(why) = repo.context.runners.wait(&repo.settings.name, &spec.new.key, now) {
        return Err(why.into());
    }
    let worktree = worktrees::open(&repo, &spec.new.attempt.branch).await?;
    if let Err(error) = acquire(&repo, &worktree, &mut spec).await {
        if let Some(session) = worktrees::session(&repo, &worktree) {
            session.end().await;
        }
        return Err(back_out(&repo, &spec, error).await);
    }
    let RunSpec { mut new, ticket, .. } = spec;
    if let Some(TicketClaim { tracker: Some(tracker), .. }) = &ticket
        && let Err(error) = tracker.move_to(&new.key, Column::InProgress).await
    {
        worktree.remove().await?;
        return Err(error.into());
    }

    let context = &repo.context;
    worktrees::note_secrets(&repo).await;
    let brief = new.brief;
    new.brief = context.credentials.mask(&brief);
    let run =
        context.store.start_run(&new, worktree.workspace.is_sandboxed(), context.clock.now())?;
    let attachments = ticket.map(|it| it.ready.attachments).unwrap_or_default();
    Ok(ActiveRun { run, repo, worktree, brief, attachments })
}

/// Makes the worktree, tries a commit in it if that may fail, and pushes the claim.
async fn acquire(
    repo: &OpenRepo,
    worktree: &Worktree,
    spec: &mut RunSpec,
) -> Result<(), RepoError> {
    let RunSpec { new, claim, judged_at, ticket } = spec;
    let Attempt { branch, start, id, .. } = &mut new.attempt;
    *id = Some(Uuid::new_v4().simple().to_string());
    if ticket.is_none() {
        keep_unpushed_work(&repo.clone, branch, start).await?;
    }
    if new.is_read_only {
        worktree.create_read_only(start).await?;
    } else {
        if !ticket.as_ref().is_some_and(|it| it.is_checked_out) {
            worktree.create(start).await?;
        }
        let base = &new.target.base_tip;
        repo.conventions(base).await?;
        // Otherwise the claim's own commit shows that git can make one.
        let needs_dry_run = repo.clone.has_hooks() || repo.clone.signs();
        if needs_dry_run {
            commits::dry_run(repo, base, branch, &new.title, &new.key).await?;
            worktree.reset(&repo.clone.tip(branch).await?).await?;
        }
        *start = repo.clone.tip(branch).await?;
        if let Some(Brief::Task(task)) = ticket.as_ref().map(|it| &it.ready.brief) {
            *start = backlog::claim(repo, branch, task).await?;
            worktree.reset_tracked(start).await?;
        }
        worktrees::copy_into(repo, worktree)?;
    }
    lease::acquire(repo, new, claim, judged_at.as_ref()).await
}

/// Moving `branch` to `start` must not lose commits that it alone has.
async fn keep_unpushed_work(
    clone: &ManagedClone,
    branch: &BranchName,
    start: &CommitId,
) -> Result<(), GitError> {
    if let Ok(own) = clone.tip(branch).await
        && !clone.is_ancestor(&own, start).await?
    {
        let kept = BranchName::existing(format!("local/kept-{:.8}", own.as_str()));
        clone.set_branch(&kept, Some(&own)).await?;
    }
    Ok(())
}

/// Undoes a claim that has failed, and finds out whether another machine's claim is the reason.
async fn back_out(repo: &OpenRepo, spec: &RunSpec, error: RepoError) -> RepoError {
    let branch = &spec.new.attempt.branch;
    match &spec.ticket {
        Some(ticket) => undo_checkout(repo, &spec.new.key, branch, ticket.local_tip.as_ref()).await,
        None => drop(worktrees::closed(repo, branch).remove().await),
    }
    let RepoError::Git(GitError::PushRefused { was_locked, .. }) = error else { return error };
    let has_moved = async || {
        let branch_tip = repo.fetch().await?.branches.remove(branch);
        let claim_tip = repo.clone.claim(&spec.claim).await?.map(|it| it.tip);
        let has_branch_moved = spec.ticket.as_ref().is_some_and(|it| it.remote_tip != branch_tip);
        Ok::<_, RepoError>(has_branch_moved || claim_tip != spec.judged_at)
    };
    // The winner may still hold the ref's lock.
    let pauses: &[u64] = if was_locked { &[0, 200, 1000] } else { &[0] };
    for pause in pauses {
        tokio::time::sleep(Duration::from_millis(*pause)).await;
        if has_moved().await.unwrap_or(false) {
            return WaitReason::Taken.into();
        }
    }
    error
}

/// Removes a ticket's worktree, which no agent has been in, and puts its branch back at `tip`.
pub(crate) async fn undo_checkout(
    repo: &OpenRepo,
    key: &TicketKey,
    branch: &BranchName,
    tip: Option<&CommitId>,
) {
    let undoing = async {
        worktrees::closed(repo, branch).remove().await?;
        backlog::let_go(repo, key).await?;
        Ok::<_, RepoError>(repo.clone.set_branch(branch, tip).await?)
    };
    if let Err(error) = undoing.await {
        tracing::warn!("The unused claim on {branch} was not cleared away: {error}");
    }
}
