//! Running the repository's checks. What passes is exactly what is committed.

use std::{collections::HashSet, path::Path};

use nightjar_model::{
    branch::CommitId,
    run::{
        Evidence, FailedCommand, FailureCause, Feedback, Proof, RunState, StageResult,
        jobs::IfUnchanged,
    },
    text::clip,
};

use super::{
    StageContext,
    commit::{self, Inspection},
};
use crate::{
    backlog,
    run::{RunEnd, commands, commits},
};

/// A formatter and a linter may each need a pass to settle what the other has changed.
const MAX_PASSES: u32 = 3;
const SUBJECT_OF_FIXES: &str = "Apply what the checks changed";

/// What passing checks change in tracked files, as a formatter does, is committed and checked in
/// its turn.
pub(super) async fn run(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let commands = &repo.settings.verify;
    let agents_work = repo.clone.tip(&run.branch).await?;
    let is_unchanged =
        agents_work == run.claim.commit && run.policy().if_unchanged == IfUnchanged::Report;
    if commands.is_empty() || is_unchanged {
        return Ok(StageResult::Skipped);
    }
    let mut tip = agents_work.clone();
    let mut passes = 0;
    loop {
        let changed = match run_once(cx, &tip).await? {
            Pass::Failed(failed) => {
                return Ok(StageResult::SendBack(Feedback::FailedCheck(failed)));
            }
            Pass::Changed(file) => file,
            Pass::Clean => {
                let proof = Proof::ChecksPassed { commands: commands.clone() };
                return Ok(StageResult::Proved(Evidence { commit: tip, proof }));
            }
        };
        passes += 1;
        if passes == MAX_PASSES {
            worktree.reset(&agents_work).await?;
            let reason = format!(
                "the checks change {changed} each time they run, so no commit is the one that passed. \
                 Have git ignore that file, or have the check restore it"
            );
            return Err(RunEnd::failed_on(FailureCause::UnstableChecks, &changed, reason));
        }
        cx.transcript
            .note(format!("The checks changed {changed}. That is committed, and they run again"));
        tip = commits::commit(repo, run, worktree, SUBJECT_OF_FIXES).await?;
        match commit::inspect(cx, &state.target, &tip).await? {
            Inspection::Sound => {}
            Inspection::Unchanged => return Ok(StageResult::Committed(run.claim.commit.clone())),
            Inspection::Faulty(failed) => {
                return Ok(StageResult::SendBack(Feedback::FailedCheck(failed)));
            }
        }
    }
}

/// How one run of all the checks went.
enum Pass {
    Clean,
    /// They passed, but changed this tracked file and perhaps more. The changes stay in the worktree.
    Changed(String),
    Failed(FailedCommand),
}

async fn run_once(cx: &mut StageContext<'_>, tip: &CommitId) -> Result<Pass, RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let ran = commands::run_all(cx, &*worktree.workspace, &repo.settings.verify, "Checking").await;
    let mut changed = Vec::new();
    if matches!(ran, Ok(None)) {
        // The task's own file is always committed as it was claimed.
        let is_work = |path: &String| !backlog::is_bookkeeping(path, &run.task_key);
        changed = worktree.changed_since(tip).await?.into_iter().filter(is_work).collect();
    }
    // Whatever else a check leaves behind is not the agent's work, and must not be rescued as such.
    if changed.is_empty() {
        worktree.reset(tip).await?;
    } else {
        // A check that renames or generates source leaves new files that its changes need.
        let kinds: HashSet<_> = changed.iter().filter_map(|it| Path::new(it).extension()).collect();
        let is_source = |new: &str| Path::new(new).extension().is_some_and(|it| kinds.contains(it));
        worktree.stage_untracked(is_source).await?;
        worktree.remove_untracked().await?;
    }
    worktree.note_generated_files().await?;
    Ok(match (ran?, changed.first()) {
        (Some(failed), _) => Pass::Failed(failed),
        (None, Some(file)) => Pass::Changed(clip(file, 200)),
        (None, None) => Pass::Clean,
    })
}
