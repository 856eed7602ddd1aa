//! What a failure was, in a form that can be compared without reading its message.

use serde::{Deserialize, Serialize};

use crate::{
    help::HelpTopic,
    ids::{Revision, TicketKey},
};

/// The names are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum FailureCause {
    #[strum(to_string = "Nightjar was stopped")]
    Interrupted,
    #[strum(to_string = "The disk was full")]
    DiskFull,
    #[strum(to_string = "It ran out of time")]
    TimedOut,
    #[strum(to_string = "It ran out of money")]
    OverBudget,
    #[strum(to_string = "The agent gave up or crashed")]
    Agent,
    #[strum(to_string = "The agent changed nothing")]
    NoChange,
    #[strum(to_string = "The agent left out its answer")]
    NoAnswer,
    #[strum(to_string = "A check or the set-up failed")]
    Command,
    #[strum(to_string = "The checks kept changing the code")]
    UnstableChecks,
    #[strum(to_string = "A conflict was left unresolved")]
    UnfinishedMerge,
    #[strum(to_string = "The commits were not safe to push")]
    PushBlocked,
    #[strum(to_string = "Its team failed")]
    Delegation,
    #[strum(to_string = "Git, a service or the machine failed")]
    Error,
}

impl FailureCause {
    /// The manual's entry about it.
    pub fn help(self) -> HelpTopic {
        match self {
            Self::Interrupted => HelpTopic::NightjarWasStopped,
            Self::DiskFull => HelpTopic::TheDiskWasFull,
            Self::TimedOut => HelpTopic::TheRunRanOutOfTime,
            Self::OverBudget => HelpTopic::TheRunRanOutOfMoney,
            Self::Agent => HelpTopic::TheAgentGaveUpOrCrashed,
            Self::NoChange => HelpTopic::TheAgentChangedNothing,
            Self::NoAnswer => HelpTopic::TheAgentLeftOutItsAnswer,
            Self::Command => HelpTopic::ACheckOrTheSetUpFailed,
            Self::UnstableChecks => HelpTopic::TheChecksKeptChangingTheCode,
            Self::UnfinishedMerge => HelpTopic::AConflictWasLeftUnresolved,
            Self::PushBlocked => HelpTopic::TheCommitsWereNotSafeToPush,
            Self::Delegation => HelpTopic::TheTeamFailed,
            Self::Error => HelpTopic::SomethingElseEndedTheRun,
        }
    }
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
    /// ticket's key is left out, as it differs between like failures.
    pub fn new(cause: FailureCause, details: &str, key: &TicketKey) -> Self {
        let words = details.split(|c: char| !c.is_alphanumeric() && !"-_#".contains(c));
        let is_telling = |word: &&str| {
            // A key such as `1` or `a` is also an exit code or an everyday word. So a bare number
            // always counts, and a short word never does.
            let is_number = word.parse::<u64>().is_ok();
            is_number || (word.len() > 2 && word.trim_start_matches('#') != key.as_str())
        };
        let telling: Vec<_> = words.filter(is_telling).take(TELLING_WORDS).collect();
        Self { cause, details: Revision::of(&telling.join(" ")).short().to_owned() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_differ_by_cause_and_details_but_not_by_ticket() {
        let kind = |cause, details, key| FailureKind::new(cause, details, &TicketKey::new(key));
        let first = kind(FailureCause::Agent, "exit code 1: a file for login is missing", "login");

        for (details, key, is_alike) in [
            ("exit code 1: a file for search is missing", "search", true),
            ("exit code 1: a file for #41 is missing", "41", true),
            ("exit code 1: a file for #1 is missing", "1", true),
            ("exit code 1: a file for a is missing", "a", true),
            ("exit code 2: a file for login is missing", "login", false),
            ("exit code 1: a file for login is empty", "login", false),
        ] {
            assert_eq!(first == kind(FailureCause::Agent, details, key), is_alike, "{details}");
        }
        let details = "exit code 1: a file for login is missing";
        assert_ne!(first, kind(FailureCause::Error, details, "login"));
    }
}
