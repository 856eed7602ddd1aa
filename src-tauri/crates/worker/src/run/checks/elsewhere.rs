//! Running checks on files other than the work's: the base, or a mixture of the two.
//!
//! They run in the run's own worktree, which has the packages and the build's files already.

use nightjar_model::{
    branch::CommitId,
    change::names_dependencies,
    evidence::{CheckResult, Checked},
};

use super::Subject;
use crate::{
    repo::base_results::{remember, remembered},
    run::{RunEnd, base, commands, stages::StageContext},
};

/// How `lines` end on `base`. The worktree is at `tip` before and after.
pub(in crate::run) async fn on_base(
    cx: &mut StageContext<'_>,
    base: &CommitId,
    tip: &CommitId,
    lines: &[String],
) -> Result<Vec<CheckResult>, RunEnd> {
    let StageContext { repo, worktree, stop, .. } = *cx;
    if let Some(known) = remembered(repo, base, lines)? {
        return Ok(known);
    }
    let _turn = base::wait_for_turn(cx).await?;
    if let Some(known) = remembered(repo, base, lines)? {
        return Ok(known);
    }
    let _aside = worktree.set_loose_files_aside().await?;
    let has_other_packages = !repo.settings.setup.is_empty()
        && repo.clone.deltas(base, tip).await?.iter().any(|it| names_dependencies(&it.path));
    if has_other_packages {
        worktree.detach_at(base).await?;
        let ran = set_up_again(cx).await;
        worktree.return_to(tip).await?;
        ran?;
    }
    let results = {
        let _held = stop.hold_clock();
        let subject = Subject::other(cx, Checked::Base, base);
        run_all(cx, base, tip, lines, subject).await?
    };
    if has_other_packages {
        let ran = set_up_again(cx).await;
        worktree.reset(tip).await?;
        ran?;
    }
    remember(repo, base, lines, &results)?;
    Ok(results)
}

/// If it fails, the checks will show what that means.
async fn set_up_again(cx: &mut StageContext<'_>) -> Result<(), RunEnd> {
    let StageContext { repo, worktree, .. } = *cx;
    commands::run_all(cx, &*worktree.workspace, &repo.settings.setup, "Setting up").await.map(drop)
}

/// Runs `lines` on the files of the commit `files`, and puts the worktree back at `tip` whatever
/// happens, so that those files are never taken for the agent's work.
pub(in crate::run) async fn run_all(
    cx: &mut StageContext<'_>,
    files: &CommitId,
    tip: &CommitId,
    lines: &[String],
    subject: Subject<'_>,
) -> Result<Vec<CheckResult>, RunEnd> {
    let worktree = cx.worktree;
    let running = async {
        worktree.detach_at(files).await?;
        let mut results = Vec::new();
        for line in lines {
            let ran = match subject.on {
                // The base's result is remembered, so it must be no flake.
                Checked::Base => super::run_with_retry(cx, line, subject).await?,
                _ => super::run_once(cx, &*worktree.workspace, line, subject).await?,
            };
            results.push(ran.result);
        }
        Ok(results)
    };
    let results = running.await;
    worktree.return_to(tip).await?;
    worktree.note_generated_files().await?;
    results
}
