//! What is worth telling a person.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Timestamp,
    ids::{RepoName, RunId, TicketKey},
    morning::Tally,
    run::{Run, RunStatus},
    text::{clip, counted, one_line},
    transcript::Usage,
};

const MAX_BODY_CHARS: usize = 300;
const MAX_QUESTION_CHARS: usize = 1000;
/// So that what follows the key fits in a menu.
const MAX_KEY_CHARS: usize = 50;

/// The names are the keys of `[notifications]` and the events of `[[alerts]]`, and are stored.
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
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertKind {
    Question,
    Failure,
    Token,
    Keychain,
    Hold,
    Approval,
    Evening,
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
    /// The repository that it is about, if it is about no run.
    pub repo: Option<RepoName>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct AlertId(pub i64);

/// An alert that has been stored, with what is known of its run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PostedAlert {
    pub id: AlertId,
    pub alert: Alert,
    pub at: Timestamp,
    /// Whether it arose in a working window, or before that window's summary.
    pub is_in_night: bool,
    pub ticket: Option<TicketKey>,
    /// The address of the run's pull request, or else of its ticket.
    pub url: Option<String>,
}

/// Names the run's ticket by repository, key and title: `app#7 failed: Mend the login`.
pub fn headline(run: &Run, what_happened: &str) -> String {
    let ticket = clip(&run.task_key.label_in(&run.repo), MAX_KEY_CHARS);
    format!("{ticket} {what_happened}: {}", run.title)
}

impl AlertKind {
    pub fn saying(self, title: &str, body: &str) -> Alert {
        let body = clip(&one_line(body), MAX_BODY_CHARS);
        Alert { kind: self, title: clip(&one_line(title), 100), body, run: None, repo: None }
    }

    /// One whose body has several lines.
    pub fn listing(self, title: &str, lines: impl IntoIterator<Item = String>) -> Alert {
        let lines = lines.into_iter().map(|line| clip(&one_line(&line), MAX_BODY_CHARS));
        Alert { body: Vec::from_iter(lines).join("\n"), ..self.saying(title, "") }
    }
}

impl Alert {
    pub fn failure(run: &Run, reason: &str) -> Self {
        let what =
            if run.policy().is_reading { "could not be read in the evening" } else { "failed" };
        let alert = AlertKind::Failure.saying(&headline(run, what), reason);
        Self { run: Some(run.id), ..alert }
    }

    pub fn question(run: &Run, question: &str) -> Self {
        Self {
            run: Some(run.id),
            body: clip(&one_line(question), MAX_QUESTION_CHARS),
            ..AlertKind::Question.saying(&headline(run, "has a question"), "")
        }
    }

    pub fn held(repo: &RepoName, reason: &str) -> Self {
        AlertKind::Hold.saying(&format!("{repo} is held"), reason).about(repo)
    }

    pub fn about(self, repo: &RepoName) -> Self {
        Self { repo: Some(repo.clone()), ..self }
    }

    /// For when a working window has closed. `runs` are the night's, and `report` is all that waits now.
    pub fn summary(runs: &[Run], report: Tally) -> Self {
        let count = |statuses: &[RunStatus]| {
            let counts = |run: &&Run| !run.policy().is_reading && statuses.contains(&run.status);
            runs.iter().filter(counts).count()
        };
        let not_on_report = [
            (count(&[RunStatus::Deferred]), "deferred"),
            (count(&[RunStatus::Cancelled]), "cancelled"),
            (count(&[RunStatus::Waiting, RunStatus::Running]), "not delivered yet"),
        ];
        let not_on_report = not_on_report.iter().filter(|(count, _)| *count > 0);
        let waiting = Some(report.to_string()).filter(|line| !line.is_empty());
        let mut parts = Vec::from_iter(waiting);
        parts.extend(not_on_report.map(|(count, what)| format!("{count} {what}")));
        if runs.is_empty() {
            parts.insert(
                0,
                if parts.is_empty() { "No ticket was taken." } else { "No ticket was taken" }
                    .into(),
            );
        } else if parts.is_empty() {
            parts.push("Nothing waits for you".into());
        }
        parts.extend(runs.iter().map(|run| run.usage).sum::<Usage>().cost_in_words());
        AlertKind::Summary.saying("Working hours are over", &parts.join(" · "))
    }

    /// One alert for a burst of one kind, oldest first.
    pub fn merged(burst: &[Self]) -> Option<Self> {
        let latest = burst.last()?;
        let title = match latest.kind {
            _ if burst.len() == 1 => return Some(latest.clone()),
            AlertKind::Failure => format!("{} failed", counted(burst.len(), "run")),
            AlertKind::Question => format!("{} wait for you", counted(burst.len(), "question")),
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
