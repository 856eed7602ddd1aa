//! What an agent says about its work.

use std::mem;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{estimate::Estimate, evidence::Explanation, pull::PullRequestMode};

/// An agent's word that it is done. Whether anything changed is for the diff to say.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentReport {
    pub summary: Option<String>,
    /// These three are about the whole change.
    #[serde(default)]
    pub title: Option<String>,
    #[serde(default)]
    pub description: Option<String>,
    #[serde(default)]
    pub commit_message: Option<String>,
    #[serde(default)]
    pub explanations: Vec<Explanation>,
    /// The part that was left for another task.
    pub follow_up: Option<FollowUp>,
    /// What the ticket's words ask for, as the agent read them.
    #[serde(default, rename = "handoff")]
    pub pull_request_mode: Option<PullRequestMode>,
    #[serde(default)]
    pub replies: Vec<Reply>,
    /// What a review has taught, for later runs in the repository.
    #[serde(default)]
    pub lesson: Option<String>,
    /// What it has to know before it can go on.
    #[serde(default)]
    pub question: Option<String>,
    #[serde(default)]
    pub estimate: Option<Estimate>,
    /// A reviewer's.
    #[serde(default, rename = "judgement")]
    pub verdict: Option<ReviewVerdict>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// Its number in the prompt.
    pub thread: usize,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FollowUp {
    pub title: String,
    #[serde(default)]
    pub body: String,
}

/// What a reviewer makes of another agent's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ReviewVerdict {
    Approve,
    Reject,
}

impl AgentReport {
    /// Adds a later turn's report. That overrules what it speaks of, and the rest stays.
    pub fn merge(&mut self, later: Self) {
        let earlier = mem::take(self);
        let summary = match (earlier.summary, later.summary) {
            (Some(all), Some(new)) if has_paragraphs(&all, &new) => Some(all),
            (Some(all), Some(new)) => Some(format!("{all}\n\n{new}")),
            (all, new) => all.or(new),
        };
        *self = Self {
            summary,
            title: later.title.or(earlier.title),
            description: later.description.or(earlier.description),
            commit_message: later.commit_message.or(earlier.commit_message),
            explanations: [later.explanations, earlier.explanations].concat(),
            follow_up: later.follow_up.or(earlier.follow_up),
            pull_request_mode: later.pull_request_mode.or(earlier.pull_request_mode),
            // The first reply to a thread is the one that is posted.
            replies: [later.replies, earlier.replies].concat(),
            lesson: later.lesson.or(earlier.lesson),
            question: later.question,
            estimate: later.estimate.or(earlier.estimate),
            verdict: later.verdict.or(earlier.verdict),
        };
    }
}

fn has_paragraphs(text: &str, paragraphs: &str) -> bool {
    format!("\n\n{text}\n\n").contains(&format!("\n\n{paragraphs}\n\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_add_up_and_none_is_repeated() {
        let mut all = AgentReport::default();
        for summary in [Some("Added it"), Some("Renamed it"), Some("Added it"), Some("Added"), None]
        {
            all.merge(AgentReport { summary: summary.map(Into::into), ..AgentReport::default() });
        }
        assert_eq!(all.summary.unwrap(), "Added it\n\nRenamed it\n\nAdded");
    }
}
