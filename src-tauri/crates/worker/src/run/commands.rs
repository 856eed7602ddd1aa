//! The repository's own commands: those that set a worktree up, and its checks.

use std::collections::VecDeque;

use nightjar_exec::{
    CommandSpec,
    process::{self, Ending},
};
use nightjar_model::{
    ci_log,
    run::{FailedCommand, FailureCause},
    text::clip,
    transcript::EventKind,
};

use super::{RunEnd, stages::StageContext};

const TAIL_LINES: usize = 150;
const TAIL_LINE_CHARS: usize = 400;

/// Keeps what a failed command printed for the ticket, and says why the run ends. `role` is the
/// kind of command.
pub(super) fn end_run(cx: &StageContext<'_>, role: &str, failed: &FailedCommand) -> RunEnd {
    let StageContext { run, repo, worktree, .. } = *cx;
    let FailedCommand { line, status, tail } = failed;
    // Where the worktree is on this machine is no reader's business.
    let output = ci_log::excerpt(&tail.replace(&format!("{}/", worktree.path().display()), ""));
    if let Err(error) = repo.context.store.set_failed_output(run.id, &output) {
        return error.into();
    }
    let advice = if run.sandboxed && tail.to_lowercase().contains("read-only file system") {
        ". It tried to write outside the sandbox: add that folder to worker.sandbox_writable"
    } else {
        ""
    };
    RunEnd::failed_on(
        FailureCause::Command,
        line,
        format!("the {role} `{line}` ended with {status}{advice}"),
    )
}

/// Runs `lines` in order, and returns the first that fails. `doing` says in the transcript what
/// they are for.
pub(super) async fn run_all(
    cx: &mut StageContext<'_>,
    lines: &[String],
    doing: &str,
) -> Result<Option<FailedCommand>, RunEnd> {
    let StageContext { repo, worktree, stop, .. } = *cx;
    let transcript = &mut *cx.transcript;
    let credentials = &repo.context.credentials;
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
                let status = process::describe(status);
                let tail = Vec::from(tail).join("\n");
                return Ok(Some(FailedCommand { line: line.clone(), status, tail }));
            }
            Ending::Stopped(why) => return Err(why),
        }
    }
    Ok(None)
}
