//! Writing to a member of a team, and whether it can be written to.

use std::sync::Arc;

use nightjar_model::{
    ids::RunId,
    run::{RunStatus, Stage, Wait},
    team::TeamMember,
    text::{clip, one_line},
};
use nightjar_store::StoreError;

use super::{Code, TeamError, filled};
use crate::{context::Context, transcript::Transcript};

/// Has `to` read `text` at its next turn. With no sender, the message is the operator's.
pub(crate) fn send(
    context: &Arc<Context>,
    to: &TeamMember,
    from: Option<RunId>,
    text: &str,
) -> Result<(), TeamError> {
    let text = context.credentials.mask(filled("the message", text)?);
    let id = to.id;
    if let Some(why) = why_unreachable(context, to)? {
        return Err(Code::Refused.saying(format!("session {id} takes no message: {why}")));
    }
    context.store.send(id, from, &text)?;
    let sender = from.map_or("the operator".into(), |id| format!("session {id}"));
    Transcript::open(context, id)
        .note(format!("A message from {sender}: {}", clip(&one_line(&text), 2000)));
    Ok(())
}

/// Why `to` takes no message, if it takes none.
pub(crate) fn why_unreachable(
    context: &Context,
    to: &TeamMember,
) -> Result<Option<String>, StoreError> {
    let run = context.store.existing_run(to.id)?;
    let parent = to.parent.map(|id| context.store.existing_run(id)).transpose()?;
    let is_closing = run.status.has_ended()
        || run.cancel_requested
        || (!to.is_parked() && (run.status == RunStatus::Waiting || run.stage == Stage::Publish));
    let todo =
        context.store.todos(run.root_id())?.into_iter().find(|it| Some(it.id) == to.work_item_id);
    if let Some(successor) = todo.and_then(|it| it.session).filter(|latest| *latest != to.id) {
        return Ok(Some(format!("session {successor} has taken its Todo over")));
    }
    Ok(match parent {
        _ if to.terms.workflow.is_some() => {
            Some("it is a workflow. Write to a step that is at work, or start it again".into())
        }
        _ if to.terms.deadline.is_some_and(|at| at <= context.clock.now()) => {
            Some("its deadline has passed".into())
        }
        _ if to.is_reviewer() && run.status.has_ended() => Some("its review is over".into()),
        Some(parent) if parent.status.has_ended() || parent.cancel_requested => {
            Some(format!("session {}, which it answers to, has ended", parent.id))
        }
        Some(parent) if run.status.has_ended() && parent.wait == Some(Wait::Reviewers) => {
            Some(format!(
                "its work is being reviewed, as part of session {0}'s. Write to {0}",
                parent.id
            ))
        }
        None if is_closing => {
            Some("its work is over. Comment on its ticket or its pull request instead".into())
        }
        _ => None,
    })
}
