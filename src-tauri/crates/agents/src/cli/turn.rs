//! Runs a CLI for one turn: starts it, reads its lines, stops it if need be, and judges its end.

use std::{io, path::PathBuf, process::ExitStatus, sync::Mutex, time::Duration};

use futures_util::future::BoxFuture;
use nightjar_exec::{
    CommandSpec, Workspace,
    process::{self, Ending, Pipe},
};
use nightjar_model::{
    network::{AllowReason, web_addresses_in},
    run::Billing,
    text::{clip, one_line},
    transcript::{Conversation, EventKind, Usage},
};
use tempfile::TempDir;
use tokio::sync::watch;

use super::{
    adapter::{self, CliAdapter, TOKEN_VARIABLE, Variables},
    background,
    state::{self, TurnState},
};
use crate::{
    driver::{PICTURES_FOLDER, PROGRESS_FILE, Progress, Turn, TurnEnd, TurnReport},
    error::AgentError,
    login::Login,
    outcome::{OUTCOME_FILE, Outcome},
    spending,
};

/// How long an agent may take to exit once it has given its result and has nothing running.
const EXIT_TIMEOUT: Duration = Duration::from_secs(15);

/// Why the agent's program was stopped.
enum StopCause {
    Caller,
    Stalled,
    Overspent,
}

/// One start of the agent's program. A turn has one or two.
#[derive(Clone, Copy)]
struct Launch<'a> {
    adapter: &'a dyn CliAdapter,
    workspace: &'a dyn Workspace,
    turn: Turn<'a>,
    /// Lasts as long as the turn, and holds the outcome file.
    folder: &'a TempDir,
    /// What the adapter adds to the usual ones.
    variables: &'a Variables,
}

/// Runs the turn. An agent that leaves work running is started once more, to finish that work or to
/// say that it is done.
pub(super) async fn run(
    adapter: &dyn CliAdapter,
    workspace: &dyn Workspace,
    turn: Turn<'_>,
    mut on_progress: impl FnMut(Progress),
    mut stop: BoxFuture<'_, ()>,
) -> TurnReport {
    let (folder, variables) = match prepare(adapter, &turn) {
        Ok(prepared) => prepared,
        Err(cause) => return TurnEnd::Failed(AgentError::Scratch(cause)).into(),
    };
    let launch = Launch { adapter, workspace, turn, folder: &folder, variables: &variables };
    let before = turn.conversation.map(|it| it.usage).unwrap_or_default();
    let mut state = TurnState { total: before, ..TurnState::default() };
    let first = launch.run(&mut state, &mut stop, &mut on_progress).await;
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
    let on_progress = |progress| match progress {
        Progress::Usage(more) => on_progress(Progress::Usage(used + more)),
        event => on_progress(event),
    };
    let mut second = Launch { turn, ..launch }.run(&mut state, &mut stop, on_progress).await;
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
fn prepare(adapter: &dyn CliAdapter, turn: &Turn<'_>) -> io::Result<(TempDir, Variables)> {
    let prefix = if adapter.prints_events() { "agent-" } else { spending::FOLDER_PREFIX };
    let folder = TempDir::with_prefix_in(prefix, turn.scratch)?;
    let variables = adapter.prepare(turn, folder.path())?;
    Ok((folder, variables))
}

impl Launch<'_> {
    async fn run(
        self,
        state: &mut TurnState,
        stop: &mut BoxFuture<'_, ()>,
        on_progress: impl FnMut(Progress),
    ) -> TurnReport {
        let Self { adapter, workspace, turn, .. } = self;
        let on_progress = Mutex::new(on_progress);
        let report = |progress| {
            if let Ok(mut on_progress) = on_progress.lock() {
                on_progress(progress);
            }
        };
        let (set_timeout, timeout) = watch::channel(None);
        let mut last_stderr = None;
        let on_line = |pipe, line: &str| {
            let line = (turn.mask)(line);
            if pipe == Pipe::Stderr && !line.is_empty() {
                last_stderr = Some(one_line(&clip(&line, 300)));
            }
            self.read_line(pipe, line, state, report);
            // Any line ends a silence, but none extends the time to exit after a result.
            let limit = self.time_after_result(state);
            set_timeout.send_if_modified(|before| {
                std::mem::replace(before, limit) != limit || limit.is_none()
            });
        };
        let outcome_file = self.outcome_file();
        let mut usage_in_file = Usage::default();
        let stop = async {
            let on_change = |usage| report(Progress::Usage(usage));
            let overspent =
                spending::follow(&outcome_file, turn.budget_usd, &mut usage_in_file, on_change);
            tokio::select! {
                () = stop => StopCause::Caller,
                () = self.stall(timeout) => StopCause::Stalled,
                () = overspent, if !adapter.prints_events() => StopCause::Overspent,
            }
        };
        let running = async {
            let child = workspace.spawn(self.command()).await?;
            child.stream(turn.prompt.as_bytes(), stop, on_line).await
        };
        let ending = running.await;

        if !adapter.prints_events() {
            state.usage = spending::read(&outcome_file, usage_in_file);
        }
        let has_reported_all = match &ending {
            Ok(Ending::Exited(status)) => {
                adapter.on_exit(*status, turn.login, state);
                state.result.is_some() || (!adapter.prints_events() && status.code().is_some())
            }
            _ => matches!(state.result, Some(Ok(()))),
        };
        // It may have been waiting for an answer that is paid for all the same.
        if !has_reported_all && state.result.is_none() && state.conversation.is_some() {
            state.unreported.note_answer(0);
        }
        let mut usage = self.charged(state);
        usage.cost_is_partial |= !has_reported_all && !usage.cost_is_estimate;
        let mut end = match ending {
            Err(error) => TurnEnd::Failed(error.into()),
            Ok(Ending::Stopped(StopCause::Caller)) => TurnEnd::Stopped,
            Ok(Ending::Stopped(StopCause::Overspent)) => TurnEnd::Failed(AgentError::OverBudget),
            Ok(Ending::Stopped(StopCause::Stalled)) if state.result.is_none() => {
                TurnEnd::Failed(AgentError::Silent(turn.silence_limit))
            }
            Ok(Ending::Stopped(StopCause::Stalled)) => self.judge(None, None, state),
            Ok(Ending::Exited(status)) => self.judge(Some(status), last_stderr, state),
        };
        // An agent that never began may not know a flag. Only then is its version worth the wait.
        let never_began = state.conversation.is_none()
            && matches!(end, TurnEnd::Failed(AgentError::Exited(_) | AgentError::NoResult));
        if never_began && let Some(too_old) = adapter::too_old(adapter, workspace, turn.login).await
        {
            end = TurnEnd::Failed(too_old.into());
        }
        TurnReport { end, usage, conversation: state.conversation.clone() }
    }

    /// What the agent has reported, and on a metered key an estimate for the rest.
    fn charged(&self, state: &TurnState) -> Usage {
        let Login { billing, agent, .. } = self.turn.login;
        if *billing != Some(Billing::Metered) || !self.adapter.prints_events() {
            return state.usage;
        }
        let usage = state.unreported.added_to(state.usage, state.cached_input_tokens, agent.prices);
        if !self.adapter.keeps_to_budget() {
            return usage;
        }
        let most = self.turn.budget_usd.max(state.usage.cost_usd.unwrap_or_default());
        Usage { cost_usd: usage.cost_usd.map(|usd| usd.min(most)), ..usage }
    }

    fn outcome_file(&self) -> PathBuf {
        self.folder.path().join(OUTCOME_FILE)
    }

    fn command(&self) -> CommandSpec {
        let turn = &self.turn;
        let command =
            adapter::command(turn.login, turn.worktree).args(self.adapter.arguments(turn));
        let mut hosts = command.hosts;
        let mut environment = command
            .environment
            .with("NIGHTJAR_TASK", turn.task.as_str())
            .with("NIGHTJAR_RUN", turn.run.to_string())
            .with("NIGHTJAR_STAGE", turn.stage)
            .with("NIGHTJAR_BUDGET_USD", turn.budget_usd.to_string())
            .with("NIGHTJAR_OUTCOME", self.outcome_file())
            .with("NIGHTJAR_PICTURES", turn.scratch.join(PICTURES_FOLDER))
            .with("NIGHTJAR_PROGRESS", turn.scratch.join(PROGRESS_FILE));
        if let Some(effort) = turn.effort {
            environment = environment.with("NIGHTJAR_EFFORT", effort.to_string());
        }
        for (name, value) in self.variables {
            environment = environment.with(name, value);
        }
        if let Some(tools) = turn.tools {
            let exempt =
                ["NO_PROXY", "no_proxy"].iter().filter_map(|name| environment.get(name)?.to_str());
            let exempt = exempt.chain(["127.0.0.1"]).collect::<Vec<_>>().join(",");
            environment = environment
                .with("NIGHTJAR_MCP_URL", tools.url)
                .with(TOKEN_VARIABLE, tools.token)
                .with("NO_PROXY", &exempt)
                .with("no_proxy", &exempt);
            let server = web_addresses_in(tools.url).into_iter();
            hosts.extend(server.map(|it| AllowReason::Tools.allowing(it)));
            if let Some(name) = tools.employee {
                environment = environment.with("NIGHTJAR_EMPLOYEE", name);
            }
        }
        CommandSpec { environment, hosts, ..command }
    }

    /// Notes what a line says in `state`, and reports its events and any new usage.
    fn read_line(
        &self,
        pipe: Pipe,
        line: String,
        state: &mut TurnState,
        report: impl Fn(Progress),
    ) {
        let (reported_before, charged_before) = (state.usage, self.charged(state));
        let events = match pipe {
            Pipe::Stderr => {
                self.adapter.read_stderr(&line, state);
                vec![EventKind::Output.saying(line)]
            }
            Pipe::Stdout if self.adapter.prints_events() => match serde_json::from_str(&line) {
                Ok(event) => self.adapter.read_event(&event, state),
                Err(_) => vec![EventKind::Output.saying(line)],
            },
            Pipe::Stdout => {
                // An employee is told that its last message is its reply.
                if self.turn.tools.is_some_and(|it| it.employee.is_some()) && !line.is_empty() {
                    state.last_message = Some(line.clone());
                }
                vec![EventKind::Message.saying(line)]
            }
        };
        if pipe == Pipe::Stdout {
            events.iter().for_each(|event| state.unreported.note(event));
        }
        if state.usage != reported_before {
            state.unreported.clear();
        }
        events.into_iter().map(Progress::Event).for_each(&report);
        state.denied.drain(..).map(Progress::Denied).for_each(&report);
        let charged = self.charged(state);
        if charged != charged_before {
            report(Progress::Usage(charged));
        }
        let spent = if self.adapter.keeps_to_budget() { state.usage } else { charged };
        let is_working = state.result.is_none() && state.last_step.is_none();
        if is_working && spent.cost_usd >= Some(self.turn.budget_usd) {
            state.give_up(AgentError::OverBudget, Duration::ZERO);
        }
    }

    /// How long the agent gets to exit, or to go on by itself. `None` while it has given no result.
    fn time_after_result(&self, state: &TurnState) -> Option<Duration> {
        Some(match state.result.as_ref()? {
            Ok(()) if !state.left_running.is_empty() => background::wait_for(
                &state.left_running,
                state.is_reminded,
                self.turn.silence_limit,
            ),
            _ => state.exit_timeout.unwrap_or(EXIT_TIMEOUT),
        })
    }

    /// Ends when the agent has used up the time that `timeout` gives it, or else its time of silence.
    async fn stall(&self, mut timeout: watch::Receiver<Option<Duration>>) {
        loop {
            let limit = timeout.borrow_and_update().unwrap_or(self.turn.silence_limit);
            tokio::select! {
                biased;
                Ok(()) = timeout.changed() => {}
                () = self.turn.clock.awake_for(limit) => return,
            }
        }
    }

    /// Decides how the turn ended, from the agent's events, its outcome file and its exit status.
    /// `status` is `None` if it gave its result and then had to be stopped.
    fn judge(
        &self,
        status: Option<ExitStatus>,
        last_stderr: Option<String>,
        state: &mut TurnState,
    ) -> TurnEnd {
        let in_file = Outcome::read(&self.outcome_file())
            .map(|outcome| if self.turn.is_review { outcome.of_review() } else { outcome })
            .and_then(|outcome| outcome.into_result(state.last_message.clone()));
        let judged = match (state.result.take(), in_file, status.filter(|it| !it.success())) {
            (Some(Err(error)), ..) | (_, Err(error @ AgentError::GaveUp(_)), _) => Err(error),
            (.., Some(status)) => Err(AgentError::Exited(match last_stderr {
                Some(line) => format!("{}: {line}", process::describe(status)),
                None => process::describe(status),
            })),
            _ if !state.left_running.is_empty() => {
                Err(AgentError::LeftRunning(background::list(&state.left_running)))
            }
            (None, ..) if self.adapter.prints_events() => Err(AgentError::NoResult),
            (_, in_file, _) => in_file,
        };
        judged.map(Box::new).map_or_else(TurnEnd::Failed, TurnEnd::Finished)
    }
}
