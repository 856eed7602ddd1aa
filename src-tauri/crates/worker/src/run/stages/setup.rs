//! Making the worktree ready for the agent: the ticket's files, submodules, and the repository's
//! set-up commands.

use nightjar_files::Lock;
use nightjar_git::{GitError, Moment};
use nightjar_model::{
    packages::Logins,
    run::{FailedCommand, RunState, Stage, StageResult, Target, jobs::Destination},
};

use super::StageContext;
use crate::backlog;
use crate::repo::{base_results, sandbox, worktrees};
use crate::run::{
    RunEnd, attachments,
    base::{self, Base, BaseSetUp, Difference},
    blocked_hosts, commands, commits,
};

pub(super) async fn run(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, worktree, stop, .. } = *cx;
    let files = stop
        .unless_wanted(attachments::fetch(repo, cx.attachments, &worktree.paths, cx.transcript))
        .await??;
    repo.context.store.add_to_brief(run.id, &repo.context.credentials.mask(&files))?;
    cx.brief.push_str(&files);
    prepare_worktree(cx).await?;
    if run.policy().merges_base {
        let Target { base_tip, merge_base, .. } = &state.target;
        worktree.start_merge_from(base_tip, merge_base.as_ref()).await?;
        if let Some(opener) = run.parent.filter(|_| repo.source.is_none()) {
            let opener = repo.context.store.existing_run(opener)?;
            backlog::keep_done_task(repo, &opener, worktree, base_tip).await?;
        }
    }
    Ok(StageResult::Passed)
}

/// Sets a worktree up if it is new, or its container is. What this leaves in it is nobody's work, and stays out of every
/// commit.
pub(in crate::run) async fn prepare_worktree(cx: &mut StageContext<'_>) -> Result<(), RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let has_new_container = start_container(cx).await?;
    if run.is_read_only {
        return Ok(());
    } else if !worktree.is_unused() {
        return if has_new_container { set_up_again(cx).await } else { Ok(()) };
    }
    let failed = match Base::of(cx).await? {
        Some(base) => set_up_in_sandbox(cx, &base).await?,
        None => set_up_warm(cx).await?,
    };
    let Some(failed) = failed else {
        if !run.works_on_open_pull() {
            repo.context.setup_failures.forget(&run.repo);
        }
        if !repo.settings.verify.is_empty() {
            worktree.note_loose_files(Moment::AfterSetUp).await?;
        }
        return Ok(worktree.begin_use()?);
    };
    let end = commands::end_run(cx, "set-up command", &failed);
    Err(hold_if_base_is_at_fault(cx, end).await?)
}

/// Returns whether the worktree has a runner, and had no container until now.
async fn start_container(cx: &mut StageContext<'_>) -> Result<bool, RunEnd> {
    let StageContext { repo, worktree, stop, .. } = *cx;
    let Some(session) = worktrees::session(repo, worktree) else { return Ok(false) };
    if session.is_started().await {
        return Ok(false);
    }
    // The runner has a time limit of its own.
    let _held = stop.hold_clock();
    let place = stop.unless_wanted(session.start()).await??;
    cx.transcript.note(format!("The run's commands go to {place}"));
    Ok(true)
}

/// A run gives its container up when it waits or is interrupted, and with it what set-up had made.
/// The work stays. If that has broken set-up, the checks will tell the agent.
async fn set_up_again(cx: &mut StageContext<'_>) -> Result<(), RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    if repo.settings.setup.is_empty() {
        return Ok(());
    }
    if let Some(why) = worktree.gather(&run.claim.commit).await?.left_out {
        return Err(why.into());
    }
    worktree.remove_all_but_caches().await?;
    worktrees::copy_into(repo, worktree)?;
    let lines = &repo.settings.setup;
    let ran = commands::run_all(cx, &*worktree.workspace, lines, "Setting up again").await;
    worktree.ignore_new_files().await?;
    worktree.discard_unstaged().await?;
    worktree.note_loose_files(Moment::AfterSetUp).await?;
    if let Some(failed) = ran? {
        cx.transcript.note(format!("This time, set-up has ended with {}", failed.status));
    }
    Ok(())
}

/// Set-up that fails before any work has been done would fail for every ticket. So the repository
/// is held, and this run is put off.
async fn hold_if_base_is_at_fault(cx: &StageContext<'_>, end: RunEnd) -> Result<RunEnd, RunEnd> {
    let StageContext { run, repo, .. } = *cx;
    let RunState { stage, target, .. } = repo.context.store.run_state(run.id)?;
    let is_untouched_base = run.policy().destination == Destination::NewPull
        && stage == Stage::Setup
        && !target.is_stacked
        && commits::changes(repo, run, &target).await?.is_empty();
    if !is_untouched_base {
        return Ok(end);
    }
    let reason = format!(
        "on the untouched {}, {}. Mend that, or the repository's setup, then choose Run now",
        target.base,
        end.reason()
    );
    let blocked = blocked_hosts::advice(&repo.context.store.existing_run(run.id)?.blocked_hosts);
    base_results::note_failed_setup(repo, &target.base_tip, format!("{reason}{blocked}"));
    Ok(RunEnd::Deferred(reason))
}

/// A failure may be for want of a host, a login or a sound cache, all of which the base can supply.
async fn set_up_in_sandbox(
    cx: &mut StageContext<'_>,
    base: &Base,
) -> Result<Option<FailedCommand>, RunEnd> {
    if let Some(turn) = base.turn_if_hosts_are_unknown(cx).await? {
        return set_up_from_base(cx, base, turn).await;
    }
    if set_up_warm(cx).await?.is_none() {
        return Ok(None);
    }
    cx.transcript.note("Set-up has failed, so it is tried afresh");
    let turn = base::wait_for_turn(cx).await?;
    set_up_from_base(cx, base, turn).await
}

/// Sets up the base, and then the run's branch if that is another matter.
async fn set_up_from_base(
    cx: &mut StageContext<'_>,
    base: &Base,
    turn: Lock,
) -> Result<Option<FailedCommand>, RunEnd> {
    let StageContext { repo, worktree, .. } = *cx;
    let BaseSetUp { failed, logins } = base.set_up(cx, turn).await?;
    match (base.difference(cx).await?, logins) {
        (Difference::None, _) => return Ok(failed),
        // Without the logins it would only fail, and the packages are the same.
        (Difference::InCode, Logins::Given) if failed.is_none() => return Ok(None),
        (_, Logins::Given) => {
            cx.transcript.note("This branch differs from the base, so its set-up gets no logins")
        }
        (_, Logins::Withheld) => {}
    }
    // Set-up may count on finding nothing but its caches.
    worktree.remove_all_but_caches().await?;
    worktrees::copy_into(repo, worktree)?;
    sandbox::empty_home(repo, &worktree.paths).await?;
    set_up_branch(cx).await
}

async fn set_up_warm(cx: &mut StageContext<'_>) -> Result<Option<FailedCommand>, RunEnd> {
    note_caches(cx).await?;
    set_up_branch(cx).await
}

async fn set_up_branch(cx: &mut StageContext<'_>) -> Result<Option<FailedCommand>, RunEnd> {
    let StageContext { run, repo, worktree, stop, .. } = *cx;
    if worktree.path().join(".gitmodules").exists() {
        stop.unless_wanted(check_out_submodules(cx)).await??;
    }
    if repo.settings.setup.is_empty() {
        return Ok(None);
    }
    let start = repo.clone.tip(&run.branch).await?;
    let ran = commands::run_all(cx, &*worktree.workspace, &repo.settings.setup, "Setting up").await;
    worktree.ignore_new_files().await?;
    worktree.reset(&start).await?;
    ran
}

async fn check_out_submodules(cx: &mut StageContext<'_>) -> Result<(), RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let target = repo.context.store.run_state(run.id)?.target;
    let base_tip =
        if target.is_stacked { repo.fetch().await?.default_tip } else { target.base_tip };
    // These are a blocker's, an earlier attempt's or a session's, and so an agent's, which must not steer the token.
    let changes = repo.clone.changes(&base_tip, &repo.clone.tip(&run.branch).await?).await?;
    if changes.iter().any(|file| [".gitmodules", ".lfsconfig"].contains(&file.path.as_str())) {
        cx.transcript
            .note("Submodules are not checked out, because this branch changes their settings");
        return Ok(());
    }
    cx.transcript.note("Checking out submodules");
    Ok(worktrees::check_out_submodules(repo, worktree).await?)
}

/// Says in the transcript which of the repository's `caches` an earlier run has handed on.
async fn note_caches(cx: &mut StageContext<'_>) -> Result<(), GitError> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let tracked = worktree.tracked_caches(&run.claim.commit).await?;
    for folder in &repo.settings.caches {
        cx.transcript.note(if tracked.contains(folder) {
            format!("No cache is kept, because git tracks files in {folder}. Take it out of caches")
        } else if worktree.path().join(folder).is_dir() {
            format!("Took {folder} over from an earlier run")
        } else {
            format!(
                "There is no {folder} from an earlier run. One is kept only if it is a real folder \
                 that git ignores, it fits in worker.max_caches_mb, and the repository has no submodules"
            )
        });
    }
    Ok(())
}
