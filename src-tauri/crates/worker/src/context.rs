//! What every part of the worker shares: the home, the store, the clock and the tokens.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering},
};

use nightjar_exec::{Clock, Environment, ExecutorChoice, Executors, Local};
use nightjar_files::{AtPath, PathError};
use nightjar_git::{CloneCache, CommitDateCache};
use nightjar_model::{
    alert::Alert, claim::MachineId, config::Config, ids::RunId, transcript::Event,
};
use nightjar_store::{Store, StoreError};
use tokio::sync::{Notify, broadcast, watch};

use crate::{
    credentials::Credentials,
    error::FatalError,
    forge_cache::ForgeCache,
    home::{Holder, Home, disk},
    runners::Runners,
    setup_failures::SetupFailures,
};

pub(crate) const BUILT_IN_KEY: Option<&str> = option_env!("NIGHTJAR_LICENSE_PUBLIC_KEY");

/// An open home. Any number of processes may have one; only a `Worker` holds the home.
pub struct Context {
    pub(crate) home: Home,
    pub(crate) clock: Arc<dyn Clock>,
    environment: watch::Sender<Environment>,
    pub(crate) store: Store,
    pub(crate) credentials: Credentials,
    pub(crate) machine: MachineId,
    pub(crate) forges: ForgeCache,
    pub(crate) clones: CloneCache,
    pub(crate) commit_dates: CommitDateCache,
    pub(crate) executors: Executors,
    pub(crate) runners: Runners,
    pub(crate) setup_failures: SetupFailures,
    skips_comments: AtomicBool,
    /// The public key that licences are checked with.
    pub(crate) license_key: OnceLock<String>,
    /// Tells this process's scheduler, if it has one, to look at everything again.
    pub(crate) wake: Arc<Notify>,

    pub(crate) activity: broadcast::Sender<(RunId, Event)>,
}

impl Context {
    /// `environment` is what git, agents and checks start from.
    pub fn open(
        home: Home,
        environment: Environment,
        clock: Arc<dyn Clock>,
    ) -> Result<Arc<Self>, FatalError> {
        disk::make_room_if_full(&home);
        home.prepare()?;
        let store = Store::open(&home.database())?;
        Ok(Arc::new(Self {
            machine: store.machine()?,
            store,
            clones: CloneCache::default(),
            commit_dates: CommitDateCache::default(),
            credentials: Credentials::new(environment.clone(), home.root().to_owned()),
            forges: ForgeCache::default(),
            executors: Executors::new(Local::with_reapers(home.reapers_lock()), home.dry_runs()),
            runners: Runners::default(),
            setup_failures: SetupFailures::default(),
            skips_comments: AtomicBool::default(),
            license_key: BUILT_IN_KEY
                .filter(|key| !key.is_empty())
                .map(String::from)
                .map(OnceLock::from)
                .unwrap_or_default(),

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
    ) -> Result<Arc<Self>, FatalError> {
        home.prepare()?;
        if let Some(_alone) = Holder::keep_out(&home)? {
            let last_run = || home.transcribed_runs().pop_last().unwrap_or(RunId(0));
            Store::replace_if_damaged(&home.database(), last_run, clock.now())?;
        }
        home.write_schema();
        Self::open(home, environment, clock)
    }

    /// From now on, comments on tickets are dropped rather than delivered.
    pub fn skip_comments(&self) {
        self.skips_comments.store(true, Ordering::Relaxed);
    }

    pub(crate) fn skips_comments(&self) -> bool {
        self.skips_comments.load(Ordering::Relaxed)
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
        self.executors.invalidate();
    }

    /// What `worker.sandbox` comes to on this machine.
    pub(crate) async fn choose_executor(&self, config: &Config) -> ExecutorChoice {
        self.executors.choose(config.worker.sandbox, &self.environment()).await
    }

    /// Has the worker look at everything again, in this process or in another.
    pub(crate) fn wake_worker(&self) -> Result<(), PathError> {
        self.wake.notify_one();
        let path = self.home.wake_file();
        std::fs::write(&path, "wake").at(&path)
    }

    pub fn credentials(&self) -> &Credentials {
        &self.credentials
    }

    /// Stores an alert, for each channel to send.
    pub fn post(&self, alert: &Alert) -> Result<(), StoreError> {
        self.store.post_alert(alert, self.clock.now())?;
        self.wake.notify_one();
        Ok(())
    }
}
