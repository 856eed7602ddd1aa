//! The effects on a tracker's ticket. One that has been deleted is left in peace.

use nightjar_model::{
    issue::{Column, FOLLOW_UP_LINE, Issue, Marker},
    run::{FollowUp, Run, TicketComment},
    text::{clip, one_line},
};
use nightjar_services::trackers::{NewIssue, Tracker};

use super::comment;
use crate::{error::RepoError, repo::OpenRepo, tickets, transcript::Transcript};

async fn find(repo: &OpenRepo, run: &Run) -> Result<Option<(Box<dyn Tracker>, Issue)>, RepoError> {
    let tracker = repo.tracker().await?.filter(|_| run.is_about_ticket_in(&repo.tracker_project));
    let tracker = tracker.ok_or(RepoError::TrackerChanged)?;
    Ok(tracker.issue(&run.task_key).await?.map(|issue| (tracker, issue)))
}

pub(super) async fn stop_if_moved_on(repo: &OpenRepo, run: &Run) -> Result<(), RepoError> {
    if repo.tracker_project != run.tracker_project || tickets::has_moved_on(repo, run).await? {
        Transcript::open(&repo.context, run.id).note("The ticket has moved on, and is left alone");
        repo.context.store.drop_effects_but_release(run.id)?;
    }
    Ok(())
}

pub(super) async fn report(
    repo: &OpenRepo,
    run: &Run,
    topic: &TicketComment,
) -> Result<(), RepoError> {
    if repo.context.skips_comments() {
        return Ok(());
    }
    let Some((tracker, _)) = find(repo, run).await? else { return Ok(()) };
    let has_work = !run.is_read_only
        && repo.clone.tip(&run.branch).await.ok().as_ref() != Some(&run.claim.commit);
    let excerpts = repo.context.store.excerpts(run.id)?;
    let text = repo.context.credentials.mask(&comment::compose(run, topic, has_work, &excerpts));
    // A question may be answered more than once.
    let which = if let TicketComment::Answer(answer) = topic { answer.as_str() } else { "" };
    let marker = Marker::of(&format!("{}={}{which}", topic.name(), run.claim.name()));
    let id = tracker.comment_once(&run.task_key, &text, &marker).await?;
    if matches!(
        topic,
        TicketComment::NoResult | TicketComment::Declined | TicketComment::Stranded(_)
    ) {
        repo.context.store.set_comment(run.id, &id)?;
    }
    Ok(())
}

pub(super) async fn file_follow_up(
    repo: &OpenRepo,
    run: &Run,
    rest: &FollowUp,
) -> Result<(), RepoError> {
    let Some((tracker, parent)) = find(repo, run).await? else { return Ok(()) };
    let marker = Marker::of(&format!("follow-up={}", run.claim.name()));
    let description =
        format!("{}\n\n{FOLLOW_UP_LINE} {} ({marker}).", comment::quoted(&rest.body), parent.url);
    let new = NewIssue { title: clip(&one_line(&rest.title), 200), description, marker };
    Ok(repo.context.store.set_follow_up(run.id, &tracker.file_once(&parent, &new).await?)?)
}

pub(super) async fn move_to_review(repo: &OpenRepo, run: &Run) -> Result<(), RepoError> {
    match find(repo, run).await?.filter(|(_, issue)| !issue.is_closed) {
        Some((tracker, _)) => Ok(tracker.move_to(&run.task_key, Column::InReview).await?),
        None => Ok(()),
    }
}

pub(super) async fn move_back(repo: &OpenRepo, run: &Run, from: Column) -> Result<(), RepoError> {
    // A workflow with no status for review leaves the ticket in progress.
    let by_status = tickets::moves_by_status(repo);
    let is_as_left =
        |issue: &Issue| issue.column == from || (by_status && issue.column == Column::InProgress);
    match find(repo, run)
        .await?
        .filter(|(_, issue)| is_as_left(issue) && !(by_status && issue.is_closed))
    {
        Some((tracker, _)) => Ok(tracker.move_to(&run.task_key, Column::ToDo).await?),
        None => Ok(()),
    }
}

/// Unless a person has moved it meanwhile. A forge may have closed it, and left its label on.
pub(super) async fn move_to_done(repo: &OpenRepo, run: &Run) -> Result<(), RepoError> {
    let by_status = tickets::moves_by_status(repo);
    let is_as_left = |issue: &Issue| match by_status {
        true => !issue.is_closed && issue.column != Column::ToDo,
        false => issue.column == Column::InReview,
    };
    match find(repo, run).await?.filter(|(_, issue)| is_as_left(issue)) {
        Some((tracker, _)) => Ok(tracker.move_to(&run.task_key, Column::Done).await?),
        None => Ok(()),
    }
}
