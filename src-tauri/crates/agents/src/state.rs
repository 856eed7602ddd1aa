//! What an agent's events have said so far, in one start of its program.

use std::time::Duration;

use nightjar_model::{
    text::{clip, one_line},
    transcript::Usage,
};

use crate::{background::BackgroundTask, error::AgentError, estimate::Unreported};

#[derive(Debug, Default)]
pub(crate) struct TurnState {
    /// How its latest turn ended.
    pub result: Option<Result<(), AgentError>>,
    /// How long it gets to exit, where the usual time after a result does not fit.
    pub exit_timeout: Option<Duration>,
    /// For an agent that has no result event: why its latest step ended, if that may be its last.
    pub last_step: Option<String>,
    pub last_message: Option<String>,
    /// The latest line on standard error, which often tells why it has exited.
    pub last_stderr: Option<String>,
    /// Prose that arrives in pieces, and is not in the transcript yet.
    pub partial_message: String,
    pub usage: Usage,
    /// The part of the input that the model had in its cache, for an agent that may report no cost.
    pub cached_input_tokens: u64,
    pub unreported: Unreported,
    /// The conversation's running total, as last known. Some agents go on counting from there.
    pub total: Usage,
    pub conversation: Option<String>,
    /// Tool calls that were refused, and are not reported yet.
    pub denied: Vec<String>,
    /// What is running in the background now.
    pub background: Vec<BackgroundTask>,
    /// What was running when its latest turn ended.
    pub left_running: Vec<BackgroundTask>,
    /// The ids of the tool calls with which it asked for a command to run in the background.
    pub background_calls: Vec<String>,
    /// Whether this start is the one that reminds it of the work that it left running.
    pub is_reminded: bool,
}

impl TurnState {
    /// Keeps `line`, which is masked already, as the latest on standard error.
    pub(crate) fn note_stderr(&mut self, line: &str) {
        if !line.is_empty() {
            self.last_stderr = Some(one_line(&clip(line, 300)));
        }
    }

    /// Has the agent stopped `after` this long, for an error that it would go on retrying in vain.
    pub(crate) fn give_up(&mut self, error: AgentError, after: Duration) {
        self.result = Some(Err(error));
        self.exit_timeout = Some(after);
    }

    /// Forgets what looked like its end, because it has gone on.
    pub(crate) fn clear_result(&mut self) {
        self.result = None;
        self.exit_timeout = None;
        self.last_step = None;
    }

    /// Notes its result, after which it gets the usual time to exit.
    pub(crate) fn end_with(&mut self, result: Result<(), AgentError>) {
        self.result = Some(result);
        self.exit_timeout = None;
    }

    /// Notes that it has ended its turn well, and what was still running then.
    pub(crate) fn end_turn(&mut self) {
        self.end_with(Ok(()));
        self.left_running = self.background.clone();
    }
}

/// Prose that arrives in pieces goes to the transcript once it is this long, whole or not.
pub(crate) const MAX_MESSAGE_BYTES: usize = 64 * 1024;

/// Joins the last messages of two turns. A closing remark is added to the summary, and does not
/// replace it.
pub(crate) fn join_messages(earlier: Option<String>, later: Option<String>) -> Option<String> {
    match (earlier, later) {
        (Some(earlier), Some(later)) if earlier.ends_with(&later) => Some(earlier),
        (Some(earlier), Some(later)) if later.len() < earlier.len() => {
            Some(format!("{earlier}\n\n{later}"))
        }
        (earlier, later) => later.or(earlier),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closing_remark_does_not_replace_the_summary() {
        let of =
            |earlier: &str, later: &str| join_messages(Some(earlier.into()), Some(later.into()));
        assert_eq!(of("Added the parser.", "Passed.").unwrap(), "Added the parser.\n\nPassed.");
        assert_eq!(of("Waiting.", "Added the parser.").unwrap(), "Added the parser.");
        assert_eq!(of("Added the parser.", "").unwrap(), "Added the parser.");
    }
}
