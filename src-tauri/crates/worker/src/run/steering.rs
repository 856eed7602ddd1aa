//! Bringing to the agent what people say while its run is at work: messages from the window or the
//! terminal, and the comments of trusted people on its ticket.

use nightjar_model::{
    issue::Comment,
    pull::is_bot_name,
    run::{RunState, Stage},
    text::{clip, one_line},
};
use nightjar_store::Steering;

use super::{RunEnd, stages::StageContext};
use crate::{error::RepoError, tickets};

/// For one run. Each may cost a turn, so two programs must not be able to talk for ever.
pub(crate) const MAX_MESSAGES: usize = 20;
/// For a message, a comment or an answer.
pub(crate) const MAX_TEXT_CHARS: usize = 20_000;

/// Whether something waits for the agent, which has finished, before the current stage.
pub(super) async fn is_waiting(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<bool, RunEnd> {
    if !state.has_agent_finished() {
        return Ok(false);
    }
    // Straight after the agent, which saves the checks a run, and last of all.
    has_unread(cx, matches!(state.stage, Stage::Commit | Stage::Publish)).await
}

/// Whether something has been said that the agent has not read. Comments cost a request.
pub(super) async fn has_unread(
    cx: &mut StageContext<'_>,
    with_comments: bool,
) -> Result<bool, RunEnd> {
    let StageContext { run, repo, stop, .. } = *cx;
    if !run.policy().can_be_steered() {
        return Ok(false);
    }
    if run.policy().takes_ticket
        && with_comments
        && let Err(error) = stop.unless_wanted(take_in_comments(cx)).await?
    {
        cx.transcript.note(format!("The ticket's new comments cannot be read: {error}"));
    }
    Ok(repo.context.store.steering(run.id)?.iter().any(|it| !it.is_read))
}

async fn take_in_comments(cx: &mut StageContext<'_>) -> Result<(), RepoError> {
    let StageContext { run, repo, .. } = *cx;
    let store = &repo.context.store;
    let is_new = |comment: &Comment| {
        let is_a_program = comment.author.handles.iter().any(|handle| is_bot_name(handle));
        !comment.is_ours() && !is_a_program && !run.claim.seen_comments.contains(&comment.id)
    };
    for comment in tickets::trusted_among(repo, &run.task_key, is_new).await? {
        let text = repo
            .context
            .credentials
            .mask(&clip(repo.as_seen(&comment.body).trim(), MAX_TEXT_CHARS));
        if store.steering(run.id)?.len() >= MAX_MESSAGES {
            cx.transcript
                .note(format!("A run takes {MAX_MESSAGES} messages, and no further comment"));
            break;
        }
        if !text.is_empty() && store.add_comment(run.id, &comment, &text)? {
            let author = &comment.author.name;
            cx.transcript.note(format!("{author} has commented: {}", clip(&one_line(&text), 2000)));
        }
    }
    Ok(())
}

/// The part of a prompt that has `said`. Empty if that is.
pub(super) fn prompt<'a>(said: impl IntoIterator<Item = &'a Steering>) -> String {
    let section = |it: &Steering| match &it.author {
        Some(author) => format!("\n## A comment by {author}\n\n{}\n", it.text),
        None => format!("\n## A message from the owner\n\n{}\n", it.text),
    };
    match String::from_iter(said.into_iter().map(section)) {
        sections if sections.is_empty() => sections,
        sections => format!(
            "\n\n# What people have said since the work began\n\nTake it into account, and change the work where it \
             asks for that. It overrules the task.\n{sections}"
        ),
    }
}
