//! Running the commit hooks that a repository keeps among its own files, in the run's workspace.

use std::{future::pending, io::Write};

use nightjar_files::AtPath;
use nightjar_git::CommitOptions;
use nightjar_model::{
    branch::CommitId,
    conventions::Hooks,
    evidence::{Blame, FindingKind},
    run::{FailedCommand, RunState},
    text::{code_span, pattern},
};
use tempfile::NamedTempFile;

use super::{
    RunEnd,
    checks::{self, CheckRun, Subject, elsewhere},
    commands, commit_message,
    commits::{self, Author},
    remarks,
    stages::StageContext,
};
use crate::repo::conventions;

/// A hook that fixes files may fail for that alone, and two may each need a pass.
const MAX_PASSES: u32 = 3;
/// As shells, pre-commit and Node.js say it.
const MISSING_TOOL: &str =
    r"(?m): (?:command )?not found$|^Executable .* not found|spawn \S+ ENOENT";

/// Runs them on the committed work, and commits what they fix. Returns a failure that the agent
/// is to mend. Any other becomes a finding.
pub(super) async fn run(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<Option<FailedCommand>, RunEnd> {
    let StageContext { run, repo, .. } = *cx;
    let has_hooks = repo.conventions(&state.target.base_tip).await?.hooks.manager.is_some();
    // A subtask's work goes through them with its root's.
    if !has_hooks || run.is_subtask() {
        return Ok(None);
    }
    repo.context.store.update_state(run.id, |state| {
        state.remarks.retain(|it| it.kind != FindingKind::HookFailed)
    })?;
    // The work may have replaced them. The proof will say so.
    let hooks = conventions::read(&repo.clone, &repo.clone.tip(&run.branch).await?).await?.hooks;
    if let Some(hook) = &hooks.before_commit
        && let Some(failed) = check_files(cx, state, hook).await?
    {
        return Ok(Some(failed));
    }
    if let Some(hook) = &hooks.of_message {
        check_message(cx, state, hook).await?;
    }
    Ok(None)
}

async fn check_files(
    cx: &mut StageContext<'_>,
    state: &RunState,
    hook: &String,
) -> Result<Option<FailedCommand>, RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let mut tip = repo.clone.tip(&run.branch).await?;
    let mut passes = 0;
    let CheckRun { result, failure } = loop {
        let ran = run_with_work_staged(cx, state, hook, &tip).await?;
        passes += 1;
        let has_fixed = commits::stage_what_tools_changed(run, worktree, &tip).await?.is_some();
        if has_fixed {
            cx.transcript.note("The hook has changed files. That is committed");
            tip = commits::commit(repo, run, worktree, Author::Tool).await?;
            note_commit(cx, &tip)?;
        }
        if ran.failure.is_none() || passes == MAX_PASSES || (passes > 1 && !has_fixed) {
            break ran;
        }
    };
    let Some(failed) = failure else { return Ok(None) };

    let ended = format!("{} ended with {}", code_span(&failed.line), failed.status);
    // On the base nothing is staged, so a hook may not even look for its tool there.
    if pattern(MISSING_TOOL).is_match(&failed.tail) {
        let text =
            format!("{ended}, for want of a program. Have the repository's `setup` install it.");
        remarks::add(repo, run, FindingKind::HookFailed.saying(text))?;
        return Ok(None);
    }
    let base = commits::proof_base(repo, run, &state.target, &tip).await?;
    let on_base = elsewhere::on_base(cx, &base, &tip, std::slice::from_ref(hook)).await?;
    let finding = match result.blame(&on_base) {
        Blame::Change(tests) if state.repairs < repo.config.worker.max_fix_rounds => {
            return Ok(Some(FailedCommand { tests, ..failed }));
        }
        Blame::Change(_) => FindingKind::HookFailed
            .saying(format!("{ended}, and the agent has not mended that."))
            .into_blocking(),
        Blame::Earlier => {
            FindingKind::HookFailed.saying(format!("{ended}. It fails on the base too."))
        }
    };
    remarks::add(repo, run, finding)?;
    Ok(None)
}

/// Such a hook looks at what is staged, so the branch goes back to before the work for a while.
async fn run_with_work_staged(
    cx: &mut StageContext<'_>,
    state: &RunState,
    hook: &str,
    tip: &CommitId,
) -> Result<CheckRun, RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let before = if run.is_backlog_task() {
        // The task's own file is no work, and no hook may change it.
        &run.claim.commit
    } else if run.policy().merges_base {
        &state.target.base_tip
    } else {
        commits::diff_base(run, &state.target)
    };
    let before = repo.clone.fork(before, tip).await?;
    note_commit(cx, tip)?;
    repo.clone.set_branch(&run.branch, Some(&before)).await?;
    let ran = checks::run_once(cx, &*worktree.workspace, hook, Subject::change(tip)).await;
    repo.clone.set_branch(&run.branch, Some(tip)).await?;
    if ran.is_err() {
        worktree.reset(tip).await?;
    }
    ran
}

/// Gives the last commit the first message that the hook accepts.
async fn check_message(
    cx: &mut StageContext<'_>,
    state: &RunState,
    hook: &str,
) -> Result<(), RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let current = worktree.last_message().await?;
    let style = &repo.conventions(&state.target.base_tip).await?.commits;
    for message in commit_message::candidates(style, &current, &run.task_key) {
        let message = repo.clone.signed_off(&message);
        if !accepts(cx, hook, &message).await? {
            continue;
        }
        if message.trim() != current.trim() {
            worktree.commit(&message, CommitOptions { amends: true, runs_hooks: false }).await?;
            let tip = repo.clone.tip(&run.branch).await?;
            note_commit(cx, &tip)?;
            repo.context.store.update_state(run.id, |state| state.own_commit = Some(tip))?;
        }
        return Ok(());
    }
    let text = format!(
        "{} refuses each message that Nightjar tried. If it wants a sign-off, set `sign_off` for the repository.",
        code_span(Hooks::as_typed(hook))
    );
    Ok(remarks::add(repo, run, FindingKind::HookFailed.saying(text))?)
}

async fn accepts(cx: &mut StageContext<'_>, hook: &str, message: &str) -> Result<bool, RunEnd> {
    let worktree = cx.worktree;
    let scratch = worktree.paths.scratch();
    let mut file = NamedTempFile::with_prefix_in("COMMIT_EDITMSG-", &scratch).at(&scratch)?;
    file.write_all(message.as_bytes()).at(&scratch)?;
    // Many hooks do not quote their argument, and the folders further up may have spaces.
    let beside = worktree.path().parent().and_then(|it| file.path().strip_prefix(it).ok());
    let line = format!("{hook} ../{}", beside.unwrap_or(file.path()).display());
    let failed = commands::run_one(
        cx,
        &*worktree.workspace,
        &line,
        "Checking the message",
        pending(),
        |_| {},
    )
    .await?;
    Ok(failed.is_none())
}

/// After a crash, the worktree goes back to this commit.
fn note_commit(cx: &StageContext<'_>, tip: &CommitId) -> Result<(), RunEnd> {
    Ok(cx.repo.context.store.update_state(cx.run.id, |state| state.commit = Some(tip.clone()))?)
}
