//! The repository's own commands: those that set a worktree up, and its checks.

use std::{collections::VecDeque, future::pending};

use nightjar_exec::{
    CommandSpec, Workspace,
    process::{self, Ending, ProcessError},
};
use nightjar_git::Worktree;
use nightjar_model::{
    ci_log,
    conventions::Hooks,
    run::{FailedCommand, FailureCause},
    text::clip,
    transcript::EventKind,
};

use super::{RunEnd, stages::StageContext};
use crate::repo::{OpenRepo, sandbox};

const TAIL_LINES: usize = 150;
const TAIL_LINE_CHARS: usize = 400;

/// Keeps what a failed command printed for the ticket, and says why the run ends. `role` is the
/// kind of command.
pub(super) fn end_run(cx: &StageContext<'_>, role: &str, failed: &FailedCommand) -> RunEnd {
    let StageContext { run, repo, worktree, .. } = *cx;
    let FailedCommand { line, status, tail, .. } = failed;
    let output = ci_log::excerpt(&without_folder(worktree, tail));
    if let Err(error) = repo.context.store.set_failed_output(run.id, &output) {
        return error.into();
    }
    let reason = format!(
        "the {role} `{line}` ended with {status}{}",
        sandbox_advice(repo, worktree, failed)
    );
    RunEnd::failed_on(FailureCause::Command, line, reason)
}

/// Where the worktree is on this machine is no reader's business, and differs from run to run.
pub(crate) fn without_folder(worktree: &Worktree, text: &str) -> String {
    let folders = [worktree.path(), worktree.path_inside()].into_iter();
    folders.fold(text.to_owned(), |text, it| text.replace(&format!("{}/", it.display()), ""))
}

/// What the sandbox may have to do with a failure. Only the user's own `line` is searched for
/// paths, so that no agent's output can talk them into opening a folder.
pub(crate) fn sandbox_advice(
    repo: &OpenRepo,
    worktree: &Worktree,
    FailedCommand { line, status, tail, .. }: &FailedCommand,
) -> String {
    let printed = tail.to_lowercase();
    let has_runner = repo.settings.runner.is_some();
    if !worktree.workspace.is_sandboxed() {
        String::new()
    } else if has_runner && *status == "exit code 127" {
        ". The runner's image may lack a program that it needs".into()
    } else if let Some(path) =
        sandbox::paths_out_of_reach(repo, line).first().filter(|_| !has_runner)
    {
        format!(". The sandbox lacks {path}: add that to worker.sandbox_readable")
    } else if printed.contains("read-only file system") && !has_runner {
        ". It tried to write outside the sandbox. Install tools yourself, and add to worker.sandbox_writable \
         only a folder from which nothing is run".into()
    } else if ["connection refused", "econnrefused"].iter().any(|it| printed.contains(it)) {
        ". If it needs a server on this machine, add localhost:PORT to allow_hosts".into()
    } else {
        String::new()
    }
}

/// Runs `lines` in order, and returns the first that fails. `doing` says in the transcript what
/// they are for.
pub(super) async fn run_all(
    cx: &mut StageContext<'_>,
    workspace: &dyn Workspace,
    lines: &[String],
    doing: &str,
) -> Result<Option<FailedCommand>, RunEnd> {
    for line in lines {
        if let Some(failed) = run_one(cx, workspace, line, doing, pending(), |_| {}).await? {
            return Ok(Some(failed));
        }
    }
    Ok(None)
}

/// Runs `line`, and returns how it has failed, if it has. It fails too if `deadline` ends first.
/// `read` gets each line that it prints.
pub(super) async fn run_one(
    cx: &mut StageContext<'_>,
    workspace: &dyn Workspace,
    line: &str,
    doing: &str,
    deadline: impl Future<Output = ()>,
    mut read: impl FnMut(&str) + Send,
) -> Result<Option<FailedCommand>, RunEnd> {
    let StageContext { repo, worktree, stop, .. } = *cx;
    let transcript = &mut *cx.transcript;
    stop.check()?;
    transcript.note(format!("{doing} with {}", Hooks::as_typed(line)));
    let on_line = |printed: String| {
        read(&without_folder(worktree, &printed));
        transcript.record(EventKind::Output.saying(printed));
    };
    let stopping = async {
        tokio::select! {
            _ = stop.wanted() => {}
            () = deadline => {}
        }
    };
    let failed = run_line(repo, worktree, workspace, line, stopping, on_line).await?;
    // A shutdown signals the command too, and that is no fault of the work.
    if failed.is_some() {
        stop.check()?;
    }
    Ok(failed)
}

/// The same with no run around it. `on_line` gets each line with its secrets masked.
pub(crate) async fn run_line(
    repo: &OpenRepo,
    worktree: &Worktree,
    workspace: &dyn Workspace,
    line: &str,
    stopping: impl Future<Output = ()>,
    mut on_line: impl FnMut(String) + Send,
) -> Result<Option<FailedCommand>, ProcessError> {
    let credentials = &repo.context.credentials;
    let mut tail = VecDeque::new();
    let on_line = |_, printed: &str| {
        let printed = credentials.mask(printed);
        tail.drain(..tail.len().saturating_sub(TAIL_LINES - 1));
        tail.push_back(clip(&printed, TAIL_LINE_CHARS));
        on_line(printed);
    };
    let child =
        workspace.spawn(CommandSpec::shell(line, worktree.path(), workspace.environment())).await?;
    let status = match child.stream(&[], stopping, on_line).await? {
        Ending::Exited(status) if status.success() => return Ok(None),
        Ending::Exited(status) => process::describe(status),
        Ending::Stopped(()) => "a time-out".into(),
    };
    // A secret may be spread over several lines.
    let tail = credentials.mask(&Vec::from(tail).join("\n"));
    Ok(Some(FailedCommand {
        line: Hooks::as_typed(line).to_owned(),
        status,
        tail,
        tests: Vec::new(),
    }))
}
