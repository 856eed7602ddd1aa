//! What happened in a run, in one form for every agent.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Timestamp;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Entry {
    #[ts(type = "string")]
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Event {
    pub kind: EventKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum EventKind {
    /// Nightjar's own word on what it is doing.
    Note,
    /// The agent's prose.
    Message,
    /// A command or tool that was called.
    Tool,
    /// What a tool or program printed.
    Output,
    Warning,
}

impl EventKind {
    pub fn saying(self, text: impl Into<String>) -> Event {
        Event { kind: self, text: text.into() }
    }
}

/// What an agent used. `None` is unknown, which is not the same as nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    /// Whether the real cost may be higher, because a part of it was not reported.
    #[serde(default)]
    pub cost_is_partial: bool,
    /// Whether a part of the cost is Nightjar's own estimate, which errs high.
    #[serde(default)]
    pub cost_is_estimate: bool,
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = |a: Option<u64>, b| a.into_iter().chain(b).reduce(u64::saturating_add);
        Self {
            input_tokens: sum(self.input_tokens, other.input_tokens),
            output_tokens: sum(self.output_tokens, other.output_tokens),
            cost_usd: self.cost_usd.into_iter().chain(other.cost_usd).reduce(|a, b| a + b),
            cost_is_partial: self.cost_is_partial || other.cost_is_partial,
            cost_is_estimate: self.cost_is_estimate || other.cost_is_estimate,
        }
    }
}

/// Of several runs. If the cost of one is unknown, that of all is partial.
impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let marked = parts.map(|part| Self {
            cost_is_partial: part.cost_is_partial || part.cost_usd.is_none(),
            ..part
        });
        marked.fold(Self::default(), |all, part| all + part)
    }
}

impl Usage {
    /// The cost as a person reads it, or `None` if it is unknown.
    pub fn cost_in_words(&self) -> Option<String> {
        let start = if self.cost_is_partial { "at least " } else { "" };
        let end = if self.cost_is_estimate { " (estimated)" } else { "" };
        self.cost_usd.map(|usd| format!("{start}${usd:.2}{end}"))
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((input, output)) = self.input_tokens.zip(self.output_tokens) {
            write!(f, "{input} tokens in, {output} out, ")?;
        }
        f.write_str(self.cost_in_words().as_deref().unwrap_or("cost unknown"))
    }
}

/// What an agent remembers of earlier turns in the same folder.
pub struct Conversation {
    pub id: String,
    /// What those turns used. Some agents go on counting from there.
    pub usage: Usage,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_with_an_unknown_part_says_so() {
        let total = |costs: &[Option<f64>]| {
            let parts = costs.iter().map(|usd| Usage { cost_usd: *usd, ..Usage::default() });
            parts.sum::<Usage>().to_string()
        };
        assert_eq!(total(&[Some(0.1), Some(0.2)]), "$0.30");
        assert_eq!(total(&[None, Some(0.1)]), "at least $0.10");
        assert_eq!(total(&[None, None]), "cost unknown");
        let estimate = Usage { cost_usd: Some(1.0), cost_is_estimate: true, ..Usage::default() };
        assert_eq!((Usage::default() + estimate).to_string(), "$1.00 (estimated)");
    }
}
