//! Writing an estimate to its ticket, unless a person has given that points.

use nightjar_model::{
    estimate::{self, Estimate},
    ids::TicketKey,
    issue::{Issue, Marker},
    run::Run,
};
use nightjar_services::trackers::Tracker;

use crate::{error::RepoError, repo::OpenRepo, transcript::Transcript};

fn estimate_marker(repo: &OpenRepo, key: &TicketKey) -> Marker {
    Marker::of(&format!("estimate={} {key}", repo.tracker_project.project))
}

pub(crate) async fn has_a_persons_points(
    repo: &OpenRepo,
    tracker: &dyn Tracker,
    issue: &Issue,
) -> Result<bool, RepoError> {
    is_a_persons(repo, tracker, issue, tracker.points(issue).await?).await
}

async fn is_a_persons(
    repo: &OpenRepo,
    tracker: &dyn Tracker,
    issue: &Issue,
    points: Vec<f64>,
) -> Result<bool, RepoError> {
    if issue.labels.iter().any(|name| estimate::is_a_persons_label(name)) {
        return Ok(true);
    }
    if points.is_empty() {
        return Ok(false);
    }
    let ours = tracker.own_comment(&issue.key, &estimate_marker(repo, &issue.key)).await?;
    Ok(estimate::is_a_persons(&points, ours.as_ref().map(|comment| comment.body.as_str())))
}

/// The number goes first: the comment is what later says that it is ours.
pub(super) async fn write_estimate(
    repo: &OpenRepo,
    run: &Run,
    estimate: &Estimate,
) -> Result<(), RepoError> {
    let tracker = repo.tracker().await?.ok_or(RepoError::TrackerChanged)?;
    let key = &run.task_key;
    let Some(issue) = tracker.issue(key).await? else { return Ok(()) };
    let mut others = tracker.points(&issue).await?;
    others.retain(|points| *points != f64::from(estimate.points));
    if is_a_persons(repo, &*tracker, &issue, others).await? {
        Transcript::open(&repo.context, run.id)
            .note("A person has given it points meanwhile, and those stay");
        return Ok(());
    }
    tracker.set_points(&issue, estimate.points).await?;
    let marker = estimate_marker(repo, key);
    match tracker.own_comment(key, &marker).await? {
        _ if repo.context.skips_comments() => Ok(()),
        Some(ours) => Ok(tracker.edit_comment(key, &ours.id, &estimate.comment(), &marker).await?),
        None => Ok(tracker.comment(key, &estimate.comment(), &marker).await.map(drop)?),
    }
}
