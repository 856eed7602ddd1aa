//! What the worker is doing, or why it is not. The tray and the terminal only show this.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Timestamp,
    help::HelpTopic,
    ids::{RunId, TicketKey},
    queue::Hold,
    schedule::ScheduleSnapshot,
    start_conditions::StartRefusal,
    team::Approval,
    text::{clip, one_line},
    tonight::NightPlan,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Status {
    pub at: Timestamp,
    pub schedule: ScheduleSnapshot,
    /// Why no agent may start now.
    pub refusal: Option<StartRefusal>,
    pub paused_until: Option<Timestamp>,
    /// Whether it will stop once its running work has finished.
    pub is_finishing: bool,
    pub working_on: Vec<TicketKey>,
    /// Tickets that the current pickup pass has yet to take.
    pub queued: usize,
    pub catching_up: bool,
    /// Whether it is recovering, delivering or reading tickets.
    pub is_looking: bool,
    pub problems: Vec<Problem>,
    /// The answer to the latest Run now, for a while, if it started nothing.
    pub run_now_answer: Option<String>,
    /// Whether it is trying a repository's open results together.
    pub is_trying_results: bool,
    /// The start of the plan for the coming night, as of the latest reading of the queue.
    pub tonight: Option<NightPlan>,
    /// Whether the first run is still ahead, and the user has turned the sandbox off.
    pub warns_of_no_sandbox: bool,
}

pub const NO_SANDBOX_NOTICE: &str = "Agents run without a sandbox: they can do whatever you can";
pub const SANDBOX_OFF_ADVICE: &str =
    "To run without a sandbox, and let agents do whatever you can, run `nightjar sandbox off`";

/// Something that waits for a person.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Problem {
    #[error(
        "there is no repository to work on yet. Add one in the app, or with `nightjar worker init`"
    )]
    NotSetUp,
    #[error("{0}")]
    Settings(String),
    #[error("{0}")]
    Keychain(String),
    #[error("{0}")]
    Database(String),
    #[error("there is no sandbox: {0}")]
    NoSandbox(String),
    #[error("{} is held: {}", .0.repo, .0.reason)]
    Held(Hold),
    /// Something other than a ticket cannot be looked at or begun.
    #[error("{title}: {detail}")]
    Trouble { title: String, detail: String, help: HelpTopic },
    #[error("{} asks: {}", .0.asker, .0.question)]
    Approval(Box<Approval>),
    #[error("{key} has a question: {question}")]
    Question { run: RunId, key: TicketKey, question: String },
    #[error("{key} is not delivered yet: {reason}")]
    Undelivered { run: RunId, key: TicketKey, reason: String },
    #[error("{key} failed: {reason}")]
    Failed { run: RunId, key: TicketKey, reason: String },
}

/// One for each tray icon.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Idle,
    Working,
    Quiet,
    Paused,
    NeedsAttention,
}

impl Status {
    pub fn is_paused(&self) -> bool {
        self.refusal == Some(StartRefusal::Paused)
    }

    /// A usage limit or an outage passes by itself, and a low battery matters only in working hours.
    fn is_refused_for_long(&self) -> bool {
        match &self.refusal {
            None => false,
            Some(refusal) if refusal.passes_by_itself() => false,
            Some(StartRefusal::LowBattery(_)) => self.schedule.pickup_allowed,
            Some(_) => true,
        }
    }

    pub fn state(&self) -> State {
        if !self.working_on.is_empty() || self.is_trying_results {
            State::Working
        } else if self.is_paused() {
            State::Paused
        } else if self.problems == [Problem::NotSetUp] {
            State::Quiet
        } else if self.is_refused_for_long() || !self.problems.is_empty() {
            State::NeedsAttention
        } else if self.schedule.pickup_allowed && self.refusal.is_none() {
            State::Idle
        } else {
            State::Quiet
        }
    }

    /// One short line, such as `Quiet until 22:00` or `Working on PROJ-12 · 3 more`.
    pub fn headline(&self) -> String {
        let until = self.schedule.until(self.at);
        match (self.working_on.split_first(), &self.refusal, until) {
            (Some((key, others)), ..) => self.working_headline(key, others.len() + self.queued),
            _ if self.is_trying_results => "Trying the results together".into(),
            (None, Some(StartRefusal::Paused), _) => match self.paused_until {
                Some(end) => format!("Paused until {}", self.schedule.time_of(end, self.at)),
                None => "Paused".into(),
            },
            (None, Some(refusal), _) => refusal.gist(),
            _ if self.problems.contains(&Problem::NotSetUp) => "Not set up yet".into(),
            _ if self.problems.iter().any(Problem::stops_work) => "Needs your attention".into(),
            (None, None, Some(until)) if self.schedule.pickup_allowed => {
                format!("Watching for tickets until {until}")
            }
            (None, None, None) if self.schedule.pickup_allowed => "Watching for tickets".into(),
            (None, None, Some(until)) => format!("Quiet until {until}"),
            (None, None, None) => "Quiet: the schedule never opens".into(),
        }
    }

    fn working_headline(&self, key: &TicketKey, more: usize) -> String {
        let verb = if self.catching_up { "Catching up" } else { "Working" };
        let line = format!("{verb} on {}", clip(&one_line(&key.label()), 40));
        match more {
            _ if self.is_finishing => format!("{line} · then quitting"),
            _ if self.is_paused() => format!("{line} · then paused"),
            0 => line,
            _ => format!("{line} · {more} more"),
        }
    }
}

impl Problem {
    fn stops_work(&self) -> bool {
        matches!(self, Self::Settings(_) | Self::Keychain(_) | Self::Held(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    fn at(time: &str) -> Status {
        let config = Config::parse("[worker.schedule]\nactive = ['Mon-Fri 22:00-06:00']").unwrap();
        let at = time.parse().unwrap();
        Status {
            at,
            schedule: config.schedule(|| chrono_tz::Europe::Berlin).snapshot(at, false),
            refusal: None,
            paused_until: None,
            is_finishing: false,
            working_on: Vec::new(),
            queued: 0,
            catching_up: false,
            is_looking: false,
            problems: Vec::new(),
            run_now_answer: None,
            is_trying_results: false,
            tonight: None,
            warns_of_no_sandbox: false,
        }
    }

    #[track_caller]
    fn assert_shows(status: &Status, state: State, headline: &str) {
        assert_eq!((status.state(), status.headline().as_str()), (state, headline));
    }

    #[test]
    fn the_schedule_is_told_on_its_own_clock() {
        assert_shows(&at("2027-01-04T12:00:00Z"), State::Quiet, "Quiet until 22:00");
        assert_shows(&at("2027-01-09T12:00:00Z"), State::Quiet, "Quiet until Mon 22:00");
        assert_shows(&at("2027-01-04T23:00:00Z"), State::Idle, "Watching for tickets until 06:00");
    }

    #[test]
    fn work_outranks_pause_which_outranks_problems() {
        let mut status = at("2027-01-04T12:00:00Z");
        status.problems.push(Problem::Settings("line 1".into()));
        assert_shows(&status, State::NeedsAttention, "Needs your attention");
        status.refusal = Some(StartRefusal::Paused);
        assert_shows(&status, State::Paused, "Paused");
        status.working_on.push(TicketKey::new("PROJ-12"));
        assert_shows(&status, State::Working, "Working on PROJ-12 · then paused");
        status.refusal = None;
        status.queued = 3;
        assert_shows(&status, State::Working, "Working on PROJ-12 · 3 more");
    }
}
