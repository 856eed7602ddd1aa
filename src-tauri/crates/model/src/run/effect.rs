//! What a run owes the outside once it has ended. The outbox stores each effect, then performs it.

use serde::{Deserialize, Serialize};

use super::{FollowUp, RunStatus};
use crate::{
    branch::BranchName,
    description::PullUpdate,
    estimate::Estimate,
    issue::Column,
    lesson::{Lesson, LessonSource},
    pull::{NewPull, Thread},
    together::Clash,
};

/// These are stored as JSON, so their names and fields are part of the database's format.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Effect {
    /// Moves work that must not be published to a branch that is never pushed.
    #[serde(rename = "screen")]
    GuardPush,
    Push,
    OpenPull(NewPull),
    /// Brings the title, the description and the draft's state up to date after a round.
    UpdatePull(Box<PullUpdate>),
    LabelPull {
        labels: Vec<String>,
    },
    RequestReviews {
        reviewers: Vec<String>,
    },
    /// Uploads the run's pictures, and shows them in the description.
    AttachPictures,
    /// The finish entry, with the pull request's address if there is one.
    LogFinish,
    LogFailure {
        reason: String,
    },
    LogDeferral {
        reason: String,
    },
    LogQuestion {
        question: String,
    },
    /// Drops what follows, unless the ticket is still open and in progress.
    UnlessMovedOn,
    Report {
        #[serde(rename = "news")]
        comment: TicketComment,
    },
    FileFollowUp(FollowUp),
    MoveToReview,
    MoveToDone,
    /// A round's answer. With no thread it is for the conversation.
    Reply {
        thread: Option<Thread>,
        words: Option<String>,
    },
    /// Keeps a round's lesson, which is offered once its pull request is merged.
    KeepLesson {
        text: Lesson,
        sources: Vec<LessonSource>,
    },
    /// Tells a pull request why its round came to nothing.
    #[serde(rename = "apologise")]
    CommentFailure,
    /// Tells a pull request that it cannot be merged as well as another.
    NameClash(Clash),
    /// Moves the run's work to a branch that is never pushed.
    #[serde(rename = "keep_here")]
    KeepLocally,
    Estimate(Estimate),
    /// Removes its branch from the clone, if that has served its purpose.
    #[serde(rename = "tidy")]
    DeleteBranch,
    /// To To Do, unless a person has moved the ticket meanwhile.
    MoveBack {
        from: Column,
    },
    /// Ends the claim with this outcome, or records a later one.
    Release {
        status: RunStatus,
    },
    /// Last in line, so that nothing is called shipped before all of it has arrived.
    #[serde(rename = "settle")]
    MarkDone {
        status: RunStatus,
    },
    /// Stands for a row that is damaged, so that it costs its own run and no other.
    Unreadable,
}

impl Effect {
    /// What is missing for as long as it has not been done.
    pub fn undone(&self) -> &'static str {
        match self {
            Self::GuardPush | Self::Push => "the branch is not pushed",
            Self::OpenPull(_) => "the pull request is not open",
            Self::UpdatePull(_) => "the pull request's description is not up to date",
            Self::LabelPull { .. } => "the pull request has no labels",
            Self::RequestReviews { .. } => "the reviewers are not asked",
            Self::AttachPictures => "the pictures are not attached",
            Self::LogFinish
            | Self::LogFailure { .. }
            | Self::LogDeferral { .. }
            | Self::LogQuestion { .. } => "the task's log is not written",
            Self::UnlessMovedOn | Self::Report { .. } => "the ticket has no comment",
            Self::MoveToReview | Self::MoveToDone | Self::MoveBack { .. } => {
                "the ticket is not moved"
            }
            Self::Reply { .. } | Self::CommentFailure => "the pull request has no answer",
            Self::KeepLesson { .. } => "the lesson is not kept",
            Self::NameClash(_) => "the pull request is not told of its clash",
            Self::KeepLocally | Self::DeleteBranch => "its branch is not put away",
            Self::Estimate(_) => "the estimate is not written",
            Self::FileFollowUp(_) => "the follow-up is not filed",
            Self::Release { .. } => "the claim is not released",
            Self::MarkDone { .. } => "the result is not recorded",
            Self::Unreadable => "a step of the delivery is not done",
        }
    }
}

/// Stored in the outbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TicketComment {
    Opened {
        left: Option<FollowUp>,
    },
    #[serde(rename = "fell_short")]
    NoResult,
    /// The answer that a person has given in Nightjar.
    Answer(String),
    Declined,
    /// Its pull request was merged, but the work has got no further than this branch.
    Stranded(BranchName),
}

impl TicketComment {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Opened { .. } => "opened",
            Self::NoResult => "ended",
            Self::Answer(_) => "answer",
            Self::Declined | Self::Stranded(_) => "declined",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_a_release_left_undelivered_is_still_read() {
        let homes = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/homes");
        let releases = std::fs::read_dir(homes).unwrap().flatten();
        let read = |it: std::fs::DirEntry| std::fs::read_to_string(it.path().join("effects.jsonl"));
        let stored: String = releases.map(|it| read(it).unwrap()).collect();
        assert!(!stored.is_empty());
        for effect in stored.lines() {
            serde_json::from_str::<Effect>(effect).expect(effect);
        }
    }
}
