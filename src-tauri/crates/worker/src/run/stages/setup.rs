//! Making the worktree ready for the agent: the ticket's files, submodules, and the repository's
//! set-up commands.

use nightjar_git::GitError;
use nightjar_model::run::{RunState, StageResult};

use super::StageContext;
use crate::run::{RunEnd, attachments, commands};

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
        worktree.start_merge(&state.target.base_tip).await?;
    }
    Ok(StageResult::Passed)
}

/// Sets a worktree up if it is new. What this leaves in it is nobody's work, and stays out of every
/// commit.
pub(in crate::run) async fn prepare_worktree(cx: &mut StageContext<'_>) -> Result<(), RunEnd> {
    let StageContext { run, repo, worktree, stop, .. } = *cx;
    let is_new = worktree.begin_use()?;
    if !is_new || run.is_read_only {
        return Ok(());
    }
    if worktree.path().join(".gitmodules").exists() {
        stop.unless_wanted(check_out_submodules(cx)).await??;
    }
    note_caches(cx).await?;
    if repo.settings.setup.is_empty() {
        return Ok(());
    }
    let start = repo.clone.tip(&run.branch).await?;
    let ran = commands::run_all(cx, &repo.settings.setup, "Setting up").await;
    worktree.ignore_new_files().await?;
    worktree.reset(&start).await?;
    match ran? {
        Some(failed) => Err(commands::end_run(cx, "set-up command", &failed)),
        None => Ok(()),
    }
}

async fn check_out_submodules(cx: &mut StageContext<'_>) -> Result<(), RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let base_tip = repo.context.store.run_state(run.id)?.target.base_tip;
    // These are an earlier attempt's or session's, and so an agent's, which must not steer the token.
    let changes = repo.clone.changes(&base_tip, &repo.clone.tip(&run.branch).await?).await?;
    if changes.iter().any(|file| [".gitmodules", ".lfsconfig"].contains(&file.path.as_str())) {
        cx.transcript
            .note("Submodules are not checked out, because this branch changes their settings");
        return Ok(());
    }
    cx.transcript.note("Checking out submodules");
    Ok(repo.origin().await?.check_out_submodules(worktree.path()).await?)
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
                 that git ignores, and the repository has no submodules"
            )
        });
    }
    Ok(())
}
