//! The reasons to stop a run from outside.

use std::{convert::Infallible, time::Duration};

use nightjar_exec::Clock;
use nightjar_model::run::{FailureCause, Run};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::RunEnd;
use crate::{
    error::RepoError,
    home::disk,
    repo::{OpenRepo, worktrees},
    tickets,
};

/// Between two looks at a running ticket and at the disk, unless polling is faster.
const LOOK_INTERVAL: Duration = Duration::from_mins(1);

pub(crate) struct Stop {
    cancel: CancellationToken,
    shutdown: CancellationToken,
    trouble: watch::Sender<Option<RunEnd>>,
    is_clock_held: watch::Sender<bool>,
}

/// While it lasts, the run cannot time out. Afterwards it has its whole time.
pub(super) struct HeldClock<'a>(&'a Stop);

impl Drop for HeldClock<'_> {
    fn drop(&mut self) {
        self.0.is_clock_held.send_replace(false);
    }
}

impl Stop {
    pub(crate) fn new(cancel: CancellationToken, shutdown: CancellationToken) -> Self {
        Self {
            cancel,
            shutdown,
            trouble: watch::Sender::default(),
            is_clock_held: watch::Sender::default(),
        }
    }

    /// For what has a time limit of its own, such as another run that this one waits for.
    pub(super) fn hold_clock(&self) -> HeldClock<'_> {
        self.is_clock_held.send_replace(true);
        HeldClock(self)
    }

    async fn time_is_up(&self, clock: &dyn Clock, limit: Duration) {
        let mut is_held = self.is_clock_held.subscribe();
        loop {
            let is_running = !*is_held.borrow_and_update();
            tokio::select! {
                _ = is_held.changed() => {}
                () = clock.awake_for(limit), if is_running => return,
            }
        }
    }

    /// Ends when the run should stop, and says why.
    pub(super) async fn wanted(&self) -> RunEnd {
        let mut trouble = self.trouble.subscribe();
        loop {
            if let Err(why) = self.check() {
                return why;
            }
            tokio::select! {
                () = self.cancel.cancelled() => {}
                () = self.shutdown.cancelled() => {}
                _ = trouble.changed() => {}
            }
        }
    }

    pub(super) fn check(&self) -> Result<(), RunEnd> {
        match (self.cancel.is_cancelled(), self.shutdown.is_cancelled()) {
            (true, _) => Err(RunEnd::cancelled()),
            (_, true) => Err(RunEnd::Interrupted),
            _ => self.trouble.borrow().clone().map_or(Ok(()), Err),
        }
    }

    /// Waits for `work`, unless the run should stop first.
    pub(super) async fn unless_wanted<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> Result<T, RunEnd> {
        tokio::select! {
            biased;
            why = self.wanted() => Err(why),
            done = work => Ok(done),
        }
    }

    /// Stops the run if its time is up, its ticket is closed or taken over, or it fills the disk.
    pub(super) async fn keep_watch(&self, repo: &OpenRepo, run: &Run) -> Infallible {
        let clock = &repo.context.clock;
        let config = &repo.config;
        let looking = async {
            loop {
                clock.awake_for(config.defaults.poll_interval.min(LOOK_INTERVAL)).await;
                let looked = async {
                    require_disk(repo).await?;
                    require_still_wanted(repo, run).await
                };
                if let Err(why) = looked.await {
                    return why;
                }
            }
        };
        let limit = config.worker.agent_timeout;
        self.trouble.send_replace(Some(tokio::select! {
            why = looking => why,
            why = keep_claim(repo, run), if !run.is_subtask() => why,
            () = self.time_is_up(&**clock, limit) => RunEnd::failed(FailureCause::TimedOut, format!(
                "the run timed out after {}. Make the task smaller, or raise worker.agent_timeout",
                humantime::format_duration(limit),
            )),
        }));
        std::future::pending().await
    }
}

/// Ends only if another machine has taken the ticket. A remote that does not answer stops nothing.
async fn keep_claim(repo: &OpenRepo, run: &Run) -> RunEnd {
    loop {
        repo.context.clock.awake_for((repo.config.worker.claim_lease / 8).min(LOOK_INTERVAL)).await;
        if let Err(lost) = require_claim(repo, run).await {
            return lost;
        }
    }
}

/// Renews the run's claim, and ends the run if another machine has taken that over.
pub(super) async fn require_claim(repo: &OpenRepo, run: &Run) -> Result<(), RunEnd> {
    match tickets::renew_claim(repo, run).await {
        Err(lost @ RepoError::ClaimLost(_)) => Err(RunEnd::Cancelled(lost.to_string())),
        _ => Ok(()),
    }
}

/// Ends the run if its ticket or pull request is closed. A tracker that does not answer stops nothing.
pub(super) async fn require_still_wanted(repo: &OpenRepo, run: &Run) -> Result<(), RunEnd> {
    match tickets::is_withdrawn(repo, run).await {
        Ok(true) => {
            let what = if run.works_on_open_pull() { "pull request" } else { "ticket" };
            Err(RunEnd::Cancelled(format!("its {what} was closed during the run")))
        }
        _ => Ok(()),
    }
}

async fn require_disk(repo: &OpenRepo) -> Result<(), RunEnd> {
    // A run that has begun may use most of the room that a new one has to leave.
    let floor = repo.config.worker.min_free_disk_mb.bytes() / 4;
    if disk::free_bytes(&repo.context.home).is_some_and(|free| free < floor) {
        return Err(RunEnd::disk_is_full());
    }
    Ok(worktrees::require_room(repo).await?)
}
