//! What the CLI and the tray can ask. A request is written down first and the worker woken second,
//! so it works the same from any process, and whether or not a worker runs.

use std::{fs, sync::Arc};

use nightjar_model::{
    Timestamp,
    backlog::{BacklogBoard, NewTask},
    config::{Config, RepoName},
    gate::Refusal,
    notice::Notice,
    pause::PauseLength,
    queue::{Hold, Queue},
    request::{Request, RequestId, RequestKind, RequestOutcome},
    run::{Run, RunId, RunStatus},
    ticket::{Ticket, TicketFilter, TicketName},
};

use crate::{
    Context, History, NameError, NoticeId, Preview, Proposal, RoutineStatus, StoreError, backlog,
    errands,
    error::{AtPath, PathError, WorkError},
    pipeline,
    project::Project,
    replace_file,
    retry::{self, Retried},
    tickets,
};

const MAX_WAITING_REQUESTS: usize = 200;
const MAX_NAME_BYTES: usize = 2000;

#[derive(Clone)]
pub struct Control(Arc<Context>);

#[derive(Debug, thiserror::Error)]
pub enum ControlError {
    #[error("there is no run {0}. `nightjar runs` lists them")]
    NoSuchRun(RunId),
    #[error("there is no automation or estimation {0:?}. `nightjar automations` lists them")]
    NoSuchRoutine(String),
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
    #[error("Run now is refused: {0}")]
    Refused(Refusal),
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Path(#[from] PathError),
}

/// Not `#[from]`: as its source, the refusal would be printed a second time.
impl From<Refusal> for ControlError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl Control {
    pub fn new(context: Arc<Context>) -> Self {
        Self(context)
    }

    /// `run_now`, after looking for the sandbox afresh: it may have been installed since.
    pub async fn probe_and_run_now(
        &self,
        config: &Config,
        only: Option<&TicketName>,
    ) -> Result<RequestId, ControlError> {
        self.0.doubt_sandbox();
        self.0.choose_executor(config).await;
        self.run_now(config, only)
    }

    /// Asks for one drain or one ticket, whatever the windows say, unless the gate would refuse it.
    pub fn run_now(
        &self,
        config: &Config,
        only: Option<&TicketName>,
    ) -> Result<RequestId, ControlError> {
        self.0.store.assume_logged_in()?;
        self.0
            .known_refusal(config)?
            .filter(|why| why.binds(only.is_some()))
            .map_or(Ok(()), Err)?;
        self.request_drain(only)
    }

    /// The same, but it is left to the worker to refuse.
    pub fn request_drain(&self, only: Option<&TicketName>) -> Result<RequestId, ControlError> {
        let (store, now) = (&self.0.store, self.0.clock.now());
        let id = match only.map(|name| name.0.trim()) {
            Some(name) if name.len() > MAX_NAME_BYTES => return Err(ControlError::NameTooLong),
            Some(_) if store.waiting_requests()?.len() >= MAX_WAITING_REQUESTS => {
                return Err(ControlError::TooManyRequests);
            }
            Some(name) => store.add_request(RequestKind::Ticket, name, now)?,
            None => {
                let id = store.add_request(RequestKind::Queue, "", now)?;
                replace_file(&self.0.home.run_now_marker(), "").map(|()| id)?
            }
        };
        self.wake().map(|()| id)
    }

    pub fn request(&self, id: RequestId) -> Result<Option<Request>, StoreError> {
        self.0.store.request(id)
    }

    /// Those that wait, and what became of those of the last day. Oldest first.
    pub fn requests(&self) -> Result<Vec<Request>, StoreError> {
        self.0.store.recent_requests(self.0.clock.now())
    }

    /// Ends a request for a ticket, so that no later worker serves it.
    pub fn withdraw(&self, request: &Request, why: &str) -> Result<(), StoreError> {
        self.0.store.answer_request(request.kind, &request.name, &RequestOutcome::refused(why))
    }

    /// What asking for the ticket would start. It changes no ticket, and pushes nothing.
    pub async fn preview(
        &self,
        config: Config,
        name: &TicketName,
    ) -> Result<Preview, ControlError> {
        Ok(pipeline::preview(&self.0, &Arc::new(config), name).await?)
    }

    /// The named ticket, unless a request for it would be refused. It changes nothing either.
    pub async fn ticket_to_run(
        &self,
        config: Config,
        name: &TicketName,
    ) -> Result<Ticket, ControlError> {
        Ok(pipeline::ticket_to_run(&self.0, &Arc::new(config), name).await?)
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
            Err(WorkError::NoBacklog(_)) => Ok(None),
            other => {
                other.map(Some).map_err(|error| ControlError::Backlog(self.0.report(repo, &error)))
            }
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
        proposing.await.map_err(|error| ControlError::Backlog(self.0.report(repo, &error)))
    }

    async fn with_backlog(
        &self,
        config: &Arc<Config>,
        repo: &RepoName,
    ) -> Result<Project, WorkError> {
        Some(Project::open(&self.0, config, repo).await?)
            .filter(|it| it.source.is_none())
            .ok_or(WorkError::HasTracker)
    }

    /// Running work finishes. Returns when the pause ends by itself.
    pub fn pause(
        &self,
        config: &Config,
        length: PauseLength,
    ) -> Result<Option<Timestamp>, ControlError> {
        let end = length.end(self.0.clock.now(), config.schedule(|| self.0.clock.zone()).zone);
        self.0.store.pause(end)?;
        self.wake().map(|()| end)
    }

    /// Returns whether it was paused.
    pub fn resume(&self) -> Result<bool, ControlError> {
        let was_paused = self.0.store.is_paused(self.0.clock.now())?;
        self.0.store.resume()?;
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
        self.0.store.request_cancel(id)?;
        self.wake()
    }

    /// Has the run's work tried again, or refuses with the reason that it would not be.
    pub async fn retry(&self, config: &Arc<Config>, id: RunId) -> Result<Retried, ControlError> {
        let run = self.run(id)?;
        if let Some(root) = run.root {
            return Err(ControlError::IsASession(id, root));
        }
        match History::new(self.0.clone()).latest_attempt(&run)?.id {
            latest if latest != id => return Err(ControlError::Superseded(id, latest)),
            _ if !run.fell_short() => return Err(ControlError::NotRetryable(id, run.status)),
            _ => {}
        }
        let retried = retry::retry(&self.0, config, &run).await?;
        self.wake().map(|()| retried)
    }

    pub fn routines(&self, config: &Config) -> Result<Vec<RoutineStatus>, StoreError> {
        errands::statuses(&self.0, config)
    }

    /// Fires an automation or an estimation now, even one that is turned off.
    pub async fn fire(&self, config: &Config, id: &str) -> Result<RequestId, ControlError> {
        let routine = config.routine(id).ok_or_else(|| ControlError::NoSuchRoutine(id.into()))?;
        self.0.refusal(config).await?.map_or(Ok(()), Err)?;
        let request = errands::request_firing(&self.0, config, &routine.id)?;
        self.wake().map(|()| request)
    }

    pub fn dismiss_failures(&self) -> Result<(), ControlError> {
        self.0.store.dismiss_failures()?;
        self.wake()
    }

    /// Has the worker drop the tokens that it remembers, and try what they held up.
    pub fn tokens_changed(&self) -> Result<(), ControlError> {
        self.0.credentials.doubt();
        self.0.store.note_tokens_changed()?;
        self.wake()
    }

    /// Takes a failure or a result off the morning report.
    pub fn dismiss(&self, id: RunId) -> Result<(), ControlError> {
        let run = self.run(id)?;
        if !run.status.has_ended() {
            return Err(ControlError::NotEnded(id));
        }
        self.0.store.dismiss(id)?;
        self.wake()
    }

    pub fn unshown_notices(&self) -> Result<Vec<(NoticeId, Notice)>, StoreError> {
        self.0.store.unshown_notices()
    }

    pub fn mark_shown(&self, id: NoticeId) -> Result<(), StoreError> {
        self.0.store.mark_shown(id)
    }

    fn run(&self, id: RunId) -> Result<Run, ControlError> {
        History::new(self.0.clone()).run(id)
    }

    /// Why no agent may start now.
    pub async fn refusal(&self, config: &Config) -> Result<Option<Refusal>, ControlError> {
        Ok(self.0.refusal(config).await?)
    }

    /// Reads every repository's tickets afresh. `held` is those that could not be read.
    pub async fn queue(&self, config: Config) -> Queue {
        let queue =
            tickets::survey_all(self.0.clone(), Arc::new(config), tickets::Purpose::Look).await;
        // It may have found that a result was merged, or that a held repository is mended.
        self.0.glimpse.send_replace(Some(queue.clone()));
        self.0.wake.notify_one();
        queue
    }

    /// Adds the repositories in which the worker last found that it could not start a run.
    pub async fn add_holds(&self, config: &Config, queue: &mut Queue) -> Result<(), ControlError> {
        let is_felt = |hold: &Hold| queue.ready.iter().any(|ticket| ticket.repo == hold.repo);
        let stops = if self.0.refusal(config).await?.is_none() {
            self.0.stops(config)?
        } else {
            Default::default()
        };
        let stops = stops.iter().map(|(repo, why)| why.holding(repo));
        let holds: Vec<_> =
            self.0.store.holds()?.into_iter().chain(stops).filter(is_felt).collect();
        queue.held.extend(holds);
        Ok(())
    }

    pub(crate) fn wake(&self) -> Result<(), ControlError> {
        self.0.wake.notify_one();
        let path = self.0.home.wake_file();
        Ok(fs::write(&path, "wake").at(&path)?)
    }
}
