//! What a person has asked to have run. Each request ends as a run or as a stated reason.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Timestamp, ids::RunId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
pub struct RequestId(pub i64);

/// The names are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum RequestKind {
    /// Run now: all the tickets that are ready.
    Queue,
    Ticket,
    /// An automation or an estimation.
    Automation,
    Workflow,
}

/// The names and fields are stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum RequestOutcome {
    Waiting,
    Started {
        run: RunId,
    },
    /// Run now has taken the tickets that were ready.
    Done,
    Refused {
        reason: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub id: RequestId,
    pub kind: RequestKind,
    /// As it was asked for. Empty for the queue.
    pub name: String,
    /// What it asks for, in words. A ticket has its title here once it has been found.
    pub title: String,
    #[serde(with = "chrono::serde::ts_milliseconds")]
    #[ts(type = "number")]
    pub asked_at: Timestamp,
    #[serde(flatten)]
    pub outcome: RequestOutcome,
}

impl RequestOutcome {
    pub fn refused(reason: impl ToString) -> Self {
        Self::Refused { reason: reason.to_string() }
    }
}
