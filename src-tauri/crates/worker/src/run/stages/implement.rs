//! The agent's turn: the task itself, a fix for what a later stage found, or an answer to its team's mail.

use nightjar_git::Moment;
use nightjar_model::run::{RunState, StageResult};

use super::StageContext;
use crate::run::{
    RunEnd,
    agent::{self, Assignment},
    handover, prompt, team,
};

pub(super) async fn run(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    if run.policy().is_recheck && !state.has_feedback() && !worktree.index().has_conflicts().await?
    {
        return Ok(StageResult::Skipped);
    }
    let store = &repo.context.store;
    let member = store.member(run.id)?;
    let mut task = match &member {
        Some(member) => team::prompt::whole(repo, run, member, &cx.brief),
        None => cx.brief.clone(),
    };
    if !run.is_read_only {
        let conventions = repo.conventions(&state.target.base_tip).await?;
        task += &handover::prompt(run.policy(), &run.task_key, conventions);
        if !repo.settings.verify.is_empty() {
            worktree.note_loose_files(Moment::BeforeTurn).await?;
        }
    }
    if !state.has_feedback() {
        return match &member {
            Some(member) => team::take_turn(cx, member, &task).await,
            None => agent::assign(cx, Assignment::new(run.policy().agent_stage, task))
                .await
                .map(StageResult::Reported),
        };
    }

    // Whoever mends the work has to know who did what.
    task += &team::prompt::earlier(store, &store.mail(run.id)?)?;
    let prompt = match &state.failed_check {
        Some(failed) => {
            cx.transcript.note(format!(
                "The check ended with {}, and goes back to the agent",
                failed.status
            ));
            prompt::for_fix(&task, failed)
        }
        None => {
            cx.transcript.note("The work has weakened its checks, and goes back to the agent");
            prompt::for_changed_checks(&task, &state.changed_checks)
        }
    };
    agent::assign(cx, Assignment::new("fix", prompt)).await.map(StageResult::Reported)
}
