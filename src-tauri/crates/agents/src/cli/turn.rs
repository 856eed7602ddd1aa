//! One start of a CLI: gives it the prompt, reads its lines, and stops it if need be.

use std::{io, path::Path, sync::Mutex, time::Duration};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use nightjar_exec::process::{Ending, Pipe};
use nightjar_model::{
    run::Billing,
    transcript::{EventKind, Usage},
};
use tokio::sync::watch;

use super::adapter::CliAdapter;
use crate::{
    background,
    command::Variables,
    driver::{Progress, Turn, TurnEnd, TurnReport},
    error::AgentError,
    launch::{Launch, Launcher},
    login::Login,
    spending,
    state::TurnState,
    vendor::Vendor,
};

/// How long an agent may take to exit once it has given its result and has nothing running.
const EXIT_TIMEOUT: Duration = Duration::from_secs(15);

/// Why the agent's program was stopped.
enum StopCause {
    Caller,
    Stalled,
    Overspent,
}

pub(crate) struct Cli(pub &'static dyn CliAdapter);

#[async_trait]
impl Launcher for Cli {
    fn vendor(&self) -> &dyn Vendor {
        self.0
    }

    fn folder_prefix(&self) -> &'static str {
        if self.0.prints_events() { "agent-" } else { spending::FOLDER_PREFIX }
    }

    fn prepare(&self, turn: &Turn<'_>, folder: &Path) -> io::Result<Variables> {
        self.0.prepare(turn, folder)
    }

    async fn launch(
        &self,
        launch: Launch<'_>,
        state: &mut TurnState,
        stop: &mut BoxFuture<'_, ()>,
        on_progress: &mut (dyn FnMut(Progress) + Send),
    ) -> TurnReport {
        CliLaunch { adapter: self.0, launch }.run(state, stop, on_progress).await
    }
}

#[derive(Clone, Copy)]
struct CliLaunch<'a> {
    adapter: &'a dyn CliAdapter,
    launch: Launch<'a>,
}

impl CliLaunch<'_> {
    async fn run(
        self,
        state: &mut TurnState,
        stop: &mut BoxFuture<'_, ()>,
        on_progress: impl FnMut(Progress),
    ) -> TurnReport {
        let Self { adapter, launch } = self;
        let Launch { workspace, turn, .. } = launch;
        let on_progress = Mutex::new(on_progress);
        let report = |progress| {
            if let Ok(mut on_progress) = on_progress.lock() {
                on_progress(progress);
            }
        };
        let (set_timeout, timeout) = watch::channel(None);
        let on_line = |pipe, line: &str| {
            let line = (turn.mask)(line);
            self.read_line(pipe, line, state, report);
            // Any line ends a silence, but none extends the time to exit after a result.
            let limit = self.time_after_result(state);
            set_timeout.send_if_modified(|before| {
                std::mem::replace(before, limit) != limit || limit.is_none()
            });
        };
        let outcome_file = launch.outcome_file();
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
            let child = workspace.spawn(launch.command().args(adapter.arguments(&turn))).await?;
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
        let end = match ending {
            Err(error) => TurnEnd::Failed(error.into()),
            Ok(Ending::Stopped(StopCause::Caller)) => TurnEnd::Stopped,
            Ok(Ending::Stopped(StopCause::Overspent)) => TurnEnd::Failed(AgentError::OverBudget),
            Ok(Ending::Stopped(StopCause::Stalled)) if state.result.is_none() => {
                TurnEnd::Failed(AgentError::Silent(turn.silence_limit))
            }
            Ok(Ending::Stopped(StopCause::Stalled)) => launch.judge(None, state),
            Ok(Ending::Exited(status)) => {
                // With no events, the exit is its result.
                if !adapter.prints_events() {
                    state.result.get_or_insert(Ok(()));
                }
                launch.judge(Some(status), state)
            }
        };
        TurnReport { end, usage, conversation: state.conversation.clone() }
    }

    /// What the agent has reported, and on a metered key an estimate for the rest.
    fn charged(&self, state: &TurnState) -> Usage {
        let Login { billing, agent, .. } = self.launch.turn.login;
        if *billing != Some(Billing::Metered) || !self.adapter.prints_events() {
            return state.usage;
        }
        let usage = state.unreported.added_to(state.usage, state.cached_input_tokens, agent.prices);
        if !self.adapter.keeps_to_budget() {
            return usage;
        }
        let most = self.launch.turn.budget_usd.max(state.usage.cost_usd.unwrap_or_default());
        Usage { cost_usd: usage.cost_usd.map(|usd| usd.min(most)), ..usage }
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
                state.note_stderr(&line);
                self.adapter.read_stderr(&line, state);
                vec![EventKind::Output.saying(line)]
            }
            Pipe::Stdout if self.adapter.prints_events() => match serde_json::from_str(&line) {
                Ok(event) => self.adapter.read_event(&event, state),
                Err(_) => vec![EventKind::Output.saying(line)],
            },
            Pipe::Stdout => {
                // An employee is told that its last message is its reply.
                if self.launch.turn.tools.is_some_and(|it| it.employee.is_some())
                    && !line.is_empty()
                {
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
        if is_working && spent.cost_usd >= Some(self.launch.turn.budget_usd) {
            state.give_up(AgentError::OverBudget, Duration::ZERO);
        }
    }

    /// How long the agent gets to exit, or to go on by itself. `None` while it has given no result.
    fn time_after_result(&self, state: &TurnState) -> Option<Duration> {
        Some(match state.result.as_ref()? {
            Ok(()) if !state.left_running.is_empty() => background::wait_for(
                &state.left_running,
                state.is_reminded,
                self.launch.turn.silence_limit,
            ),
            _ => state.exit_timeout.unwrap_or(EXIT_TIMEOUT),
        })
    }

    /// Ends when the agent has used up the time that `timeout` gives it, or else its time of silence.
    async fn stall(&self, mut timeout: watch::Receiver<Option<Duration>>) {
        loop {
            let limit = timeout.borrow_and_update().unwrap_or(self.launch.turn.silence_limit);
            tokio::select! {
                biased;
                Ok(()) = timeout.changed() => {}
                () = self.launch.turn.clock.awake_for(limit) => return,
            }
        }
    }
}
