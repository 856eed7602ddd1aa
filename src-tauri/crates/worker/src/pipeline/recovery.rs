//! Going on from where a worker died or was stopped.

use std::{collections::BTreeSet, fs, sync::Arc, time::Duration};

use chrono::TimeDelta;
use nightjar_model::{
    config::{Config, RepoName},
    notice::{Notice, NoticeKind, headline},
    run::{INTERRUPTED, Run, RunStatus},
};

use super::{
    Claimed, Handover, Shortfall, Start,
    close::{self, Telling},
};
use crate::{
    Context, Lock, StoreError, backlog, error::WorkError, git::Worktree, project::Project, tickets,
    transcript::Transcript,
};

const MAX_AGE_VARIABLE: &str = "WORKER_ORPHAN_MAX_AGE_HOURS";

/// Call while holding the home and before any run starts: whatever is running then is an orphan.
/// Returns the runs whose closure is to be completed.
pub(crate) async fn recover(
    context: &Arc<Context>,
    config: &Arc<Config>,
) -> Result<Vec<Claimed>, StoreError> {
    clear_abandoned_trials(context);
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
    let mut resumed = Vec::new();
    for run in orphans.into_iter().filter(is_half_done) {
        resumed.extend(resume(context, config, run).await?);
    }
    Ok(resumed)
}

fn is_half_done(run: &Run) -> bool {
    run.status == RunStatus::Running || run.is_suspended
}

/// Leaves a run whose agent has finished to the next start, as a crash would. Says whether it did.
pub(super) fn suspend_if_finished(
    Claimed { run, project, .. }: &Claimed,
) -> Result<bool, StoreError> {
    let context = &project.context;
    let Some(handover) = context.store.handover(run.id)? else { return Ok(false) };
    // Its closure has brought no worker down.
    context.store.set_handover(run.id, Some(&Handover { is_resumed: false, ..handover }))?;
    let reason =
        "Nightjar was stopped after the agent had finished. The run goes on at its next start";
    suspend(context, run, reason).map(|()| true)
}

fn suspend(context: &Arc<Context>, run: &Run, reason: &str) -> Result<(), StoreError> {
    tracing::warn!("Run {} waits: {reason}", run.id);
    Transcript::open(context, run.id).note(format!("Waiting: {reason}"));
    context.store.set_suspended(run.id, Some(reason))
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
pub(crate) async fn resume(
    context: &Arc<Context>,
    config: &Arc<Config>,
    mut run: Run,
) -> Result<Option<Claimed>, StoreError> {
    context.store.set_suspended(run.id, None)?;
    let is_old = context.clock.now() - run.started_at > max_age(context, config);
    let telling = if is_old { Telling::Nothing } else { Telling::UnlessMovedOn };
    let project = match Project::open(context, config, &run.repo).await {
        Ok(project) => project,
        Err(error) => {
            let kept = context.home.worktrees_of(&run.repo);
            let reason =
                format!("{INTERRUPTED}, and now {error}. The files are in {}", kept.display());
            return close::record(context, &run, &Shortfall::Failed(reason), telling)
                .map(|()| None);
        }
    };
    super::agent::recover_usage(&project, &run)?;
    let opening = async {
        project.require_sandbox(Some(&run)).await?;
        project.worktree(&run.branch).await
    };
    let opened = opening.await;
    if let (Err(why), false) = (&opened, run.cancel_requested) {
        let reason = format!("{why}. When that is mended, choose Run now or start Nightjar again");
        let title = headline(&run, "waits for a sandbox");
        context.post(&Notice { run: Some(run.id), ..NoticeKind::Hold.saying(&title, &reason) })?;
        return suspend(context, &run, &reason).map(|()| None);
    }
    let is_open = opened.is_ok();
    let worktree = opened.unwrap_or_else(|_| project.closed_worktree(&run.branch));
    match context.store.handover(run.id)?.filter(|_| worktree.path().exists() && is_open) {
        Some(handover)
            if !handover.is_resumed
                && !is_old
                && !run.cancel_requested
                && !tickets::has_moved_on(&project, &run).await.unwrap_or(false) =>
        {
            tracing::info!(
                "Run {} was stopped after its agent had finished, and is completed",
                run.id
            );
            if run.sandboxed && !worktree.workspace.is_sandboxed() {
                Transcript::open(context, run.id)
                    .note("The sandbox has been turned off, so the run goes on without it");
                context.store.note_unsandboxed(run.id)?;
                run.sandboxed = false;
            }
            let target = handover.target.clone();
            let start = Start::From(Handover { is_resumed: true, ..handover }.into());
            return Ok(Some(Claimed { run, project, worktree, target, start }));
        }
        Some(Handover { commit: Some(work), .. }) => drop(worktree.reset(&work).await),
        _ => {}
    }
    for line in project.stop_containers(&worktree).await {
        Transcript::open(context, run.id).note(line);
    }
    let shortfall = match (is_old, run.cancel_requested) {
        (true, _) => Shortfall::Failed(format!(
            "{INTERRUPTED}, too long ago for its ticket to be touched. The work is on {} in {}",
            run.branch,
            project.clone.path().display()
        )),
        (_, true) => Shortfall::cancelled(),
        _ => Shortfall::interrupted(),
    };
    let shortfall = close::save_work(&project, &run, shortfall).await;
    close::record(context, &run, &shortfall, telling).map(|()| None)
}

/// Git's locks, and every worktree that no running run has.
async fn clear_leftovers(
    context: &Arc<Context>,
    config: &Arc<Config>,
    repo: &RepoName,
    orphans: &[Run],
) -> Result<(), WorkError> {
    let project = Project::open(context, config, repo).await?;
    project.clone.clear_stale_locks().await?;
    backlog::let_go_of_leftovers(&project).await?;
    let folders = fs::read_dir(project.worktrees()).into_iter().flatten().flatten();
    let names =
        folders.filter(|it| it.path().is_dir()).filter_map(|it| it.file_name().into_string().ok());
    let names: BTreeSet<_> = names.map(|name| name.trim_start_matches('.').to_owned()).collect();
    for name in names.into_iter().filter(|name| !name.is_empty() && !name.ends_with(Worktree::KEPT))
    {
        let worktree = project.leftover_worktree(&name);
        let is_owner =
            |run: &&Run| run.repo == *repo && project.places(&run.branch).files == worktree.path();
        match orphans.iter().find(is_owner) {
            Some(run) if is_half_done(run) => {}
            Some(_) => worktree.remove().await?,
            None => worktree.clear_away().await?,
        }
    }
    Ok(())
}

/// A doctor that was interrupted leaves its clone. One that is still at work has a fresh one.
fn clear_abandoned_trials(context: &Context) {
    for trial in fs::read_dir(context.home.trials()).into_iter().flatten().flatten() {
        let age =
            trial.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > Duration::from_hours(2)) {
            fs::remove_dir_all(trial.path()).ok();
        }
    }
}
