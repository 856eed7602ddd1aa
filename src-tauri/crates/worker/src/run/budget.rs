//! What an agent may spend in one turn.
//!
//! Agents that work at once each hold a share of the day, and of their tree's cap, so that together
//! they stay within both. Only the process that holds the home starts agents, so shares are kept in
//! its memory.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use nightjar_model::{
    ids::RunId,
    run::{FailureCause, Run},
    start_conditions::StartRefusal,
};
use tokio::sync::Notify;

use super::{RunEnd, stages::StageContext};
use crate::{
    delegation::budget::{Allowance, allowance},
    repo::OpenRepo,
};

const LEAST_USD: f64 = 0.0001;
/// A smaller part of a run's cap is not worth starting an agent for, if more may come free.
const SMALLEST_PART: f64 = 0.1;

/// The shares that agents hold now.
#[derive(Default)]
pub(crate) struct Shares {
    held: Mutex<HashMap<RunId, Held>>,
    has_room: Notify,
}

struct Held {
    root: RunId,
    /// What the agent has spent is in the store.
    unspent_usd: f64,
}

/// One agent's share. What it has not spent is free again when this is dropped.
pub(super) struct Share<'a> {
    pub usd: f64,
    /// What it means for the run if this is spent. `None` if the caps leave more than this share.
    pub when_spent: Option<RunEnd>,
    shares: &'a Shares,
    run: RunId,
}

/// How much of what is free an agent takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Portion {
    /// It leaves as much for each of the others that may start.
    Even,
    /// For one that has used up a share already.
    All,
}

/// What is left under each cap, in dollars.
#[derive(Clone, Copy)]
struct Left {
    /// Under the run's cap, and the budgets that its managers have set.
    own: f64,
    of_tree: f64,
    of_day: f64,
}

/// Takes a share for the run's next turn, and waits if the others hold all that is left.
pub(super) async fn reserve<'a>(
    cx: &mut StageContext<'a>,
    portion: Portion,
) -> Result<Share<'a>, RunEnd> {
    let StageContext { run, repo, run_loop, stop, .. } = *cx;
    let mut waiting = None;
    loop {
        let has_room = run_loop.shares.has_room.notified();
        if let Some(share) = run_loop.shares.take(repo, run, portion)? {
            return Ok(share);
        }
        waiting.get_or_insert_with(|| {
            cx.transcript.note("Waiting: the agents at work hold what is left of the budget");
            stop.hold_clock()
        });
        stop.unless_wanted(has_room).await?;
    }
}

/// Ends the run if its own cap or the day's is spent.
pub(super) fn require_some(repo: &OpenRepo, run: &Run) -> Result<(), RunEnd> {
    left(repo, run).map(drop)
}

/// With what it means for the run if that is spent.
fn left(OpenRepo { context, config, .. }: &OpenRepo, run: &Run) -> Result<(Left, RunEnd), RunEnd> {
    let day_cap = config.worker.max_usd_per_day.amount();
    let Allowance { usd: own, of_tree, when_spent } = allowance(context, config, run)?;
    let of_day = day_cap - context.store.spending(context.clock.now())?.usd;
    let when_spent = if of_day < own {
        RunEnd::Deferred(StartRefusal::SpendCap(day_cap).to_string())
    } else {
        RunEnd::failed(FailureCause::OverBudget, when_spent)
    };
    if own.min(of_day) > 0.0 {
        Ok((Left { own, of_tree, of_day }, when_spent))
    } else {
        Err(when_spent)
    }
}

impl Shares {
    fn take(
        &self,
        repo: &OpenRepo,
        run: &Run,
        portion: Portion,
    ) -> Result<Option<Share<'_>>, RunEnd> {
        let mut held = self.held();
        let (left, when_spent) = left(repo, run)?;
        let settings = &repo.config.worker;
        let at_once = if portion == Portion::Even { settings.max_concurrency.get() } else { 1 };
        let is_in_team =
            run.is_subtask() || repo.context.store.member(run.id)?.is_some_and(|it| it.is_staff());
        let in_tree = held.values().filter(|it| it.root == run.root_id());
        let in_tree = Others {
            at_once: if is_in_team { at_once } else { 1 },
            held_usd: in_tree.map(|it| it.unspent_usd).sum(),
        };
        let in_day = Others { at_once, held_usd: held.values().map(|it| it.unspent_usd).sum() };
        let smallest = settings.max_usd_per_run.amount().min(settings.max_usd_per_day.amount())
            * SMALLEST_PART;
        Ok(left.share(in_tree, in_day, smallest).map(|usd| {
            held.insert(run.id, Held { root: run.root_id(), unspent_usd: usd });
            let when_spent = (usd >= left.own.min(left.of_day)).then_some(when_spent);
            Share { usd: usd.max(LEAST_USD), when_spent, shares: self, run: run.id }
        }))
    }

    fn held(&self) -> MutexGuard<'_, HashMap<RunId, Held>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The agents that work under one cap.
#[derive(Clone, Copy)]
struct Others {
    /// How many may work at once, with the one that asks.
    at_once: u32,
    held_usd: f64,
}

impl Left {
    /// `None` if less than `smallest` is free, and more will be when another agent has ended.
    fn share(self, in_tree: Others, in_day: Others, smallest: f64) -> Option<f64> {
        let part = |left: f64, Others { at_once, held_usd }| {
            (left / f64::from(at_once)).max(smallest).min(left - held_usd)
        };
        let usd = self.own.min(part(self.of_tree, in_tree)).min(part(self.of_day, in_day));
        (usd >= smallest.min(self.own).min(self.of_day)).then_some(usd)
    }
}

impl Share<'_> {
    /// Call it once the store has that cost.
    pub(super) fn note_spent(&self, usd: f64) {
        if let Some(held) = self.shares.held().get_mut(&self.run) {
            held.unspent_usd = (self.usd - usd).max(0.0);
        }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.shares.held().remove(&self.run);
        self.shares.has_room.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What each of four agents gets, that start one after another.
    fn shares(of_day: f64, at_once: u32, is_one_tree: bool) -> Vec<f64> {
        let mut shares = Vec::new();
        for _ in 0..4 {
            let in_day = Others { at_once, held_usd: shares.iter().sum() };
            let in_tree = if is_one_tree { in_day } else { Others { at_once: 1, held_usd: 0.0 } };
            shares.extend(Left { own: 10.0, of_tree: 10.0, of_day }.share(in_tree, in_day, 1.0));
        }
        shares
    }

    #[test]
    fn agents_at_once_never_hold_more_than_is_left() {
        assert_eq!(shares(50.0, 4, false), [10.0; 4]);
        assert_eq!(shares(10.0, 4, false), [2.5; 4]);
        assert_eq!(shares(50.0, 4, true), [2.5; 4]);
        assert_eq!(shares(14.0, 1, false), [10.0, 4.0]);
        assert_eq!(shares(2.5, 4, false), [1.0, 1.0]);
        assert_eq!(shares(0.5, 4, false), [0.5]);
    }
}
