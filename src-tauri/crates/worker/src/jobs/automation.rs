//! Starting an automation, or a workflow that a person has asked for.

use std::sync::Arc;

use nightjar_git::RemoteState;
use nightjar_model::{
    branch::BranchName,
    config::{Config, ScheduledJob},
    ids::{Name, TicketKey},
    pull::PullEnd,
    request::{RequestId, RequestKind, RequestOutcome},
    retry::{LastRun, Place},
    run::{
        Run, RunKind, RunStatus,
        jobs::{JobSubject, automation::subject},
    },
    team::TaskTerms,
    text::{clip, code_span, one_line},
};
use nightjar_store::{StoreError, WorkflowRequest};

use super::{
    JobHistory, claim_job, default_branch, schedule::next_due, ticket::branch::first_unused,
};
use crate::{
    context::Context,
    error::RepoError,
    repo::OpenRepo,
    run::{ActiveRun, claim::RunSpec, prompt::checks},
};

/// Starts the automation `job`, unless its last run is in the way. With a `workflow`, `wish` is
/// that workflow's input.
pub(super) async fn start(
    repo: OpenRepo,
    job: &ScheduledJob,
    wish: &str,
    workflow: Option<&Name>,
) -> Result<Option<Box<ActiveRun>>, RepoError> {
    let context = repo.context.clone();
    let id = &job.id;
    let remote = repo.fetch().await?;
    let history = JobHistory::of(&repo, subject(&repo.settings.name, id)).await?;
    let skipped = match &history.last {
        Some(last) => obstacle(&repo, job, &remote, last).await?,
        None => None,
    };
    let active = match &skipped {
        Some(why) => {
            tracing::info!("The automation {id} is skipped: {why}");
            None
        }
        None => {
            let mut spec = decide(&repo, &remote, &history, wish, workflow).await?;
            spec.new.scheduled_job = Some(id.clone());
            claim_job(repo, spec).await?
        }
    };
    context.store.set_started(id, context.clock.now(), skipped.as_deref())?;
    let outcome = match (&active, skipped) {
        (Some(active), _) => RequestOutcome::Started { run: active.run.id },
        (None, why) => {
            RequestOutcome::refused(why.as_deref().unwrap_or("another machine has just begun it"))
        }
    };
    context.store.set_requested(id, false)?;
    context.store.answer_request(RequestKind::Automation, id.as_str(), &outcome)?;
    Ok(active)
}

/// Stores a person's request for a workflow. Asking again for what waits, or is under way, is asking
/// once. `None` if a request for the same workflow waits with another input or repository.
pub(crate) fn request_workflow(
    context: &Context,
    request: &WorkflowRequest,
) -> Result<Option<RequestId>, StoreError> {
    let store = &context.store;
    let (id, waiting) = store.request_workflow(request, context.clock.now())?;
    if waiting != *request {
        return Ok(None);
    }
    let JobSubject { tracker_project, key, .. } =
        subject(&request.repo, &TicketKey::new(request.workflow.as_str()));
    if let Some(run) = store.latest_run(&tracker_project, &key)?.filter(Run::is_under_way)
        && store.member(run.id)?.is_some()
        && store.brief(run.id)?.as_ref() == Some(&request.input)
    {
        store.end_workflow_request(&request.workflow, &RequestOutcome::Started { run: run.id })?;
    }
    Ok(Some(id))
}

/// Starts the workflow `name`, if a request for it still waits.
pub(super) async fn start_workflow(
    context: &Arc<Context>,
    config: &Arc<Config>,
    name: &Name,
) -> Result<Option<Box<ActiveRun>>, RepoError> {
    let requests = context.store.workflow_requests()?;
    let Some(request) = requests.into_iter().find(|it| it.workflow == *name) else {
        return Ok(None);
    };
    let repo = OpenRepo::open(context, config, &request.repo).await?;
    let remote = repo.fetch().await?;
    let history =
        JobHistory::of(&repo, subject(&request.repo, &TicketKey::new(name.as_str()))).await?;
    if history.last.as_ref().is_some_and(LastRun::is_under_way) {
        return Err(RepoError::WorkflowUnderWay);
    }
    let spec = decide(&repo, &remote, &history, &request.input, Some(name)).await?;
    let active = claim_job(repo, spec).await?;
    if let Some(active) = &active {
        context
            .store
            .end_workflow_request(name, &RequestOutcome::Started { run: active.run.id })?;
    }
    Ok(active)
}

async fn decide(
    repo: &OpenRepo,
    remote: &RemoteState,
    history: &JobHistory,
    wish: &str,
    workflow: Option<&Name>,
) -> Result<RunSpec, RepoError> {
    let id = &history.subject.key;
    let forge = repo.forge().await?;
    if let Some(forge) = &forge {
        forge.check().await?;
    }
    let first_line = wish.lines().next().unwrap_or_default();
    let title = match workflow {
        Some(name) => format!("{name}: {first_line}").trim_end_matches([':', ' ']).to_owned(),
        None => first_line.to_owned(),
    };
    let target = default_branch(remote, forge.is_some());
    let mut spec = history.next_run(
        repo,
        RunKind::Automation,
        clip(&one_line(&title), 100),
        &remote.default_tip,
        target,
    );
    spec.new.base_branch = Some(remote.default_branch.clone());

    // Each run has a branch of its own, so none meets an earlier one's pull request.
    let stem = match spec.new.attempt.number {
        1 => id.clone(),
        number => TicketKey::new(format!("{id}-{number}")),
    };
    let local = repo.clone.local_branches().await?;
    let taken = remote.branches.keys().cloned().chain(local.into_keys()).collect();
    let family = repo.settings.branch.family(&stem, "");
    let branch = first_unused(&family, taken, forge.as_deref(), &remote.default_branch).await?;
    match workflow {
        Some(name) => {
            let steps = repo.config.org.workflows.get(name);
            let steps = steps.ok_or_else(|| RepoError::WorkflowRemoved(name.clone()))?;
            spec.new.terms = Some(TaskTerms::of_workflow(steps));
            spec.new.brief = wish.into();
        }
        None => {
            spec.new.brief =
                prompt(id, wish, &repo.settings.verify, &branch, &remote.default_branch)
        }
    }
    Ok(spec.writing_on(branch))
}

fn prompt(
    id: &TicketKey,
    wish: &str,
    verify: &[String],
    branch: &BranchName,
    base: &BranchName,
) -> String {
    format!(
        "You are doing the recurring job {} while its owner is away, so nobody can answer a question. The current \
             folder is a git worktree on {branch}, made from {base}.\n\n\
             - Follow the repository's own guidance, and do this job and nothing else. {}\n\
             - Leave any changes in the worktree. Nightjar commits them and opens a pull request. Do not push, switch branches or rewrite history.\n\
             - If nothing needs to change, change nothing: that is a good outcome.\n\
             - End with a short report of what you found and did.\n\n# The job\n\n{}\n",
        code_span(id.as_str()),
        checks(verify),
        wish
    )
}

/// Why the automation is skipped this time, if its last run is in the way.
async fn obstacle(
    repo: &OpenRepo,
    scheduled_job: &ScheduledJob,
    remote: &RemoteState,
    last: &LastRun,
) -> Result<Option<String>, RepoError> {
    let attempt = &last.attempt;
    let due = next_due(&repo.context, &repo.config, scheduled_job)?;
    let is_shipped = attempt.status == RunStatus::Shipped;
    Ok(
        match (
            &last.place,
            attempt.pull.zip(repo.forge().await?),
            remote.branches.get(&attempt.branch),
        ) {
            (Place::Held(holder), ..) => Some(format!("{holder} is running it")),
            _ if last.is_under_way() && attempt.pull_end.is_none() => {
                Some("its last run has not ended".into())
            }
            (Place::Released(holder), ..) if attempt.ended_at > due => {
                Some(format!("{holder} has run it"))
            }
            (_, Some((number, forge)), _) if attempt.pull_end != Some(PullEnd::Merged) => {
                Some(forge.pull(number).await?)
                    .filter(|pull| pull.is_open())
                    .map(|pull| format!("its pull request is still open: {}", pull.url))
            }
            (_, None, Some(tip))
                if is_shipped && !repo.clone.is_ancestor(tip, &remote.default_tip).await? =>
            {
                Some(format!("its branch {} is neither merged nor deleted", attempt.branch))
            }
            _ => None,
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prompt_has_the_job_and_its_checks() {
        let [branch, base] = ["feature/deps", "main"].map(BranchName::existing);
        let id = TicketKey::new("deps");
        insta::assert_snapshot!(prompt(
            &id,
            "Update the packages",
            &["npm test".into()],
            &branch,
            &base
        ));
    }
}
