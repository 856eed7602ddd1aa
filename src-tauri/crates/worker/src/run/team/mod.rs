//! The turns of a run that is part of a team. Between two turns it is parked, and holds no place.

mod credits;
pub(super) mod merge;
pub(crate) mod prompt;
mod workflow;

use std::sync::Arc;

use nightjar_model::{
    ids::RunId,
    run::{AgentReport, FailureCause, Run, StageResult, Wait},
    team::{Mail, StopRequest, TeamMember},
};
use nightjar_store::{Store, StoreError};

use super::{
    RunEnd,
    agent::{self, Assignment},
    commits::{self, Author},
    stages::StageContext,
};
use crate::{
    context::Context,
    delegation::{approvals, files},
    error::RepoError,
    transcript::Transcript,
};
pub(super) use credits::credits;

/// A run that has brought this many workers down is not tried by another.
const MAX_INTERRUPTIONS: usize = 3;

/// Merges the work of its subtasks, and has the agent read its mail. `task` is all that an agent
/// which remembers nothing has to be told.
pub(super) async fn take_turn(
    cx: &mut StageContext<'_>,
    member: &TeamMember,
    task: &str,
    asker: Option<RunId>,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, worktree, stop, .. } = *cx;
    let store = &repo.context.store;
    if let Some(employee) = member.employee.as_ref().filter(|_| member.is_staff()) {
        store.deliver_memos(employee, run.id)?;
    }
    let (read, unread): (Vec<_>, Vec<_>) =
        store.mail(run.id)?.into_iter().partition(|it| it.is_read);
    let merged = merge::bring_together(cx).await?;
    let shared = files::lay_out(&repo.context, run, member, &worktree.paths.scratch())?;
    let news = prompt::news(store, &unread, merged.conflict.as_ref(), &shared)?;
    stop.check()?;
    store.begin_turn(run.id, &unread, &merged.postponed)?;

    let mut report = AgentReport::default();
    // A workflow needs an agent of its own only for a conflict.
    if member.terms.workflow.is_none() || merged.conflict.is_some() {
        let has = |mail: Mail| unread.iter().any(|it| it.mail == mail);
        let prompt = format!("{task}{}{news}", prompt::earlier(store, &read)?);
        let assignment = if has(Mail::Start) {
            Assignment { asker, ..Assignment::new(run.policy().agent_stage, prompt) }
        } else {
            // A conversation that was cut off may never have had its prompt.
            let news = if has(Mail::Interrupted) { prompt.clone() } else { news };
            Assignment { news: Some(news), ..Assignment::new("resume", prompt) }
        };
        report = agent::assign(cx, assignment).await?;
        merge::require_kept(cx, merged.conflict.as_ref()).await?;
    }
    match &member.terms.workflow {
        Some(steps) => workflow::advance(cx, member, steps).await,
        None => Ok(StageResult::Reported(report)),
    }
}

/// Commits the work so far if a subtask, an approval or mail is outstanding, and returns which.
pub(super) async fn end_turn_if_awaiting(
    cx: &mut StageContext<'_>,
) -> Result<Option<Wait>, RunEnd> {
    let StageContext { run, repo, .. } = *cx;
    let store = &repo.context.store;
    let Some(wait) = store.awaited(run.id)? else { return Ok(None) };
    commit_progress(cx).await?;
    // A question that it has read and left goes to the operator, or each would wait for the other.
    let read: Vec<_> = store.mail(run.id)?.into_iter().filter(|it| it.is_read).collect();
    for question in store.inbox(Some(run.id))? {
        if read
            .iter()
            .any(|it| matches!(it.mail, Mail::Question { approval, .. } if approval == question.id))
        {
            approvals::pass_to_operator(&repo.context, &question, "Its manager gave no answer.")?;
        }
    }
    cx.transcript.note(format!("The turn has ended, and the run is {wait}"));
    Ok(Some(wait))
}

/// Commits the work so far, which is what later subtasks start from.
async fn commit_progress(cx: &StageContext<'_>) -> Result<(), RepoError> {
    let StageContext { run, repo, worktree, .. } = *cx;
    if run.is_read_only {
        worktree.reset(&run.claim.commit).await?;
    } else if worktree.is_merging() {
        commits::commit(repo, run, worktree, Author::Agent).await?;
    } else {
        commits::commit_unfinished(repo, run, worktree).await?;
    }
    Ok(())
}

/// The end with its true reason. A run that was told to stop knows only that it was cancelled.
pub(super) fn as_requested(store: &Store, run: &Run, end: &RunEnd) -> Result<RunEnd, StoreError> {
    Ok(match (end, store.member(run.id)?.and_then(|it| it.stop_request)) {
        (RunEnd::Cancelled(_), Some(StopRequest { reason, is_failure: true, .. })) => {
            RunEnd::failed_on(FailureCause::Delegation, &reason, &reason)
        }
        (RunEnd::Cancelled(_), Some(StopRequest { reason, .. })) => RunEnd::Cancelled(reason),
        _ => end.clone(),
    })
}

/// Parks a run that was cut off through no fault of its own, if a team depends on it. Returns
/// whether it did.
pub(super) fn postpone(
    context: &Arc<Context>,
    run: &Run,
    end: &RunEnd,
) -> Result<bool, StoreError> {
    let store = &context.store;
    let Some(member) = store.member(run.id)? else { return Ok(false) };
    let is_needed = member.parent.is_some()
        || member.terms.workflow.is_some()
        || !store.children(run.id)?.is_empty()
        || !store.approvals_of(run.id)?.is_empty();
    if !is_needed || store.existing_run(run.id)?.cancel_requested {
        return Ok(false);
    }
    let interruptions =
        store.mail(run.id)?.iter().filter(|it| it.mail == Mail::Interrupted).count();
    let mail = match end {
        RunEnd::Deferred(_) => Mail::Note {
            text: "Your last turn had to stop at a limit. Look at what it left, and go on.".into(),
        },
        RunEnd::Interrupted if interruptions < MAX_INTERRUPTIONS => Mail::Interrupted,
        _ => return Ok(false),
    };
    Transcript::open(context, run.id).note(format!("It will go on later: {}", end.reason()));
    store.postpone(run.id, end.reason(), &mail)?;
    Ok(true)
}
