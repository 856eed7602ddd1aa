//! What a person may do to a task, and what that changes.

use super::{Backlog, File, Place, Task, TaskError, TaskPath, TaskStage, Verb};
use crate::{Timestamp, branch::BranchName, text::one_line};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Owner {
    /// Such as `user@host`.
    pub claimer: String,
    pub branch: BranchName,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Request {
    Take,
    Advance { pull_request: Option<String> },
    Progress(String),
    Cancel(String),
    Fail(String),
    Rescue,
    Retry(String),
}

/// One verb on one task.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    pub from: TaskPath,
    /// Where `from` is. `None` is the base.
    pub place: Option<Place>,
    pub to: TaskPath,
    /// As it is before.
    pub task: Task,
    pub verb: Verb,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum VerbError {
    #[error("there is no task {0:?}. `nightjar backlog list` shows them all")]
    Unknown(String),
    #[error("{0} cannot be read: {1}")]
    Unreadable(String, TaskError),
    #[error("{0} and {1} have the same slug. Rename or remove one of the two")]
    Duplicate(String, String),
    #[error("{0} is in no stage's folder. Run `nightjar backlog maintain` first, which moves it")]
    Loose(String),
    #[error("{path} is {place}, not here. Switch to that, or merge it")]
    Elsewhere { path: TaskPath, place: Place },
    #[error("it is in {0}/, and this is for a task {1}")]
    WrongStage(String, &'static str),
    #[error("it is not committed yet. Commit it first")]
    NotCommitted,
    #[error(
        "{claimer} has it on {branch}, and only the owner logs. Switch to that branch, or rescue it once it is stale"
    )]
    NotOwner { claimer: String, branch: String },
    #[error("{claimer} has taken it, on {branch}. Take another")]
    Taken { claimer: String, branch: String },
    #[error("its claim has not run out, so it needs no rescue. Ask its owner, or fail it")]
    NotStale,
    #[error("HEAD is detached, and other worktrees could not see the work. Switch to a branch")]
    Detached,
    #[error("say why, in a few words")]
    NoReason,
    #[error("a pull request belongs to the step into done/, and this one is to {0}/")]
    EarlyPull(String),
}

impl Change {
    /// With its entry.
    pub fn outcome(&self, now: Timestamp) -> Task {
        let mut task = self.task.clone();
        if let Some(entry) = self.verb.entry(now) {
            task.append(&entry);
        }
        task
    }
}

impl Backlog {
    pub fn plan(
        &self,
        slug: &str,
        request: &Request,
        who: &Owner,
        now: Timestamp,
    ) -> Result<Change, VerbError> {
        let record = self.get(slug).ok_or_else(|| VerbError::Unknown(slug.into()))?;
        let current = record.current().ok_or_else(|| VerbError::Unknown(slug.into()))?;
        let from = current.path.clone();
        let stage = &current.path.stage;
        match (record.file.as_ref(), record.twins.first()) {
            (Some(file), Some(twin)) => {
                return Err(VerbError::Duplicate(file.path.to_string(), twin.to_string()));
            }
            (Some(File { task: Some(Err(cause)), path, .. }), _) => {
                return Err(VerbError::Unreadable(path.to_string(), cause.clone()));
            }
            _ if from.is_loose() => return Err(VerbError::Loose(from.to_string())),
            _ => {}
        }
        let wrong = |wanted| VerbError::WrongStage(stage.folder().into(), wanted);
        let task = current.task.ok_or_else(|| wrong("that is still open"))?;
        let claim =
            |field| task.last_claim().and_then(|claim| claim.field(field)).map(str::to_owned);
        let claimer = claim("claimer").unwrap_or("someone".into());
        let branch = claim("branch");
        let is_lost =
            self.is_stale(task, now) || current.place == Some(&Place::Shared { is_orphaned: true });
        // In a tracked file's own tree, the branch may have been merged or renamed since.
        let is_owner = branch.as_deref().is_none_or(|it| it == who.branch.as_str())
            || (current.place.is_none() && claimer == who.claimer);
        let branch = branch.unwrap_or_default();
        let next = self.conventions.after(stage);
        let reason = |text: &str| {
            Some(one_line(text)).filter(|it| !it.is_empty()).ok_or(VerbError::NoReason)
        };

        let (to, verb) = match (request, stage) {
            (Request::Take, TaskStage::InFlight(_)) => {
                return Err(VerbError::Taken { claimer, branch });
            }
            (Request::Rescue, TaskStage::InFlight(_)) if is_lost => {
                (stage.clone(), Verb::Rescue(who.clone()))
            }
            (Request::Rescue, TaskStage::InFlight(_)) => return Err(VerbError::NotStale),
            _ if let Some(place @ (Place::Branch(_) | Place::Checkout)) = current.place => {
                return Err(VerbError::Elsewhere { path: from, place: place.clone() });
            }
            (Request::Advance { pull_request: Some(_) }, _)
                if let Some(early) = next.as_ref().filter(|it| **it != TaskStage::Done) =>
            {
                return Err(VerbError::EarlyPull(early.folder().into()));
            }
            (Request::Take | Request::Advance { .. }, TaskStage::Todo) => {
                record
                    .file
                    .as_ref()
                    .and_then(|file| file.committed_at)
                    .ok_or(VerbError::NotCommitted)?;
                (
                    self.conventions.claimed(),
                    Verb::Claim { to: self.conventions.claimed(), owner: who.clone() },
                )
            }
            (Request::Take, _) => return Err(wrong("in todo/")),
            (Request::Advance { .. } | Request::Progress(_), TaskStage::InFlight(_))
                if !is_owner =>
            {
                return Err(VerbError::NotOwner { claimer, branch });
            }
            (Request::Advance { pull_request }, _) => {
                match next.ok_or_else(|| wrong("that is still open"))? {
                    TaskStage::Done => {
                        (TaskStage::Done, Verb::Finish { pull_request: pull_request.clone() })
                    }
                    next => (next.clone(), Verb::Hop(next)),
                }
            }
            (Request::Progress(note), TaskStage::InFlight(_)) => {
                (stage.clone(), Verb::Progress(reason(note)?))
            }
            (Request::Cancel(why), TaskStage::InFlight(_)) => {
                (TaskStage::Done, Verb::Cancel(reason(why)?))
            }
            (Request::Fail(why), TaskStage::InFlight(_)) => {
                (TaskStage::Failed, Verb::Fail(reason(why)?))
            }
            (Request::Retry(why), TaskStage::Failed) => {
                (TaskStage::Todo, Verb::Retry(reason(why)?))
            }
            (Request::Retry(_), _) => return Err(wrong("in failed/")),
            _ => return Err(wrong("in flight")),
        };
        let task = match verb {
            Verb::Claim { .. } | Verb::Rescue(_) if who.branch.as_str() == "HEAD" => {
                return Err(VerbError::Detached);
            }
            Verb::Claim { .. } => record.task_with_whole_log().unwrap_or_else(|| task.clone()),
            _ => task.clone(),
        };
        Ok(Change { to: from.moved_to(to), from, place: current.place.cloned(), task, verb })
    }
}
