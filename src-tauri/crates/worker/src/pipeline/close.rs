//! The end of a run: its work goes onto its branch, its worktree goes, and the outbox takes over.

use std::sync::Arc;

use nightjar_agents::Finished;
use nightjar_model::{
    backlog::Handoff,
    issue::Column,
    notice::Notice,
    run::{INTERRUPTED, Run, RunKind, RunStatus},
    text::{clip, one_line},
};

use super::{Claimed, errands, notes, pull_request, team, work::Work};
use crate::{
    Context, StoreError, backlog, disk,
    error::WorkError,
    git::{Gathered, GitError, Signing, Worktree},
    outbox::{self, Effect, News},
    project::Project,
    store::{Closure, Ending},
    transcript::Transcript,
};

const MAX_REASON_CHARS: usize = 1000;

/// Why a run ships nothing.
#[derive(Debug, Clone)]
pub(crate) enum Shortfall {
    Failed(String),
    Deferred(String),
    Cancelled(String),
}

impl Shortfall {
    pub(super) fn interrupted() -> Self {
        Self::Failed(INTERRUPTED.into())
    }

    pub(super) fn is_interruption(&self) -> bool {
        matches!(self, Self::Failed(reason) if reason == INTERRUPTED)
    }

    pub(crate) fn cancelled() -> Self {
        Self::Cancelled("a person cancelled the run".into())
    }

    pub(super) fn disk_is_full() -> Self {
        Self::Failed("the disk is full, or nearly. Make room, then retry".into())
    }

    pub(super) fn reason(&self) -> &str {
        let (Self::Failed(reason) | Self::Deferred(reason) | Self::Cancelled(reason)) = self;
        reason
    }
}

impl<E: Into<WorkError>> From<E> for Shortfall {
    fn from(error: E) -> Self {
        Self::Failed(error.into().to_string())
    }
}

pub(super) async fn ship(claimed: &Claimed, work: Work) -> Result<(), StoreError> {
    let context = &claimed.project.context;
    let (status, mut effects) = match claimed.run.kind {
        RunKind::Ticket => ticket_effects(claimed, &work)?,
        _ => errands::effects(claimed, &work)?,
    };
    effects.push(Effect::Settle { status });
    let Finished { summary, estimate, .. } = work.finished;
    let summary = estimate.map(|it| format!("{} {}", it.gist(), it.reasoning)).or(summary);
    let closure = Closure { status: RunStatus::Waiting, reason: None, summary, effects };
    context.store.close_run(claimed.run.id, &closure, context.clock.now())?;
    retire(claimed).await;
    Ok(())
}

fn ticket_effects(claimed: &Claimed, work: &Work) -> Result<(RunStatus, Vec<Effect>), StoreError> {
    let left = work.finished.follow_up.clone();
    let status = if left.is_some() { RunStatus::Sliced } else { RunStatus::Shipped };
    let (is_backlog, has_forge) = (
        claimed.run.board.tracker.is_backlog(),
        claimed.target.has_forge && work.handoff != Handoff::Branch,
    );
    let mut effects = Vec::from_iter((has_forge || !is_backlog).then_some(Effect::Push));
    if has_forge {
        effects.push(Effect::OpenPull(pull_request::describe(claimed, work)?));
    }
    // The claim ends with the forge's part, so that a tracker that stalls cannot let it run out.
    let release = Effect::Release { status };
    effects.extend(match is_backlog {
        true => vec![Effect::LogFinish, Effect::Push, release],
        false => {
            let follow_up = left.clone().map(Effect::FileFollowUp);
            let report = Effect::Report { news: News::Opened { left } };
            [release].into_iter().chain(follow_up).chain([Effect::MoveToReview, report]).collect()
        }
    });
    Ok((status, effects))
}

/// Commits whatever is in the run's worktree, or else keeps its files, which the result then says.
pub(super) async fn save_work(project: &Project, run: &Run, shortfall: Shortfall) -> Shortfall {
    let worktree = project.closed_worktree(&run.branch);
    if !worktree.path().exists() {
        return shortfall;
    }
    let is_parked =
        project.context.store.member(run.id).is_ok_and(|it| it.is_some_and(|it| it.is_parked));
    if run.is_read_only || is_parked {
        remove(&worktree).await;
        return shortfall;
    }
    notes::collect(project, run, true).await;
    let committing = async {
        project.require_sandbox(Some(run)).await?;
        commit_unfinished(project, run, &project.worktree(&run.branch).await?).await
    };
    let Err(error) = committing.await else {
        remove(&worktree).await;
        return shortfall;
    };
    disk::make_room_if_full(&project.context.home);
    let kept = worktree.set_aside().await.unwrap_or_else(|_| worktree.path().to_owned());
    let (kept, reason, error) = (kept.display(), shortfall.reason(), error.to_string());
    let before = if reason == error { String::new() } else { format!(". Before that, {reason}") };
    let reason = format!(
        "the files are kept in {kept}, because they could not be committed ({error}){before}"
    );
    match shortfall {
        Shortfall::Cancelled(_) => Shortfall::Cancelled(reason),
        _ => Shortfall::Failed(reason),
    }
}

/// How much of a shortfall is made known outside.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Telling {
    All,
    /// The ticket may have been dealt with since.
    UnlessMovedOn,
    Nothing,
}

/// Ends a run without a result. What it has is pushed, and its ticket is told why.
pub(crate) fn fall_short(
    context: &Arc<Context>,
    run: &Run,
    shortfall: &Shortfall,
) -> Result<(), StoreError> {
    record(context, run, shortfall, Telling::All)
}

pub(super) fn record(
    context: &Arc<Context>,
    run: &Run,
    shortfall: &Shortfall,
    telling: Telling,
) -> Result<(), StoreError> {
    let shortfall = &team::as_halted(context, run, shortfall)?;
    if team::postpone(context, run, shortfall)? {
        return Ok(());
    }
    let reason = clip(&one_line(&context.credentials.mask(shortfall.reason())), MAX_REASON_CHARS);
    let (status, told) = match shortfall {
        Shortfall::Failed(_) => (RunStatus::Failed, "failed"),
        Shortfall::Deferred(_) => (RunStatus::Deferred, "was deferred"),
        Shortfall::Cancelled(_) => (RunStatus::Cancelled, "was cancelled"),
    };
    Transcript::open(context, run.id).note(format!("The run {told}: {reason}"));
    if run.root.is_some() {
        return team::end(
            context,
            run,
            Ending { status, text: reason, tip: None, judgement: None },
        );
    }
    tracing::warn!("Run {} of {} {told}: {reason}", run.id, run.task_key.label());
    if status == RunStatus::Failed {
        context.post(&Notice::failure(run, &reason))?;
    }
    let mut effects = vec![Effect::Screen];
    let release = Effect::Release { status };
    match (run.board.tracker.is_backlog(), status, reason.clone()) {
        _ if run.kind != RunKind::Ticket => {
            effects = errands::after_shortfall(run, status, telling);
            let is_first_stop =
                reason == INTERRUPTED && !context.store.follows_an_interruption(run)?;
            if status == RunStatus::Deferred || is_first_stop {
                context.store.request_again(run.id)?;
            }
        }
        _ if telling == Telling::Nothing => {}
        (true, RunStatus::Deferred, reason) => {
            effects.extend([Effect::LogDeferral { reason }, Effect::Push, release]);
        }
        (true, _, reason) => {
            let reason = outbox::with_gist(&reason, &context.store.excerpts(run.id)?);
            effects.extend([Effect::LogFailure { reason }, Effect::Push, release]);
        }
        _ => {
            let is_told = status == RunStatus::Deferred && context.store.is_resumption(run)?;
            effects.push(Effect::Push);
            effects.extend((telling == Telling::UnlessMovedOn).then_some(Effect::UnlessMovedOn));
            effects.extend((!is_told).then_some(Effect::Report { news: News::FellShort }));
            // Released first, so that no machine sees the ticket back and its outcome missing.
            effects.extend([release, Effect::MoveBack { from: Column::InProgress }]);
        }
    }
    let closure = Closure { status, reason: Some(reason), summary: None, effects };
    context.store.close_run(run.id, &closure, context.clock.now())
}

/// Stages what the agent left, with the task's own file as it was claimed.
pub(super) async fn stage_work(
    project: &Project,
    run: &Run,
    worktree: &Worktree,
) -> Result<Gathered, WorkError> {
    let mut gathered = worktree.gather(&run.claim).await?;
    // Only a ticket's claim is a commit that no other run's branch can have.
    let prefix = format!("local/run-{}", run.id);
    let side_work = match run.kind {
        RunKind::Ticket => worktree.keep_side_work(&run.claim, &gathered.tip, &prefix).await?,
        _ => Vec::new(),
    };
    for branch in side_work {
        let clone = project.clone.path().display();
        Transcript::open(&project.context, run.id).note(format!(
            "What the agent left in a stash or on another branch is kept on {branch} in {clone}"
        ));
    }
    if run.board.tracker.is_backlog() || (run.parent.is_some() && project.source.is_none()) {
        let claimed = backlog::task_at(&project.clone, &run.claim, &run.task_key).await?;
        let file = claimed.as_ref().and_then(|(path, task)| Some((path, task.as_ref().ok()?)));
        backlog::place(&worktree.index(), &run.task_key, file).await?;
        // The edit would be published in the history, so the agent's commits become one.
        if run.kind != RunKind::Conflict
            && gathered.tip != run.claim
            && backlog::touches_task(project, run, &gathered.tip).await?
        {
            gathered.tip = run.claim.clone();
            project.clone.set_branch(&run.branch, Some(&run.claim)).await?;
        }
    }
    Ok(gathered)
}

/// With no hooks and no signature: either may be the very thing that failed.
pub(super) async fn commit_unfinished(
    project: &Project,
    run: &Run,
    worktree: &Worktree,
) -> Result<(), WorkError> {
    let (Gathered { tip, left_out }, index) =
        (stage_work(project, run, worktree).await?, worktree.index());
    if index.differs_from(&tip).await? {
        let message = format!("Save unfinished work on {}", run.task_key.label());
        let commit = index.commit(&[&tip], &message, Signing::Never).await?;
        project.clone.set_branch(&run.branch, Some(&commit)).await?;
    }
    left_out.map_or(Ok(()), |why| Err(why.into()))
}

/// For a run that has a result. What a read-only one has left was never checked for secrets.
pub(super) async fn retire(Claimed { run, worktree, .. }: &Claimed) {
    let removed = if run.is_read_only { worktree.remove().await } else { worktree.retire().await };
    warn_if_left(worktree, removed);
}

async fn remove(worktree: &Worktree) {
    warn_if_left(worktree, worktree.remove().await);
}

fn warn_if_left(worktree: &Worktree, removed: Result<(), GitError>) {
    if let Err(error) = removed {
        tracing::warn!(
            "{} is no longer needed, but could not be removed: {error}",
            worktree.path().display()
        );
    }
}
