//! Committing the agent's work, with the repository's hooks, and looking at what has been committed.

use nightjar_model::{
    branch::CommitId,
    run::{
        FailedCommand, FailureCause, Feedback, Run, RunState, StageResult, Target,
        jobs::IfUnchanged,
    },
};

use super::StageContext;
use crate::{
    repo::{OpenRepo, push_guard},
    run::{
        RunEnd,
        commits::{self, Author},
        hooks, team,
    },
};

pub(super) async fn run(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let mut tip = commits::commit(repo, run, worktree, Author::Agent).await?;
    let mut inspection = inspect(cx, &state.target, &tip).await?;
    let is_agents_work = !run.policy().starts_without_agent || state.repairs > 0;
    if matches!(inspection, Inspection::Sound) && is_agents_work && tip != run.claim.commit {
        if let Some(failed) = hooks::run(cx, state).await? {
            return Ok(StageResult::SendBack(Feedback::FailedCheck(failed)));
        }
        let fixed = repo.clone.tip(&run.branch).await?;
        if fixed != tip {
            tip = fixed;
            inspection = inspect(cx, &state.target, &tip).await?;
        }
    }
    Ok(match inspection {
        Inspection::Sound => StageResult::Committed(tip),
        Inspection::Unchanged => StageResult::Committed(run.claim.commit.clone()),
        Inspection::Faulty(failed) => StageResult::SendBack(Feedback::FailedCheck(failed)),
    })
}

pub(super) enum Inspection {
    Sound,
    /// Nothing has changed, which this job allows. The branch is back at the run's start.
    Unchanged,
    /// The agent can fix it.
    Faulty(FailedCommand),
}

/// Looks at the commit `tip`. An error is a fault for which the run ends.
pub(super) async fn inspect(
    cx: &StageContext<'_>,
    target: &Target,
    tip: &CommitId,
) -> Result<Inspection, RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let policy = run.policy();
    if policy.merges_base {
        require_finished_merge(repo, run, target, tip).await?;
    }
    if policy.if_unchanged != IfUnchanged::Check
        && commits::changes(repo, run, target).await?.is_empty()
    {
        if policy.if_unchanged == IfUnchanged::Fail {
            return Err(RunEnd::failed(FailureCause::NoChange, "the agent made no change"));
        }
        worktree.reset(&run.claim.commit).await?;
        return Ok(Inspection::Unchanged);
    }
    if let Some(blocker) = push_guard::blocker(repo, run).await? {
        return Err(RunEnd::failed_on(FailureCause::PushBlocked, &blocker, blocker.to_string()));
    }
    let unresolved = team::merge::unresolved_conflict(repo, run, tip).await?;
    Ok(unresolved.map_or(Inspection::Sound, Inspection::Faulty))
}

async fn require_finished_merge(
    repo: &OpenRepo,
    run: &Run,
    target: &Target,
    tip: &CommitId,
) -> Result<(), RunEnd> {
    let Target { base, base_tip, .. } = target;
    if !repo.clone.is_ancestor(base_tip, tip).await? {
        let reason = format!("the agent gave the merge of {base} up. Merge it yourself");
        return Err(RunEnd::failed(FailureCause::UnfinishedMerge, reason));
    }
    if let Some(file) = repo.clone.unresolved_file(tip, &[&run.claim.commit, base_tip]).await? {
        let reason = format!("the agent left conflict markers in {file}. Merge {base} yourself");
        return Err(RunEnd::failed_on(FailureCause::UnfinishedMerge, &file, reason));
    }
    Ok(())
}
