//! What the machines that share a queue tell each other, in a ref on the remote for each ticket.
//! These fields are a stored format: an older Nightjar must be able to read a newer one's.

use serde::{Deserialize, Serialize};

use crate::{
    Timestamp,
    branch::{BranchName, CommitId},
    ids::{CommentId, Revision, TicketKey},
    pull::PullEnd,
    run::{Handled, Run, RunStatus},
    text::{clip, one_line},
};

const MAX_RESULT_CHARS: usize = 1000;

/// Made with a home's database.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MachineId(String);

impl MachineId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub key: TicketKey,
    pub machine: MachineId,
    /// `user@host`
    pub holder: String,
    /// The end of the lease. `None` once the attempt has an outcome.
    pub until: Option<Timestamp>,
    pub attempt: Attempt,
}

/// All of a run that decides whether, and how, its ticket is taken again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub number: u32,
    /// Never `Asked`, which 0.1.0 cannot read: that is `Failed` with a `question`.
    pub status: RunStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    pub branch: BranchName,
    /// The commit that its work starts from.
    pub start: CommitId,
    /// Tells it from another that starts from the same commit. The attempts of 0.1.0 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The tip of the default branch that it builds on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<CommitId>,
    /// Whether `base` is on another ticket's branch instead.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_stacked: bool,
    pub revision: Revision,
    pub seen_comments: Vec<CommentId>,
    /// Where the result is, or why there is none.
    pub result: String,
    /// Whether its work stayed on its machine.
    pub is_withheld: bool,
    pub comment: Option<CommentId>,
    pub pull: Option<u32>,
    pub pull_end: Option<PullEnd>,
    pub ended_at: Option<Timestamp>,
    /// What a pull request's rounds, or the tries at one estimate, have dealt with, this one last.
    #[serde(rename = "ledger", default, skip_serializing_if = "Vec::is_empty")]
    pub handled_rounds: Vec<Handled>,
}

impl Attempt {
    pub fn of(run: &Run) -> Self {
        Self {
            number: run.attempt,
            status: if run.status == RunStatus::Asked { RunStatus::Failed } else { run.status },
            question: run.question.as_ref().map(|it| clip(&one_line(it), MAX_RESULT_CHARS)),
            branch: run.branch.clone(),
            start: run.claim.commit.clone(),
            id: run.claim.id.clone(),
            base: run.claim.base.clone(),
            is_stacked: run.stacked_on.is_some(),
            revision: run.claim.revision.clone(),
            seen_comments: run.claim.seen_comments.clone(),
            result: clip(&run.result(), MAX_RESULT_CHARS),
            is_withheld: run.kept_on.as_ref().is_some_and(|local| *local != run.branch),
            comment: run.delivered.comment.clone(),
            pull: run.delivered.pr_number,
            pull_end: run.delivered.pull_end,
            ended_at: run.ended_at,
            handled_rounds: run.claim.handled_rounds.clone(),
        }
    }

    pub fn begun(number: u32, branch: BranchName, start: CommitId, revision: Revision) -> Self {
        Self {
            number,
            status: RunStatus::Running,
            question: None,
            branch,
            start,
            id: None,
            base: None,
            is_stacked: false,
            revision,
            seen_comments: Vec::new(),
            result: String::new(),
            is_withheld: false,
            comment: None,
            pull: None,
            pull_end: None,
            ended_at: None,
            handled_rounds: Vec::new(),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        (&self.start, self.number, &self.id) == (&other.start, other.number, &other.id)
    }

    /// The pull request that it has opened, unless that is known to have ended.
    pub fn open_pull(&self) -> Option<u32> {
        let has_shipped = matches!(self.status, RunStatus::Shipped | RunStatus::Sliced);
        self.pull
            .filter(|_| has_shipped && self.pull_end.is_none() && self.handled_rounds.is_empty())
    }

    /// Whether its ticket is still to be done.
    pub fn has_no_result(&self) -> bool {
        self.status.has_no_result() || matches!(self.pull_end, Some(PullEnd::Declined(_)))
    }
}
