//! Noticing that a pull request of ours was merged, closed or reopened.

use std::collections::HashMap;

use nightjar_model::{
    claim::Attempt,
    pull::{Pull, PullEnd},
    retry::{LastRun, Place},
    run::{Effect, Run, TicketComment},
};
use nightjar_services::forges::Forge;
use nightjar_store::StoreError;

use super::stack::{self, Landing};
use crate::{context::Context, error::RepoError, repo::OpenRepo};

/// How pull requests have ended, by their numbers.
pub(crate) type PullEnds = HashMap<u32, PullEnd>;

/// How far a look for ended pull requests goes.
pub(crate) struct Reach {
    /// Whether to look even if this machine has none open.
    pub for_other_machines: bool,
    /// The forge's list of those that have ended is short, so now and then each is asked about.
    pub one_by_one: bool,
}

/// Asks the forge which have ended, and stores nothing. A forge that does not answer holds nothing
/// up: the tickets go on waiting.
pub(crate) async fn look(repo: &OpenRepo, reach: Reach) -> Result<PullEnds, StoreError> {
    let runs = repo.context.store.runs_with_open_pulls(&repo.settings.name)?;
    if (reach.for_other_machines || !runs.is_empty())
        && let Ok(Some(forge)) = repo.forge().await
        && let Ok(mut pulls) = forge.recently_closed().await
    {
        if reach.one_by_one {
            for number in runs.iter().filter_map(|run| run.delivered.pr_number) {
                pulls.extend(forge.pull(number).await);
            }
        }
        return Ok(pulls.into_iter().filter_map(|pull| Some((pull.number, pull.end?))).collect());
    }
    Ok(PullEnds::new())
}

/// Stores those of `ends` that are news. Each is asked about again, as it may have been reopened.
pub(crate) async fn record(repo: &OpenRepo, ends: &PullEnds) -> Result<(), StoreError> {
    let store = &repo.context.store;
    for run in store.runs_with_open_pulls(&repo.settings.name)? {
        if let Some(number) = run.delivered.pr_number.filter(|number| ends.contains_key(number))
            && let Ok(Some(forge)) = repo.forge().await
            && let Ok(pull) = forge.pull(number).await
        {
            end_pull(repo, &*forge, &run, &pull).await?;
        }
    }
    Ok(())
}

/// Adds to `last` the end of its pull request, if that is known and has not been stored yet.
pub(crate) fn apply(ends: &PullEnds, last: &mut LastRun) {
    let attempt = &mut last.attempt;
    attempt.pull_end = attempt.pull_end.or_else(|| if_final(attempt, *ends.get(&attempt.pull?)?));
}

/// A stacked pull request may have been merged into another, which only its own machine follows.
fn if_final(attempt: &Attempt, end: PullEnd) -> Option<PullEnd> {
    (!attempt.is_stacked || end != PullEnd::Merged).then_some(end)
}

/// Asks the forge about another machine's pull request. That machine records its end, but may be
/// away when that comes.
pub(crate) async fn follow_foreign_pull(repo: &OpenRepo, last: &mut LastRun) {
    if let (Place::Released(_), Some(number), None) =
        (&last.place, last.attempt.pull, last.attempt.pull_end)
        && let Ok(Some(forge)) = repo.forge().await
    {
        let pull = forge.pull(number).await.ok();
        last.attempt.pull_end = pull.and_then(|pull| if_final(&last.attempt, pull.end?));
    }
}

/// Stores the end of `run`'s pull request, with what follows from it. It does nothing for one that
/// is open.
pub(crate) async fn end_pull(
    repo: &OpenRepo,
    forge: &dyn Forge,
    run: &Run,
    pull: &Pull,
) -> Result<(), StoreError> {
    let Some(end) = pull.end else { return Ok(()) };
    let Context { store, clock, .. } = &*repo.context;
    let effects_of = |end| run.kind.job().effects_of_pull_end(run, end);
    if end != PullEnd::Merged {
        return store.end_pull(run.id, pull, &effects_of(end));
    }
    if let Some(head) = &run.head {
        // Whether it was merged as it was delivered counts among the outcomes.
        store.update_head(run.id, &head.latest, |it| it.latest.commit = pull.head_tip.clone())?;
    }
    match Landing::of(repo, forge, run, pull).await {
        Ok(Landing::Landed) => store.end_pull(run.id, pull, &effects_of(end)),
        // It counts as open, and is asked about again.
        Ok(Landing::Pending) | Err(_) => Ok(()),
        // Its ticket is not done, and waits as if the pull request had been closed.
        Ok(Landing::Stranded(branch)) => {
            stack::alert_stranded(repo, run, pull, &branch)?;
            let end = PullEnd::Declined(clock.now());
            let mut effects = effects_of(end);
            for effect in &mut effects {
                if let Effect::Report { comment } = effect {
                    *comment = TicketComment::Stranded(branch.clone());
                }
            }
            store.end_pull(
                run.id,
                &Pull { end: Some(end), merged_at: None, ..pull.clone() },
                &effects,
            )
        }
    }
}

/// Follows a pull request of ours that was closed, if it is open again. Returns the run that opened it.
pub(crate) async fn reopen_pull(
    repo: &OpenRepo,
    forge: &dyn Forge,
    number: u32,
) -> Result<Option<Run>, RepoError> {
    let store = &repo.context.store;
    let Some(run) = store.run_with_declined_pull(&repo.settings.name, number)? else {
        return Ok(None);
    };
    if !forge.pull(number).await?.is_open() {
        return Ok(None);
    }
    let mut effects = Vec::new();
    // Otherwise the ticket is a later run's.
    if run.policy().takes_ticket && store.latest_attempt(&run)? == run.id {
        effects.push(Effect::Release { status: run.status });
        effects.extend((!run.is_backlog_task()).then_some(Effect::MoveToReview));
    }
    store.reopen_pull(run.id, &effects)?;
    Ok(store.run(run.id)?)
}
