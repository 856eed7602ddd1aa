//! The repository's own commands: those that set a worktree up, and its checks.

use std::collections::VecDeque;

use nightjar_exec::{
    CommandSpec,
    process::{self, Ending},
};
use nightjar_model::{ci_log, text::clip, transcript::EventKind};

use super::{Claimed, Shortfall, Stop};
use crate::transcript::Transcript;

const TAIL_LINES: usize = 150;
const TAIL_LINE_CHARS: usize = 400;

pub(super) struct FailedCommand {
    pub line: String,
    pub status: String,
    /// The end of its output.
    pub tail: String,
}

impl FailedCommand {
    /// Keeps its output for the ticket, and says why the run ends. `role` is the kind of command.
    pub(super) fn end_run(&self, role: &str, claimed: &Claimed) -> Shortfall {
        let (Self { line, status, tail }, Claimed { run, project, worktree, .. }) = (self, claimed);
        // Where the worktree is on this machine is no reader's business.
        let output = ci_log::excerpt(&tail.replace(&format!("{}/", worktree.path().display()), ""));
        if let Err(error) = project.context.store.set_failed_output(run.id, &output) {
            return error.into();
        }
        let advice = if run.sandboxed && tail.to_lowercase().contains("read-only file system") {
            ". It tried to write outside the sandbox: add that folder to worker.sandbox_writable"
        } else {
            ""
        };
        Shortfall::Failed(format!("the {role} `{line}` ended with {status}{advice}"))
    }
}

/// What this leaves in the worktree is nobody's work, and stays out of every commit.
pub(super) async fn set_up(
    claimed: &Claimed,
    stop: &Stop,
    transcript: &mut Transcript,
) -> Result<(), Shortfall> {
    let Claimed { project, worktree, run, .. } = claimed;
    if worktree.path().join(".gitmodules").exists() {
        tokio::select! {
            done = check_out_submodules(claimed, transcript) => done?,
            why = stop.wanted() => return Err(why),
        }
    }
    let tracked = worktree.tracked_caches(&run.claim).await?;
    for folder in &project.repo.caches {
        transcript.note(if tracked.contains(folder) {
            format!("No cache is kept, because git tracks files in {folder}. Take it out of caches")
        } else if worktree.path().join(folder).is_dir() {
            format!("Took {folder} over from an earlier run")
        } else {
            format!("There is no {folder} from an earlier run. One is kept only if it is a real folder that git ignores, and the repository has no submodules")
        });
    }
    if project.repo.setup.is_empty() {
        return Ok(());
    }
    let start = project.clone.tip(&run.branch).await?;
    let ran = run_all(&project.repo.setup, "Setting up", claimed, stop, transcript).await;
    worktree.ignore_new_files().await?;
    worktree.reset(&start).await?;
    ran?.map_or(Ok(()), |failed| Err(failed.end_run("set-up command", claimed)))
}

async fn check_out_submodules(
    claimed: &Claimed,
    transcript: &mut Transcript,
) -> Result<(), Shortfall> {
    let Claimed { project, run, target, .. } = claimed;
    // These are an earlier attempt's or session's, and so an agent's, which must not steer the token.
    let changes =
        project.clone.changes(&target.base_tip, &project.clone.tip(&run.branch).await?).await?;
    if changes.iter().any(|file| [".gitmodules", ".lfsconfig"].contains(&file.path.as_str())) {
        transcript
            .note("Submodules are not checked out, because this branch changes their settings");
        return Ok(());
    }
    transcript.note("Checking out submodules");
    Ok(project.origin().await?.check_out_submodules(claimed.worktree.path()).await?)
}

/// Returns the first that fails.
pub(super) async fn run_all(
    lines: &[String],
    doing: &str,
    claimed: &Claimed,
    stop: &Stop,
    transcript: &mut Transcript,
) -> Result<Option<FailedCommand>, Shortfall> {
    let (worktree, credentials) = (&claimed.worktree, &claimed.project.context.credentials);
    for line in lines {
        stop.check()?;
        transcript.note(format!("{doing} with {line}"));
        let mut tail = VecDeque::new();
        let on_line = |_, printed: &str| {
            let printed = credentials.mask(printed);
            tail.drain(..tail.len().saturating_sub(TAIL_LINES - 1));
            tail.push_back(clip(&printed, TAIL_LINE_CHARS));
            transcript.record(EventKind::Output.saying(printed));
        };
        let command = CommandSpec::shell(line, worktree.path(), worktree.workspace.environment());
        let child = worktree.workspace.spawn(command).await?;
        match child.stream(&[], stop.wanted(), on_line).await? {
            Ending::Exited(status) if status.success() => {}
            Ending::Exited(status) => {
                // A shutdown signals the command too, and that is no fault of the work.
                stop.check()?;
                let (status, tail) = (process::describe(status), Vec::from(tail).join("\n"));
                return Ok(Some(FailedCommand { line: line.clone(), status, tail }));
            }
            Ending::Stopped(why) => return Err(why),
        }
    }
    Ok(None)
}
