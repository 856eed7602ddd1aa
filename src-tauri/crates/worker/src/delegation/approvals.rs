//! Asking, escalating and deciding.

use nightjar_model::{
    alert::AlertKind,
    config::Folder,
    ids::RunId,
    team::{Approval, ApprovalId, ApprovalStatus, ApprovalSubject},
};
use nightjar_store::{Question, StoreError};

use super::{Code, TeamError, bounded};
use crate::{context::Context, home::OrgFiles};

pub(crate) fn ask(context: &Context, question: &Question<'_>) -> Result<ApprovalId, StoreError> {
    let id = context.store.ask(question, context.clock.now())?;
    if question.addressee.is_none() {
        tell_operator(context, id)?;
    }
    Ok(id)
}

pub(crate) fn pass_to_operator(
    context: &Context,
    approval: &Approval,
    why: &str,
) -> Result<(), StoreError> {
    let question = format!("{}\n{why}", approval.question);
    context.store.pass_to_operator(approval.id, question.trim_end())?;
    tell_operator(context, approval.id)
}

fn tell_operator(context: &Context, id: ApprovalId) -> Result<(), StoreError> {
    let Some(approval) = context.store.approval(id)? else { return Ok(()) };
    tracing::info!("An approval waits for you. `nightjar approvals` shows it");
    context.post(&AlertKind::Approval.saying(&approval.headline(), &approval.question))
}

/// One that is pending, and is `by`'s to answer. `None` is the operator.
pub(crate) fn addressed_to(
    context: &Context,
    id: ApprovalId,
    by: Option<RunId>,
) -> Result<Approval, TeamError> {
    let approval = context
        .store
        .approval(id)?
        .ok_or_else(|| Code::NotFound.saying(format!("there is no approval {}", id.0)))?;
    match approval.standing {
        _ if approval.addressee != by => Err(Code::Forbidden.saying(match approval.addressee {
            None => {
                format!("approval {} is the operator's to decide, and no session's", id.0)
            }
            Some(other) => format!("approval {} is for session {other} to answer", id.0),
        })),
        ApprovalStatus::Pending => Ok(approval),
        other => Err(Code::Refused.saying(format!("approval {} is {other} already", id.0))),
    }
}

/// Repeating a decision changes nothing, and is no error.
pub(crate) fn decide(
    context: &Context,
    id: ApprovalId,
    by: Option<RunId>,
    is_approved: bool,
    note: &str,
) -> Result<(), TeamError> {
    let note = context.credentials.mask(bounded("the note", note)?);
    let Err(refusal) = decide_pending(context, id, by, is_approved, &note) else { return Ok(()) };
    let wanted = if is_approved { ApprovalStatus::Approved } else { ApprovalStatus::Denied };
    // A new note would be lost without a word.
    let is_repeat = context.store.approval(id)?.is_some_and(|it| {
        it.addressee == by && it.standing == wanted && (note.is_empty() || note == it.note)
    });
    if is_repeat { Ok(()) } else { Err(refusal) }
}

fn decide_pending(
    context: &Context,
    id: ApprovalId,
    by: Option<RunId>,
    is_approved: bool,
    note: &str,
) -> Result<(), TeamError> {
    let approval = addressed_to(context, id, by)?;
    if let (ApprovalSubject::NewWorkflow { name, definition }, true) =
        (&approval.matter, is_approved)
    {
        let files = OrgFiles::read(&context.home)?;
        if files.has(Folder::Workflows, name) {
            return Err(Code::Refused
                .saying(format!("workflows/{name}.toml exists by now. Remove it, or deny this")));
        }
        files.save(&[(Folder::Workflows, name.clone(), Some(definition.clone()))])?;
    }
    let is_first = context.store.decide(&approval, is_approved, note)?;
    is_first
        .then_some(())
        .ok_or_else(|| Code::Refused.saying(format!("approval {} was settled meanwhile", id.0)))
}
