//! The dispatcher owns what runs. It sleeps until something happens, then looks at everything
//! again: settings, clock, store and marker. No decision rests on having seen an event.

mod attendance;
mod drain;
mod errands;
mod holds;
mod hours;
mod jobs;
mod lookout;
mod nap;
mod notices;
mod requests;
mod sessions;
mod settings;
mod status;
mod tokens;
mod watch;

use std::{collections::BTreeMap, sync::Arc};

use nightjar_model::{
    Timestamp,
    config::{Config, RepoName},
    gate::Refusal,
    notice::NoticeKind,
    queue::WaitReason,
    schedule::ChangeKind,
    status::Status,
};
use tokio::sync::watch::{Receiver, Sender};
use tokio_util::sync::CancellationToken;

use crate::{Context, Mode, StoreError, WorkerError, disk, error::WorkError};
use attendance::Attendance;
use drain::{Drain, Trigger};
use errands::{Errands, Turn};
use holds::Holds;
use hours::Hours;
use jobs::{Done, Jobs};
use lookout::Lookout;
use notices::is_worth_a_notice;
use requests::Requests;
use settings::Settings;
use tokens::Tokens;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Recovery needs to know the repositories.
    AwaitingSettings,
    Recovering,
    /// What the last worker owed goes out before any ticket is judged.
    Flushing,
    Working,
}

pub(crate) struct Dispatcher {
    context: Arc<Context>,
    mode: Mode,
    phase: Phase,
    shutdown: CancellationToken,
    finish: CancellationToken,
    tokens: Tokens,
    owes_summary: bool,
    /// Whether a deferred run is to be taken up, also outside the working windows.
    owes_resumption: bool,
    attendance: Attendance,
    settings: Settings,
    hours: Hours,
    holds: Holds,
    jobs: Jobs,
    lookout: Lookout,
    errands: Errands,
    refusal: Option<Refusal>,
    /// What stops some repositories, while others go on.
    stops: BTreeMap<RepoName, Refusal>,
    drain: Option<Drain>,
    requests: Requests,
    last_turns: BTreeMap<RepoName, u64>,
    last_trigger: Option<Trigger>,
    last_poll: Option<Timestamp>,
    parked_looked_at: Option<Timestamp>,
    catch_up_tries: u32,
    run_now_answer: Option<(String, Timestamp)>,
    tokens_generation: i64,
}

impl Dispatcher {
    pub(crate) async fn new(
        context: Arc<Context>,
        mode: Mode,
        shutdown: CancellationToken,
        finish: CancellationToken,
    ) -> Result<Self, StoreError> {
        let settings = Settings::load(&context.home);
        let schedule = settings.config().schedule(|| context.clock.zone());
        Ok(Self {
            hours: Hours::new(schedule, &context.store, context.clock.now())?,
            holds: Holds::load(&context.store)?,
            jobs: Jobs::new(context.clone(), shutdown.clone()),
            tokens_generation: context.store.tokens_generation()?,
            refusal: context.refusal(&settings.config()).await?,
            owes_resumption: context.store.has_deferred_run()?,
            stops: BTreeMap::new(),
            lookout: Lookout::default(),
            errands: Errands::default(),
            attendance: Attendance::default(),
            phase: Phase::AwaitingSettings,
            drain: None,
            requests: Requests::default(),
            last_turns: BTreeMap::new(),
            last_trigger: None,
            last_poll: None,
            parked_looked_at: None,
            catch_up_tries: 0,
            run_now_answer: None,
            context,
            mode,
            shutdown,
            finish,
            tokens: Tokens::default(),
            owes_summary: false,
            settings,
        })
    }

    pub(crate) fn config(&self) -> Receiver<Arc<Config>> {
        self.settings.good.subscribe()
    }

    pub(crate) fn current_status(&self) -> Result<Status, StoreError> {
        self.status(self.context.clock.now())
    }

    pub(crate) async fn run(mut self, status: Sender<Status>) -> Result<(), WorkerError> {
        self.log_banner();
        let mut outcome = self.dispatch(&status).await;
        // Whatever ended the loop, no agent is left running and no work is left unsaved.
        self.shutdown.cancel();
        while !self.jobs.is_empty() {
            let absorbed = self.jobs.next().await.and_then(|done| self.absorb(done));
            outcome = outcome.and(absorbed);
        }
        outcome.and_then(|()| Ok(self.sign_out()?))
    }

    async fn dispatch(&mut self, status: &Sender<Status>) -> Result<(), WorkerError> {
        let mut _watcher = watch::files(&self.context);
        loop {
            let has_reloaded = self.settings.reload(&self.context.home).await;
            if has_reloaded {
                // There may be a folder now that was not there before.
                _watcher = watch::files(&self.context);
            }
            let now = self.context.clock.now();
            disk::make_room_if_full(&self.context.home);
            if self.settings.has_loaded {
                disk::drop_unwanted_spares(&self.context.home, &self.settings.config());
            }
            self.reconcile(has_reloaded, now).await?;
            self.keep_awake_if_need_be(now);
            let mut nap = self.nap(now)?;
            status.send_replace(self.status(now)?);
            if (self.mode == Mode::Once || self.finish.is_cancelled()) && self.jobs.is_empty() {
                return Ok(());
            }
            tokio::select! {
                biased;
                () = self.shutdown.cancelled() => return Ok(()),
                done = self.jobs.next() => self.absorb(done?)?,
                () = self.context.wake.notified() => {}
                () = nap.take() => {}
            }
            self.attendance.was_awake_at(nap.awake_at);
        }
    }

    async fn reconcile(&mut self, has_reloaded: bool, now: Timestamp) -> Result<(), WorkerError> {
        let (context, config) = (self.context.clone(), self.settings.config());
        if let Some(end) = context.store.paused_until()?.filter(|end| *end <= now) {
            context.store.resume()?;
            // A window that fell into the pause was skipped on purpose, even if it was slept through.
            self.hours.cover(&context.store, end)?;
        }
        let is_asked = self.settings.has_loaded && self.take_new_requests(now)?;
        if has_reloaded || is_asked {
            context.doubt_sandbox();
            context.store.assume_logged_in()?;
        }
        self.ask_gate(&config).await?;
        if !self.settings.has_loaded {
            return Ok(());
        }
        if has_reloaded || self.phase == Phase::AwaitingSettings {
            self.post_lookouts();
            crate::errands::follow_settings(&context, &config)?;
        }
        if is_asked {
            self.try_everything_again()?;
        }
        if context.store.take_look_request()? {
            self.lookout.look_soon(None);
        }
        self.note_absence(now)?;
        let generation = context.store.tokens_generation()?;
        if std::mem::replace(&mut self.tokens_generation, generation) != generation || has_reloaded
        {
            context.credentials.doubt();
            self.tokens = Tokens::Unread;
            self.try_everything_again()?;
            self.poll_soon();
        }
        self.read_tokens_if_due(now);
        if let Some(queue) = context.glimpse.send_replace(None) {
            self.holds.release_mended(&context.store, &queue)?;
        }
        match self.hours.follow(config.schedule(|| context.clock.zone()), &context.store, now)? {
            Some(ChangeKind::Open) => self.poll_soon(),
            // Closing a window by an edit is worth a word only if something was done in it.
            Some(ChangeKind::Close) => {
                self.owes_summary = !has_reloaded || !self.unreported_runs(now)?.is_empty()
            }
            None => {}
        }
        self.post_summary_if_due(now)?;
        match self.phase {
            Phase::AwaitingSettings => {
                self.phase = Phase::Recovering;
                self.jobs.recover(config);
                return Ok(());
            }
            Phase::Recovering => return Ok(()),
            Phase::Flushing | Phase::Working => self.tend_runs(&config, now)?,
        }
        if self.phase == Phase::Working || !self.jobs.is_delivering() {
            self.phase = Phase::Working;
            self.wake_sessions(&config)?;
            self.serve_ticket_requests(now)?;
            self.look_at_pulls(now);
            self.begin_errand(Turn::BeforeTickets, now)?;
            // The first may end a drain, and so let the next begin.
            self.advance_drain(now)?;
            self.begin_drain_if_due(now)?;
            if self.drain.is_none() {
                self.begin_errand(Turn::AfterTickets, now)?;
            }
        }
        Ok(())
    }

    async fn ask_gate(&mut self, config: &Config) -> Result<(), StoreError> {
        let refusal = self.context.refusal(config).await?;
        if refusal.is_none() {
            self.note_stops(config)?;
        }
        match (std::mem::replace(&mut self.refusal, refusal.clone()), &refusal) {
            (before, Some(why)) if before != refusal => {
                tracing::info!("No agent will start: {why}");
                let matters_now = !matches!(why, Refusal::LowBattery(_)) || self.hours.is_open();
                if is_worth_a_notice(why) && matters_now {
                    self.context.post(
                        &NoticeKind::Hold.saying("No more tickets are taken", &why.to_string()),
                    )?;
                }
            }
            (Some(_), None) => {
                tracing::info!("Agents may start again");
                // It would go on saying that Run now is refused.
                self.run_now_answer = None;
                self.poll_soon();
            }
            _ => {}
        }
        Ok(())
    }

    fn note_stops(&mut self, config: &Config) -> Result<(), StoreError> {
        let before = std::mem::replace(&mut self.stops, self.context.stops(config)?);
        for (repo, why) in self.stops.iter().filter(|(repo, why)| before.get(repo) != Some(why)) {
            tracing::info!("No agent will start in {repo}: {why}");
            if is_worth_a_notice(why) {
                self.context
                    .post(&NoticeKind::Hold.saying(&format!("{repo} is held"), &why.to_string()))?;
            }
        }
        if before.keys().any(|repo| !self.stops.contains_key(repo)) {
            self.poll_soon();
        }
        Ok(())
    }

    /// Passes on requests to cancel, takes suspended runs up, and starts the deliveries that are due.
    fn tend_runs(&mut self, config: &Arc<Config>, now: Timestamp) -> Result<(), StoreError> {
        self.tend_sessions(config, now)?;
        for run in self.context.store.unfinished_runs()? {
            if run.cancel_requested {
                self.jobs.cancel(run.id);
            }
            let can_go_on = || self.has_room() && !self.lacks_sandbox(config, &run);
            if run.is_suspended && !self.jobs.has(run.id) && (run.cancel_requested || can_go_on()) {
                self.jobs.resume(config.clone(), run);
            }
        }
        for pending in self.context.store.pending_effects()? {
            if pending.is_due(now) {
                self.jobs.deliver(config.clone(), pending.run);
            }
        }
        Ok(())
    }

    fn absorb(&mut self, done: Done) -> Result<(), WorkerError> {
        let (context, now) = (self.context.clone(), self.context.clock.now());
        match done {
            Done::Recovered(unfinished) => {
                self.phase = Phase::Flushing;
                context.store.make_effects_due()?;
                for claimed in unfinished {
                    self.jobs.work(self.settings.config(), Box::new(claimed));
                }
            }
            Done::Looked(repo, watch, wanted, failure) => {
                self.looked(&repo, watch, &wanted, failure)
            }
            Done::Begun(errand, begun) => self.errand_begun(errand, begun, now)?,
            Done::Worked(run) | Done::Delivered(run) => {
                // More may have been said meanwhile.
                let run = context.store.existing_run(run)?;
                if run.kind.is_round() && run.status.has_ended() {
                    self.lookout.look_soon(Some(&run.repo));
                }
                if run.root.is_none() && run.status.has_ended() {
                    std::fs::remove_dir_all(context.home.files_of(run.id)).ok();
                }
                self.owes_resumption = context.store.has_deferred_run()?;
                let in_use: Vec<_> =
                    context.store.unfinished_runs()?.iter().map(|run| run.id).collect();
                disk::prune_logs(&context.home, self.settings.config().worker.max_logs_mb, &in_use);
            }
            Done::TokensRead(trouble) => self.tokens_were_read(trouble, now)?,
            Done::Surveyed(Some(queue)) => self.surveyed(queue, now)?,
            Done::Claimed(ticket, Ok(Some(claimed))) => {
                self.claim_ended(Ok(&claimed.run), now)?;
                self.jobs.work(self.settings.config(), claimed);
                self.holds.release(&context.store, &ticket.repo)?;
            }
            Done::Found(found) => self.found(found, now)?,
            Done::Claimed(ticket, Err(WorkError::Waits(why))) => {
                tracing::info!("{} is passed over: {why}", ticket.key.label());
                self.claim_ended(Err(&why.to_string()), now)?;
                if why == WaitReason::Taken {
                    self.break_step();
                }
            }
            Done::Claimed(ticket, Err(error)) => {
                let hold = context.hold_for(&ticket.repo, &error);
                self.claim_ended(Err(&hold.reason), now)?;
                self.drain.iter_mut().for_each(|it| it.shortfall = Some(drain::HELD.into()));
                self.holds.claim_failed(&context.store, &hold, now)?;
                self.announce_holds()?;
            }
            _ => {}
        }
        Ok(())
    }

    /// For when a person has acted, and may have mended what was in the way.
    fn try_everything_again(&mut self) -> Result<(), StoreError> {
        self.holds.try_again_now();
        self.errands.start_afresh();
        self.lookout.look_soon(None);
        self.context.boards.forget();
        self.context.store.make_effects_due()?;
        self.context.wake.notify_one();
        Ok(())
    }

    fn poll_soon(&mut self) {
        if self.mode == Mode::Resident {
            self.last_poll = None;
        }
    }
}
