//! What is worth telling a person at once.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    ids::RunId,
    run::{Run, RunStatus},
    text::{clip, counted, one_line},
    transcript::Usage,
};

const MAX_BODY_CHARS: usize = 300;
/// So that what follows the key fits in a menu.
const MAX_KEY_CHARS: usize = 50;

/// The names are the keys of `[notifications]`, and are stored.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    TS,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    Failure,
    Token,
    Keychain,
    Hold,
    Approval,
    Summary,
    CatchUp,
    Restart,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Alert {
    pub kind: AlertKind,
    pub title: String,
    pub body: String,
    /// The run that a click opens.
    pub run: Option<RunId>,
}

/// Names the run's ticket by repository, key and title: `app#7 failed: Mend the login`.
pub fn headline(run: &Run, what_happened: &str) -> String {
    let ticket = clip(&run.task_key.label_in(&run.repo), MAX_KEY_CHARS);
    format!("{ticket} {what_happened}: {}", run.title)
}

impl AlertKind {
    pub fn saying(self, title: &str, body: &str) -> Alert {
        let body = clip(&one_line(body), MAX_BODY_CHARS);
        Alert { kind: self, title: clip(&one_line(title), 100), body, run: None }
    }
}

impl Alert {
    pub fn failure(run: &Run, reason: &str) -> Self {
        let alert = AlertKind::Failure.saying(&headline(run, "failed"), reason);
        Self { run: Some(run.id), ..alert }
    }

    /// For when a working window has closed.
    pub fn summary(runs: &[Run]) -> Self {
        let count = |statuses: &[RunStatus]| {
            let counts =
                |run: &&Run| !(run.works_on_open_pull() && run.status == RunStatus::Shipped);
            runs.iter().filter(counts).filter(|run| statuses.contains(&run.status)).count()
        };
        let tally = [
            (count(&[RunStatus::Shipped, RunStatus::Sliced]), "to review"),
            (count(&[RunStatus::Reported]), "reported"),
            (count(&[RunStatus::Failed]), "failed"),
            (count(&[RunStatus::Deferred]), "deferred"),
            (count(&[RunStatus::Cancelled]), "cancelled"),
            (count(&[RunStatus::Waiting, RunStatus::Running]), "not delivered yet"),
        ];
        let tally = tally
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"));
        let cost = runs.iter().map(|run| run.usage).sum::<Usage>().cost_in_words();
        let parts: Vec<_> = tally.chain(cost).collect();
        let body = if runs.is_empty() { "No ticket was taken.".into() } else { parts.join(" · ") };
        AlertKind::Summary.saying("Working hours are over", &body)
    }

    /// One alert for a burst of one kind, oldest first.
    pub fn merged(burst: &[Self]) -> Option<Self> {
        let latest = burst.last()?;
        let title = match latest.kind {
            _ if burst.len() == 1 => return Some(latest.clone()),
            AlertKind::Failure => format!("{} failed", counted(burst.len(), "run")),
            AlertKind::Approval => format!("{} wait for you", counted(burst.len(), "approval")),
            AlertKind::Hold | AlertKind::Token => {
                format!("{} need you", counted(burst.len(), "problem"))
            }
            _ => return Some(latest.clone()),
        };
        let lines =
            burst.iter().map(|it| format!("{} ({})", clip(&it.title, 60), clip(&it.body, 40)));
        Some(latest.kind.saying(&title, &lines.collect::<Vec<_>>().join(" · ")))
    }
}
