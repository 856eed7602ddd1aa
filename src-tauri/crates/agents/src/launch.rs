//! What a turn is in every protocol: one or two starts of the agent's program, and the judging of its end.

use std::{
    io,
    path::{Path, PathBuf},
    process::ExitStatus,
};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use nightjar_exec::{CommandSpec, Workspace, process};
use nightjar_model::transcript::{Conversation, EventKind};
use tempfile::TempDir;

use crate::{
    background,
    command::{self, Variables},
    driver::{Progress, Turn, TurnEnd, TurnReport},
    error::AgentError,
    outcome::{OUTCOME_FILE, Outcome},
    state::{self, TurnState},
    vendor::Vendor,
};

/// Starts an agent's program, and speaks to it in one protocol.
#[async_trait]
pub(crate) trait Launcher: Sync {
    fn vendor(&self) -> &dyn Vendor;

    /// Begins the name of the turn's folder.
    fn folder_prefix(&self) -> &'static str {
        "agent-"
    }

    /// Variables for what no argument can give it. `folder` lasts as long as the turn.
    fn prepare(&self, turn: &Turn<'_>, folder: &Path) -> io::Result<Variables>;

    /// Runs the program once, until it has ended or has been stopped.
    async fn launch(
        &self,
        launch: Launch<'_>,
        state: &mut TurnState,
        stop: &mut BoxFuture<'_, ()>,
        on_progress: &mut (dyn FnMut(Progress) + Send),
    ) -> TurnReport;
}

/// One start of the agent's program. A turn has one or two.
#[derive(Clone, Copy)]
pub(crate) struct Launch<'a> {
    pub workspace: &'a dyn Workspace,
    pub turn: Turn<'a>,
    /// Lasts as long as the turn, and holds the outcome file.
    folder: &'a Path,
    /// What the launcher adds to the usual ones.
    variables: &'a Variables,
}

/// Runs the turn. An agent that leaves work running is started once more, to finish that work or to
/// say that it is done.
pub(crate) async fn run_turn(
    launcher: &dyn Launcher,
    workspace: &dyn Workspace,
    turn: Turn<'_>,
    on_progress: &mut (dyn FnMut(Progress) + Send),
    mut stop: BoxFuture<'_, ()>,
) -> TurnReport {
    let (folder, variables) = match prepare(launcher, &turn) {
        Ok(prepared) => prepared,
        Err(cause) => return TurnEnd::Failed(AgentError::Scratch(cause)).into(),
    };
    let launch = Launch { workspace, turn, folder: folder.path(), variables: &variables };
    let before = turn.conversation.map(|it| it.usage).unwrap_or_default();
    let mut state = TurnState { total: before, ..TurnState::default() };
    let first = launcher.launch(launch, &mut state, &mut stop, on_progress).await;
    let (TurnEnd::Failed(AgentError::LeftRunning(tasks)), Some(id)) =
        (&first.end, &first.conversation)
    else {
        return first;
    };
    let budget_usd = turn.budget_usd - first.usage.cost_usd.unwrap_or_default();
    if budget_usd <= 0.0 {
        return TurnReport { end: TurnEnd::Failed(AgentError::OverBudget), ..first };
    }

    let note = format!("The agent did not wait for {tasks}, so it is asked to finish its work");
    on_progress(Progress::Event(EventKind::Note.saying(note)));
    let conversation = Conversation { id: id.clone(), usage: before + first.usage };
    let prompt = background::reminder(tasks);
    let turn = Turn { prompt: &prompt, conversation: Some(&conversation), budget_usd, ..turn };
    let earlier_message = state.last_message;
    let mut state =
        TurnState { total: conversation.usage, is_reminded: true, ..TurnState::default() };
    let used = first.usage;
    let mut on_progress = |progress| match progress {
        Progress::Usage(more) => on_progress(Progress::Usage(used + more)),
        event => on_progress(event),
    };
    let mut second =
        launcher.launch(Launch { turn, ..launch }, &mut state, &mut stop, &mut on_progress).await;
    // A summary in the outcome file is whole already.
    if let TurnEnd::Finished(report) = &mut second.end
        && (report.summary.is_none() || report.summary == state.last_message)
    {
        report.summary = state::join_messages(earlier_message, report.summary.take());
    }
    TurnReport {
        end: second.end,
        usage: used + second.usage,
        conversation: second.conversation.or(first.conversation),
    }
}

/// Makes the turn's folder, and the variables that only this agent needs.
fn prepare(launcher: &dyn Launcher, turn: &Turn<'_>) -> io::Result<(TempDir, Variables)> {
    let folder = TempDir::with_prefix_in(launcher.folder_prefix(), turn.scratch)?;
    let variables = launcher.prepare(turn, folder.path())?;
    Ok((folder, variables))
}

impl Launch<'_> {
    pub(crate) fn outcome_file(&self) -> PathBuf {
        self.folder.join(OUTCOME_FILE)
    }

    /// It has only the arguments of the user's settings so far.
    pub(crate) fn command(&self) -> CommandSpec {
        command::for_turn(&self.turn, &self.outcome_file(), self.variables)
    }

    /// Decides how the turn ended, from the agent's events, its outcome file and its exit status.
    /// `status` is `None` if it gave its result and then had to be stopped.
    pub(crate) fn judge(&self, status: Option<ExitStatus>, state: &mut TurnState) -> TurnEnd {
        let in_file = Outcome::read(&self.outcome_file())
            .map(|outcome| if self.turn.is_review { outcome.of_review() } else { outcome })
            .and_then(|outcome| outcome.into_result(state.last_message.clone()));
        let judged = match (state.result.take(), in_file, status.filter(|it| !it.success())) {
            (Some(Err(error)), ..) | (_, Err(error @ AgentError::GaveUp(_)), _) => Err(error),
            (.., Some(status)) => Err(AgentError::Exited(match &state.last_stderr {
                Some(line) => format!("{}: {line}", process::describe(status)),
                None => process::describe(status),
            })),
            _ if !state.left_running.is_empty() => {
                Err(AgentError::LeftRunning(background::list(&state.left_running)))
            }
            (None, ..) => Err(AgentError::NoResult),
            (_, in_file, _) => in_file,
        };
        judged.map(Box::new).map_or_else(TurnEnd::Failed, TurnEnd::Finished)
    }
}
