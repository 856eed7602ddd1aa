//! Turns what an agent tells of its work into a transcript, a last message and usage.

use std::mem;

use agent_client_protocol_schema::v1::ToolCallStatus;
use nightjar_model::{
    run::Billing,
    text::clip,
    transcript::{Event, EventKind, Usage},
};
use serde::Deserialize;
use serde_json::Value;

use super::adapter::{AcpAdapter, Notice};
use crate::{
    background::BackgroundTask,
    driver::{Progress, Turn},
    json::{items, text},
    state::{MAX_MESSAGE_BYTES, TurnState},
};

/// Beyond this many that have not ended, the oldest is forgotten.
const MAX_OPEN_CALLS: usize = 256;
const MAX_ID_CHARS: usize = 200;
const MAX_DESCRIPTION_CHARS: usize = 4000;
const MAX_BACKGROUND_TASKS: usize = 10;

pub(super) struct Updates<'a> {
    pub state: &'a mut TurnState,
    /// Whether the prompt has been sent. Updates before it replay an earlier conversation.
    pub is_prompted: bool,
    /// Whether the turn has been cancelled. What still arrives adds nothing to the estimate, or an
    /// agent that floods would use up the night's budget in seconds.
    pub is_cancelled: bool,
    /// An error that the agent has sent as a message, if nothing has followed it.
    pub last_error: Option<String>,
    adapter: &'a dyn AcpAdapter,
    turn: Turn<'a>,
    on_progress: &'a mut (dyn FnMut(Progress) + Send),
    open_calls: Vec<ToolCall>,
    /// What the conversation had cost before this turn, by the agent's own count.
    cost_before: Option<f64>,
    last_charged: Usage,
}

/// Its details may arrive over several updates.
#[derive(Default)]
struct ToolCall {
    id: String,
    description: String,
    is_command: bool,
    is_running: bool,
    is_shown: bool,
}

impl<'a> Updates<'a> {
    pub(super) fn new(
        adapter: &'a dyn AcpAdapter,
        turn: Turn<'a>,
        state: &'a mut TurnState,
        on_progress: &'a mut (dyn FnMut(Progress) + Send),
    ) -> Self {
        Self {
            state,
            is_prompted: false,
            is_cancelled: false,
            last_error: None,
            adapter,
            turn,
            on_progress,
            open_calls: Vec::new(),
            cost_before: None,
            last_charged: Usage::default(),
        }
    }

    /// `params` are those of a `session/update`.
    pub(super) fn read(&mut self, params: &Value) {
        let update = &params["update"];
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "usage_update" => self.read_cost(&update["cost"]),
            _ if !self.is_prompted => {}
            "agent_message_chunk" => self.read_piece(&text(&update["content"]["text"])),
            "agent_thought_chunk" => self.state.clear_result(),
            "tool_call" | "tool_call_update" => self.read_call(update, false),
            _ => {}
        }
        if let Some(usage) = self.adapter.tokens_of_step(update).filter(|_| self.is_prompted) {
            self.add_tokens(usage, self.state.usage, self.state.cached_input_tokens);
        }
        self.report_usage();
    }

    pub(super) fn read_permission(&mut self, call: &Value, is_allowed: bool) {
        self.read_call(call, true);
        if !is_allowed {
            let description = describe(call).unwrap_or_else(|| "a tool".into());
            (self.on_progress)(Progress::Denied((self.turn.mask)(&description)));
        }
        self.report_usage();
    }

    pub(super) fn read_stderr(&mut self, line: &str) {
        let line = (self.turn.mask)(line);
        self.state.note_stderr(&line);
        self.adapter.read_stderr(&line, self.state);
        (self.on_progress)(Progress::Event(EventKind::Output.saying(line)));
    }

    /// For a line that is no message.
    pub(super) fn read_output(&mut self, line: &str) {
        self.show(EventKind::Output, line);
    }

    pub(super) fn warn(&mut self, text: &str) {
        self.show(EventKind::Warning, text);
    }

    /// Notes the `usage` of the prompt's result, which many agents send ahead of the stable schema.
    pub(super) fn read_tokens(&mut self, usage: &Value) {
        self.add_tokens(usage, Usage::default(), 0);
    }

    /// Sets the turn's tokens to those of `before` and of `usage` together.
    fn add_tokens(&mut self, usage: &Value, before: Usage, cached_before: u64) {
        self.end_message();
        let count = |name: &str| usage[name].as_u64().unwrap_or_default();
        let output = count("outputTokens").saturating_add(count("thoughtTokens"));
        // Some leave the cached tokens out of the input, and only the total has them.
        let input = count("inputTokens").max(count("totalTokens").saturating_sub(output));
        if input > 0 && self.adapter.counts_all_tokens() {
            let state = &mut *self.state;
            (state.usage.input_tokens, state.usage.output_tokens) = (
                Some(input.saturating_add(before.input_tokens.unwrap_or_default())),
                Some(output.saturating_add(before.output_tokens.unwrap_or_default())),
            );
            let cached = count("cachedReadTokens").min(input);
            state.cached_input_tokens = cached.saturating_add(cached_before);
            // Tokens are priced only if no cost is told, so after a cost the guess has to stand.
            if state.usage.cost_usd.is_none() {
                state.unreported.clear();
            }
        }
    }

    /// Puts the message that has been arriving in pieces into the transcript.
    pub(super) fn end_message(&mut self) {
        let message = mem::take(&mut self.state.partial_message);
        if !message.trim().is_empty() {
            self.state.last_message = Some(self.show(EventKind::Message, &message).text);
        }
    }

    /// The commands that the agent has said are running, and has not said have ended.
    pub(super) fn running_commands(&self) -> Vec<BackgroundTask> {
        let running = self.open_calls.iter().filter(|it| it.is_command && it.is_running);
        running.take(MAX_BACKGROUND_TASKS).map(ToolCall::as_task).collect()
    }

    /// What the agent has reported, and an estimate for the rest. An agent whose account is unknown
    /// is taken to be on a metered key.
    pub(super) fn charged(&self) -> Usage {
        let (state, login) = (&self.state, self.turn.login);
        if login.billing == Some(Billing::Subscription) {
            return state.usage;
        }
        state.unreported.added_to(state.usage, state.cached_input_tokens, login.agent.prices)
    }

    fn report_usage(&mut self) {
        let charged = self.charged();
        if mem::replace(&mut self.last_charged, charged) != charged {
            (self.on_progress)(Progress::Usage(charged));
        }
    }

    /// The amount is the whole conversation's. One in another currency cannot be held against a cap.
    fn read_cost(&mut self, cost: &Value) {
        let total = cost["amount"].as_f64().filter(|it| *it > 0.0 && cost["currency"] == "USD");
        let Some(total) = total else { return };
        if !self.is_prompted {
            self.cost_before = Some(total);
            return;
        }
        // An agent whose first total is lower than the stored one has begun to count anew.
        let stored = self.state.total.cost_usd.filter(|stored| *stored <= total);
        let usd = total - *self.cost_before.get_or_insert(stored.unwrap_or_default());
        if usd > self.state.usage.cost_usd.unwrap_or_default() {
            self.end_message();
            self.state.usage.cost_usd = Some(usd);
            self.state.unreported.clear();
        }
    }

    fn read_piece(&mut self, piece: &str) {
        if piece.is_empty() {
            return;
        }
        self.last_error = None;
        match self.adapter.notice(piece) {
            Some(Notice::Info(info)) if self.state.partial_message.is_empty() => {
                return self.warn(info);
            }
            Some(Notice::Error(error)) => self.last_error = Some((self.turn.mask)(error)),
            _ => {}
        }
        self.state.clear_result();
        self.state.partial_message += piece;
        if self.state.partial_message.len() >= MAX_MESSAGE_BYTES {
            self.end_message();
        }
    }

    /// A call is shown once it begins, because until then its arguments may be missing.
    fn read_call(&mut self, update: &Value, is_asked_for: bool) {
        let id = clip(&text(&update["toolCallId"]), MAX_ID_CHARS);
        let known = self.open_calls.iter().position(|it| it.id == id);
        let mut call = match known {
            Some(place) => self.open_calls.remove(place),
            None => {
                self.end_message();
                self.last_error = None;
                self.state.clear_result();
                // The model's answer is paid for, even if the call never begins.
                self.estimate(&EventKind::Tool.saying(update["rawInput"].to_string()));
                ToolCall { id, description: "A tool".into(), ..ToolCall::default() }
            }
        };
        if let Some(description) = describe(update) {
            call.description = clip(&(self.turn.mask)(&description), MAX_DESCRIPTION_CHARS);
        }
        let status = ToolCallStatus::deserialize(&update["status"]).ok();
        let has_ended = matches!(status, Some(ToolCallStatus::Completed | ToolCallStatus::Failed));
        call.is_command |= update["kind"] == "execute";
        call.is_running |= status == Some(ToolCallStatus::InProgress);
        let has_begun = is_asked_for
            || has_ended
            || call.is_running
            || update["rawInput"]["command"].is_string();
        if has_begun && !mem::replace(&mut call.is_shown, true) {
            (self.on_progress)(Progress::Event(EventKind::Tool.saying(&call.description)));
        }
        let background = &mut self.state.background;
        if self.adapter.is_background(update)
            && background.len() < MAX_BACKGROUND_TASKS
            && background.iter().all(|it| it.id != call.id)
        {
            background.push(call.as_task());
        }
        if has_ended {
            let output = self.show(EventKind::Output, &content_text(update));
            self.estimate(&output);
        } else {
            if self.open_calls.len() == MAX_OPEN_CALLS {
                self.open_calls.remove(0);
            }
            self.open_calls.push(call);
        }
    }

    fn estimate(&mut self, event: &Event) {
        if !self.is_cancelled {
            self.state.unreported.note(event);
        }
    }

    /// A secret may have arrived in pieces, so the whole text is masked.
    fn show(&mut self, kind: EventKind, text: &str) -> Event {
        let event = kind.saying((self.turn.mask)(text));
        if kind == EventKind::Message {
            self.estimate(&event);
        }
        (self.on_progress)(Progress::Event(event.clone()));
        event
    }
}

impl ToolCall {
    fn as_task(&self) -> BackgroundTask {
        let (id, description) = (self.id.clone(), self.description.clone());
        BackgroundTask { id, description, may_be_server: true }
    }
}

/// A command is shown as it is, because its title may be only the model's description of it.
fn describe(call: &Value) -> Option<String> {
    let command = call["rawInput"]["command"].as_str();
    let title = call["title"].as_str().filter(|it| !it.is_empty());
    match command.or(title.filter(|_| call["kind"] == "execute")) {
        Some(command) => Some(format!("Shell: {command}")),
        None => title.map(str::to_owned),
    }
}

/// The text that a tool call has produced, and the files that it has changed.
pub(super) fn content_text(call: &Value) -> String {
    let parts = items(&call["content"]).filter_map(|part| match part["path"].as_str() {
        Some(path) => Some(format!("Changed {path}")),
        None => part["content"]["text"].as_str().map(str::to_owned),
    });
    Vec::from_iter(parts).join("\n")
}
