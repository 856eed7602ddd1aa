//! What the CLI and the tray can ask. A request is written down first and the worker woken second,
//! so it works the same from any process, and whether or not a worker runs.

use std::sync::Arc;

use nightjar_files::{PathError, replace_file};
use nightjar_model::{
    Timestamp,
    backlog::{BacklogBoard, NewTask},
    config::Config,
    ids::{RepoName, RunId},
    pause::PauseLength,
    queue::{Hold, Queue},
    request::{Request, RequestId, RequestKind, RequestOutcome},
    run::{Run, RunStatus},
    start_conditions::StartRefusal,
    ticket::{Ticket, TicketFilter, TicketName},
};
use nightjar_store::StoreError;

use super::{AnswerError, History, MergeError};
use crate::{
    backlog,
    context::Context,
    error::RepoError,
    jobs::{
        self, Retried, RetryError, ScheduledJobStatus, schedule,
        ticket::{self, Preview},
    },
    repo::{OpenRepo, problems, proposals::Proposal},
    start_conditions,
    tickets::{self, NameError, Purpose, TicketCache},
};

const MAX_WAITING_REQUESTS: usize = 200;
const MAX_NAME_BYTES: usize = 2000;

#[derive(Clone)]
pub struct Control {
    pub(super) context: Arc<Context>,
    pub(crate) tickets: Arc<TicketCache>,
}

#[derive(Debug, thiserror::Error)]
pub enum ControlError {
    #[error("there is no run {0}. `nightjar runs` lists them")]
    NoSuchRun(RunId),
    #[error("run {0} has no picture of that name. Pictures are removed with the transcript")]
    NoSuchPicture(RunId),
    #[error("there is no automation or estimation {0:?}. `nightjar automations` lists them")]
    NoSuchScheduledJob(String),
    #[error("run {0} has already ended as {1}")]
    AlreadyEnded(RunId, RunStatus),
    #[error("run {0} has not ended, so it cannot be dismissed. Cancel it to stop it")]
    NotEnded(RunId),
    #[error("run {0} has opened its pull request. Close that instead: {1}")]
    PullIsOpen(RunId, String),
    #[error("run {0} has pushed to its pull request already, so it is too late to cancel it")]
    AlreadyPushed(RunId),
    #[error("{0} cannot be tried again: {1}")]
    RetryIsPointless(String, String),
    #[error(
        "{MAX_WAITING_REQUESTS} requests are waiting already. Ask again when some have started"
    )]
    TooManyRequests,
    #[error("a ticket's name is at most {MAX_NAME_BYTES} bytes long. Give its key")]
    NameTooLong,
    #[error("run {0} is {1}. Only a run that has ended without a result can be retried")]
    NotRetryable(RunId, RunStatus),
    #[error("run {0} is not its ticket's latest. Look at run {1}")]
    Superseded(RunId, RunId),
    #[error(
        "{0} is a session of run {1}. Retry that. While it lasts, `nightjar message` resumes a session"
    )]
    IsASession(RunId, RunId),
    #[error("run {0} cannot go back on the report, because it has been retried, merged or closed")]
    Settled(RunId),
    #[error("the changes cannot be read: {0}")]
    NoDiff(String),
    #[error("{0}")]
    Backlog(String),
    #[error("run {0} has no open result. `nightjar report` lists those that wait for you")]
    NoOpenResult(RunId),
    #[error("{0:?} is not a commit. Give at least the first 7 characters of its hash")]
    NotACommit(String),
    /// With what the repository, its forge or the result's own state has against it.
    #[error("{0}")]
    Review(String),
    #[error(transparent)]
    Merge(#[from] MergeError),
    #[error("Run now is refused: {0}")]
    Refused(StartRefusal),
    #[error(transparent)]
    Answer(#[from] AnswerError),
    #[error("run {0} takes no more messages. Comment on its ticket or its pull request instead")]
    TakesNoMessages(RunId),
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Path(#[from] PathError),
}

/// Not `#[from]`: as its source, the refusal would be printed a second time.
impl From<StartRefusal> for ControlError {
    fn from(refusal: StartRefusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<RetryError> for ControlError {
    fn from(error: RetryError) -> Self {
        match error {
            RetryError::Pointless { name, why } => Self::RetryIsPointless(name, why),
            RetryError::Store(error) => Self::Store(error),
        }
    }
}

impl Control {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, tickets: Arc::default() }
    }

    /// Asks for the ready tickets or for one ticket, whatever the working hours say. It is refused
    /// if no agent may start.
    pub async fn run_now(
        &self,
        config: &Config,
        only: Option<&TicketName>,
    ) -> Result<RequestId, ControlError> {
        // The person may have installed a sandbox, or logged an agent in.
        self.context.executors.invalidate();
        self.context.store.assume_logged_in()?;
        match start_conditions::refusal(&self.context, config).await? {
            Some(why) if why.binds(only.is_some()) => Err(why.into()),
            _ => self.request_pickup(only),
        }
    }

    /// The same, but it is left to the worker to refuse.
    pub fn request_pickup(&self, only: Option<&TicketName>) -> Result<RequestId, ControlError> {
        let store = &self.context.store;
        let now = self.context.clock.now();
        let id = match only.map(|name| name.0.trim()) {
            Some(name) if name.len() > MAX_NAME_BYTES => return Err(ControlError::NameTooLong),
            Some(_) if store.waiting_requests()?.len() >= MAX_WAITING_REQUESTS => {
                return Err(ControlError::TooManyRequests);
            }
            Some(name) => store.add_request(RequestKind::Ticket, name, now)?,
            None => {
                let id = store.add_request(RequestKind::Queue, "", now)?;
                replace_file(&self.context.home.run_now_marker(), "").map(|()| id)?
            }
        };
        self.wake().map(|()| id)
    }

    pub fn request(&self, id: RequestId) -> Result<Option<Request>, StoreError> {
        self.context.store.request(id)
    }

    /// Those that wait, and what became of those of the last day. Oldest first.
    pub fn requests(&self) -> Result<Vec<Request>, StoreError> {
        self.context.store.recent_requests(self.context.clock.now())
    }

    /// Ends a request for a ticket, so that no later worker serves it.
    pub fn withdraw(&self, request: &Request, why: &str) -> Result<(), StoreError> {
        self.context.store.answer_request(
            request.kind,
            &request.name,
            &RequestOutcome::refused(why),
        )
    }

    /// What asking for the ticket would start. It changes no ticket, and pushes nothing.
    pub async fn preview(
        &self,
        config: Config,
        name: &TicketName,
    ) -> Result<Preview, ControlError> {
        Ok(ticket::preview(&self.context, &Arc::new(config), &self.tickets, name).await?)
    }

    /// The named ticket, unless a request for it would be refused. It changes nothing either.
    pub async fn ticket_to_run(
        &self,
        config: Config,
        name: &TicketName,
    ) -> Result<Ticket, ControlError> {
        Ok(ticket::ticket_to_run(&self.context, &Arc::new(config), &self.tickets, name).await?)
    }

    /// `None` if the repository has no backlog yet.
    pub async fn board(
        &self,
        config: &Arc<Config>,
        repo: &RepoName,
        filter: &TicketFilter,
    ) -> Result<Option<BacklogBoard>, ControlError> {
        match async { backlog::board(&self.with_backlog(config, repo).await?, filter).await }.await
        {
            Err(RepoError::NoBacklog(_)) => Ok(None),
            other => other.map(Some).map_err(|error| {
                ControlError::Backlog(problems::report(&self.context, repo, &error))
            }),
        }
    }

    /// Pushes a branch that adds `task`, and a backlog if there is none.
    pub async fn propose(
        &self,
        config: &Arc<Config>,
        repo: &RepoName,
        task: Option<&NewTask>,
    ) -> Result<Proposal, ControlError> {
        let proposing =
            async { backlog::propose_task(&self.with_backlog(config, repo).await?, task).await };
        proposing
            .await
            .map_err(|error| ControlError::Backlog(problems::report(&self.context, repo, &error)))
    }

    async fn with_backlog(
        &self,
        config: &Arc<Config>,
        repo: &RepoName,
    ) -> Result<OpenRepo, RepoError> {
        Some(OpenRepo::open(&self.context, config, repo).await?)
            .filter(|it| it.source.is_none())
            .ok_or(RepoError::HasTracker)
    }

    /// Running work finishes. Returns when the pause ends by itself.
    pub fn pause(
        &self,
        config: &Config,
        length: PauseLength,
    ) -> Result<Option<Timestamp>, ControlError> {
        let end = length
            .end(self.context.clock.now(), config.schedule(|| self.context.clock.zone()).zone);
        self.context.store.pause(end)?;
        self.wake().map(|()| end)
    }

    /// Returns whether it was paused.
    pub fn resume(&self) -> Result<bool, ControlError> {
        let was_paused = self.context.store.is_paused(self.context.clock.now())?;
        self.context.store.resume()?;
        self.wake().map(|()| was_paused)
    }

    pub fn cancel(&self, id: RunId) -> Result<(), ControlError> {
        let run = self.run(id)?;
        if run.status.has_ended() {
            return Err(ControlError::AlreadyEnded(id, run.status));
        }
        if let Some(url) = run.pr_url.clone().filter(|_| run.has_opened_pull()) {
            return Err(ControlError::PullIsOpen(id, url));
        }
        if !run.can_be_cancelled() {
            return Err(ControlError::AlreadyPushed(id));
        }
        self.context.store.request_cancel(id)?;
        self.wake()
    }

    /// Has the run's work tried again, or refuses with the reason that it would not be.
    pub async fn retry(&self, config: &Arc<Config>, id: RunId) -> Result<Retried, ControlError> {
        let run = self.run(id)?;
        if let Some(root) = run.root {
            return Err(ControlError::IsASession(id, root));
        }
        match self.context.store.latest_attempt(&run)? {
            latest if latest != id => return Err(ControlError::Superseded(id, latest)),
            _ if !run.has_no_result() => return Err(ControlError::NotRetryable(id, run.status)),
            _ => {}
        }
        let retried = jobs::retry(&self.context, config, &self.tickets, &run).await?;
        self.wake().map(|()| retried)
    }

    pub fn scheduled_jobs(&self, config: &Config) -> Result<Vec<ScheduledJobStatus>, StoreError> {
        schedule::statuses(&self.context, config)
    }

    /// Starts an automation or an estimation now, even one that is turned off.
    pub async fn run_scheduled_job(
        &self,
        config: &Config,
        id: &str,
    ) -> Result<RequestId, ControlError> {
        let scheduled_job =
            config.scheduled_job(id).ok_or_else(|| ControlError::NoSuchScheduledJob(id.into()))?;
        start_conditions::refusal(&self.context, config).await?.map_or(Ok(()), Err)?;
        let request = schedule::request_start(&self.context, config, &scheduled_job.id)?;
        self.wake().map(|()| request)
    }

    pub fn dismiss_failures(&self) -> Result<(), ControlError> {
        self.context.store.dismiss_failures()?;
        self.wake()
    }

    /// Has the worker drop the tokens that it remembers, and try what they held up.
    pub fn tokens_changed(&self) -> Result<(), ControlError> {
        self.context.credentials.invalidate();
        self.context.store.note_tokens_changed()?;
        self.wake()
    }

    /// Takes a failure or a result off the morning report.
    pub fn dismiss(&self, id: RunId) -> Result<(), ControlError> {
        let run = self.run(id)?;
        if !run.status.has_ended() {
            return Err(ControlError::NotEnded(id));
        }
        self.context.store.dismiss(id)?;
        self.wake()
    }

    pub(super) fn run(&self, id: RunId) -> Result<Run, ControlError> {
        History::new(self.context.clone()).run(id)
    }

    /// Why no agent may start now.
    pub async fn refusal(&self, config: &Config) -> Result<Option<StartRefusal>, ControlError> {
        Ok(start_conditions::refusal(&self.context, config).await?)
    }

    /// Reads every repository's tickets afresh, and changes nothing.
    pub async fn queue(&self, config: Config) -> Queue {
        tickets::read_all_queues(&self.context, &Arc::new(config), &self.tickets, Purpose::Show)
            .await
    }

    /// Like `queue`, but what it finds counts: a result that was merged or closed leaves the morning
    /// report, and a repository that can be read again is no longer held.
    pub async fn refresh_queue(&self, config: Config) -> Queue {
        let queue = tickets::read_all_queues(
            &self.context,
            &Arc::new(config),
            &self.tickets,
            Purpose::Refresh,
        )
        .await;
        self.tickets.set_refreshed(queue.clone());
        self.context.wake.notify_one();
        queue
    }

    /// Adds the repositories in which the worker last found that it could not start a run.
    pub async fn add_holds(&self, config: &Config, queue: &mut Queue) -> Result<(), ControlError> {
        let is_felt = |hold: &Hold| queue.ready.iter().any(|ticket| ticket.repo == hold.repo);
        let stops = if start_conditions::refusal(&self.context, config).await?.is_none() {
            start_conditions::stopped_repos(&self.context, config)?
        } else {
            Default::default()
        };
        let stops = stops.iter().map(|(repo, why)| why.holding(repo));
        let holds: Vec<_> =
            self.context.store.holds()?.into_iter().chain(stops).filter(is_felt).collect();
        queue.held.extend(holds);
        Ok(())
    }

    pub(super) fn wake(&self) -> Result<(), ControlError> {
        Ok(self.context.wake_worker()?)
    }
}
