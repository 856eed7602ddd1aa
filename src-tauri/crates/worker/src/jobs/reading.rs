//! Having an agent read one of the night's tickets in the evening, and ask what it would have to ask
//! at night.

use nightjar_model::{
    branch::CommitId,
    ids::{CommentId, Revision, TicketKey},
    retry::LastRun,
    run::RunKind,
};

use super::{JobHistory, claim_job, default_branch, ticket::prompt::text_of};
use crate::{
    backlog,
    error::RepoError,
    repo::{OpenRepo, lease, readings},
    run::{ActiveRun, claim::RunSpec},
    tickets::{self, Brief},
};

/// A ticket as the agent is to read it.
struct Text {
    title: String,
    url: Option<String>,
    revision: Revision,
    comments: Vec<CommentId>,
    markdown: String,
}

/// `None` if the ticket has had a run, has been read as it stands, or may not direct an agent.
pub(super) async fn start(
    repo: OpenRepo,
    key: &TicketKey,
) -> Result<Option<Box<ActiveRun>>, RepoError> {
    match decide(&repo, key).await {
        Ok(Some(spec)) => claim_job(repo, spec).await,
        Ok(None) | Err(RepoError::Waits(_)) => Ok(None),
        Err(error) => Err(error),
    }
}

async fn decide(repo: &OpenRepo, key: &TicketKey) -> Result<Option<RunSpec>, RepoError> {
    let remote = repo.fetch().await?;
    let claim = repo.clone.claim(&lease::claim_name(repo, key)).await?;
    if lease::last_run(repo, key, claim.as_ref())?.is_some() {
        return Ok(None);
    }
    let Some(text) = read(repo, &remote.default_tip, key).await? else { return Ok(None) };
    let history = JobHistory::of(repo, readings::subject(repo, key)).await?;
    let is_due = |last: &LastRun| {
        !last.is_under_way()
            && (last.is_abandoned() || last.is_deferred() || last.attempt.revision != text.revision)
    };
    if !history.last.as_ref().is_none_or(is_due) {
        return Ok(None);
    }
    let target = default_branch(&remote, false);
    let mut spec =
        history.next_run(repo, RunKind::Reading, text.title, &remote.default_tip, target);
    spec.new.attempt.revision = text.revision;
    spec.new.attempt.seen_comments = text.comments;
    spec.new.ticket_url = text.url;
    spec.new.brief = prompt(&text.markdown);
    Ok(Some(spec))
}

async fn read(
    repo: &OpenRepo,
    base: &CommitId,
    key: &TicketKey,
) -> Result<Option<Text>, RepoError> {
    let Some(tracker) = repo.tracker().await? else {
        let task = backlog::task_at(&repo.clone, base, key).await?.and_then(|(_, task)| task.ok());
        return Ok(task.map(|task| Text {
            title: task.title(key),
            url: None,
            revision: task.revision(),
            comments: Vec::new(),
            markdown: task.readable_text().to_owned(),
        }));
    };
    let Some(issue) = tracker.issue(key).await?.filter(|issue| !issue.is_closed) else {
        return Ok(None);
    };
    let comments = tickets::trusted_comments(repo, &*tracker, &issue).await?;
    Ok(Some(Text {
        title: issue.title.clone(),
        url: Some(issue.url.clone()),
        revision: issue.revision(),
        comments: comments.iter().map(|comment| comment.id.clone()).collect(),
        markdown: text_of(repo, &Brief::Issue(issue.into(), comments)),
    }))
}

fn prompt(ticket: &str) -> String {
    format!(
        "\
An agent will do the task below tonight, when nobody can answer it. Its owner is still awake now. Read the
task, and enough of the code in the current folder to see how it would be done. Do not do it, and change
nothing: any change is thrown away. Tasks that it depends on may not be in this code yet.

If it cannot be done without a guess that the owner might well reject, and the repository does not settle it,
write {{\"outcome\": \"question\", \"question\": \"…\"}} to the file that the environment variable
NIGHTJAR_OUTCOME names, with all of your questions and the choices that you see. The task then waits for the
answer, so do not ask what a careful colleague would decide alone. Otherwise, end by saying that it is clear.

# The task

{ticket}"
    )
}
