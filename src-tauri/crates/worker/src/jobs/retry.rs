//! A person's request to try a run's work again. The answer says only what will really happen.

use std::sync::Arc;

use nightjar_model::{
    config::Config,
    ids::Name,
    queue::WaitReason,
    request::RequestId,
    run::{Run, RunKind, RunStatus},
    text::clip,
    ticket::Ticket,
};
use nightjar_store::{StoreError, WorkflowRequest};
use serde::Serialize;
use ts_rs::TS;

use super::{automation, schedule};
use crate::{
    context::Context,
    error::RepoError,
    repo::{OpenRepo, problems},
    start_conditions,
    tickets::{self, TicketCache},
};

#[derive(Debug, Serialize, TS)]
pub struct Retried {
    /// What happens next, in a sentence or two.
    pub message: String,
    /// For an automation or a workflow: the request that will say what became of it.
    pub request: Option<RequestId>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum RetryError {
    /// Nothing would come of it.
    #[error("{why}")]
    Pointless { name: String, why: String },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Has the work of `run`, which has ended without a result, taken up again.
pub(crate) async fn retry(
    context: &Arc<Context>,
    config: &Arc<Config>,
    cache: &TicketCache,
    run: &Run,
) -> Result<Retried, RetryError> {
    let store = &context.store;
    let name = format!("{} ({})", run.task_key.label_in(&run.repo), clip(&run.title, 80));
    let pointless = |why: &str| RetryError::Pointless { name: name.clone(), why: why.into() };
    let unread = match check_is_wanted(context, config, cache, run).await {
        Ok(()) => None,
        Err(
            why @ (RepoError::Waits(_) | RepoError::RepoRemoved(_) | RepoError::TrackerChanged),
        ) => {
            return Err(pointless(&why.to_string()));
        }
        Err(error) => Some(problems::report(context, &run.repo, &error)),
    };
    let request = match (store.scheduled_job_of(run.id)?, run.kind) {
        (Some(id), _) => {
            schedule::follow_settings(context, config)?;
            let is_the_same = store.job_schedule(&id)?.is_some_and(|it| it.after_run < run.id);
            if !is_the_same || config.scheduled_jobs().all(|it| it.id != id) {
                return Err(pointless("its automation has been removed"));
            }
            Some(schedule::request_start(context, config, &id)?)
        }
        (None, RunKind::Automation) => {
            let request = workflow_of(context, config, run)?.map_err(pointless)?;
            let waits =
                || pointless("its workflow waits to begin with another input. Retry after that");
            Some(automation::request_workflow(context, &request)?.ok_or_else(waits)?)
        }
        (None, _) => None,
    };
    match run.status {
        // It is ready already, so the person knows that its agent is too.
        RunStatus::Deferred => store.end_cooldowns()?,
        _ => store.request_retry(run.id)?,
    }
    store.request_again(run.id)?;

    let refusal = start_conditions::refusal(context, config)
        .await?
        .or(start_conditions::stopped_repos(context, config)?.remove(&run.repo));
    let state = if run.policy().is_about_a_ticket() { "is ready again" } else { "is due again" };
    let message = match (refusal, unread) {
        (Some(why), _) => format!("{name} {state}, but nothing starts yet: {why}."),
        (None, Some(why)) => format!(
            "{name} is tried again if it is still open, once its repository can be read: {why}."
        ),
        (None, None) if run.policy().is_about_a_ticket() => {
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
    cache: &TicketCache,
    run: &Run,
) -> Result<(), RepoError> {
    let repo = OpenRepo::open(context, config, &run.repo).await?;
    if !run.policy().takes_ticket {
        let is_closed = run.works_on_open_pull() && tickets::is_withdrawn(&repo, run).await?;
        return if is_closed { Err(WaitReason::Closed.into()) } else { Ok(()) };
    }
    if repo.tracker_project != run.tracker_project {
        return Err(RepoError::TrackerChanged);
    }
    // Judged as if it were asked for by name, which overrules the retry rule as this request will.
    let ticket =
        Ticket { is_named: true, ..Ticket::new(&run.repo, &run.task_key, run.title.clone()) };
    match tickets::ready_ticket(&repo, cache, &repo.fetch().await?, &ticket).await {
        // The outbox has yet to move it back.
        Err(RepoError::Waits(WaitReason::OutcomeUndelivered(_))) => return Ok(()),
        offered => offered?,
    };
    match repo.tracker().await? {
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
) -> Result<Result<WorkflowRequest, &'static str>, StoreError> {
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
        input: context.store.brief(run.id)?.unwrap_or_default(),
    }))
}
