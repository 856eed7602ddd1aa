//! Going on from where a worker died or was stopped.

use std::{collections::BTreeSet, fs, sync::Arc, time::Duration};

use chrono::TimeDelta;
use futures_util::future::join_all;
use nightjar_files::Lock;
use nightjar_git::Worktree;
use nightjar_model::{
    alert::{Alert, AlertKind, headline},
    config::Config,
    ids::RepoName,
    run::{Run, RunStatus, Wait, jobs::Publicity},
    runner::RunnerError,
};
use nightjar_runners::Owner;
use nightjar_store::StoreError;

use super::{ActiveRun, RunEnd, agent, finish};
use crate::{
    backlog,
    context::Context,
    error::RepoError,
    repo::{OpenRepo, runner, worktrees},
    tickets,
    transcript::Transcript,
};

const MAX_AGE_VARIABLE: &str = "WORKER_ORPHAN_MAX_AGE_HOURS";

/// Clears away what the last worker left, and returns the runs that can go on. Call it while holding
/// the home and before any run starts, so that whatever is running is an orphan.
pub(crate) async fn recover(
    context: &Arc<Context>,
    config: &Arc<Config>,
) -> Result<Vec<ActiveRun>, StoreError> {
    clear_abandoned_dry_runs(context);
    // The last worker's agents may still be on their way out, and writing.
    tokio::time::timeout(Duration::from_secs(15), Lock::wait_for(&context.home.reapers_lock()))
        .await
        .ok();
    let orphans = context.store.unfinished_runs()?;
    for repo in config.repos.iter().filter(|repo| context.home.clone_of(&repo.name).exists()) {
        if let Err(error) = clear_leftovers(context, config, &repo.name, &orphans).await {
            tracing::warn!(
                "What the last worker left in {} was not cleared away: {error}",
                repo.name
            );
        }
    }
    let half_done = Vec::from_iter(orphans.into_iter().filter(is_half_done));
    clear_containers(context, config, &half_done).await;
    let mut resumed = Vec::new();
    for run in half_done {
        resumed.extend(resume(context, config, run).await?);
    }
    Ok(resumed)
}

/// Brings the work of `runs` home from their containers, and removes all that have this home's label.
async fn clear_containers(context: &Arc<Context>, config: &Arc<Config>, runs: &[Run]) {
    let adopt = async |run: &Run| {
        let Ok(repo) = OpenRepo::open(context, config, &run.repo).await else { return };
        if let Some(line) = runner::adopt(&repo, &run.branch).await {
            Transcript::open(context, run.id).note(line);
        }
    };
    join_all(runs.iter().filter(|run| run.runner.is_some()).map(adopt)).await;
    let (owner, user) = (Owner::worker(&context.machine), context.environment());
    let user = user.without(config.token_variables());
    let remove = async |(name, settings)| {
        let removed = nightjar_runners::remove_all_of(&owner, settings, &user).await;
        if let Err(RunnerError::Refused { said, .. }) = removed {
            tracing::warn!("The runner {name} was not searched for old containers: {said}");
        }
    };
    join_all(config.runners.iter().map(remove)).await;
}

fn is_half_done(run: &Run) -> bool {
    run.status == RunStatus::Running || run.wait == Some(Wait::Suspended)
}

/// Leaves a run whose agent has finished to the next start, as a crash would.
pub(super) fn suspend_until_next_start(
    context: &Arc<Context>,
    run: &Run,
) -> Result<(), StoreError> {
    // This worker is stopping in good order, so the run has not brought it down.
    context.store.update_state(run.id, |state| state.was_recovered = false)?;
    let reason =
        "Nightjar was stopped after the agent had finished. The run goes on at its next start";
    suspend(context, run, reason)
}

fn suspend(context: &Arc<Context>, run: &Run, reason: &str) -> Result<(), StoreError> {
    tracing::warn!("Run {} waits: {reason}", run.id);
    Transcript::open(context, run.id).note(format!("Waiting: {reason}"));
    context.store.suspend(run.id, reason)
}

fn max_age(context: &Context, config: &Config) -> TimeDelta {
    let environment = context.environment();
    let written = environment.get(MAX_AGE_VARIABLE).map(|hours| hours.to_string_lossy());
    let hours = written.filter(|hours| !hours.trim().is_empty()).and_then(|hours| {
        let refuse = |_: &_| {
            tracing::warn!(
                "{MAX_AGE_VARIABLE} is not a whole number of hours, so the setting holds"
            )
        };
        hours.trim().parse::<u32>().inspect_err(refuse).ok()
    });
    TimeDelta::hours(hours.unwrap_or(config.worker.orphan_max_age_hours).into())
}

/// Takes up a run that is half done. `None` if it has ended instead, or has to wait for a sandbox.
pub(super) async fn resume(
    context: &Arc<Context>,
    config: &Arc<Config>,
    mut run: Run,
) -> Result<Option<ActiveRun>, StoreError> {
    let store = &context.store;
    store.set_running(run.id)?;
    let state = store.run_state(run.id)?;
    let is_old = context.clock.now() - run.started_at > max_age(context, config);
    let publicity = if is_old { Publicity::Nothing } else { Publicity::UnlessMovedOn };
    let repo = match OpenRepo::open(context, config, &run.repo).await {
        Ok(repo) => repo,
        Err(error) => {
            let kept = context.home.worktrees_of(&run.repo);
            let end = RunEnd::interrupted_for_good(&format!(
                "and now {error}. The files are in {}",
                kept.display()
            ));
            return finish::without_result(context, &run, &end, publicity).map(|()| None);
        }
    };
    agent::recover_usage(&repo, &run)?;

    match worktrees::open(&repo, &run.branch).await {
        // Its work cannot even be saved without one. A parked run has none to save.
        Err(why) if !run.cancel_requested && !state.is_parked() => {
            return wait_for_sandbox(context, &run, &why).map(|()| None);
        }
        Ok(worktree) if state.has_agent_finished() && worktree.path().exists() => {
            let may_go_on = !state.was_recovered
                && !is_old
                && !run.cancel_requested
                && !tickets::has_moved_on(&repo, &run).await.unwrap_or(false);
            if may_go_on {
                tracing::info!(
                    "Run {} was stopped after its agent had finished, and is completed",
                    run.id
                );
                store.update_state(run.id, |state| state.was_recovered = true)?;
                if run.sandboxed && !worktree.workspace.is_sandboxed() {
                    Transcript::open(context, run.id)
                        .note("The sandbox has been turned off, so the run goes on without it");
                    store.set_sandboxed(run.id, false)?;
                    run.sandboxed = false;
                }
                let brief = store.brief(run.id)?.unwrap_or_default();
                return Ok(Some(ActiveRun { run, repo, worktree, brief, attachments: Vec::new() }));
            }
            // What a check has left is not the agent's work, and is not to be saved.
            if let Some(commit) = &state.commit {
                worktree.return_to(commit).await.ok();
            }
        }
        _ => {}
    }

    for line in worktrees::stop_containers(&repo, &worktrees::closed(&repo, &run.branch)).await {
        Transcript::open(context, run.id).note(line);
    }
    let end = if is_old {
        RunEnd::interrupted_for_good(&format!(
            "too long ago for its ticket to be touched. The work is on {} in {}",
            run.branch,
            repo.clone.path().display()
        ))
    } else if run.cancel_requested {
        RunEnd::cancelled()
    } else {
        RunEnd::Interrupted
    };
    let end = finish::save_work(&repo, &run, end).await;
    finish::without_result(context, &run, &end, publicity).map(|()| None)
}

fn wait_for_sandbox(context: &Arc<Context>, run: &Run, why: &RepoError) -> Result<(), StoreError> {
    let reason = format!("{why}. When that is mended, choose Run now or start Nightjar again");
    let title = headline(run, "waits for a sandbox");
    context.post(&Alert { run: Some(run.id), ..AlertKind::Hold.saying(&title, &reason) })?;
    suspend(context, run, &reason)
}

/// Git's locks, and every worktree that no running run has.
async fn clear_leftovers(
    context: &Arc<Context>,
    config: &Arc<Config>,
    name: &RepoName,
    orphans: &[Run],
) -> Result<(), RepoError> {
    let repo = OpenRepo::open(context, config, name).await?;
    repo.clone.clear_stale_locks().await?;
    backlog::let_go_of_leftovers(&repo).await?;
    let folders = fs::read_dir(repo.worktrees()).into_iter().flatten().flatten();
    let names =
        folders.filter(|it| it.path().is_dir()).filter_map(|it| it.file_name().into_string().ok());
    let names: BTreeSet<_> = names.map(|name| name.trim_start_matches('.').to_owned()).collect();
    for name in names.into_iter().filter(|name| !name.is_empty() && !name.ends_with(Worktree::KEPT))
    {
        let worktree = worktrees::leftover(&repo, &name);
        let is_owner = |run: &&Run| {
            run.repo == repo.settings.name
                && worktrees::paths(&repo, &run.branch).files == worktree.path()
        };
        match orphans.iter().find(is_owner) {
            Some(run) if is_half_done(run) => {}
            Some(_) => worktree.remove().await?,
            None => worktree.clear_away().await?,
        }
    }
    Ok(())
}

/// A doctor that was interrupted leaves its clone. One that is still at work has a fresh one.
fn clear_abandoned_dry_runs(context: &Context) {
    for dry_run in fs::read_dir(context.home.dry_runs()).into_iter().flatten().flatten() {
        let age =
            dry_run.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > Duration::from_hours(2)) {
            fs::remove_dir_all(dry_run.path()).ok();
        }
    }
}
