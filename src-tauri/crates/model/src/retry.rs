//! The retry rule: a ticket whose run had no result is not taken again until a person has acted.

use chrono::SubsecRound;

use crate::{
    Timestamp,
    claim::{Attempt, Claim, MachineId},
    ids::{CommentId, Revision, RunId},
    issue::{Column, Comment, Issue},
    pull::PullEnd,
    queue::WaitReason,
    run::{Handled, Run, RunStatus},
    text::clip,
};

/// A ticket's latest run, on whichever machine.
#[derive(Debug, Clone)]
pub struct LastRun {
    pub attempt: Attempt,
    pub place: Place,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    Here {
        run: RunId,
        /// Whether the outbox still holds something of it.
        is_undelivered: bool,
        is_retried: bool,
    },
    /// A claim of this machine's that no run has followed.
    Unused,
    /// These three are another machine's, which they name.
    Held(String),
    Expired(String),
    Released(String),
}

impl LastRun {
    pub fn here(run: &Run, is_undelivered: bool) -> Self {
        Self {
            attempt: Attempt::of(run),
            place: Place::Here { run: run.id, is_undelivered, is_retried: run.retry_requested },
        }
    }

    /// Every run writes the claim, so that is the later word unless it is about `own` itself.
    pub fn latest(
        own: Option<Self>,
        claim: Option<&Claim>,
        machine: &MachineId,
        now: Timestamp,
    ) -> Option<Self> {
        let is_about_own = |claim: &&Claim| {
            own.as_ref().is_some_and(|own| {
                own.attempt.is(&claim.attempt) || !own.attempt.status.has_ended()
            })
        };
        let Some(claim) = claim.filter(|claim| !is_about_own(claim)) else { return own };
        let place = match claim.until {
            None => Place::Released(claim.holder.clone()),
            Some(_) if claim.machine == *machine => Place::Unused,
            Some(until) if now < until => Place::Held(claim.holder.clone()),
            Some(_) => Place::Expired(claim.holder.clone()),
        };
        Some(Self { attempt: claim.attempt.clone(), place })
    }

    pub fn run(&self) -> Option<RunId> {
        match self.place {
            Place::Here { run, .. } => Some(run),
            _ => None,
        }
    }

    pub fn is_abandoned(&self) -> bool {
        matches!(self.place, Place::Unused | Place::Expired(_))
    }

    pub fn is_retried(&self) -> bool {
        matches!(self.place, Place::Here { is_retried: true, .. })
    }

    /// Whether a next attempt would go on from this one.
    pub fn is_unfinished(&self) -> bool {
        self.is_abandoned() || self.attempt.has_no_result()
    }

    pub fn is_deferred(&self) -> bool {
        self.attempt.status == RunStatus::Deferred
    }

    pub fn has_asked(&self) -> bool {
        self.attempt.question.is_some()
    }

    /// Whether it is still at work, on this machine or another.
    pub fn is_under_way(&self) -> bool {
        match self.place {
            Place::Here { is_undelivered, .. } => {
                is_undelivered || !self.attempt.status.has_ended()
            }
            ref place => matches!(place, Place::Held(_)),
        }
    }

    /// Whether what it set out to do is to be done again, with nothing new having happened.
    pub fn is_void(&self) -> bool {
        self.is_abandoned() || self.is_deferred() || self.is_retried()
    }

    /// What a pull request's rounds have dealt with for good.
    pub fn handled_rounds(&self) -> Vec<Handled> {
        let mut all = self.attempt.handled_rounds.clone();
        if let Some(own) = all.pop().filter(|_| !self.is_void()) {
            all.push(Handled { has_failed: self.attempt.status == RunStatus::Failed, ..own });
        }
        all
    }

    pub fn next_number(&self) -> u32 {
        let goes_on = self.is_deferred() || self.has_asked() || self.place == Place::Unused;
        self.attempt.number.saturating_add(u32::from(!goes_on))
    }
}

/// Why a ticket may be taken again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Reopening {
    #[error("the task's text changed")]
    Edited,
    #[error("a person commented")]
    Commented,
    #[error("Nightjar's comment was deleted")]
    CommentDeleted,
    #[error("a retry was asked for")]
    Retried,
    #[error("the last run was deferred")]
    Resumed,
    #[error("the last claim was abandoned")]
    Abandoned,
}

/// `comments` must be all that the ticket has: a missing one counts as deleted.
pub fn reopening(last: &LastRun, revision: &Revision, comments: &[Comment]) -> Option<Reopening> {
    let run = &last.attempt;
    // What was said before a person cancelled or declined the work does not ask for more of it.
    let since = match (run.pull_end, run.status) {
        (Some(PullEnd::Declined(at)), _) => Some(at),
        (_, RunStatus::Cancelled) => run.ended_at,
        _ => None,
    };
    let is_news = |comment: &Comment| {
        !comment.is_ours()
            && run.comment.as_ref() != Some(&comment.id)
            && !run.seen_comments.contains(&comment.id)
            && since.is_none_or(|since| comment.at >= since.trunc_subsecs(0))
    };
    let is_gone = |ours: &CommentId| comments.iter().all(|comment| comment.id != *ours);
    [
        (last.is_abandoned(), Reopening::Abandoned),
        (last.is_deferred(), Reopening::Resumed),
        (run.revision != *revision, Reopening::Edited),
        (last.is_retried(), Reopening::Retried),
        (comments.iter().any(is_news), Reopening::Commented),
        (run.comment.as_ref().is_some_and(is_gone), Reopening::CommentDeleted),
    ]
    .into_iter()
    .find_map(|(holds, why)| holds.then_some(why))
}

/// What a ticket is judged by.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub revision: &'a Revision,
    /// `None` for a ticket of the kind that has none.
    pub comments: Option<&'a [Comment]>,
    /// Asking for a ticket by name overrules the rule.
    pub is_named: bool,
}

/// Why `last` keeps its ticket from being taken, if it does.
pub fn obstacle(last: &LastRun, case: Case<'_>) -> Option<WaitReason> {
    let attempt = &last.attempt;
    let ending = match (&last.place, attempt.status, attempt.pull_end) {
        (Place::Unused | Place::Expired(_), ..) | (.., Some(PullEnd::Merged)) => return None,
        (Place::Held(holder), ..) => {
            return Some(WaitReason::Claimed {
                branch: attempt.branch.clone(),
                claimer: holder.clone(),
            });
        }
        (Place::Here { run, .. }, RunStatus::Running, _) => return Some(WaitReason::Running(*run)),
        (Place::Here { run, .. }, RunStatus::Waiting, _) => {
            return Some(WaitReason::Delivering(*run));
        }
        (.., Some(PullEnd::Declined(_))) => "had its pull request closed unmerged".to_owned(),
        (_, RunStatus::Failed, _) => format!("failed: {}", attempt.result.trim_end_matches('.')),
        (_, RunStatus::Cancelled | RunStatus::Deferred, _) => format!("was {}", attempt.status),
        _ => {
            let is_another_task = attempt.pull.is_none() && attempt.revision != *case.revision;
            return (!is_another_task).then(|| WaitReason::Unmerged(attempt.result.clone()));
        }
    };
    let is_open = case.is_named
        || reopening(last, case.revision, case.comments.unwrap_or_default()).is_some();
    let remedy = if case.comments.is_some() {
        "Edit its description, comment on it"
    } else {
        "Edit the task"
    };
    let question = attempt.question.as_ref().filter(|_| !is_open).map(|it| clip(it, 200));
    match &last.place {
        Place::Here { run, is_undelivered: true, .. } if is_open => {
            Some(WaitReason::OutcomeUndelivered(*run))
        }
        place if let Some(question) = question => Some(WaitReason::Unanswered {
            remedy: match (place, case.comments) {
                (Place::Here { .. }, Some(_)) => {
                    "Answer in a comment, in the report, or with `nightjar answer`"
                }
                (Place::Here { .. }, None) => {
                    "Answer in the report, with `nightjar answer`, or by editing the task"
                }
                (_, Some(_)) => "Answer in a comment",
                (_, None) => "Answer by editing the task",
            },
            question,
        }),
        Place::Here { run, .. } if !is_open => {
            Some(WaitReason::LastRunEnded { run: *run, ending, remedy })
        }
        Place::Released(holder) if !is_open => {
            Some(WaitReason::EndedElsewhere { holder: holder.clone(), ending, remedy })
        }
        _ => None,
    }
}

/// What its last run and its column have against taking a tracker's ticket.
pub fn issue_obstacle(
    issue: &Issue,
    last: Option<&LastRun>,
    comments: &[Comment],
    is_named: bool,
) -> Option<WaitReason> {
    let case = Case { revision: &issue.revision(), comments: Some(comments), is_named };
    // An orphan that was left alone is still in progress when it is asked for again.
    let is_left_over = |last: &LastRun| {
        last.is_abandoned()
            || (last.attempt.status == RunStatus::Failed && (is_named || last.is_retried()))
    };
    last.and_then(|last| obstacle(last, case)).or(match issue.column {
        Column::ToDo => None,
        Column::InProgress if last.is_some_and(is_left_over) => None,
        // The machine that would move it back may be away.
        _ if last.is_some_and(|it| {
            it.run().is_none() && matches!(it.attempt.pull_end, Some(PullEnd::Declined(_)))
        }) =>
        {
            None
        }
        column => Some(WaitReason::Elsewhere(column)),
    })
}
