//! The end of a run: its work goes onto its branch, its worktree goes, and what it owes is stored
//! for the outbox. A subtask owes only a reply to its parent.

use std::sync::Arc;

use nightjar_git::{GitError, Worktree};
use nightjar_model::{
    alert::{Alert, AlertKind},
    config::Config,
    evidence::FindingKind,
    ids::RunId,
    run::{
        AgentReport, FailureCause, Run, RunState, RunStatus, Target,
        jobs::{Destination, NoResult, Publicity, Work},
    },
    text::{clip, one_line, printable},
};
use nightjar_store::{RunResult, StoreError, SubtaskResult};

use super::{ActiveRun, RunEnd, blocked_hosts, commits, notes, pull_request, team};
use crate::{
    context::Context,
    home::disk,
    outbox::{self, Undeliverable},
    pictures,
    repo::{OpenRepo, base_results, worktrees},
    transcript::Transcript,
};

const MAX_REASON_CHARS: usize = 1000;
const MAX_QUESTION_IN_A_LINE: usize = 200;
const MAX_QUESTION_CHARS: usize = 8000;
const MAX_REPLY_CHARS: usize = 20_000;

/// The result of a run whose plan is complete, as its job needs to know it.
pub(super) async fn describe_work(
    repo: &OpenRepo,
    run: &Run,
    state: RunState,
) -> Result<Work, RunEnd> {
    let policy = run.policy();
    // A merge may change no file, and has to be pushed all the same.
    let has_changes = !commits::changes(repo, run, &state.target).await?.is_empty()
        || (policy.merges_base && repo.clone.tip(&run.branch).await? != run.claim.commit);
    let (mut pull, mut update) = (None, None);
    match policy.destination {
        Destination::NewPull if state.target.has_forge && has_changes => {
            pull = Some(pull_request::describe(repo, run, &state).await?)
        }
        Destination::OpenPull => update = pull_request::update(repo, run, &state).await?,
        _ => {}
    }
    let RunState { mut report, mut target, evidence, .. } = state;
    if policy.is_recheck {
        let outcome = if evidence.is_some() {
            "has been checked again"
        } else {
            "still waits: the checks fail on its base too"
        };
        report.summary.get_or_insert(format!("The pull request {outcome}."));
        target.threads.retain(|_| evidence.is_some());
    } else if policy.starts_without_agent {
        // A merge that needed no agent is not worth a comment.
        target.threads.retain(|_| report.summary.is_some());
    }
    Ok(Work {
        report,
        target,
        has_changes,
        has_pictures: (pull.is_some() || update.is_some())
            && !pictures::names(&repo.context.home, run.id).is_empty(),
        pull,
        update,
        labels: repo.settings.labels.clone(),
        reviewers: repo.settings.reviewers.clone(),
    })
}

/// Ends a run that has a result. It waits until the outbox has delivered that.
pub(super) async fn with_result(active: &ActiveRun, work: Work) -> Result<(), StoreError> {
    let ActiveRun { run, repo, worktree, .. } = active;
    if run.is_subtask() {
        return reply_with_result(active, work).await;
    }
    alert_if_base_is_red(&repo.context, run, &work.target)?;
    let effects = run.kind.job().effects_of_result(run, &work);
    let AgentReport { summary, estimate, .. } = work.report;
    let summary = estimate.map(|it| format!("{} {}", it.gist(), it.reasoning)).or(summary);
    let result = RunResult { summary, effects, ..RunResult::of(RunStatus::Waiting) };
    repo.context.store.close_run(run.id, &result, repo.context.clock.now())?;
    retire_worktree(run, worktree).await;
    Ok(())
}

/// The user is told once, however many results wait for the same base.
fn alert_if_base_is_red(context: &Context, run: &Run, target: &Target) -> Result<(), StoreError> {
    let store = &context.store;
    let findings = store.existing_run(run.id)?.findings;
    let Some(finding) = findings.iter().find(|it| it.kind == FindingKind::BaseRed) else {
        return Ok(());
    };
    let others = [store.runs_with_open_pulls(&run.repo)?, store.unfinished_runs()?].concat();
    let has_told = |other: &Run| {
        other.id != run.id
            && other.repo == run.repo
            && other.status != RunStatus::Running
            && base_results::is_waiting(other)
    };
    if others.iter().any(has_told) || run.policy().destination != Destination::NewPull {
        return Ok(());
    }
    let title = format!("The checks fail on {} of {}", target.base, run.repo);
    let body = format!("Its pull requests are drafts until that is mended. {}", finding.text);
    context.post(&Alert { run: Some(run.id), ..AlertKind::Hold.saying(&title, &body) })
}

/// Ends a run without a result, unless its team needs it to go on later.
pub(super) fn without_result(
    context: &Arc<Context>,
    run: &Run,
    end: &RunEnd,
    publicity: Publicity,
) -> Result<(), StoreError> {
    let store = &context.store;
    let mut end = team::as_requested(store, run, end)?;
    // It has cost nothing, and is simply done again.
    if matches!(end, RunEnd::Interrupted)
        && run.policy().starts_without_agent
        && store.existing_run(run.id)?.agent.is_none()
    {
        end = RunEnd::Deferred(end.reason().into());
    }
    let end = &end;
    if team::postpone(context, run, end)? {
        return Ok(());
    }
    let status = end.status();
    let said = context.credentials.mask(end.reason());
    let question =
        (status == RunStatus::Asked).then(|| clip(printable(&said).trim(), MAX_QUESTION_CHARS));
    let mut reason = clip(
        &one_line(&said),
        if question.is_some() { MAX_QUESTION_IN_A_LINE } else { MAX_REASON_CHARS },
    );
    if !matches!(status, RunStatus::Cancelled | RunStatus::Asked) {
        reason += &blocked_hosts::advice(&store.existing_run(run.id)?.blocked_hosts);
    }
    let ended = match status {
        RunStatus::Failed | RunStatus::Asked => status.to_string(),
        _ => format!("was {status}"),
    };
    Transcript::open(context, run.id).note(format!("The run {ended}: {reason}"));
    if run.is_subtask() {
        return reply(
            context,
            run,
            &SubtaskResult { status, text: reason, tip: None, verdict: None },
        );
    }
    tracing::warn!("Run {} of {} {ended}: {reason}", run.id, run.task_key.label());
    if status == RunStatus::Failed {
        context.post(&Alert::failure(run, &reason))?;
    }
    if let Some(question) = &question {
        context.post(&Alert::question(run, question))?;
    }
    // A ticket comes back through the queue. Any other job has to be asked for again.
    let is_first_stop =
        matches!(end, RunEnd::Interrupted) && !store.follows_an_interruption(run.id)?;
    if !run.policy().takes_ticket && (status == RunStatus::Deferred || is_first_stop) {
        store.request_again(run.id)?;
    }

    let log_line = match status {
        RunStatus::Deferred | RunStatus::Asked => reason.clone(),
        _ => outbox::with_gist(&reason, &store.excerpts(run.id)?),
    };
    let facts =
        NoResult { status, log_line, publicity, was_deferred_before: store.is_resumption(run)? };
    let result = RunResult {
        reason: Some(reason),
        question,
        failure: end.failure_kind(&run.task_key),
        effects: run.kind.job().effects_of_no_result(run, &facts),
        ..RunResult::of(status)
    };
    store.close_run(run.id, &result, context.clock.now())
}

/// Has the outbox deliver what the run owes. If its result turns out to be undeliverable, the run
/// ends without one, and that is delivered instead.
pub(crate) async fn deliver(
    context: &Arc<Context>,
    config: &Arc<Config>,
    id: RunId,
) -> Result<(), StoreError> {
    while let Some(why) = outbox::deliver(context, config, id).await? {
        let end = match why {
            Undeliverable::Cancelled => RunEnd::cancelled(),
            Undeliverable::Refused { reason, error } => {
                RunEnd::failed_on(FailureCause::Error, &error, reason)
            }
        };
        without_result(context, &context.store.existing_run(id)?, &end, Publicity::All)?;
    }
    Ok(())
}

/// Commits whatever is in the run's worktree, and removes that. If it cannot be committed the files
/// are kept, and the end that is returned says so.
pub(super) async fn save_work(repo: &OpenRepo, run: &Run, end: RunEnd) -> RunEnd {
    let worktree = worktrees::closed(repo, &run.branch);
    if !worktree.path().exists() {
        return end;
    }
    let is_parked = repo.context.store.run_state(run.id).is_ok_and(|state| state.is_parked());
    let committing = async {
        if run.is_read_only || is_parked || worktree.is_unused() {
            return Ok(None);
        }
        notes::collect(repo, run, true).await;
        let open = worktrees::open(repo, &run.branch).await?;
        commits::commit_unfinished(repo, run, &open).await.map(|()| Some(open))
    };
    let error = match committing.await {
        Ok(open) => {
            match open.filter(|_| !repo.settings.caches.is_empty()) {
                Some(open) => retire_worktree(run, &open).await,
                None => warn_if_left(&worktree, worktree.remove().await),
            }
            return end;
        }
        Err(error) => error,
    };

    disk::make_room_if_full(&repo.context.home);
    let kept = worktree.set_aside().await.unwrap_or_else(|_| worktree.path().to_owned());
    let mut reason = format!(
        "the files are kept in {}, because they could not be committed ({error})",
        kept.display()
    );
    if !reason.contains(end.reason()) {
        reason += &format!(". Before that, {}", end.reason());
    }
    match end {
        RunEnd::Cancelled(_) => RunEnd::Cancelled(reason),
        _ => RunEnd::failed_on(FailureCause::Error, &error, reason),
    }
}

async fn reply_with_result(active: &ActiveRun, work: Work) -> Result<(), StoreError> {
    let ActiveRun { run, repo, worktree, .. } = active;
    let tip = repo.clone.tip(&run.branch).await.ok().filter(|tip| *tip != run.claim.commit);
    retire_worktree(run, worktree).await;
    if tip.is_none() {
        repo.clone.set_branch(&run.branch, None).await.ok();
    }
    let store = &repo.context.store;
    if let Some(parent) = store.existing_member(run.id)?.parent.filter(|_| work.has_changes) {
        // The parent's proof covers this work, and has to know what was said of it.
        let own = store.run_state(run.id)?;
        store.update_state(parent, |state| state.take_over_from(own))?;
    }
    let status = if work.has_changes { RunStatus::Shipped } else { RunStatus::Reported };
    let AgentReport { summary, follow_up, verdict, .. } = work.report;
    let left = follow_up.map(|it| format!("\n\nLeft undone: {}. {}", it.title, it.body));
    let text = clip(&(summary.unwrap_or_default() + &left.unwrap_or_default()), MAX_REPLY_CHARS);
    Transcript::open(&repo.context, run.id).note("The session has ended, and its parent is told");
    reply(&repo.context, run, &SubtaskResult { status, text, tip, verdict })
}

/// Ends a subtask, and tells its parent.
fn reply(context: &Context, run: &Run, result: &SubtaskResult) -> Result<(), StoreError> {
    tracing::info!(
        "Session {} of {} is {}: {}",
        run.id,
        run.task_key.label(),
        result.status,
        run.title
    );
    context.store.end_subtask(&context.store.existing_member(run.id)?, result, context.clock.now())
}

/// Removes a worktree whose work is committed, and caches its files for the next run. A read-only
/// run has taken none, and hands none on.
async fn retire_worktree(run: &Run, worktree: &Worktree) {
    let removed = if run.is_read_only { worktree.remove().await } else { worktree.retire().await };
    warn_if_left(worktree, removed);
}

fn warn_if_left(worktree: &Worktree, removed: Result<(), GitError>) {
    if let Err(error) = removed {
        tracing::warn!(
            "{} is no longer needed, but could not be removed: {error}",
            worktree.path().display()
        );
    }
}
