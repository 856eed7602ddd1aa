//! What a session asks its manager or the operator to decide.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    ids::{Name, RepoName, RunId, TicketKey},
    text::clip,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ApprovalId(pub i64);

/// Only a question may be settled by a manager. The rest are the operator's.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    TS,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Category {
    #[default]
    Question,
    Money,
    Irreversible,
    Public,
    Legal,
    Security,
    Escalation,
}

/// What a decision does, beside being told to whoever asked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ApprovalSubject {
    Advice,
    MoreRounds { session: RunId },
    Step { id: Name },
    NewWorkflow { name: Name, definition: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ApprovalStatus {
    Pending,
    Approved,
    Denied,
    /// Its session has ended.
    Withdrawn,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub id: ApprovalId,
    pub session: RunId,
    /// The session that may answer it. `None` is the operator.
    pub addressee: Option<RunId>,
    pub asker: String,
    /// What the whole tree is working on.
    pub title: String,
    pub repo: RepoName,
    pub task_key: TicketKey,
    pub category: Category,
    pub question: String,
    pub matter: ApprovalSubject,
    pub standing: ApprovalStatus,
    pub asked_at: i64,
    /// Whether the operator can approve or deny it now.
    pub awaits_operator: bool,
    /// What was said with the decision.
    pub note: String,
}

impl Approval {
    /// For a notification, the tray and the report.
    pub fn headline(&self) -> String {
        let ticket = self.task_key.label_in(&self.repo);
        format!("An approval for {}: {} ({ticket})", self.asker, clip(&self.title, 50))
    }
}
