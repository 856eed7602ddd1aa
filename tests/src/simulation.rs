//! The worker inside the test's own process, on clocks that the test sets.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use futures_util::future::BoxFuture;
use nightjar_exec::Environment;
use nightjar_worker::{Clock, Context, Handle, Home, Mode, Worker};
use tempfile::NamedTempFile;
use tokio::{
    runtime,
    sync::{Notify, watch},
};

use crate::{Workspace, wait_until};

struct SetClock {
    millis: AtomicI64,
    jumped: Arc<Notify>,
    awake: watch::Sender<Duration>,
}

impl Clock for SetClock {
    fn now(&self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.millis.load(Ordering::SeqCst)).unwrap()
    }

    fn zone(&self) -> Tz {
        Tz::Europe__Berlin
    }

    /// A jump ends the worker's short sleeps but no time-out, as when a laptop wakes.
    fn awake_for(&self, duration: Duration) -> BoxFuture<'static, ()> {
        if duration > Duration::from_secs(30) {
            let (end, mut awake) = (*self.awake.borrow() + duration, self.awake.subscribe());
            return Box::pin(async move { drop(awake.wait_for(|awake| *awake >= end).await) });
        }
        Box::pin(self.jumped.clone().notified_owned())
    }
}

pub struct Simulation {
    pub worker: Handle,
    clock: Arc<SetClock>,
    log: NamedTempFile,
    thread: Option<JoinHandle<()>>,
}

impl Simulation {
    /// Times are on the machine's own clock, in Berlin: `2027-01-04 22:00`.
    pub fn start(workspace: &Workspace, time: &str) -> Self {
        Self::start_with(workspace, time, |_| {})
    }

    pub fn start_with(workspace: &Workspace, time: &str, prepare: impl FnOnce(&Context)) -> Self {
        let clock = Arc::new(SetClock {
            millis: millis(time).into(),
            jumped: Arc::default(),
            awake: watch::Sender::default(),
        });
        let variables = workspace.variables.iter();
        let environment =
            variables.fold(Environment::default(), |all, (name, it)| all.with(name, it));
        let context =
            Context::open(Home::at(workspace.home()), environment, clock.clone()).unwrap();
        prepare(&context);
        let runtime = runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let worker = runtime.block_on(Worker::new(context, "a test", Mode::Resident)).unwrap();
        let (handle, log) = (worker.handle(), NamedTempFile::new().unwrap());
        let logger = tracing_subscriber::fmt().with_ansi(false).with_writer(log.reopen().unwrap());
        let thread = thread::spawn(move || {
            tracing::subscriber::with_default(logger.finish(), || runtime.block_on(worker.run()))
                .unwrap();
        });
        let simulation = Self { worker: handle, clock, log, thread: Some(thread) };
        simulation.settle();
        simulation
    }

    /// Returns once the worker has done all that it does at `time`, or has an agent that holds.
    pub fn jump_to(&self, time: &str) {
        self.clock.millis.store(millis(time), Ordering::SeqCst);
        self.settle();
    }

    /// Lets time pass with the machine awake, which counts against time-outs.
    pub fn stay_awake_for(&self, duration: Duration) {
        self.clock.millis.fetch_add(duration.as_millis() as i64, Ordering::SeqCst);
        self.clock.awake.send_modify(|awake| *awake += duration);
        self.settle();
    }

    pub fn now(&self) -> DateTime<Utc> {
        self.clock.now()
    }

    fn settle(&self) {
        // One more millisecond tells a status that is newer than this call from an older one.
        let now = self.clock.now() + TimeDelta::milliseconds(1);
        self.clock.millis.store(now.timestamp_millis(), Ordering::SeqCst);
        wait_until("the worker to see the time", || {
            self.clock.jumped.notify_waiters();
            let status = self.worker.status.borrow();
            status.at == now && !status.is_looking
        });
    }

    /// Waits for the pickup pass to end.
    pub fn finish_work(&self) {
        wait_until("the work to end", || {
            let status = self.worker.status.borrow();
            status.working_on.is_empty() && !status.is_looking
        });
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        eprintln!("{}", self.log());
        self.worker.stop();
        let ended = self.thread.take().unwrap().join();
        assert!(ended.is_ok() || thread::panicking());
    }
}

fn millis(time: &str) -> i64 {
    let local = chrono::NaiveDateTime::parse_from_str(time, "%Y-%m-%d %H:%M").unwrap();
    local.and_local_timezone(Tz::Europe__Berlin).unwrap().timestamp_millis()
}
