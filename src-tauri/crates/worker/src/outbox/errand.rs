//! The effects of rounds, automations and estimates.

use nightjar_model::{
    branch::BranchName,
    estimate::{self, Estimate},
    issue::{Issue, Marker},
    pull::Thread,
    run::{PullEnd, Run, RunKind, RunStatus},
    text::code_span,
    ticket::TicketKey,
};
use nightjar_services::trackers::Tracker;

use super::comment::{explanation, quoted};
use crate::{errands, error::WorkError, project::Project, transcript::Transcript};

pub(super) async fn reply(
    project: &Project,
    run: &Run,
    thread: Option<&Thread>,
    words: Option<&str>,
) -> Result<(), WorkError> {
    let result = match &run.tip {
        Some(tip) => format!("Nightjar pushed {:.10}.", tip.as_str()),
        None if run.is_read_only => {
            "Nightjar can only answer here: the branch is protected, or is a fork's.".into()
        }
        None => "Nightjar changed nothing.".into(),
    };
    let parts: Vec<_> = words.map(quoted).into_iter().chain([result]).collect();
    say(project, run, thread, "reply", &parts.join("\n\n")).await
}

pub(super) async fn apologise(project: &Project, run: &Run) -> Result<(), WorkError> {
    if crate::tickets::is_withdrawn(project, run).await? {
        return Ok(());
    }
    let ending = if run.status == RunStatus::Cancelled { "was cancelled" } else { "failed" };
    let words = format!(
        "**Nothing was pushed.** Nightjar's {} round {ending}:\n\n{}\n\nComment again, or press Retry in Nightjar, for another.",
        code_span(&run.kind.to_string()),
        explanation(run, &project.context.store.excerpts(run.id)?)
    );
    say(project, run, None, "ended", &words).await
}

async fn say(
    project: &Project,
    run: &Run,
    thread: Option<&Thread>,
    news: &str,
    words: &str,
) -> Result<(), WorkError> {
    let Some(pull) = run.pr_number else { return Ok(()) };
    let marker = Marker::of(&format!(
        "{news}={} {} {}",
        run.claim.as_str(),
        run.attempt,
        thread.map_or("", |it| &it.id)
    ));
    errands::say_once(project, pull, thread, words, &marker).await
}

pub(super) async fn keep_here(project: &Project, run: &Run) -> Result<(), WorkError> {
    let (clone, local) = (&project.clone, BranchName::existing(format!("local/run-{}", run.id)));
    let tip = clone.tip(&run.branch).await?;
    if tip != run.claim && run.kept_on.is_none() {
        clone.set_branch(&local, Some(&tip)).await?;
        // The reason is published, and the path is nobody else's business.
        let reason = format!(
            "{}. The work so far is on {local} in Nightjar's clone",
            run.result().trim_end_matches('.')
        );
        Transcript::open(&project.context, run.id)
            .note(format!("The clone is {}", clone.path().display()));
        project.context.store.keep_on(run.id, &local, &reason)?;
    }
    Ok(clone.set_branch(&run.branch, Some(&run.claim)).await?)
}

pub(super) async fn tidy(project: &Project, run: &Run) -> Result<(), WorkError> {
    let Ok(tip) = project.clone.tip(&run.branch).await else { return Ok(()) };
    project.context.store.set_tip(run.id, &tip)?;
    let has_served = match run.kind {
        RunKind::Ticket | RunKind::Automation => {
            tip == run.claim || run.pull_end == Some(PullEnd::Merged)
        }
        _ => run.parent.is_none() || run.is_read_only,
    };
    if has_served && !project.places(&run.branch).files.exists() {
        project.clone.set_branch(&run.branch, None).await?;
    }
    if run.pull_end == Some(PullEnd::Merged) {
        for session in
            project.context.store.subtree(run.id)?.iter().skip(1).filter(|it| it.has_result())
        {
            project
                .clone
                .set_branch(&project.context.store.existing_run(session.id)?.branch, None)
                .await?;
        }
    }
    Ok(())
}

fn estimate_marker(project: &Project, key: &TicketKey) -> Marker {
    Marker::of(&format!("estimate={} {key}", project.board.project))
}

pub(crate) async fn has_a_persons_points(
    project: &Project,
    tracker: &dyn Tracker,
    issue: &Issue,
) -> Result<bool, WorkError> {
    is_a_persons(project, tracker, issue, tracker.points(issue).await?).await
}

async fn is_a_persons(
    project: &Project,
    tracker: &dyn Tracker,
    issue: &Issue,
    points: Vec<f64>,
) -> Result<bool, WorkError> {
    if issue.labels.iter().any(|name| estimate::is_a_persons_label(name)) {
        return Ok(true);
    }
    if points.is_empty() {
        return Ok(false);
    }
    let ours = tracker.own_comment(&issue.key, &estimate_marker(project, &issue.key)).await?;
    Ok(estimate::is_a_persons(&points, ours.as_ref().map(|comment| comment.body.as_str())))
}

/// The number goes first: the comment is what later says that it is ours.
pub(super) async fn write_estimate(
    project: &Project,
    run: &Run,
    estimate: &Estimate,
) -> Result<(), WorkError> {
    let (tracker, key) =
        (project.tracker().await?.ok_or(WorkError::TrackerChanged)?, &run.task_key);
    let Some(issue) = tracker.issue(key).await? else { return Ok(()) };
    let mut others = tracker.points(&issue).await?;
    others.retain(|points| *points != f64::from(estimate.points));
    if is_a_persons(project, &*tracker, &issue, others).await? {
        Transcript::open(&project.context, run.id)
            .note("A person has given it points meanwhile, and those stay");
        return Ok(());
    }
    tracker.set_points(&issue, estimate.points).await?;
    let marker = estimate_marker(project, key);
    match tracker.own_comment(key, &marker).await? {
        _ if project.context.skips_comments() => Ok(()),
        Some(ours) => Ok(tracker.edit_comment(key, &ours.id, &estimate.comment(), &marker).await?),
        None => Ok(tracker.comment(key, &estimate.comment(), &marker).await.map(drop)?),
    }
}
