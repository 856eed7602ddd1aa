//! Noticing that a pull request of ours was merged, closed or reopened.

use std::collections::HashMap;

use chrono::TimeDelta;
use nightjar_model::{
    issue::Column,
    pull::Pull,
    retry::{LastRun, Place},
    run::{PullEnd, Run, RunKind},
};

use nightjar_services::forges::Forge;

use crate::{
    Context, StoreError,
    error::WorkError,
    outbox::{Effect, News},
    project::Project,
};

/// The forge's list of those that have ended is short, so each is also asked about now and then.
const ONE_BY_ONE: TimeDelta = TimeDelta::hours(1);

/// By number.
pub(super) type Ends = HashMap<u32, PullEnd>;

/// Returns the ends that it has seen, which with `for_others` it looks for even if this machine has
/// nothing open. A forge that does not answer holds nothing up: the tickets go on waiting.
pub(super) async fn note_ends(project: &Project, for_others: bool) -> Result<Ends, StoreError> {
    let (context, mut ends) = (&project.context, Ends::new());
    let runs = context.store.runs_with_open_pulls(&project.repo.name)?;
    if (for_others || !runs.is_empty())
        && let Ok(Some(forge)) = project.forge().await
        && let Ok(mut pulls) = forge.recently_closed().await
    {
        if context.boards.is_due(&project.repo.name, ONE_BY_ONE, context.clock.now()) {
            for number in runs.iter().filter_map(|run| run.pr_number) {
                pulls.extend(forge.pull(number).await);
            }
        }
        for (run, pull) in runs.iter().filter_map(|run| {
            Some((run, pulls.iter().find(|it| Some(it.number) == run.pr_number)?))
        }) {
            end_pull(context, run, pull)?;
        }
        ends.extend(pulls.into_iter().filter_map(|pull| Some((pull.number, pull.end?))));
    }
    Ok(ends)
}

/// The machine that opened a pull request records its end, but may be away when that comes.
pub(crate) async fn follow_foreign_pull(project: &Project, last: &mut LastRun) {
    if let (Place::Released(_), Some(number), None) =
        (&last.place, last.attempt.pull, last.attempt.pull_end)
        && let Ok(Some(forge)) = project.forge().await
    {
        last.attempt.pull_end = forge.pull(number).await.ok().and_then(|pull| pull.end);
    }
}

/// Does nothing for one that is open.
pub(crate) fn end_pull(context: &Context, run: &Run, pull: &Pull) -> Result<(), StoreError> {
    let (release, back) =
        (Effect::Release { status: run.status }, Effect::MoveBack { from: Column::InReview });
    let effects = match (pull.end, run.kind == RunKind::Ticket && !run.board.tracker.is_backlog()) {
        (None, _) => return Ok(()),
        // Its next firing asks the forge itself, and may be moving the claim just now.
        _ if run.kind == RunKind::Automation => vec![Effect::Tidy],
        (Some(PullEnd::Declined(_)), true) => {
            vec![Effect::Report { news: News::Declined }, release, back]
        }
        (Some(PullEnd::Declined(_)), false) => vec![release],
        (Some(PullEnd::Merged), true) => vec![release, Effect::MoveToDone, Effect::Tidy],
        (Some(PullEnd::Merged), false) => vec![release, Effect::Tidy],
    };
    context.store.end_pull(run.id, pull, &effects)
}

/// Follows a pull request of ours that was closed, if it is open again. Returns the run that opened it.
pub(crate) async fn reopen_pull(
    project: &Project,
    forge: &dyn Forge,
    number: u32,
) -> Result<Option<Run>, WorkError> {
    let store = &project.context.store;
    let Some(run) = store.run_with_declined_pull(&project.repo.name, number)? else {
        return Ok(None);
    };
    if !forge.pull(number).await?.is_open() {
        return Ok(None);
    }
    let mut effects = Vec::new();
    // Otherwise the ticket is a later run's.
    if run.kind == RunKind::Ticket
        && store.latest_run(&run.board, &run.task_key)?.is_some_and(|it| it.id == run.id)
    {
        effects.push(Effect::Release { status: run.status });
        effects.extend((!run.board.tracker.is_backlog()).then_some(Effect::MoveToReview));
    }
    store.reopen_pull(run.id, &effects)?;
    Ok(store.run(run.id)?)
}
