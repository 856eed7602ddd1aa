//! A person's request to try a run's work again. The answer says only what will really happen.

use std::sync::Arc;

use nightjar_model::{
    config::{Config, Name},
    queue::WaitReason,
    request::RequestId,
    run::{Run, RunKind, RunStatus},
    text::clip,
    ticket::{DEFAULT_PRIORITY, Ticket},
};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Context, ControlError, errands, error::WorkError, project::Project, store::WorkflowRequest,
    tickets,
};

#[derive(Debug, Serialize, TS)]
pub struct Retried {
    /// What happens next, in a sentence or two.
    pub message: String,
    /// For an automation or a workflow: the request that will say what became of it.
    pub request: Option<RequestId>,
}

pub(crate) async fn retry(
    context: &Arc<Context>,
    config: &Arc<Config>,
    run: &Run,
) -> Result<Retried, ControlError> {
    let store = &context.store;
    let name = format!("{} ({})", run.task_key.label_in(&run.repo), clip(&run.title, 80));
    let pointless = |why: &str| ControlError::RetryIsPointless(name.clone(), why.into());
    let unread = match check_is_wanted(context, config, run).await {
        Ok(()) => None,
        Err(
            why @ (WorkError::Waits(_) | WorkError::RepoRemoved(_) | WorkError::TrackerChanged),
        ) => {
            return Err(pointless(&why.to_string()));
        }
        Err(error) => Some(context.report(&run.repo, &error)),
    };
    let request = match (store.routine_of(run.id)?, run.kind) {
        (Some(id), _) => {
            errands::follow_settings(context, config)?;
            let is_the_same = store.firing(&id)?.is_some_and(|it| it.after_run < run.id);
            if !is_the_same || config.routines().all(|it| it.id != id) {
                return Err(pointless("its automation has been removed"));
            }
            Some(errands::request_firing(context, config, &id)?)
        }
        (None, RunKind::Automation) => {
            let request = workflow_of(context, config, run)?.map_err(pointless)?;
            let waits =
                || pointless("its workflow waits to begin with another input. Retry after that");
            Some(context.ask_for_workflow(&request)?.ok_or_else(waits)?)
        }
        (None, _) => None,
    };
    match run.status {
        // It is ready already, so the person knows that its agent is too.
        RunStatus::Deferred => store.end_rests()?,
        _ => store.request_retry(run.id)?,
    }
    store.request_again(run.id)?;

    let refusal = context.refusal(config).await?.or(context.stops(config)?.remove(&run.repo));
    let state = if run.kind == RunKind::Ticket { "is ready again" } else { "is due again" };
    let message = match (refusal, unread) {
        (Some(why), _) => format!("{name} {state}, but nothing starts yet: {why}."),
        (None, Some(why)) => format!(
            "{name} is tried again if it is still open, once its repository can be read: {why}."
        ),
        (None, None) if run.kind == RunKind::Ticket => {
            format!("{name} {state}. It is taken in working hours, or with Run now.")
        }
        (None, None) => format!("{name} {state}."),
    };
    Ok(Retried { message, request })
}

/// Fails with the reason that the run's ticket or pull request would not be taken.
async fn check_is_wanted(
    context: &Arc<Context>,
    config: &Arc<Config>,
    run: &Run,
) -> Result<(), WorkError> {
    let project = Project::open(context, config, &run.repo).await?;
    if run.kind != RunKind::Ticket {
        let is_closed = run.kind.is_round() && tickets::is_withdrawn(&project, run).await?;
        return if is_closed { Err(WaitReason::Closed.into()) } else { Ok(()) };
    }
    if project.board != run.board {
        return Err(WorkError::TrackerChanged);
    }
    // Judged as if it were asked for by name, which opens the retry gate as this request will.
    let ticket = Ticket {
        key: run.task_key.clone(),
        title: run.title.clone(),
        repo: run.repo.clone(),
        priority: DEFAULT_PRIORITY,
        reason: None,
        resumes: false,
        is_named: true,
    };
    match tickets::offer(&project, &project.fetch().await?, &ticket).await {
        // The outbox has yet to move it back.
        Err(WorkError::Waits(WaitReason::OutcomeUndelivered(_))) => return Ok(()),
        offered => offered?,
    };
    match project.tracker().await? {
        Some(tracker) if !tracker.matches_query(&run.task_key).await? => {
            Err(WaitReason::Withdrawn.into())
        }
        _ => Ok(()),
    }
}

/// The request that started `run`, or why it cannot be made again.
fn workflow_of(
    context: &Context,
    config: &Config,
    run: &Run,
) -> Result<Result<WorkflowRequest, &'static str>, ControlError> {
    let is_its_own = |name: &&Name| name.as_str() == run.task_key.as_str();
    let Some(workflow) = config.org.workflows.keys().find(is_its_own).cloned() else {
        return Ok(Err("its workflow has been removed"));
    };
    if context.store.member(run.id)?.is_none() {
        return Ok(Err("its input was not kept. Start the workflow anew"));
    }
    Ok(Ok(WorkflowRequest {
        workflow,
        repo: run.repo.clone(),
        input: context.store.brief(run.id)?,
    }))
}
