//! Deciding on a run, for each kind of job: what it starts from, and what its agent is told.
//!
//! Each module makes a `RunSpec` and claims it. The rules that hold from then on are the job's
//! policy, in the model's `run::jobs`.

pub(crate) mod automation;
mod estimate;
mod pull_feedback;
mod reading;
mod retry;
pub(crate) mod schedule;
pub(crate) mod ticket;

use std::{collections::VecDeque, sync::Arc};

use nightjar_git::RemoteState;
use nightjar_model::{
    branch::{BranchName, CommitId},
    claim::Attempt,
    config::{Assignee, Config, JobKind},
    ids::{Name, RepoName, Revision, TicketKey},
    queue::WaitReason,
    retry::LastRun,
    run::{RunKind, Target, jobs::JobSubject},
};
use nightjar_store::NewRun;

use crate::{
    context::Context,
    error::RepoError,
    repo::{OpenRepo, base_results, lease},
    run::{
        ActiveRun,
        claim::{self, RunSpec},
    },
    transcript::Transcript,
};
pub use retry::Retried;
pub(crate) use retry::{RetryError, retry};
pub use schedule::ScheduledJobStatus;

/// A job that is due, other than a ticket. It only points at the work: what is to be done is
/// decided afresh when it starts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum JobRequest {
    /// A pull request of this repository needs a round of work.
    PullFeedback(RepoName, u32),
    /// An automation or an estimation.
    Scheduled(TicketKey),
    /// A workflow that a person has asked for.
    Workflow(Name),
    /// One of the coming night's tickets is to be read.
    Reading(RepoName, TicketKey),
}

/// The tickets that an estimation has listed, and not come to yet.
pub(crate) type Unestimated = VecDeque<TicketKey>;

/// What has come of a `JobRequest`.
#[derive(Default)]
pub(crate) struct JobStart {
    /// `None` if there has turned out to be nothing to do.
    pub active: Option<Box<ActiveRun>>,
    pub unestimated: Unestimated,
}

/// Starts the run that `request` asks for. An error leaves the job as it was.
pub(crate) async fn start(
    context: &Arc<Context>,
    config: &Arc<Config>,
    request: &JobRequest,
    unestimated: Unestimated,
) -> Result<JobStart, RepoError> {
    let active = match request {
        JobRequest::PullFeedback(repo, number) => {
            pull_feedback::start(OpenRepo::open(context, config, repo).await?, *number).await?
        }
        JobRequest::Reading(repo, key) => {
            reading::start(OpenRepo::open(context, config, repo).await?, key).await?
        }
        JobRequest::Workflow(name) => automation::start_workflow(context, config, name).await?,
        JobRequest::Scheduled(id) => {
            let Some(job) = config.scheduled_job(id.as_str()) else {
                return Ok(JobStart::default());
            };
            let repo = OpenRepo::for_scheduled_job(context, config, job).await?;
            match &job.job {
                JobKind::Automation { prompt, workflow } => {
                    automation::start(repo, job, prompt, workflow.as_ref()).await?
                }
                JobKind::Estimation { .. } => return estimate::start(repo, job, unestimated).await,
            }
        }
    };
    Ok(JobStart { active, ..JobStart::default() })
}

/// A job's subject, and what is known of its runs on all machines.
struct JobHistory {
    subject: JobSubject,
    last: Option<LastRun>,
    claim_tip: Option<CommitId>,
}

impl JobHistory {
    /// As of the repository's last fetch.
    async fn of(repo: &OpenRepo, subject: JobSubject) -> Result<Self, RepoError> {
        let (last, claim) = lease::last_run_and_claim(repo, &subject).await?;
        Ok(Self { subject, last, claim_tip: claim.map(|it| it.tip) })
    }

    /// The job's next run, from the commit `start`. It may only read, unless it is given a branch
    /// with `RunSpec::writing_on`, and its brief is still to be set.
    fn next_run(
        &self,
        repo: &OpenRepo,
        kind: RunKind,
        title: String,
        start: &CommitId,
        target: Target,
    ) -> RunSpec {
        let JobSubject { tracker_project, key, claim } = &self.subject;
        let branch = BranchName::for_reading(claim);
        let number = self.last.as_ref().map_or(1, |last| last.attempt.number.saturating_add(1));
        let new = NewRun {
            kind,
            title,
            repo: repo.settings.name.clone(),
            tracker_project: tracker_project.clone(),
            key: key.clone(),
            ticket_url: None,
            attempt: Attempt::begun(number, branch, start.clone(), Revision::of("")),
            base: start.clone(),
            base_branch: None,
            parent: None,
            scheduled_job: None,
            pull: None,
            is_read_only: true,
            target,
            stacked_on: None,
            brief: String::new(),
            terms: None,
        };
        RunSpec { new, claim: claim.clone(), judged_at: self.claim_tip.clone(), ticket: None }
    }
}

fn default_branch(remote: &RemoteState, has_forge: bool) -> Target {
    Target::new(remote.default_branch.clone(), remote.default_tip.clone(), has_forge)
}

/// Claims a job that takes no ticket. `None` if another machine got there first.
async fn claim_job(repo: OpenRepo, spec: RunSpec) -> Result<Option<Box<ActiveRun>>, RepoError> {
    let context = repo.context.clone();
    let assignee = spec.new.terms.as_ref().map_or(&Assignee::Usual, |terms| &terms.assignee);
    if let Some(cooldown) = claim::check_machine(&repo, assignee).await?.cooldown {
        return Err(cooldown.refusal(repo.config.schedule(|| context.clock.zone()).zone).into());
    }
    if !spec.new.is_read_only {
        base_results::require_working_setup(&repo, &spec.new.attempt.start)?;
    }
    repo.fetch_large_files(&spec.new.attempt.start).await?;
    let active = match claim::claim(repo, spec).await {
        Err(RepoError::Waits(WaitReason::Taken)) => return Ok(None),
        claimed => claimed?,
    };
    let run = &active.run;
    tracing::info!("Run {} begins for {}: {}", run.id, run.task_key.label(), run.title);
    let manner = if run.is_read_only {
        "It may only read".into()
    } else {
        format!("It works on {}", run.branch)
    };
    Transcript::open(&context, run.id)
        .note(format!("{}. {manner}", run.title.trim_end_matches('.')));
    Ok(Some(active.into()))
}
