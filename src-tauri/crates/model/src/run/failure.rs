//! What a failure was, in a form that can be compared without reading its message.

use serde::{Deserialize, Serialize};

use crate::ids::{Revision, TicketKey};

/// The names are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureCause {
    /// Nightjar itself was stopped.
    Interrupted,
    DiskFull,
    TimedOut,
    OverBudget,
    /// The agent crashed, or gave up.
    Agent,
    NoChange,
    /// The agent left out an answer that its job needs.
    NoAnswer,
    /// A set-up command or a check failed.
    Command,
    /// The checks change the code each time that they run.
    UnstableChecks,
    UnfinishedMerge,
    /// The commits must not leave the machine.
    PushBlocked,
    /// A part of its team failed, or it was told to stop.
    Delegation,
    /// Git, a service or the machine failed.
    Error,
}

/// Two runs have failed in the same way if these are equal. It is stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailureKind {
    pub cause: FailureCause,
    /// A digest, because the details may hold a secret.
    details: String,
}

/// Further on, details tend to hold the id of a request.
const TELLING_WORDS: usize = 16;

impl FailureKind {
    /// `details` are the data of the failure, such as a command or what an agent said. The
    /// ticket's key, numbers and short words are left out, as they differ between like failures.
    pub fn new(cause: FailureCause, details: &str, key: &TicketKey) -> Self {
        let words = details.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
        let is_telling = |word: &&str| {
            word.len() > 2 && *word != key.as_str() && !word.contains(|c: char| c.is_ascii_digit())
        };
        let telling: Vec<_> = words.filter(is_telling).take(TELLING_WORDS).collect();
        Self { cause, details: Revision::of(&telling.join(" ")).short().to_owned() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_differ_by_cause_and_details_but_not_by_ticket_or_number() {
        let kind = |cause, details, key| FailureKind::new(cause, details, &TicketKey::new(key));
        let first = kind(FailureCause::Agent, "cannot open login (request 17)", "login");

        assert_eq!(first, kind(FailureCause::Agent, "cannot open search (request 9)", "search"));
        assert_eq!(first, kind(FailureCause::Agent, "cannot open #41 (request 2)", "41"));
        assert_ne!(first, kind(FailureCause::Agent, "cannot find login (request 17)", "login"));
        assert_ne!(first, kind(FailureCause::Error, "cannot open login (request 17)", "login"));
    }
}
