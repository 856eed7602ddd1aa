//! What needs a person, in the words that the report and the tray show.

use nightjar_model::{
    alert,
    help::HelpTopic,
    ids::{RepoName, RunId, TicketKey},
    queue::{Bucket, Chore, Hold, HoldCause, Queue, Waiting},
    status::Problem,
    text::{clip, one_line},
    ticket::TicketName,
};
use nightjar_worker::{Action, Actions, ControlError, Handle, History};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

const MAX_QUESTION_CHARS: usize = 300;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct ProblemLine {
    /// The same for as long as the problem lasts, whether the overview or the queue tells of it.
    pub id: String,
    pub kind: ProblemKind,
    pub title: String,
    /// The cause, and the next step.
    pub detail: String,
    pub run: Option<RunId>,
    /// The repository, if the whole of it is held up.
    pub repo: Option<RepoName>,
    /// What `runNow` would start.
    pub ticket: Option<TicketName>,
    pub actions: Vec<Action>,
    /// The manual's entry about it.
    #[serde(default)]
    pub help: Option<HelpTopic>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum ProblemKind {
    NotSetUp,
    Settings,
    Keychain,
    Database,
    NoSandbox,
    Held,
    HeldForToken,
    Trouble,
    Approval,
    Question,
    Undelivered,
    Failed,
    /// A ticket waits for an edit, a merge or a rescue.
    Ticket,
}

impl ProblemKind {
    /// `None` if the entry depends on the cause, or if nothing is wrong.
    fn help(self) -> Option<HelpTopic> {
        match self {
            Self::NotSetUp => Some(HelpTopic::NightjarIsNotSetUp),
            Self::Settings => Some(HelpTopic::TheSettingsHaveAMistake),
            Self::Keychain => Some(HelpTopic::TheKeychainCannotBeRead),
            Self::Database => Some(HelpTopic::ANewDatabaseWasBegun),
            Self::NoSandbox => Some(HelpTopic::ThereIsNoSandbox),
            Self::Undelivered => Some(HelpTopic::TheWorkIsNotDeliveredYet),
            Self::Ticket => Some(HelpTopic::ATicketWaits),
            Self::Held | Self::HeldForToken | Self::Trouble | Self::Failed => None,
            Self::Approval | Self::Question => None,
        }
    }
}

impl ProblemLine {
    fn new(kind: ProblemKind, title: &str, detail: &str) -> Self {
        Self {
            id: format!("{kind:?} {title}"),
            kind,
            title: title.into(),
            detail: detail.into(),
            run: None,
            repo: None,
            ticket: None,
            actions: Vec::new(),
            help: kind.help(),
        }
    }

    pub(crate) fn of(problem: &Problem, worker: &Handle) -> Result<Self, ControlError> {
        let of_run = |kind: ProblemKind, id, what_happened, reason| {
            let history = History::new(worker.context().clone());
            let run = history.run(id)?;
            Ok::<_, ControlError>(Self {
                id: format!("{kind:?} {id}"),
                run: Some(id),
                help: kind.help().or(history.help(&run)?),
                actions: Actions::new(worker.context().clone()).of(&run)?,
                ..Self::new(kind, &alert::headline(&run, what_happened), reason)
            })
        };
        Ok(match problem {
            Problem::NotSetUp => {
                Self::new(ProblemKind::NotSetUp, "Set up Nightjar", &problem.to_string())
            }
            Problem::Settings(detail) => {
                Self::new(ProblemKind::Settings, "The settings have a mistake", detail)
            }
            Problem::Keychain(detail) => {
                Self::new(ProblemKind::Keychain, "Tokens cannot be read", detail)
            }
            Problem::Database(detail) => {
                Self::new(ProblemKind::Database, "A new database was begun", detail)
            }
            Problem::NoSandbox(detail) => {
                Self::new(ProblemKind::NoSandbox, "There is no sandbox", detail)
            }
            Problem::Held(hold) => Self::of_hold(hold, "is held"),
            Problem::Trouble { title, detail, help } => {
                Self { help: Some(*help), ..Self::new(ProblemKind::Trouble, title, detail) }
            }
            Problem::Approval(approval) => {
                let question = clip(&one_line(&approval.question), MAX_QUESTION_CHARS);
                Self {
                    id: format!("Approval {}", approval.id.0),
                    run: Some(approval.session),
                    ..Self::new(ProblemKind::Approval, &approval.headline(), &question)
                }
            }
            Problem::Question { run, question, .. } => {
                of_run(ProblemKind::Question, *run, "has a question", question)?
            }
            Problem::Undelivered { run, reason, .. } => {
                of_run(ProblemKind::Undelivered, *run, "is not delivered yet", reason)?
            }
            Problem::Failed { run, reason, .. } => {
                of_run(ProblemKind::Failed, *run, "failed", reason)?
            }
        })
    }

    /// What a fresh reading of the tickets has found. In quiet hours the worker does not look, so
    /// it may not know of these.
    pub(crate) fn found_in(queue: &Queue) -> Vec<Self> {
        let held = queue.held.iter().map(|hold| match hold.cause {
            HoldCause::NoBacklog => Self::of_hold(hold, "has no backlog"),
            HoldCause::Token | HoldCause::Other => Self::of_hold(hold, "cannot be read"),
        });
        let has_chore = |waiting: &Waiting| {
            queue.chores.iter().any(|it| it.repo == waiting.repo && it.key == waiting.key)
        };
        let to_edit = queue.waiting.iter().filter(|it| it.needs_edit && !has_chore(it)).map(|it| {
            Self::of_ticket(
                &it.repo,
                &it.key,
                it.title.as_deref(),
                "needs an edit",
                &it.reason.to_string(),
            )
        });
        let chores = queue.chores.iter().map(Self::of_chore);
        held.chain(chores).chain(to_edit).collect()
    }

    fn of_hold(Hold { repo, cause, reason, help }: &Hold, what_happened: &str) -> Self {
        let kind =
            if *cause == HoldCause::Token { ProblemKind::HeldForToken } else { ProblemKind::Held };
        Self {
            id: format!("Held {repo}"),
            repo: Some(repo.clone()),
            help: Some(*help),
            ..Self::new(kind, &format!("{repo} {what_happened}"), reason)
        }
    }

    fn of_chore(chore @ Chore { repo, title, .. }: &Chore) -> Self {
        let (what_happened, can_be_rescued) = match chore.bucket {
            Bucket::AdvancedButNotMoved => ("is done, but not moved", false),
            Bucket::TimedOut => ("has timed out", true),
            Bucket::OrphanedSharedInFlight => ("has lost its branch", true),
            Bucket::UnresolvableDeps | Bucket::Unreadable => ("needs an edit", false),
            Bucket::Misplaced => ("is in no stage's folder", false),
            Bucket::Cycles => ("is in a circle of dependencies", false),
            Bucket::Unmerged => ("waits for a merge", false),
        };
        Self {
            actions: Vec::from_iter(can_be_rescued.then_some(Action::RunNow)),
            ..Self::of_ticket(repo, &chore.key, title.as_deref(), what_happened, &chore.detail)
        }
    }

    fn of_ticket(
        repo: &RepoName,
        key: &TicketKey,
        title: Option<&str>,
        what_happened: &str,
        detail: &str,
    ) -> Self {
        let title = title.map_or_else(String::new, |title| format!(": {title}"));
        let headline = format!("{} {what_happened}{title}", key.label_in(repo));
        Self {
            ticket: Some(TicketName(format!("{repo}:{key}"))),
            ..Self::new(ProblemKind::Ticket, &headline, detail)
        }
    }
}
