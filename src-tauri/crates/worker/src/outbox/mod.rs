//! Performing a run's effects on the outside. Each is stored before it is tried, and is safe to try
//! twice.

mod comment;
mod estimate;
mod local_branches;
mod publish;
mod pull_comments;
mod pull_edits;
mod takeover;
mod ticket;

use std::{sync::Arc, time::Duration};

use nightjar_model::{
    alert::{self, Alert, AlertKind},
    backlog::Verb,
    backoff::Backoff,
    config::Config,
    ids::RunId,
    run::{Effect, Run, RunStatus},
};
use nightjar_store::{Pending, RunResult, StoreError};

use crate::{
    backlog,
    context::Context,
    error::RepoError,
    home::disk,
    repo::{OpenRepo, heads, lease, problems},
    tickets,
    transcript::Transcript,
};
pub(crate) use comment::with_gist;
pub(crate) use estimate::has_a_persons_points;

/// An outage is waited out for as long as it lasts, but a refusal is accepted after this many tries.
const MAX_REFUSED_TRIES: u32 = 5;
const RETRY: Backoff = Backoff::new(Duration::from_secs(30), Duration::from_mins(16));

/// Why a result cannot be delivered. The caller ends the run without it.
pub(crate) enum Undeliverable {
    Cancelled,
    Refused { reason: String, error: RepoError },
}

/// Performs what `run` owes, in order, until all is done or one effect has to wait.
pub(crate) async fn deliver(
    context: &Arc<Context>,
    config: &Arc<Config>,
    run: RunId,
) -> Result<Option<Undeliverable>, StoreError> {
    let mut opened = None;
    while let Some(pending) = context.store.next_effect(run)? {
        disk::make_room_if_full(&context.home);
        let run = context.store.existing_run(run)?;
        if run.cancel_requested && run.status == RunStatus::Waiting && run.can_be_cancelled() {
            return Ok(Some(Undeliverable::Cancelled));
        }
        let attempt = async {
            let repo = match &mut opened {
                Some(repo) => repo,
                unopened => {
                    let repo = OpenRepo::open(context, config, &run.repo).await?;
                    if let Some(lost) = lost_claim(&repo, &run).await? {
                        return takeover::step_back(&repo, &run, &lost).await;
                    }
                    unopened.insert(repo)
                }
            };
            perform(repo, &run, &pending.effect).await
        };
        if let Err(error) = attempt.await {
            let reason = format!(
                "{}: {}",
                pending.effect.undone(),
                problems::report(context, &run.repo, &error)
            );
            let has_had_its_tries =
                pending.attempts + 1 >= MAX_REFUSED_TRIES || is_optional(&pending.effect);
            let is_refused = error.is_permanent() && has_had_its_tries;
            if !error.is_final() && !is_refused {
                return postpone(context, config, &pending, &reason).map(|()| None);
            }
            if run.status == RunStatus::Waiting && !is_only_news(&pending.effect) {
                return Ok(Some(Undeliverable::Refused { reason, error }));
            }
            give_up(context, &run, &pending.effect, &reason)?;
        }
        context.store.effect_done(&pending)?;
    }
    Ok(None)
}

/// Renews the run's claim. Returns the error that says who has taken it over, if one has.
async fn lost_claim(repo: &OpenRepo, run: &Run) -> Result<Option<RepoError>, RepoError> {
    if !repo.context.store.owes_release(run.id)? || run.delivered.pull_end.is_some() {
        return Ok(None);
    }
    // Once its work is on the remote, it is too late to step back.
    let is_too_late = run.has_opened_pull() || run.delivered.tip.is_some();
    match tickets::renew_claim(repo, run).await {
        Err(RepoError::ClaimLost(_)) if is_too_late => Ok(None),
        Err(lost @ RepoError::ClaimLost(_)) => Ok(Some(lost)),
        other => other.map(|()| None),
    }
}

async fn perform(repo: &OpenRepo, run: &Run, effect: &Effect) -> Result<(), RepoError> {
    if matches!(
        effect,
        Effect::LogFinish
            | Effect::LogFailure { .. }
            | Effect::LogDeferral { .. }
            | Effect::LogQuestion { .. }
    ) {
        backlog::log_notes(repo, run, false).await?;
    }
    match effect {
        Effect::GuardPush => local_branches::withhold_if_need_be(repo, run).await,
        Effect::KeepLocally => local_branches::keep_locally(repo, run).await,
        Effect::DeleteBranch => local_branches::delete_branch(repo, run).await,
        Effect::Push => publish::push_branch(repo, run).await,
        Effect::OpenPull(new) => publish::open_pull(repo, run, new).await,
        Effect::UpdatePull(update) => pull_edits::update(repo, run, update).await,
        Effect::LabelPull { labels } => pull_edits::label(repo, run, labels).await,
        Effect::RequestReviews { reviewers } => {
            pull_edits::request_reviews(repo, run, reviewers).await
        }
        Effect::AttachPictures => pull_edits::attach_pictures(repo, run).await,
        Effect::Reply { thread, words } => {
            pull_comments::reply(repo, run, thread.as_ref(), words.as_deref()).await
        }
        Effect::CommentFailure => pull_comments::comment_failure(repo, run).await,
        Effect::NameClash(clash) => pull_comments::name_clash(repo, run, clash).await,
        Effect::Estimate(points) => estimate::write_estimate(repo, run, points).await,
        Effect::LogFinish => backlog::finish(repo, run).await,
        Effect::LogFailure { reason } => {
            backlog::record(repo, run, &Verb::Fail(reason.clone())).await
        }
        Effect::LogDeferral { reason } => {
            backlog::put_back(repo, run, format!("deferred: {reason}")).await
        }
        Effect::LogQuestion { question } => {
            backlog::put_back(repo, run, format!("asked: {question}")).await
        }
        Effect::FileFollowUp(rest) => ticket::file_follow_up(repo, run, rest).await,
        Effect::UnlessMovedOn => ticket::stop_if_moved_on(repo, run).await,
        Effect::Report { comment } => ticket::report(repo, run, comment).await,
        Effect::MoveToReview => ticket::move_to_review(repo, run).await,
        Effect::MoveToDone => ticket::move_to_done(repo, run).await,
        Effect::MoveBack { from } => ticket::move_back(repo, run, *from).await,
        Effect::Release { status } => release(repo, run, *status).await,
        Effect::KeepLesson { text, sources } => {
            Ok(repo.context.store.keep_lesson(run.id, text, sources)?)
        }
        Effect::MarkDone { status } => {
            heads::note_delivered(repo, run, *status).await?;
            Ok(mark_done(&repo.context, run, *status)?)
        }
        Effect::Unreadable => Err(RepoError::UnreadableEffect),
    }
}

async fn release(repo: &OpenRepo, run: &Run, status: RunStatus) -> Result<(), RepoError> {
    local_branches::note_end(repo, run).await?;
    lease::release(repo, run, status).await?;
    // By the end of its pull request, another run may have the task.
    if run.policy().takes_ticket && run.delivered.pull_end.is_none() {
        backlog::hand_over(repo, &run.task_key, &run.branch).await?;
    }
    Ok(())
}

fn mark_done(context: &Arc<Context>, run: &Run, status: RunStatus) -> Result<(), StoreError> {
    let result = Run { status, reason: None, ..run.clone() }.result();
    let mut transcript = Transcript::open(context, run.id);
    if run.cancel_requested {
        transcript.note("The request to cancel came too late: the work had been delivered");
    }
    transcript.note(format!("The run {status}: {result}"));
    run.follow_up_lines().for_each(|line| transcript.note(line));
    context.store.close_run(run.id, &RunResult::of(status), context.clock.now())?;
    tracing::info!("Run {} {status} {}: {result}", run.id, run.task_key);
    run.follow_up_lines().for_each(|line| tracing::info!("{line}"));
    Ok(())
}

fn postpone(
    context: &Arc<Context>,
    config: &Config,
    pending: &Pending,
    reason: &str,
) -> Result<(), StoreError> {
    if pending.last_error.as_deref() != Some(reason) {
        tracing::warn!("Run {} is waiting, and will try again: {reason}", pending.run);
        Transcript::open(context, pending.run).note(format!("Waiting: {reason}"));
    }
    // Each try renews the claim, so one must come before that runs out.
    let delay = RETRY.delay(pending.attempts + 1).min(config.worker.claim_lease / 2);
    context.store.effect_failed(pending, reason, context.clock.now() + delay)
}

/// Whether `effect` only tells people or other machines, so that the result stands without it.
fn is_only_news(effect: &Effect) -> bool {
    is_optional(effect)
        || matches!(
            effect,
            Effect::UnlessMovedOn
                | Effect::UpdatePull(_)
                | Effect::Report { .. }
                | Effect::FileFollowUp(_)
                | Effect::MoveToReview
                | Effect::MoveToDone
                | Effect::MoveBack { .. }
                | Effect::Reply { .. }
                | Effect::CommentFailure
                | Effect::NameClash(_)
                | Effect::Release { .. }
        )
}

/// Whether the rest of the delivery should not wait for `effect` once it has been refused.
fn is_optional(effect: &Effect) -> bool {
    matches!(
        effect,
        Effect::LabelPull { .. } | Effect::RequestReviews { .. } | Effect::AttachPictures
    )
}

/// Says that `effect` is left undone.
fn give_up(
    context: &Arc<Context>,
    run: &Run,
    effect: &Effect,
    reason: &str,
) -> Result<(), StoreError> {
    if is_only_news(effect) || *effect == Effect::Unreadable {
        let title = alert::headline(run, "was not updated");
        context.post(&Alert { run: Some(run.id), ..AlertKind::Failure.saying(&title, reason) })?;
    } else if matches!(effect, Effect::GuardPush | Effect::Push) && run.kept_on.is_none() {
        let clone = context.home.clone_of(&run.repo);
        let reason =
            format!("{}. The work is on {} in {}", run.result(), run.branch, clone.display());
        context.store.keep_on(run.id, &run.branch, &reason)?;
    }
    tracing::warn!("Run {}: Giving up: {reason}", run.id);
    Transcript::open(context, run.id).note(format!("Giving up: {reason}"));
    Ok(())
}
