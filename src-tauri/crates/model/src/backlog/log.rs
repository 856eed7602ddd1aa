//! The append-only log at the foot of a task: `- <time> <kind>[ key=value]...[ | prose]`.

use chrono::NaiveDateTime;

use super::{Owner, TaskStage, Timeout};
use crate::{
    Timestamp,
    branch::BranchName,
    ids::TicketKey,
    text::{clip, one_line},
};

const TIME_FORMAT: &str = "%Y-%m-%dT%H:%M:%SZ";

/// One line of the log, as it stands in a file. Entries are known by grammar, not by position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry<'a> {
    pub line: &'a str,
    pub at: Timestamp,
    pub kind: &'a str,
    /// All that follows the time.
    pub words: &'a str,
}

impl<'a> Entry<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim_end();
        let (time, words) = line.strip_prefix("- ")?.split_once(' ')?;
        let at = NaiveDateTime::parse_from_str(time, TIME_FORMAT).ok()?.and_utc();
        let kind = words.split(' ').next()?;
        let is_kind = kind.chars().all(|c| c.is_ascii_lowercase() || c == '-');
        let mut fields = words.split('|').next()?.split_whitespace().skip(1);
        (is_kind && fields.all(|field| field.contains('='))).then_some(Self {
            line,
            at,
            kind,
            words,
        })
    }

    /// Whether it is `verb`'s entry, whenever that was written.
    pub fn says(&self, verb: &Verb) -> bool {
        verb.words().is_some_and(|words| words == self.words)
    }

    /// Prose has no fields, whatever it says.
    pub fn field(&self, name: &str) -> Option<&'a str> {
        self.words
            .split(" | ")
            .next()?
            .split_whitespace()
            .find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }
}

/// Something that is done to a task. Each is one entry and one commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verb {
    Claim {
        to: TaskStage,
        owner: Owner,
    },
    Hop(TaskStage),
    Progress(String),
    Finish {
        pull_request: Option<String>,
    },
    /// The move that a finish entry was not followed by. It has no entry of its own.
    Settle,
    /// From `backlog/` itself into the folder of its status. It has no entry either.
    Move(TaskStage),
    Cancel(String),
    Fail(String),
    TimeOut {
        budget: Timeout,
        claimed: Timestamp,
    },
    Rescue(Owner),
    Retry(String),
}

impl Verb {
    /// The folder that the task is in afterwards. `None` if it stays.
    pub fn stage(&self) -> Option<TaskStage> {
        match self {
            Self::Claim { to, .. } | Self::Hop(to) | Self::Move(to) => Some(to.clone()),
            Self::Progress(_) | Self::Rescue(_) => None,
            Self::Finish { .. } | Self::Settle | Self::Cancel(_) => Some(TaskStage::Done),
            Self::Fail(_) | Self::TimeOut { .. } => Some(TaskStage::Failed),
            Self::Retry(_) => Some(TaskStage::Todo),
        }
    }

    pub fn entry(&self, at: Timestamp) -> Option<String> {
        Some(format!("- {} {}", at.format(TIME_FORMAT), self.words()?))
    }

    fn words(&self) -> Option<String> {
        let prose = |text: &str| clip(&one_line(text), 1000);
        let fields =
            |owner: &Owner| format!("claimer={} branch={}", unspaced(&owner.claimer), owner.branch);
        Some(match self {
            Self::Claim { to, owner } => format!("advanced to={} {}", to.folder(), fields(owner)),
            Self::Hop(to) => format!("advanced to={}", to.folder()),
            Self::Progress(note) => format!("progress | {}", prose(note)),
            Self::Finish { pull_request: None } => "advanced to=done".to_owned(),
            Self::Finish { pull_request: Some(url) } => {
                format!("advanced to=done | PR={}", unspaced(url))
            }
            Self::Settle | Self::Move(_) => return None,
            Self::Cancel(why) => format!("cancelled | {}", prose(why)),
            Self::Fail(why) => format!("failed | {}", prose(why)),
            Self::TimeOut { budget, claimed } => format!(
                "failed | timeout: budget={budget}, claimed={}",
                claimed.format(TIME_FORMAT)
            ),
            Self::Rescue(owner) => format!("rescued {}", fields(owner)),
            Self::Retry(why) => format!("retried | {}", prose(why)),
        })
    }

    pub fn commit_subject(&self, slug: &TicketKey) -> String {
        let prose = |text: &str| clip(&one_line(text), 120);
        let at = |owner: &Owner| format!("{} @ {}", unspaced(&owner.claimer), owner.branch);
        match self {
            Self::Claim { to, owner } => {
                format!("advance({slug}) → {} ({})", to.folder(), at(owner))
            }
            Self::Hop(to) => format!("advance({slug}) → {}", to.folder()),
            Self::Move(to) => format!("move({slug}) → {}", to.folder()),
            Self::Progress(note) => format!("progress({slug}) {}", prose(note)),
            Self::Finish { pull_request: None } | Self::Settle => format!("advance({slug}) → done"),
            Self::Finish { pull_request: Some(url) } => {
                format!("advance({slug}) → done PR={}", unspaced(url))
            }
            Self::Cancel(why) => format!("cancel({slug}) {}", prose(why)),
            Self::Fail(why) => format!("fail({slug}) {}", prose(why)),
            Self::TimeOut { .. } => format!("fail({slug}) timeout"),
            Self::Rescue(owner) => format!("rescue({slug}) {}", at(owner)),
            Self::Retry(why) => format!("retry({slug}) {}", prose(why)),
        }
    }

    /// With the shared backend, a commit's subject is all that a branch shows of a claim.
    pub fn claim_in(subject: &str, slug: &TicketKey) -> Option<Self> {
        // Where a commit linter wants that, a type stands in front.
        let (to, owner) = subject
            .split_once(&format!("advance({slug}) → "))
            .filter(|(before, _)| before.is_empty() || before.ends_with(": "))?
            .1
            .strip_suffix(')')?
            .split_once(" (")?;
        let (claimer, branch) = owner.split_once(" @ ")?;
        Some(Self::Claim {
            to: TaskStage::from_folder(to),
            owner: Owner { claimer: claimer.into(), branch: BranchName::existing(branch) },
        })
    }
}

fn unspaced(value: &str) -> String {
    one_line(value).replace(' ', "-")
}
