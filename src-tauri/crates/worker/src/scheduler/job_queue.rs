//! Which job other than a ticket starts next, and when one that could not start is tried again.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use nightjar_model::{
    Timestamp,
    alert::AlertKind,
    backoff::Backoff,
    config::{JobKind, ScheduledJob},
    help::HelpTopic,
    ids::RepoName,
    request::RequestOutcome,
    status::Problem,
    ticket::Ticket,
};
use nightjar_store::{StoreError, WorkflowRequest};

use super::{Mode, tasks::BackgroundTasks, tick::Tick};
use crate::{
    error::RepoError,
    jobs::{JobRequest, JobStart, Unestimated, schedule},
    repo::problems,
};

const RETRY: Backoff = Backoff::new(Duration::from_secs(4), Duration::from_secs(1024));

#[derive(Default)]
pub(super) struct JobQueue {
    /// The pull requests that needed a round when they were last looked at.
    pull_feedback: BTreeSet<JobRequest>,
    unestimated: BTreeMap<JobRequest, Unestimated>,
    /// The tickets that are still to be read, in order, and when their night begins.
    readings: (Vec<JobRequest>, Timestamp),
    retries: BTreeMap<JobRequest, RetryState>,
    /// `--once` starts each scheduled job no more than once.
    tried: BTreeSet<JobRequest>,
    /// Whether an automation has begun since a ticket last did. The next then waits for the tickets.
    had_last_turn: bool,
}

struct RetryState {
    cause: String,
    failures: u32,
    retry_at: Timestamp,
}

/// Pull request feedback goes before the queue's tickets, estimates and readings go after them, and automations
/// take turns with them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum JobTurn {
    BeforeTickets,
    AfterTickets,
}

impl JobQueue {
    /// `pulls` are all of the repository's pull requests that need a round.
    pub(super) fn set_pull_feedback(&mut self, repo: &RepoName, pulls: &[u32]) {
        let is_stale = |request: &JobRequest| matches!(request, JobRequest::PullFeedback(of, number) if of == repo && !pulls.contains(number));
        self.pull_feedback.retain(|request| !is_stale(request));
        self.retries.retain(|request, _| !is_stale(request));
        self.pull_feedback
            .extend(pulls.iter().map(|number| JobRequest::PullFeedback(repo.clone(), *number)));
    }

    /// Has an agent read `tickets`, for as long as the window that opens at `opening` has not.
    pub(super) fn set_readings(&mut self, tickets: &[Ticket], opening: Timestamp) {
        let requests =
            tickets.iter().map(|it| JobRequest::Reading(it.repo.clone(), it.key.clone()));
        self.readings = (requests.collect(), opening);
    }

    pub(super) fn note_ticket_taken(&mut self) {
        self.had_last_turn = false;
    }

    /// For when a person may have mended something, or has changed the settings.
    pub(super) fn start_afresh(&mut self) {
        self.pull_feedback.clear();
        self.unestimated.clear();
        self.retries.clear();
    }

    pub(super) fn start_next(
        &mut self,
        tick: &Tick,
        tasks: &mut BackgroundTasks,
        turn: JobTurn,
    ) -> Result<(), StoreError> {
        if tick.why_nothing_starts(false).is_some() || !tasks.can_start(&tick.config) {
            return Ok(());
        }
        let may_start = |(request, repo): &(JobRequest, RepoName)| {
            !tick.refusals.by_repo.contains_key(repo)
                && self.retries.get(request).is_none_or(|it| it.retry_at <= tick.now)
        };
        if let Some((request, _)) = self.due(tick, turn)?.into_iter().find(may_start) {
            let unestimated = self.unestimated.get(&request).cloned().unwrap_or_default();
            self.tried.insert(request.clone());
            tasks.start_job(&tick.config, request, unestimated);
        }
        Ok(())
    }

    /// The jobs whose turn it is, in order, each with its repository.
    fn due(&self, tick: &Tick, turn: JobTurn) -> Result<Vec<(JobRequest, RepoName)>, StoreError> {
        let Tick { context, config, .. } = tick;
        let mut due = Vec::new();
        if turn == JobTurn::BeforeTickets {
            for request in &self.pull_feedback {
                if let JobRequest::PullFeedback(repo, _) = request {
                    due.push((request.clone(), repo.clone()));
                }
            }
            for WorkflowRequest { workflow, repo, .. } in context.store.workflow_requests()? {
                if config.repo(&repo).is_some() && config.org.workflows.contains_key(&workflow) {
                    due.push((JobRequest::Workflow(workflow), repo));
                } else {
                    let removed =
                        RequestOutcome::refused("the workflow or its repository has been removed");
                    context.store.end_workflow_request(&workflow, &removed)?;
                }
            }
        }
        for job in config.scheduled_jobs() {
            let goes_first = matches!(job.job, JobKind::Automation { .. }) && !self.had_last_turn;
            if goes_first == (turn == JobTurn::BeforeTickets)
                && self.is_due(tick, job)?
                && let Some(repo) = config.repo_for(job)
            {
                due.push((JobRequest::Scheduled(job.id.clone()), repo.name));
            }
        }
        let (readings, opening) = &self.readings;
        let is_time =
            turn == JobTurn::AfterTickets && config.evening.ask_questions && tick.now < *opening;
        // What a person has asked for goes first, and may be the very ticket.
        let is_time =
            is_time && !readings.is_empty() && context.store.waiting_requests()?.is_empty();
        for request in readings.iter().filter(|_| is_time) {
            if let JobRequest::Reading(repo, _) = request {
                due.push((request.clone(), repo.clone()));
            }
        }
        Ok(due)
    }

    fn is_due(&self, tick: &Tick, job: &ScheduledJob) -> Result<bool, StoreError> {
        let Tick { context, config, .. } = tick;
        let request = JobRequest::Scheduled(job.id.clone());
        if self.unestimated.contains_key(&request) {
            return Ok(true);
        }
        if tick.mode == Mode::Once && self.tried.contains(&request) {
            return Ok(false);
        }
        Ok(schedule::next_due(context, config, job)?
            .is_some_and(|at| at <= context.clock.now().max(tick.now))
            && context.store.latest_run_of(&job.id)?.is_none_or(|run| run.status.has_ended()))
    }

    /// Takes the result of `start_next`, and has the run worked on if there is one.
    pub(super) fn started(
        &mut self,
        tick: &Tick,
        tasks: &mut BackgroundTasks,
        request: JobRequest,
        start: Result<JobStart, RepoError>,
    ) -> Result<(), StoreError> {
        self.readings.0.retain(|reading| *reading != request);
        let JobStart { active, unestimated } = match start {
            Ok(start) => start,
            // The night goes on without it, and meets the same trouble if that lasts.
            Err(error) if matches!(request, JobRequest::Reading(..)) => {
                tracing::warn!(
                    "{}: {}",
                    title(&request),
                    problems::describe(&tick.context, &error)
                );
                return Ok(());
            }
            Err(error) => return self.try_again_later(tick, request, &error),
        };
        self.retries.remove(&request);
        self.pull_feedback.remove(&request);
        self.unestimated.remove(&request);
        if !unestimated.is_empty() {
            self.unestimated.insert(request, unestimated);
        }
        if let Some(active) = active {
            self.had_last_turn |= active.run.policy().is_recurring;
            tasks.run_active(&tick.config, active);
        }
        Ok(())
    }

    fn try_again_later(
        &mut self,
        tick: &Tick,
        request: JobRequest,
        error: &RepoError,
    ) -> Result<(), StoreError> {
        let context = &tick.context;
        let cause = context.credentials.mask(&error.to_string());
        if error.blames_token() {
            context.credentials.invalidate();
        }
        let before = self.retries.remove(&request);
        if before.as_ref().is_none_or(|it| it.cause != cause) {
            tracing::warn!("{}: {cause}", title(&request));
            context.post(&AlertKind::Hold.saying(&title(&request), &cause))?;
        }
        let failures = before.map_or(1, |it| it.failures + 1);
        let retry_at = match tick.mode {
            Mode::Once => Timestamp::MAX_UTC,
            Mode::Resident => tick.now + RETRY.delay(failures),
        };
        self.retries.insert(request, RetryState { cause, failures, retry_at });
        Ok(())
    }

    pub(super) fn problems(&self) -> impl Iterator<Item = Problem> {
        self.retries.iter().map(|(request, it)| Problem::Trouble {
            title: title(request),
            detail: it.cause.clone(),
            help: HelpTopic::GitOrTheMachineFailed,
        })
    }

    /// The times at which a job will be due.
    pub(super) fn moments(
        &self,
        Tick { context, config, .. }: &Tick,
    ) -> Result<Vec<Timestamp>, StoreError> {
        let mut moments: Vec<_> = self.retries.values().map(|it| it.retry_at).collect();
        for job in config.scheduled_jobs() {
            moments.extend(schedule::next_due(context, config, job)?);
        }
        Ok(moments)
    }
}

fn title(request: &JobRequest) -> String {
    match request {
        JobRequest::PullFeedback(repo, number) => {
            format!("Pull request {number} of {repo} is not answered")
        }
        JobRequest::Scheduled(id) => format!("{id} cannot begin"),
        JobRequest::Workflow(name) => format!("{name} cannot begin"),
        JobRequest::Reading(repo, key) => format!("{} is not read", key.label_in(repo)),
    }
}
