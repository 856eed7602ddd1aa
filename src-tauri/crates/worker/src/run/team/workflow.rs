//! A workflow's turn. Where it stands is read from the store each time, so a restart loses nothing.

use std::collections::BTreeSet;

use nightjar_model::{
    config::{Assignee, Workflow, WorkflowStep},
    run::{AgentReport, FailureCause, RunKind, StageResult, Wait},
    team::{ApprovalStatus, ApprovalSubject, Category, TaskTerms, TeamMember},
    text::{clip, fenced},
};
use nightjar_store::{Delegation, NewSubtask, Question};

use super::commit_progress;
use crate::{
    context::Context,
    delegation::approvals,
    repo::OpenRepo,
    run::{RunEnd, stages::StageContext},
};

/// Starts the steps that can start. The workflow's report is ready once all are done.
pub(super) async fn advance(
    cx: &mut StageContext<'_>,
    member: &TeamMember,
    workflow: &Workflow,
) -> Result<StageResult, RunEnd> {
    let OpenRepo { context, config, .. } = cx.repo;
    commit_progress(cx).await?;
    let children = context.store.children(member.id)?;
    let mail = context.store.mail(member.id)?;
    let steps: Vec<_> =
        children.iter().filter_map(|child| Some((child.terms.step.as_ref()?, child))).collect();
    if let Some((id, child)) = steps.iter().find(|(_, child)| child.status.has_no_result()) {
        let reason = child.reason.as_deref().unwrap_or_default();
        return Err(RunEnd::failed_on(
            FailureCause::Delegation,
            id,
            format!("its step {id} (session {}) has no result: {reason}", child.id),
        ));
    }
    let is_merged = |child: &TeamMember| {
        mail.iter().all(|it| it.is_read || it.mail.work().is_none_or(|(from, _)| from != child.id))
    };
    let done: BTreeSet<_> = steps
        .iter()
        .filter(|(_, child)| child.has_result() && is_merged(child))
        .map(|(id, _)| *id)
        .collect();
    let reports = |wanted: &dyn Fn(&_) -> bool| {
        let chosen = steps.iter().filter(|(id, _)| wanted(id));
        chosen
            .map(|(id, child)| {
                format!("{id}: {}", clip(child.summary.as_deref().unwrap_or_default(), 4000))
            })
            .collect::<Vec<_>>()
            .join("\n\n")
    };
    if done.len() == workflow.steps.len() {
        return Ok(StageResult::Reported(AgentReport {
            summary: Some(reports(&|_| true)),
            ..AgentReport::default()
        }));
    }
    let mut room = (config.delegation.max_children.get() as usize)
        .saturating_sub(steps.iter().filter(|(_, it)| !it.status.has_ended()).count());
    for step in workflow.unblocked(&done) {
        if room == 0
            || steps.iter().any(|(id, _)| **id == step.id)
            || !is_allowed(context, member, step)?
        {
            continue;
        }
        let parts = [
            ("The workflow's input", context.store.brief(member.id)?.unwrap_or_default()),
            ("What earlier steps report", reports(&|id| step.dependencies.contains(id))),
        ];
        let parts = parts.iter().filter(|(_, text)| !text.is_empty());
        let session = NewSubtask {
            kind: RunKind::Delegated,
            title: step.id.to_string(),
            brief: parts.fold(step.prompt.clone(), |all, (title, text)| {
                format!("{all}\n\n## {title}\n\n{}", fenced(text))
            }),
            terms: TaskTerms {
                assignee: Assignee::Employee(step.employee.clone()),
                review: step.review,
                step: Some(step.id.clone()),
                ..TaskTerms::default()
            },
            is_read_only: false,
        };
        context.store.delegate(
            &Delegation {
                caller: member.id,
                todo: None,
                session: &session,
                can_start: true,
                key: None,
            },
            context.clock.now(),
        )?;
        cx.transcript.note(format!("The step {} goes to {}", step.id, step.employee));
        room -= 1;
    }
    Ok(StageResult::Wait(context.store.awaited(member.id)?.unwrap_or(Wait::Subtasks)))
}

/// Asks the operator, if the step needs that and nobody has.
fn is_allowed(context: &Context, member: &TeamMember, step: &WorkflowStep) -> Result<bool, RunEnd> {
    let matter = ApprovalSubject::Step { id: step.id.clone() };
    match context
        .store
        .approvals_of(member.id)?
        .iter()
        .find(|it| it.matter == matter)
        .map(|it| it.standing)
    {
        _ if !step.approval => Ok(true),
        Some(ApprovalStatus::Denied) => {
            Err(RunEnd::Cancelled(format!("the operator denied its step {}", step.id)))
        }
        Some(standing) => Ok(standing == ApprovalStatus::Approved),
        None => {
            let text = format!(
                "May {} begin the step {}?\n{}",
                step.employee,
                step.id,
                clip(&step.prompt, 2000)
            );
            Ok(approvals::ask(
                context,
                &Question {
                    asker: member,
                    addressee: None,
                    category: Category::Question,
                    text,
                    matter,
                },
            )
            .map(|_| false)?)
        }
    }
}
