//! Delegation. Every session is a run, and those of one ticket form a tree. These types are stored.

mod approval;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Timestamp,
    branch::CommitId,
    config::{Assignee, ReviewLevel, Workflow},
    ids::{Name, RunId},
    run::{ReviewVerdict, Run, RunKind, RunStatus, Wait},
    transcript::Usage,
};
pub use approval::{Approval, ApprovalId, ApprovalStatus, ApprovalSubject, Category};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    Low,
    #[default]
    Medium,
    High,
}

/// The terms that a session works on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskTerms {
    #[serde(rename = "hand")]
    pub assignee: Assignee,
    pub effort: Option<Effort>,
    pub review: ReviewLevel,
    pub deadline: Option<Timestamp>,
    /// For itself and all below it.
    pub budget_usd: Option<f64>,
    pub attachments: Vec<String>,
    /// With one, Nightjar itself takes the turns, and `assignee` only mends conflicts and checks.
    pub workflow: Option<Workflow>,
    /// Which step of its parent's workflow it is.
    pub step: Option<Name>,
}

/// What a session reads at its next turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Mail {
    Start,
    /// With no sender, it is the operator's.
    Message {
        from: Option<RunId>,
        text: String,
    },
    Reply {
        session: RunId,
        status: RunStatus,
        text: String,
        tip: Option<CommitId>,
    },
    /// Accepted work that conflicts, and has had to wait for another conflict.
    Unmerged {
        session: RunId,
        tip: CommitId,
    },
    Verdict {
        session: RunId,
        #[serde(rename = "judgement")]
        verdict: Option<ReviewVerdict>,
        text: String,
    },
    Question {
        approval: ApprovalId,
        session: RunId,
        text: String,
    },
    Decision {
        question: String,
        is_approved: bool,
        by: Option<RunId>,
        note: String,
    },
    /// Its last turn was cut off by the worker's stopping.
    Interrupted,
    Note {
        text: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TodoId(pub i64);

/// Why a session was told to stop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StopRequest {
    pub reason: String,
    pub is_failure: bool,
    /// Whether its parent knows, and so is not woken for it.
    pub is_known: bool,
}

/// A run as part of a tree.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "Session")]
pub struct TeamMember {
    pub id: RunId,
    pub parent: Option<RunId>,
    pub depth: u8,
    pub kind: RunKind,
    pub title: String,
    pub employee: Option<Name>,
    /// The last that worked on it.
    pub agent: Option<String>,
    pub status: RunStatus,
    /// Why it waits, or why it has no result.
    pub reason: Option<String>,
    #[serde(skip)]
    pub summary: Option<String>,
    /// Its own, without that of those below it.
    pub cost_usd: Option<f64>,
    /// Whether the real cost may be higher, because a part of it was not reported.
    pub cost_is_partial: bool,
    pub cost_is_estimate: bool,
    pub work_item_id: Option<TodoId>,
    /// Of feedback, since the operator last allowed more.
    pub rounds: u8,
    /// A reviewer's.
    #[serde(rename = "judgement")]
    pub verdict: Option<ReviewVerdict>,
    #[serde(skip)]
    pub terms: TaskTerms,
    #[serde(skip)]
    pub wait: Option<Wait>,
    #[serde(skip)]
    pub stop_request: Option<StopRequest>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Todo {
    pub id: TodoId,
    pub title: String,
    pub state: TodoState,
    /// The latest that worked on it.
    pub session: Option<RunId>,
    #[serde(skip)]
    pub owner: RunId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TodoState {
    Open,
    InProgress,
    InReview,
    Done,
    Failed,
    Stopped,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Tree {
    pub run: Run,
    /// Each is followed by those below it. None if the run has no team.
    pub sessions: Vec<TeamMember>,
    pub todos: Vec<Todo>,
}

impl Effort {
    pub fn max_rounds(self) -> u8 {
        match self {
            Self::Low => 4,
            Self::Medium => 8,
            Self::High => 12,
        }
    }

    pub fn usual_review(self) -> ReviewLevel {
        if self == Self::Low { ReviewLevel::Trust } else { ReviewLevel::Verify }
    }
}

impl Mail {
    /// The commit that it brings, and whose that is.
    pub fn work(&self) -> Option<(RunId, &CommitId)> {
        match self {
            Self::Reply { session, tip: Some(tip), .. } | Self::Unmerged { session, tip } => {
                Some((*session, tip))
            }
            _ => None,
        }
    }
}

impl TaskTerms {
    pub fn of_workflow(workflow: &Workflow) -> Self {
        let assignee = workflow.steps.last().map(|step| Assignee::Employee(step.employee.clone()));
        Self {
            assignee: assignee.unwrap_or_default(),
            workflow: Some(workflow.clone()),
            ..Self::default()
        }
    }

    pub fn is_reviewed(&self) -> bool {
        self.review != ReviewLevel::Trust
    }

    pub fn max_rounds(&self) -> u8 {
        self.effort.unwrap_or_default().max_rounds()
    }
}

impl TeamMember {
    pub fn cost_in_words(&self) -> Option<String> {
        let Self { cost_usd, cost_is_partial, cost_is_estimate, .. } = *self;
        Usage { cost_usd, cost_is_partial, cost_is_estimate, ..Usage::default() }.cost_in_words()
    }

    /// What people call it.
    pub fn name(&self) -> String {
        match (&self.employee, &self.agent) {
            _ if self.terms.workflow.is_some() => "a workflow".into(),
            (Some(employee), _) => employee.to_string(),
            (None, agent) => agent.clone().unwrap_or_else(|| "an agent".into()),
        }
    }

    /// Whether it has the tools of delegation.
    pub fn is_staff(&self) -> bool {
        self.employee.is_some() && !self.is_reviewer()
    }

    /// Whether it is between two turns.
    pub fn is_parked(&self) -> bool {
        self.wait.is_some_and(|wait| wait != Wait::Suspended)
    }

    pub fn is_reviewer(&self) -> bool {
        self.kind.policy().is_review
    }

    pub fn has_result(&self) -> bool {
        self.status.has_ended() && !self.status.has_no_result()
    }
}

impl TodoState {
    pub fn of(session: Option<RunStatus>, is_in_review: bool) -> Self {
        match session {
            None => Self::Open,
            Some(RunStatus::Failed) => Self::Failed,
            Some(RunStatus::Asked | RunStatus::Cancelled | RunStatus::Deferred) => Self::Stopped,
            Some(status) if status.has_ended() => Self::Done,
            Some(_) if is_in_review => Self::InReview,
            Some(_) => Self::InProgress,
        }
    }
}
