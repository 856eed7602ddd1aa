//! Making the work ready to leave the machine. The outbox then pushes it.

use nightjar_git::Worktree;
use nightjar_model::{
    pull::PullRequestMode,
    run::{AgentReport, FailureCause, Run, RunState, StageResult},
};

use super::StageContext;
use crate::{
    backlog::{self, Scope},
    error::RepoError,
    repo::{OpenRepo, push},
    run::{RunEnd, stop},
};

pub(super) async fn run(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, worktree, stop, .. } = *cx;
    stop.unless_wanted(stop::require_still_wanted(repo, run)).await??;
    if run.is_read_only {
        repo.clone.set_branch(&run.branch, Some(&run.claim.commit)).await?;
    }
    if let Some(reason) = run.kind.job().missing_answer(&state.report) {
        return Err(RunEnd::failed(FailureCause::NoAnswer, reason));
    }
    // A subtask's commits are reworded and signed with those of its root.
    if !run.is_subtask() {
        push::reword_commits(repo, run).await?;
        repo.clone.unpushed(&run.branch, &run.claim.commit).sign().await?;
        let tip = repo.clone.tip(&run.branch).await?;
        repo.context.store.update_state(run.id, |state| state.move_to(tip))?;
    }
    if !run.is_backlog_task() {
        return Ok(StageResult::Passed);
    }
    let pull_request_mode = close_task(repo, run, worktree, &state.report).await?;
    Ok(StageResult::Reported(AgentReport { pull_request_mode, ..AgentReport::default() }))
}

/// Notes a backlog task's drift and adds its follow-up. Returns the kind of pull request that the
/// task asks for, which overrules the agent's word.
async fn close_task(
    repo: &OpenRepo,
    run: &Run,
    worktree: &Worktree,
    report: &AgentReport,
) -> Result<Option<PullRequestMode>, RepoError> {
    let store = &repo.context.store;
    // On the branch, where the agent may have brought the roadmap up to date.
    let tip = repo.clone.tip(&run.branch).await?;
    let reading = backlog::read(&repo.clone, &tip, Scope::OpenTasks);
    let (held, reading) = tokio::join!(backlog::in_hand(repo, run), reading);
    let task = held?.task;
    if let Ok(Some(reading)) = reading {
        store.set_drift(run.id, &reading.backlog.drift(&run.task_key, &task, &reading.roadmap))?;
    }
    if let Some(rest) = &report.follow_up {
        store.set_follow_up(run.id, backlog::add_follow_up(repo, run, rest).await?.as_str())?;
        worktree.reset(&repo.clone.tip(&run.branch).await?).await?;
    }
    Ok(task.pull_request_mode())
}
