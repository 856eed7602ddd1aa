//! The slow work, done beside the scheduler so that it always answers at once.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    alert_messages::Message,
    config::{AlertChannelSettings, Config},
    ids::{RepoName, RunId, TicketKey},
    queue::Queue,
    run::Run,
    ticket::{Ticket, TicketName},
    tonight::Tonight,
};
use nightjar_services::keychain::KeychainError;
use nightjar_store::{OpenResults, StoreError};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::{
    alerts::{ChannelError, channel},
    context::Context,
    error::{FatalError, RepoError},
    jobs::{self, JobRequest, JobStart, Unestimated},
    license, merges,
    pulls::{PullHints, PullWatcher},
    run::{ActiveRun, Entry, RunEnd, RunLoop, Stop, finish, recovery, wake},
    tickets::{self, NameError, Purpose, TicketCache},
    together,
    tonight::NightPlanner,
};

/// How long a worker that is stopping still tries to push. The rest waits for its next start.
const LAST_DELIVERY: Duration = Duration::from_secs(15);

/// The result of a task. Where it holds an `Option`, `None` means that the worker is stopping.
pub(super) enum Done {
    /// With the runs that can go on.
    Recovered(Vec<ActiveRun>),
    TokensRead(Option<KeychainError>),
    QueueRead(Option<Queue>),
    Found(Option<Result<Ticket, NameError>>),
    Claimed(Ticket, Result<Option<Box<ActiveRun>>, RepoError>),
    /// With the pull requests that need a round, and what went wrong.
    Looked(RepoName, Box<PullWatcher>, Vec<u32>, Option<RepoError>),
    JobStarted(JobRequest, Result<JobStart, RepoError>),
    /// The run has ended, or has to wait.
    Worked(RunId),
    /// With the evening check, and the opening of the window that it is for, if one was asked for.
    LookedAtNight(Option<(Queue, Option<(Timestamp, Tonight)>)>),
    /// With what went wrong.
    ResultsTried(RepoName, Option<RepoError>),
    /// With how long to leave those that still wait.
    MergesTried(Option<TimeDelta>),
    /// With what went wrong.
    AlertsSent(AlertChannelSettings, Option<ChannelError>),
}

pub(super) struct BackgroundTasks {
    run_loop: RunLoop,
    pub tickets: Arc<TicketCache>,
    pub shutdown: CancellationToken,
    tasks: JoinSet<Result<Done, StoreError>>,
    is_reading_queue: bool,
    claiming: Option<TicketKey>,
    is_starting_job: bool,
    is_looking_at_night: bool,
    /// Stops the merge check that is under way.
    merge_check: Option<CancellationToken>,
    /// The runs that have a place.
    working: BTreeMap<RunId, Working>,
    /// The runs that a task has in hand, without their having a place.
    delivering: BTreeSet<RunId>,
}

struct Working {
    key: TicketKey,
    repo: RepoName,
    cancel: CancellationToken,
}

/// What every task gets.
struct TaskInput {
    context: Arc<Context>,
    config: Arc<Config>,
    tickets: Arc<TicketCache>,
    shutdown: CancellationToken,
}

impl BackgroundTasks {
    pub(super) fn new(
        run_loop: RunLoop,
        tickets: Arc<TicketCache>,
        shutdown: CancellationToken,
    ) -> Self {
        Self {
            run_loop,
            tickets,
            shutdown,
            tasks: JoinSet::new(),
            is_reading_queue: false,
            claiming: None,
            is_starting_job: false,
            is_looking_at_night: false,
            merge_check: None,
            working: BTreeMap::new(),
            delivering: BTreeSet::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    pub(super) fn is_reading_queue(&self) -> bool {
        self.is_reading_queue
    }

    pub(super) fn is_looking_at_night(&self) -> bool {
        self.is_looking_at_night
    }

    pub(super) fn is_trying_results(&self) -> bool {
        self.merge_check.is_some()
    }

    /// Whether any run is being started, worked on or delivered.
    pub(super) fn has_runs(&self) -> bool {
        !self.working.is_empty() || self.is_claiming() || self.is_delivering()
    }

    pub(super) fn stop_merge_check(&self) {
        self.merge_check.iter().for_each(CancellationToken::cancel);
    }

    pub(super) fn is_delivering(&self) -> bool {
        !self.delivering.is_empty()
    }

    pub(super) fn is_claiming(&self) -> bool {
        self.claiming.is_some() || self.is_starting_job
    }

    pub(super) fn has_room(&self, config: &Config) -> bool {
        self.working_on().count() < config.worker.max_concurrency.get() as usize
    }

    /// Whether there is a free place, and no claim is under way.
    pub(super) fn can_start(&self, config: &Config) -> bool {
        self.has_room(config) && !self.is_claiming()
    }

    pub(super) fn working_on(&self) -> impl Iterator<Item = &TicketKey> {
        self.working.values().map(|it| &it.key).chain(&self.claiming)
    }

    pub(super) fn working_in(&self, repo: &RepoName) -> usize {
        self.working.values().filter(|it| it.repo == *repo).count()
    }

    /// Whether a task has `run` in hand.
    pub(super) fn has(&self, run: RunId) -> bool {
        self.working.contains_key(&run) || self.delivering.contains(&run)
    }

    pub(super) fn cancel(&self, run: RunId) {
        if let Some(working) = self.working.get(&run) {
            working.cancel.cancel();
        }
    }

    /// Waits for a task to end, for ever if there is none.
    pub(super) async fn next(&mut self) -> Result<Done, FatalError> {
        let Some(joined) = self.tasks.join_next().await else {
            return std::future::pending().await;
        };
        let done = joined??;
        match &done {
            Done::Recovered(_)
            | Done::TokensRead(_)
            | Done::Found(_)
            | Done::Looked(..)
            | Done::MergesTried(_)
            | Done::AlertsSent(..) => {}
            Done::LookedAtNight(_) => self.is_looking_at_night = false,
            Done::ResultsTried(..) => self.merge_check = None,
            Done::JobStarted(..) => self.is_starting_job = false,
            Done::QueueRead(_) => self.is_reading_queue = false,
            Done::Claimed(..) => self.claiming = None,
            Done::Worked(run) => {
                self.working.remove(run);
                self.delivering.remove(run);
            }
        }
        Ok(done)
    }

    pub(super) fn recover(&mut self, config: &Arc<Config>) {
        let TaskInput { context, config, .. } = self.input(config);
        self.tasks.spawn(async move {
            license::refresh(&context).await?;
            recovery::recover(&context, &config).await.map(Done::Recovered)
        });
    }

    pub(super) fn read_tokens(&mut self, config: &Arc<Config>) {
        let TaskInput { context, config, shutdown, .. } = self.input(config);
        self.tasks.spawn(async move {
            shutdown.run_until_cancelled(license::refresh(&context)).await.transpose()?;
            let reading = shutdown.run_until_cancelled(context.credentials.read_ahead(&config));
            Ok(Done::TokensRead(reading.await.flatten()))
        });
    }

    pub(super) fn send_alerts(
        &mut self,
        config: &Arc<Config>,
        to: AlertChannelSettings,
        messages: Vec<Message>,
    ) {
        let input = self.input(config);
        self.tasks.spawn(async move {
            // One that is cut short may have arrived, and would then be sent twice.
            let sent =
                input.unless_out_of_time(channel::send_all(&input.context, &to, messages)).await;
            Ok(Done::AlertsSent(to, sent.and_then(Result::err)))
        });
    }

    pub(super) fn read_queue(&mut self, config: &Arc<Config>) {
        self.is_reading_queue = true;
        let TaskInput { context, config, tickets: cache, shutdown } = self.input(config);
        self.tasks.spawn(async move {
            let reading = tickets::read_all_queues(&context, &config, &cache, Purpose::Pickup);
            Ok(Done::QueueRead(shutdown.run_until_cancelled(reading).await))
        });
    }

    /// Reads the queue for the night's plan. With an `opening`, it makes the evening check too.
    pub(super) fn look_at_night(&mut self, config: &Arc<Config>, opening: Option<Timestamp>) {
        self.is_looking_at_night = true;
        let TaskInput { context, config, tickets: cache, shutdown } = self.input(config);
        self.tasks.spawn(async move {
            let looking = async {
                let queue =
                    tickets::read_all_queues(&context, &config, &cache, Purpose::Refresh).await;
                let Some(opening) = opening else { return Ok((queue, None)) };
                let tonight = NightPlanner::new(context.clone()).check(&config, &queue).await?;
                Ok((queue, Some((opening, tonight))))
            };
            shutdown.run_until_cancelled(looking).await.transpose().map(Done::LookedAtNight)
        });
    }

    /// It takes no place: a run that starts would change the results, and stops it.
    pub(super) fn try_results(
        &mut self,
        config: &Arc<Config>,
        repo: RepoName,
        results: OpenResults,
    ) {
        let cancel = self.merge_check.insert(self.shutdown.child_token()).clone();
        let TaskInput { context, config, .. } = self.input(config);
        self.tasks.spawn(async move {
            let tried = together::try_results(&context, &config, &repo, &results, &cancel).await;
            Ok(Done::ResultsTried(repo, tried.err()))
        });
    }

    pub(super) fn advance_merges(&mut self, config: &Arc<Config>) {
        let input = self.input(config);
        self.tasks.spawn(async move {
            let tried = input
                .unless_out_of_time(merges::advance(&input.context, &input.config, |_| true))
                .await;
            Ok(Done::MergesTried(tried.transpose()?.flatten()))
        });
    }

    pub(super) fn find(&mut self, config: &Arc<Config>, name: TicketName) {
        let TaskInput { context, config, shutdown, .. } = self.input(config);
        self.tasks.spawn(async move {
            let found = shutdown.run_until_cancelled(tickets::find(&context, &config, &name)).await;
            Ok(Done::Found(found.map(|found| found.map(|(ticket, _)| ticket))))
        });
    }

    pub(super) fn claim(&mut self, config: &Arc<Config>, wanted: Ticket) {
        self.claiming = Some(wanted.key.clone());
        let TaskInput { context, config, tickets, shutdown } = self.input(config);
        self.tasks.spawn(async move {
            let claimed =
                jobs::ticket::start(&context, &config, &tickets, &wanted, &shutdown).await;
            Ok(Done::Claimed(wanted, claimed))
        });
    }

    pub(super) fn look_at_pulls(
        &mut self,
        config: &Arc<Config>,
        repo: RepoName,
        mut watcher: Box<PullWatcher>,
        hints: PullHints,
    ) {
        let TaskInput { context, config, shutdown, .. } = self.input(config);
        self.tasks.spawn(async move {
            let looking = watcher.look(&context, &config, &repo, hints);
            let (wanted, failure) = shutdown.run_until_cancelled(looking).await.unwrap_or_default();
            Ok(Done::Looked(repo, watcher, wanted, failure))
        });
    }

    pub(super) fn start_job(
        &mut self,
        config: &Arc<Config>,
        request: JobRequest,
        unestimated: Unestimated,
    ) {
        self.is_starting_job = true;
        let TaskInput { context, config, shutdown, .. } = self.input(config);
        self.tasks.spawn(async move {
            // A claim that is cut short is void, and recovery clears its worktree away.
            let start = shutdown
                .run_until_cancelled(jobs::start(&context, &config, &request, unestimated))
                .await;
            Ok(Done::JobStarted(request, start.unwrap_or_else(|| Ok(JobStart::default()))))
        });
    }

    /// Gives `run` a place, and hands it to the run loop. It keeps that place through its first
    /// delivery, so that results arrive in order.
    pub(super) fn run(&mut self, config: &Arc<Config>, run: &Run, entry: Entry) {
        self.stop_merge_check();
        let cancel = CancellationToken::new();
        let stop = Stop::new(cancel.clone(), self.shutdown.clone());
        self.working
            .insert(run.id, Working { key: run.task_key.clone(), repo: run.repo.clone(), cancel });
        let input = self.input(config);
        let run_loop = self.run_loop.clone();
        let id = run.id;
        self.tasks.spawn(async move {
            run_loop.run(&input.config, entry, stop).await?;
            input.deliver(id).await
        });
    }

    pub(super) fn run_active(&mut self, config: &Arc<Config>, active: Box<ActiveRun>) {
        self.run(config, &active.run.clone(), Entry::Active(active));
    }

    pub(super) fn end_parked(&mut self, config: &Arc<Config>, run: RunId) {
        self.delivering.insert(run);
        let input = self.input(config);
        self.tasks.spawn(async move {
            wake::end_parked(&input.context, &input.config, run, RunEnd::cancelled()).await?;
            input.deliver(run).await
        });
    }

    /// Renews a parked run's claim. The run is in hand meanwhile, so that no turn moves that too.
    pub(super) fn tend_parked(&mut self, config: &Arc<Config>, run: Run) {
        self.delivering.insert(run.id);
        let TaskInput { context, config, shutdown, .. } = self.input(config);
        self.tasks.spawn(async move {
            shutdown
                .run_until_cancelled(wake::tend_parked(&context, &config, &run))
                .await
                .transpose()?;
            Ok(Done::Worked(run.id))
        });
    }

    /// Delivers what `run` owes, unless a task has it in hand already.
    pub(super) fn deliver(&mut self, config: &Arc<Config>, run: RunId) {
        if !self.has(run) {
            self.delivering.insert(run);
            self.tasks.spawn(self.input(config).deliver(run));
        }
    }

    fn input(&self, config: &Arc<Config>) -> TaskInput {
        TaskInput {
            context: self.run_loop.context.clone(),
            config: config.clone(),
            tickets: self.tickets.clone(),
            shutdown: self.shutdown.clone(),
        }
    }
}

impl TaskInput {
    /// Gives `work` a little longer once the worker is stopping.
    async fn unless_out_of_time<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let out_of_time = async {
            self.shutdown.cancelled().await;
            self.context.clock.awake_for(LAST_DELIVERY).await;
        };
        tokio::select! {
            done = work => Some(done),
            () = out_of_time => None,
        }
    }

    async fn deliver(self, run: RunId) -> Result<Done, StoreError> {
        self.unless_out_of_time(finish::deliver(&self.context, &self.config, run))
            .await
            .transpose()?;
        Ok(Done::Worked(run))
    }
}
