//! The stages of a plan, a file for each. A stage does its work and says how that went. It does not
//! know what comes next: `RunState::advance` decides that.

mod commit;
mod implement;
mod prove;
mod publish;
mod review;
mod setup;
#[cfg(test)]
mod tests;
mod verify;

use nightjar_git::Worktree;
use nightjar_model::run::{Run, RunState, Stage, StageResult};
use nightjar_services::trackers::Attachment;

use super::{RunEnd, RunLoop, Stop};
use crate::{repo::OpenRepo, transcript::Transcript};
pub(super) use setup::prepare_worktree;

/// What a stage works with.
pub(super) struct StageContext<'a> {
    pub run: &'a Run,
    pub repo: &'a OpenRepo,
    pub worktree: &'a Worktree,
    pub brief: String,
    pub attachments: &'a [Attachment],
    pub run_loop: &'a RunLoop,
    pub stop: &'a Stop,
    pub transcript: &'a mut Transcript,
}

/// Runs the stage that `state` is at. An error ends the run.
pub(super) async fn run(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<StageResult, RunEnd> {
    match state.stage {
        Stage::Setup => setup::run(cx, state).await,
        Stage::Implement => implement::run(cx, state).await,
        Stage::Commit => commit::run(cx, state).await,
        Stage::Verify => verify::run(cx, state).await,
        Stage::Prove => prove::run(cx, state).await,
        Stage::Review => review::run(cx, state),
        Stage::Publish => publish::run(cx, state).await,
    }
}
