//! What the wizard and the doctor find out.

use serde::Serialize;
use ts_rs::TS;

use crate::help::HelpTopic;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Check {
    pub subject: Subject,
    pub title: String,
    pub verdict: Verdict,
    /// What was found, or the cause and its remedy.
    pub detail: String,
    /// The manual's entry about it, if it has not passed.
    pub help: Option<HelpTopic>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Settings,
    Agent,
    Sandbox,
    Runner,
    Keychain,
    Alerts,
    Token,
    #[strum(to_string = "Read the repository")]
    Read,
    #[strum(to_string = "Commit unattended")]
    Commit,
    Conventions,
    #[strum(to_string = "Push unattended")]
    Push,
    #[strum(to_string = "Open pull requests")]
    Forge,
    #[strum(to_string = "Find tickets")]
    Tickets,
    #[strum(to_string = "Who directs the agent")]
    Trust,
    #[strum(to_string = "Instant events")]
    Events,
    #[strum(to_string = "Licence")]
    License,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
}

impl Subject {
    /// The entry for the usual cause of its failure.
    fn help(self) -> Option<HelpTopic> {
        Some(match self {
            Self::Settings => HelpTopic::TheSettingsHaveAMistake,
            Self::Agent => HelpTopic::TheAgentIsLoggedOut,
            Self::Sandbox => HelpTopic::ThereIsNoSandbox,
            Self::Runner => HelpTopic::TheContainerDoesNotStart,
            Self::Keychain => HelpTopic::TheKeychainCannotBeRead,
            Self::Alerts => HelpTopic::AnAlertDoesNotArrive,
            Self::Token => HelpTopic::ThereIsNoToken,
            Self::Read => HelpTopic::GitOrTheMachineFailed,
            Self::Commit => HelpTopic::GitCannotCommit,
            Self::Push => HelpTopic::TheRemoteRefusesThePush,
            Self::Forge => HelpTopic::TheForgeIsNotRecognised,
            Self::Tickets => HelpTopic::ThereIsNoBacklog,
            Self::Trust => HelpTopic::ATeammateIsNotTrusted,
            Self::Events => HelpTopic::InstantEventsDoNotArrive,
            Self::License => HelpTopic::ALicenceIsNeeded,
            Self::Conventions => return None,
        })
    }

    pub fn is(self, verdict: Verdict, detail: impl ToString) -> Check {
        let help = self.help().filter(|_| verdict != Verdict::Pass);
        Check { subject: self, title: self.to_string(), verdict, detail: detail.to_string(), help }
    }

    pub fn judged(self, finding: Result<impl ToString, impl ToString>) -> Check {
        finding.map_or_else(|cause| self.is(Verdict::Fail, cause), |it| self.is(Verdict::Pass, it))
    }
}

impl Check {
    /// For a cause that has an entry of its own in the manual.
    pub fn explained_by(self, topic: HelpTopic) -> Self {
        Self { help: Some(topic), ..self }
    }
}
