//! What is worth telling a person.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Timestamp,
    ids::{RepoName, RunId, TicketKey},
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

    /// For when a working window has closed.
    pub fn summary(runs: &[Run]) -> Self {
        let has_gone_on = |run: &Run| {
            runs.iter()
                .any(|it| it.id > run.id && it.repo == run.repo && it.task_key == run.task_key)
        };
        let count = |statuses: &[RunStatus]| {
            let counts = |run: &&Run| match run.status {
                RunStatus::Shipped => !run.works_on_open_pull(),
                RunStatus::Asked => run.answer.is_none() && !has_gone_on(run),
                _ => !run.policy().is_reading,
            };
            runs.iter().filter(counts).filter(|run| statuses.contains(&run.status)).count()
        };
        let clashing =
            runs.iter().filter_map(|run| run.together.as_ref()).filter(|it| !it.clashes.is_empty());
        let tally = [
            (count(&[RunStatus::Shipped, RunStatus::Sliced]), "to review"),
            (clashing.count(), "with a clash"),
            (count(&[RunStatus::Reported]), "reported"),
            (count(&[RunStatus::Asked]), "to answer"),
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
