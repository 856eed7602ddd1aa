//! What Nightjar saw of a piece of work: how its checks ended, and what a reviewer should know.
//!
//! These types are stored as JSON, and a run's JSON shows them.

mod check;
mod finding;
mod judge;
mod markdown;

use serde::{Deserialize, Serialize};

use crate::branch::CommitId;
pub use check::{Blame, CheckOutcome, CheckResult, Checked};
pub use finding::{Explanation, Finding, FindingKind};

/// It holds for one commit, and for no later one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub commit: CommitId,
    pub checks: Vec<CheckResult>,
    pub findings: Vec<Finding>,
}

impl Evidence {
    pub fn of(commit: CommitId) -> Self {
        Self { commit, checks: Vec::new(), findings: Vec::new() }
    }

    pub fn checks_on(&self, subject: Checked) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(move |check| check.on == subject)
    }

    /// Has it name `commit`, which has the same files under another message or signature.
    pub fn move_to(&mut self, commit: &CommitId) {
        for check in self.checks.iter_mut().filter(|check| check.commit == self.commit) {
            check.commit = commit.clone();
        }
        self.commit = commit.clone();
    }
}
