//! The conditions that every start of an agent has to meet. Working hours are not among them,
//! because those hold up new tickets alone.

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use crate::{
    Timestamp,
    config::{Megabytes, WorkerSettings},
    help::HelpTopic,
    ids::RepoName,
    queue::{Hold, HoldCause},
    run::{FailureCause, FailureKind},
};

/// This many like failures in a row are the machine's fault rather than the tickets'.
pub const LIKE_FAILURES: usize = 3;

/// What the last 24 hours used.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Spending {
    pub runs: u32,
    pub usd: f64,
}

/// An agent that is not started again before `until`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cooldown {
    pub agent: String,
    pub cause: CooldownCause,
    pub until: Timestamp,
}

/// The names are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CooldownCause {
    UsageLimit,
    LoggedOut,
    NoCredit,
    Outage,
    TooOld,
}

/// All that decides whether an agent may start.
#[derive(Debug, Clone, Default)]
pub struct Conditions {
    pub is_paused: bool,
    pub spent: Spending,
    /// What stops every repository at once.
    pub stop: Option<StartRefusal>,
    /// Why there is none, unless the user has turned it off.
    pub no_sandbox: Option<String>,
    /// The charge, if the machine runs on its battery.
    pub battery_percent: Option<u8>,
    pub free_bytes: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum StartRefusal {
    #[error("Nightjar is paused. Resume it from the tray, or with `nightjar resume`")]
    Paused,
    #[error("the cap of {0} runs in 24 hours is reached. Wait, or raise worker.max_runs_per_day")]
    RunCap(u32),
    #[error("the cap of ${0:.2} in 24 hours is reached. Wait, or raise worker.max_usd_per_day")]
    SpendCap(f64),
    #[error("there is no sandbox: {0}")]
    NoSandbox(String),
    #[error(
        "the last {LIKE_FAILURES} runs failed in the same way. Mend the cause, then retry or dismiss one of them"
    )]
    LikeFailures,
    #[error("{agent} has reached its usage limit. Work goes on by itself at {at}")]
    UsageLimit { agent: String, at: String },
    #[error("{0} is logged out, or its key is rejected. Log it in, then choose Run now")]
    LoggedOut(String),
    #[error("the account that {0} uses has no credit left. Add credit, then choose Run now")]
    NoCredit(String),
    #[error(
        "the service behind {agent} is down, or cannot be reached. Nightjar tries again at {at}"
    )]
    Outage { agent: String, at: String },
    #[error("{0} is too old for Nightjar. Update it, then choose Run now")]
    TooOld(String),
    #[error("the battery is below {0}%. Plug the machine in, or lower worker.min_battery_percent")]
    LowBattery(u8),
    #[error("the disk has less than {0} free. Make room, or lower worker.min_free_disk_mb")]
    LowDisk(Megabytes),
    #[error(
        "the pilot or the licence has ended, so unattended work has stopped. Give a key to `nightjar license set`, or in LICENSE_KEY. `nightjar run KEY` needs none"
    )]
    Unlicensed,
}

impl StartRefusal {
    /// For the tray's one line.
    pub fn gist(&self) -> String {
        match self {
            Self::Paused => "Paused".into(),
            Self::RunCap(_) | Self::SpendCap(_) => "Stopped: a daily cap is reached".into(),
            Self::NoSandbox(_) => "Stopped: there is no sandbox".into(),
            Self::LikeFailures => "Stopped: runs keep failing".into(),
            Self::UsageLimit { at, .. } => format!("Usage limit until {at}"),
            Self::LoggedOut(_) => "Stopped: the agent is logged out".into(),
            Self::NoCredit(_) => "Stopped: the agent has no credit left".into(),
            Self::Outage { at, .. } => format!("The agent's service is down: next try {at}"),
            Self::TooOld(_) => "Stopped: the agent needs an update".into(),
            Self::LowBattery(_) => "Waiting: the battery is low".into(),
            Self::LowDisk(_) => "Stopped: the disk is nearly full".into(),
            Self::Unlicensed => "Stopped: a licence is needed".into(),
        }
    }

    /// The manual's entry about it.
    pub fn help(&self) -> HelpTopic {
        match self {
            Self::Paused => HelpTopic::NightjarIsPaused,
            Self::RunCap(_) | Self::SpendCap(_) => HelpTopic::ADailyCapIsReached,
            Self::NoSandbox(_) => HelpTopic::ThereIsNoSandbox,
            Self::LikeFailures => HelpTopic::RunsKeepFailingInTheSameWay,
            Self::UsageLimit { .. } => HelpTopic::TheAgentHasReachedItsUsageLimit,
            Self::LoggedOut(_) => HelpTopic::TheAgentIsLoggedOut,
            Self::NoCredit(_) => HelpTopic::TheAgentHasNoCreditLeft,
            Self::Outage { .. } => HelpTopic::TheServiceBehindTheAgentIsDown,
            Self::TooOld(_) => HelpTopic::TheAgentIsTooOld,
            Self::LowBattery(_) => HelpTopic::TheBatteryIsLow,
            Self::LowDisk(_) => HelpTopic::TheDiskIsNearlyFull,
            Self::Unlicensed => HelpTopic::ALicenceIsNeeded,
        }
    }

    /// `is_named`: a person has asked for this very ticket, which needs no licence.
    pub fn binds(&self, is_named: bool) -> bool {
        !is_named || *self != Self::Unlicensed
    }

    pub fn holding(&self, repo: &RepoName) -> Hold {
        Hold {
            repo: repo.clone(),
            cause: HoldCause::Other,
            reason: self.to_string(),
            help: self.help(),
        }
    }

    pub fn is_a_cap(&self) -> bool {
        matches!(self, Self::RunCap(_) | Self::SpendCap(_))
    }

    /// Whether it ends at a known time, with nothing for a person to do.
    pub fn passes_by_itself(&self) -> bool {
        matches!(self, Self::UsageLimit { .. } | Self::Outage { .. })
    }

    /// Whether it lasts until a person acts.
    pub fn needs_a_person(&self) -> bool {
        matches!(
            self,
            Self::NoSandbox(_)
                | Self::LikeFailures
                | Self::LoggedOut(_)
                | Self::NoCredit(_)
                | Self::TooOld(_)
                | Self::LowBattery(_)
                | Self::LowDisk(_)
                | Self::Unlicensed
        )
    }
}

impl Cooldown {
    pub fn refusal(&self, zone: Tz) -> StartRefusal {
        let agent = self.agent.clone();
        let at = self.until.with_timezone(&zone).format("%a %H:%M");
        match self.cause {
            CooldownCause::UsageLimit => StartRefusal::UsageLimit { agent, at: at.to_string() },
            CooldownCause::LoggedOut => StartRefusal::LoggedOut(agent),
            CooldownCause::NoCredit => StartRefusal::NoCredit(agent),
            CooldownCause::Outage => StartRefusal::Outage { agent, at: at.to_string() },
            CooldownCause::TooOld => StartRefusal::TooOld(agent),
        }
    }
}

impl Conditions {
    pub fn refusal(&self, settings: &WorkerSettings) -> Option<StartRefusal> {
        self.refusals(settings).next()
    }

    /// For commands that run with no agent, and so cost nothing.
    pub fn refusal_of_checks(&self, settings: &WorkerSettings) -> Option<StartRefusal> {
        self.refusals(settings).find(|why| !why.is_a_cap())
    }

    /// All that hold, the most basic first.
    pub fn refusals(
        &self,
        settings: &WorkerSettings,
    ) -> impl Iterator<Item = StartRefusal> + use<> {
        let WorkerSettings {
            max_runs_per_day: runs,
            min_battery_percent: percent,
            min_free_disk_mb: disk,
            ..
        } = *settings;
        let usd = settings.max_usd_per_day.amount();
        let refusals = [
            self.is_paused.then_some(StartRefusal::Paused),
            self.no_sandbox.clone().map(StartRefusal::NoSandbox),
            self.free_bytes
                .filter(|free| *free < disk.bytes())
                .map(|_| StartRefusal::LowDisk(disk)),
            (self.spent.runs >= runs).then_some(StartRefusal::RunCap(runs)),
            (self.spent.usd >= usd).then_some(StartRefusal::SpendCap(usd)),
            self.stop.clone(),
            self.battery_percent
                .filter(|left| *left < percent)
                .map(|_| StartRefusal::LowBattery(percent)),
        ];
        refusals.into_iter().flatten()
    }
}

/// Whether runs keep failing in the same way. `failures` are those of the latest runs that nobody
/// has acted on. Being stopped by Nightjar is no fault of a repository's.
pub fn keeps_failing(failures: &[FailureKind]) -> bool {
    failures.len() >= LIKE_FAILURES
        && failures.iter().all(|it| *it == failures[0] && it.cause != FailureCause::Interrupted)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(conditions: Conditions) -> Option<StartRefusal> {
        conditions.refusal(&WorkerSettings::default())
    }

    #[test]
    fn the_default_caps_bind_exactly() {
        let after =
            |runs, usd| ask(Conditions { spent: Spending { runs, usd }, ..Default::default() });
        assert_eq!(after(49, 49.99), None);
        assert_eq!(after(50, 0.0), Some(StartRefusal::RunCap(50)));
        assert_eq!(after(0, 50.0), Some(StartRefusal::SpendCap(50.0)));
    }

    #[test]
    fn the_battery_and_the_disk_bind_exactly() {
        let with = |percent, bytes| {
            ask(Conditions {
                battery_percent: Some(percent),
                free_bytes: Some(bytes),
                ..Default::default()
            })
        };
        assert_eq!(with(20, 1 << 30), None);
        assert_eq!(with(19, 1 << 30), Some(StartRefusal::LowBattery(20)));
        assert_eq!(with(20, (1 << 30) - 1), Some(StartRefusal::LowDisk(Megabytes(1024))));
    }

    #[test]
    fn by_default_nothing_starts_without_a_sandbox() {
        let bare = Conditions { no_sandbox: Some("none".into()), ..Default::default() };
        assert_eq!(ask(bare), Some(StartRefusal::NoSandbox("none".into())));
    }
}
