//! The scheduler decides what runs. It sleeps until something happens, then looks at everything
//! again: the settings, the clock, the store and the marker file. No decision rests on having seen
//! an event.
//!
//! Each concern is a part with its own state, in a file of its own. This file gives the parts their
//! turns, in order. Whatever is slow is done in `BackgroundTasks`.

mod alert_sender;
mod evening;
mod file_watcher;
mod holds;
mod hours;
mod job_queue;
mod keep_awake;
mod merge_checks;
mod merges;
mod missed_hours;
mod parked;
mod pickup;
mod pull_poller;
mod refusals;
mod requests;
mod settings;
mod status;
mod summary;
mod tasks;
mod tick;
mod timer;
mod tokens;

use std::{fs, sync::Arc};

use nightjar_model::{
    Timestamp,
    config::Config,
    queue::WaitReason,
    run::{Run, RunStatus, Wait},
    schedule::ChangeKind,
    status::Status,
    ticket::Ticket,
};
use nightjar_store::StoreError;
use tokio::sync::watch::{Receiver, Sender};
use tokio_util::sync::CancellationToken;

use crate::{
    context::Context,
    error::{FatalError, RepoError},
    home::{caches, disk},
    jobs::schedule,
    repo::problems,
    run::{ActiveRun, Entry, RunLoop},
    tickets::TicketCache,
    webhooks::Inbox,
};
use alert_sender::AlertSender;
use evening::EveningCheck;
use holds::Holds;
use hours::Hours;
use job_queue::{JobQueue, JobTurn};
use keep_awake::KeepAwake;
use merge_checks::MergeChecks;
use merges::MergeTimer;
use missed_hours::MissedHours;
use parked::ParkedRuns;
use pickup::Pickup;
use pull_poller::PullPoller;
use refusals::Refusals;
use requests::Requests;
use settings::Settings;
use tasks::{BackgroundTasks, Done};
pub use tick::Mode;
use tick::Tick;
use timer::SleepTimer;
use tokens::{KeychainTrouble, TokenReader};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Recovery needs to know the repositories.
    AwaitingSettings,
    Recovering,
    /// What the last worker owed goes out before any ticket is judged.
    Flushing,
    Working,
}

pub(crate) struct Scheduler {
    context: Arc<Context>,
    mode: Mode,
    phase: Phase,
    /// Once it is cancelled nothing new starts, and the worker ends after the running work.
    finish: CancellationToken,
    tasks: BackgroundTasks,
    settings: Settings,
    hours: Hours,
    refusals: Refusals,
    holds: Holds,
    tokens: TokenReader,
    requests: Requests,
    pickup: Pickup,
    jobs: JobQueue,
    pulls: PullPoller,
    parked: ParkedRuns,
    evening: EveningCheck,
    merge_checks: MergeChecks,
    merges: MergeTimer,
    alerts: AlertSender,
    missed_hours: MissedHours,
    keep_awake: KeepAwake,
}

impl Scheduler {
    pub(crate) async fn new(
        run_loop: RunLoop,
        tickets: Arc<TicketCache>,
        inbox: Arc<Inbox>,
        mode: Mode,
        shutdown: CancellationToken,
        finish: CancellationToken,
    ) -> Result<Self, StoreError> {
        let context = run_loop.context.clone();
        let store = &context.store;
        let settings = Settings::load(&context.home);
        let schedule = settings.config().schedule(|| context.clock.zone());
        let mut alerts = AlertSender::default();
        if settings.has_loaded {
            alerts.follow_settings(store, &settings.config())?;
        }
        Ok(Self {
            phase: Phase::AwaitingSettings,
            tasks: BackgroundTasks::new(run_loop, tickets, shutdown),
            hours: Hours::new(schedule, store, context.clock.now())?,
            refusals: Refusals::at_start(&context, &settings.config()).await?,
            holds: Holds::load(store, context.clock.now())?,
            tokens: TokenReader::new(store)?,
            requests: Requests::default(),
            pickup: Pickup::new(store, mode)?,
            jobs: JobQueue::default(),
            pulls: PullPoller::new(inbox),
            parked: ParkedRuns::default(),
            evening: EveningCheck::default(),
            merge_checks: MergeChecks::default(),
            merges: MergeTimer::default(),
            alerts,
            missed_hours: MissedHours::default(),
            keep_awake: KeepAwake::default(),
            settings,
            mode,
            finish,
            context,
        })
    }

    pub(crate) fn config(&self) -> Receiver<Arc<Config>> {
        self.settings.good.subscribe()
    }

    pub(crate) fn current_status(&self) -> Result<Status, StoreError> {
        status::of(self, &self.tick(self.context.clock.now()))
    }

    /// Works until it is stopped or, with `Mode::Once`, until nothing is left to do.
    pub(crate) async fn run(mut self, status: Sender<Status>) -> Result<(), FatalError> {
        let tick = self.tick(self.context.clock.now());
        if status::log_banner(&tick, &self.settings) {
            self.hours.log_banner(tick.now);
        }
        let mut outcome = self.work(&status).await;
        // Whatever ended the loop, no agent is left running and no work is left unsaved.
        self.tasks.shutdown.cancel();
        while !self.tasks.is_empty() {
            let taken = self.tasks.next().await.and_then(|done| self.take_result(done));
            outcome = outcome.and(taken);
        }
        outcome.and_then(|()| Ok(self.missed_hours.sign_out(&self.context)?))
    }

    async fn work(&mut self, status: &Sender<Status>) -> Result<(), FatalError> {
        let shutdown = self.tasks.shutdown.clone();
        let mut _watcher = file_watcher::start(&self.context);
        loop {
            let has_reloaded = self.settings.reload(&self.context.home).await;
            if has_reloaded {
                // There may be a folder now that was not there before.
                _watcher = file_watcher::start(&self.context);
            }
            let now = self.context.clock.now();
            disk::make_room_if_full(&self.context.home);
            if self.settings.has_loaded {
                caches::drop_unwanted(&self.context.home, &self.settings.config()).await;
            }
            let tick = self.look_at_everything(has_reloaded, now).await?;
            self.keep_awake.follow(&tick, &self.tasks, &self.hours.schedule);
            let mut timer = self.timer(&tick)?;
            status.send_replace(status::of(self, &tick)?);
            if (self.mode == Mode::Once || self.finish.is_cancelled()) && self.tasks.is_empty() {
                return Ok(());
            }
            tokio::select! {
                biased;
                () = shutdown.cancelled() => return Ok(()),
                done = self.tasks.next() => self.take_result(done?)?,
                () = self.context.wake.notified() => {}
                () = timer.wait() => {}
            }
            self.missed_hours.was_awake_at(timer.awake_at);
        }
    }

    fn tick(&self, now: Timestamp) -> Tick {
        Tick {
            context: self.context.clone(),
            config: self.settings.config(),
            now,
            mode: self.mode,
            is_finishing: self.finish.is_cancelled(),
            refusals: self.refusals.clone(),
        }
    }

    /// One round: it finds out how things stand, and starts whatever is due.
    async fn look_at_everything(
        &mut self,
        has_reloaded: bool,
        now: Timestamp,
    ) -> Result<Tick, FatalError> {
        if has_reloaded {
            self.alerts.follow_settings(&self.context.store, &self.settings.config())?;
        }
        if self.settings.has_loaded {
            // First, so that each alert of this round knows whether it is the night's.
            self.follow_night(&self.tick(now), false)?;
        }
        let is_asked = self.check_start_conditions(has_reloaded, now).await?;
        let tick = self.tick(now);
        if !self.settings.has_loaded {
            return Ok(tick);
        }
        self.follow_changes(&tick, has_reloaded, is_asked)?;
        match self.phase {
            Phase::AwaitingSettings => {
                self.phase = Phase::Recovering;
                self.tasks.recover(&tick.config);
            }
            Phase::Recovering => {}
            Phase::Flushing | Phase::Working => {
                self.parked.tend(&tick, &mut self.tasks)?;
                tend_runs(&tick, &mut self.tasks)?;
                self.merges.try_if_due(&tick, &mut self.tasks)?;
                if self.phase == Phase::Working || !self.tasks.is_delivering() {
                    self.phase = Phase::Working;
                    self.start_what_is_due(&tick)?;
                }
            }
        }
        self.follow_night(&tick, true)?;
        self.alerts.send_if_due(&tick, &mut self.tasks, &self.holds)?;
        Ok(tick)
    }

    /// The summary is left for the end of a round, where the merge check that it waits for has had its turn.
    fn follow_night(&self, tick: &Tick, may_end: bool) -> Result<(), StoreError> {
        let is_busy = self.phase != Phase::Working
            || self.tasks.working_on().next().is_some()
            || self.tasks.is_trying_results()
            || !may_end;
        summary::follow(tick, &tick.config.schedule(|| tick.context.clock.zone()), is_busy)
    }

    /// Finds out whether agents may start. Returns whether a person has asked for something new.
    async fn check_start_conditions(
        &mut self,
        has_reloaded: bool,
        now: Timestamp,
    ) -> Result<bool, FatalError> {
        let Self { context, settings, hours, requests, pickup, refusals, .. } = self;
        if let Some(end) = context.store.paused_until()?.filter(|end| *end <= now) {
            context.store.resume()?;
            // A window that fell into the pause was skipped on purpose, even if it was slept through.
            hours.cover(&context.store, end)?;
        }
        let is_asked = settings.has_loaded && requests.take_new(context, pickup, now)?;
        if has_reloaded || is_asked {
            context.executors.invalidate();
            context.store.assume_logged_in()?;
        }
        refusals.update(context, &settings.config(), hours.is_open(), pickup).await?;
        Ok(is_asked)
    }

    /// Takes in what has changed: the settings, the tokens, the queue and the time.
    fn follow_changes(
        &mut self,
        tick: &Tick,
        has_reloaded: bool,
        is_asked: bool,
    ) -> Result<(), StoreError> {
        let Tick { context, config, now, .. } = tick;
        let store = &context.store;
        if has_reloaded || self.phase == Phase::AwaitingSettings {
            self.pulls.follow_settings(tick);
            schedule::follow_settings(context, config)?;
        }
        if is_asked {
            self.try_everything_again()?;
        }
        if store.take_look_request()? {
            self.pulls.look_soon(None);
        }
        self.missed_hours.note(tick, &self.hours)?;
        if self.tokens.forget_if_changed(context, has_reloaded)? {
            self.try_everything_again()?;
            self.pickup.poll_soon();
        }
        self.tokens.read_if_due(tick, &mut self.tasks);
        if let Some(queue) = self.tasks.tickets.take_refreshed() {
            self.holds.release_fixed(store, &queue)?;
            self.evening.follow_queue(tick, &queue)?;
        }
        let schedule = config.schedule(|| context.clock.zone());
        if self.hours.follow(schedule, store, *now)? == Some(ChangeKind::Open) {
            self.pickup.poll_soon();
        }
        Ok(())
    }

    /// In order of precedence: teams, tickets that were asked for by name, then other jobs and the
    /// queue's tickets, and when all those have ended, trying the results together.
    fn start_what_is_due(&mut self, tick: &Tick) -> Result<(), StoreError> {
        let Self {
            tasks,
            hours,
            holds,
            tokens,
            requests,
            pickup,
            jobs,
            pulls,
            evening,
            merge_checks,
            ..
        } = self;
        parked::wake_due(tick, tasks)?;
        requests.serve(tick, tasks, pickup)?;
        pulls.look_if_due(tick, tasks, pickup);
        jobs.start_next(tick, tasks, JobTurn::BeforeTickets)?;
        // This may end a pass, and so let the next begin.
        if pickup.take_next_ticket(tick, tasks, hours, holds)? {
            jobs.note_ticket_taken();
        }
        pickup.begin_pass_if_due(tick, tasks, hours, tokens.are_read())?;
        if !pickup.is_under_way() {
            jobs.start_next(tick, tasks, JobTurn::AfterTickets)?;
        }
        // At login the keychain is often late, which would spoil nothing.
        if tokens.are_read() || tokens.trouble().is_some_and(KeychainTrouble::has_lasted) {
            evening.start_if_due(tick, tasks, &hours.schedule)?;
        }
        if tick.is_finishing {
            tasks.stop_merge_check();
        }
        if !pickup.is_under_way() && !tasks.has_runs() && !pulls.is_looking() {
            merge_checks.start_if_due(tick, tasks)?;
        }
        Ok(())
    }

    /// Hands the result of a background task to the part that waits for it.
    fn take_result(&mut self, done: Done) -> Result<(), FatalError> {
        let tick = &self.tick(self.context.clock.now());
        let store = &tick.context.store;
        match done {
            Done::Recovered(unfinished) => {
                self.phase = Phase::Flushing;
                store.make_effects_due()?;
                for active in unfinished {
                    self.tasks.run_active(&tick.config, active.into());
                }
            }
            Done::TokensRead(trouble) => {
                if self.tokens.were_read(tick, trouble)? {
                    self.try_everything_again()?;
                    self.pickup.poll_soon();
                }
            }
            Done::QueueRead(None) => {}
            Done::QueueRead(Some(queue)) => {
                self.holds.follow_queue(store, &queue, tick.now)?;
                self.holds.announce(&tick.context, self.tokens.trouble().is_some())?;
                self.evening.follow_queue(tick, &queue)?;
                self.pickup.queue_was_read(tick, &mut self.hours, queue)?;
            }
            Done::Found(found) => self.requests.found(tick, &mut self.pickup, found)?,
            Done::Claimed(ticket, claimed) => self.ticket_claimed(tick, &ticket, claimed)?,
            Done::Looked(repo, watcher, wanted, failure) => {
                if self.pulls.looked(&tick.context, &repo, watcher, failure) {
                    self.jobs.set_pull_feedback(&repo, &wanted);
                }
            }
            Done::JobStarted(request, start) => {
                self.jobs.started(tick, &mut self.tasks, request, start)?
            }
            Done::Worked(run) => self.run_left_off(tick, &store.existing_run(run)?)?,
            Done::LookedAtNight(None) => {}
            Done::LookedAtNight(Some((queue, check))) => {
                self.evening.follow_queue(tick, &queue)?;
                if let Some((opening, tonight)) = check {
                    self.evening.checked(tick, &mut self.jobs, opening, &tonight)?;
                }
            }
            Done::ResultsTried(repo, failure) => self.merge_checks.tried(tick, repo, failure),
            Done::MergesTried(pause) => self.merges.tried(tick, pause),
            Done::AlertsSent(channel, failure) => self.alerts.sent(tick, &channel, failure)?,
        }
        Ok(())
    }

    fn ticket_claimed(
        &mut self,
        tick: &Tick,
        ticket: &Ticket,
        claimed: Result<Option<Box<ActiveRun>>, RepoError>,
    ) -> Result<(), StoreError> {
        let context = &tick.context;
        if !matches!(claimed, Ok(Some(_))) {
            self.pickup.note_not_claimed(ticket);
        }
        match claimed {
            Ok(None) => {}
            Ok(Some(active)) => {
                self.requests.claim_ended(tick, &mut self.pickup, Ok(&active.run))?;
                self.tasks.run_active(&tick.config, active);
                self.holds.release(&context.store, &ticket.repo)?;
            }
            Err(RepoError::Waits(why)) => {
                tracing::info!("{} is passed over: {why}", ticket.key.label());
                self.requests.claim_ended(tick, &mut self.pickup, Err(&why.to_string()))?;
                match why {
                    WaitReason::Taken => self.pickup.skip_ahead(),
                    WaitReason::TooManyOpenPulls(_) => {
                        self.pickup.pass_over(&ticket.repo, why.to_string())
                    }
                    _ => {}
                }
            }
            Err(error) => {
                let hold = problems::hold(
                    &ticket.repo,
                    &error,
                    problems::report(context, &ticket.repo, &error),
                );
                self.requests.claim_ended(tick, &mut self.pickup, Err(&hold.reason))?;
                self.pickup.note_held();
                self.holds.claim_failed(&context.store, &hold, tick.now)?;
                self.holds.announce(context, self.tokens.trouble().is_some())?;
            }
        }
        Ok(())
    }

    /// Clears up after a run that has ended, or has to wait.
    fn run_left_off(
        &mut self,
        Tick { context, config, now, .. }: &Tick,
        run: &Run,
    ) -> Result<(), StoreError> {
        if run.status == RunStatus::Deferred
            && let Some(error) = context.setup_failures.error(&run.repo)
        {
            let hold = problems::hold(&run.repo, &error, problems::describe(context, &error));
            self.pickup.note_held();
            self.holds.claim_failed(&context.store, &hold, *now)?;
            self.holds.announce(context, false)?;
        }
        // More may have been said on its pull request meanwhile, or have happened below it.
        if run.status.has_ended() && (run.works_on_open_pull() || run.stacked_on.is_some()) {
            self.pulls.look_soon(Some(&run.repo));
        }
        if run.status.has_ended() && !run.is_subtask() {
            self.pickup.note_ended(run);
            fs::remove_dir_all(context.home.files_of(run.id)).ok();
        }
        self.pickup.note_deferred_runs(&context.store)?;
        let in_use: Vec<_> = context.store.unfinished_runs()?.iter().map(|run| run.id).collect();
        disk::prune_logs(&context.home, config.worker.max_logs_mb, &in_use);
        Ok(())
    }

    /// For when a person has acted, and may have mended what was in the way.
    fn try_everything_again(&mut self) -> Result<(), StoreError> {
        self.holds.try_again_now();
        self.alerts.try_again_now();
        self.merge_checks.try_again_now();
        self.context.setup_failures.forget_all();
        self.context.runners.forget_all();
        self.context.store.expire_base_failures(self.context.clock.now())?;
        self.jobs.start_afresh();
        self.pulls.look_soon(None);
        self.tasks.tickets.forget();
        self.context.store.make_effects_due()?;
        self.context.wake.notify_one();
        Ok(())
    }

    /// A timer for the next moment at which the clock alone can change something.
    fn timer(&self, tick: &Tick) -> Result<SleepTimer, StoreError> {
        let store = &self.context.store;
        let moments = store
            .pending_effects()?
            .into_iter()
            .map(|pending| pending.due_at)
            .chain(store.cooldowns(tick.now)?.into_iter().map(|cooldown| cooldown.until))
            .chain(store.paused_until()?)
            .chain(self.hours.schedule.next_change(tick.now).map(|change| change.at))
            .chain(self.pickup.next_poll(tick))
            .chain(self.pulls.moments(tick))
            .chain(self.alerts.moments())
            .chain(self.merge_checks.moments())
            .chain(self.merges.moment())
            .chain(self.evening.moment())
            .chain(self.jobs.moments(tick)?)
            .chain(self.parked.moments(tick)?)
            .chain(self.tokens.trouble().map(|trouble| trouble.retry_at));
        let is_quiet = !self.hours.is_open()
            && self.tasks.is_empty()
            && self.refusals.is_empty()
            && self.pickup.is_idle(tick.now);
        Ok(SleepTimer::until_first(self.context.clock.clone(), tick.now, moments, is_quiet))
    }
}

/// Passes on requests to cancel, takes suspended runs up, and starts the deliveries that are due.
fn tend_runs(tick: &Tick, tasks: &mut BackgroundTasks) -> Result<(), StoreError> {
    let store = &tick.context.store;
    for run in store.unfinished_runs()? {
        if run.cancel_requested {
            tasks.cancel(run.id);
        }
        let is_suspended = run.wait == Some(Wait::Suspended) && !tasks.has(run.id);
        if is_suspended
            && (run.cancel_requested
                || (tasks.has_room(&tick.config) && !tick.lacks_sandbox(&run.repo)))
        {
            tasks.run(&tick.config, &run, Entry::Resumed(run.clone().into()));
        }
    }
    for pending in store.pending_effects()? {
        if pending.is_due(tick.now) {
            tasks.deliver(&tick.config, pending.run);
        }
    }
    Ok(())
}
