//! What every part of the worker shares.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering},
};

use nightjar_exec::{Environment, Executors, Local};
use nightjar_model::{
    claim::MachineId,
    config::RepoName,
    notice::{Notice, NoticeKind},
    queue::{Hold, HoldCause, Queue},
    run::{RunId, Step},
    text::one_line,
    transcript::Event,
};
use tokio::sync::{Notify, broadcast, watch};

use crate::{
    Clock, Credentials, Holder, Home, StoreError, WorkerError, backlog::Dates, disk,
    error::WorkError, hooks::Inbox, license, project::Forges, store::Store, team::Passes,
    tickets::Boards,
};

/// An open home. Any number of processes may have one; only a `Worker` holds the home.
pub struct Context {
    pub(crate) home: Home,
    pub(crate) clock: Arc<dyn Clock>,
    environment: watch::Sender<Environment>,
    pub(crate) store: Store,
    pub(crate) credentials: Credentials,
    pub(crate) machine: MachineId,
    pub(crate) forges: Forges,
    pub(crate) boards: Boards,
    pub(crate) commit_dates: Dates,
    pub(crate) inbox: Inbox,
    pub(crate) passes: Passes,
    tools_url: watch::Sender<Option<String>>,
    pub(crate) executors: Executors,
    skips_comments: AtomicBool,
    /// The public key that licences are checked with.
    pub(crate) issuer: OnceLock<String>,
    /// Tells this process's dispatcher, if it has one, to look at everything again.
    pub(crate) wake: Arc<Notify>,
    /// The queue as a person has just seen it, for the dispatcher to take.
    pub(crate) glimpse: watch::Sender<Option<Queue>>,
    pub(crate) activity: broadcast::Sender<(RunId, Event)>,
}

impl Context {
    /// `environment` is what git, agents and checks start from.
    pub fn open(
        home: Home,
        environment: Environment,
        clock: Arc<dyn Clock>,
    ) -> Result<Arc<Self>, WorkerError> {
        disk::make_room_if_full(&home);
        home.prepare()?;
        let store = Store::open(&home.database())?;
        Ok(Arc::new(Self {
            machine: store.machine()?,
            store,
            boards: Boards::default(),
            commit_dates: Dates::default(),
            inbox: Inbox::default(),
            passes: Passes::default(),
            tools_url: watch::Sender::default(),
            credentials: Credentials::new(environment.clone(), home.root().to_owned()),
            forges: Forges::default(),
            executors: Executors::new(Local::with_reapers(home.reapers_lock())),
            skips_comments: AtomicBool::default(),
            issuer: license::BUILT_IN_KEY
                .filter(|key| !key.is_empty())
                .map(String::from)
                .map(OnceLock::from)
                .unwrap_or_default(),
            glimpse: watch::Sender::default(),
            wake: Arc::default(),
            activity: broadcast::Sender::new(16),
            home,
            clock,
            environment: watch::Sender::new(environment),
        }))
    }

    /// Like `open`, for a program that is to be the worker. It replaces a damaged database.
    pub fn open_to_work(
        home: Home,
        environment: Environment,
        clock: Arc<dyn Clock>,
    ) -> Result<Arc<Self>, WorkerError> {
        home.prepare()?;
        if let Some(_alone) = Holder::keep_out(&home)? {
            let last_run = || home.transcribed_runs().pop_last().unwrap_or(RunId(0));
            Store::replace_if_damaged(&home.database(), last_run, clock.now())?;
        }
        Self::open(home, environment, clock)
    }

    /// From now on, comments on tickets are dropped rather than delivered.
    pub fn skip_comments(&self) {
        self.skips_comments.store(true, Ordering::Relaxed);
    }

    pub(crate) fn skips_comments(&self) -> bool {
        self.skips_comments.load(Ordering::Relaxed)
    }

    /// Where agents reach the MCP server.
    pub fn set_tools_url(&self, url: String) {
        self.tools_url.send_replace(Some(url));
    }

    pub(crate) fn tools_url(&self) -> Option<String> {
        self.tools_url.borrow().clone()
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn clock(&self) -> &dyn Clock {
        &*self.clock
    }

    pub fn environment(&self) -> Environment {
        self.environment.borrow().clone()
    }

    pub(crate) async fn refresh_environment(&self) {
        self.environment.send_replace(nightjar_exec::refreshed(self.environment()).await);
        self.doubt_sandbox();
    }

    pub fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    /// Leaves a desktop notification for the app to show.
    pub fn post(&self, notice: &Notice) -> Result<(), StoreError> {
        self.store.post_notice(notice, self.clock.now())
    }

    pub(crate) fn set_step(&self, run: RunId, step: Step) -> Result<(), StoreError> {
        self.store.set_step(run, step, self.clock.now())?;
        self.wake.notify_one();
        Ok(())
    }

    pub(crate) fn hold_for(&self, repo: &RepoName, error: &WorkError) -> Hold {
        let cause = match error {
            WorkError::NoBacklog(_) => HoldCause::NoBacklog,
            WorkError::Credentials(_) => HoldCause::Token,
            _ if error.blames_token() => HoldCause::Token,
            _ => HoldCause::Other,
        };
        Hold { repo: repo.clone(), cause, reason: self.report(repo, error) }
    }

    /// Words an error for the user. If it blames a token, the next try reads that token afresh.
    pub(crate) fn report(&self, repo: &RepoName, error: &WorkError) -> String {
        let reason = one_line(&self.credentials.mask(&error.to_string()));
        if error.blames_token() {
            self.credentials.doubt();
        }
        if error.is_dead_token() {
            let notice =
                NoticeKind::Token.saying(&format!("The token for {repo} is rejected"), &reason);
            self.post(&notice).inspect_err(|error| tracing::warn!("{error}")).ok();
        }
        reason
    }
}
