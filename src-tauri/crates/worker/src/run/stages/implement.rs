//! The agent's turn: the task itself, a fix for a failed check, or an answer to its team's mail.

use nightjar_model::run::{RunState, StageResult};

use super::StageContext;
use crate::run::{
    RunEnd,
    agent::{self, Assignment},
    prompt, team,
};

pub(super) async fn run(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, .. } = *cx;
    let store = &repo.context.store;
    let member = store.member(run.id)?;
    let task = match &member {
        Some(member) => team::prompt::whole(repo, run, member, &cx.brief),
        None => cx.brief.clone(),
    };
    let assignment = match (&state.failed_check, &member) {
        (Some(failed), _) => {
            cx.transcript.note(format!(
                "The check ended with {}, and goes back to the agent",
                failed.status
            ));
            // Whoever fixes a check has to know who did what.
            let task = task + &team::prompt::earlier(store, &store.mail(run.id)?)?;
            Assignment::new("fix", prompt::for_fix(&task, failed))
        }
        (None, Some(member)) => return team::take_turn(cx, member, &task).await,
        (None, None) => Assignment::new(run.policy().agent_stage, task),
    };
    agent::assign(cx, assignment).await.map(StageResult::Reported)
}
