//! The file `NIGHTJAR_OUTCOME`, in which an agent may say how it ended.

use std::path::Path;

use nightjar_files::read_within;
use nightjar_model::{
    estimate::Estimate,
    evidence::Explanation,
    pull::PullRequestMode,
    run::{AgentReport, FollowUp, Reply, ReviewVerdict},
    text::without_bom,
};
use serde::Deserialize;

use crate::error::AgentError;

pub(crate) const OUTCOME_FILE: &str = "outcome.json";
const MAX_BYTES: u64 = 1024 * 1024;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Outcome {
    outcome: Option<String>,
    summary: Option<String>,
    title: Option<String>,
    description: Option<String>,
    commit_message: Option<String>,
    explanations: Option<Vec<Explanation>>,
    reason: Option<String>,
    question: Option<String>,
    lesson: Option<String>,
    follow_up: Option<FollowUp>,
    pull_request: Option<String>,
    replies: Vec<Reply>,
    estimate: Option<Estimate>,
    verdict: Option<String>,
    /// `spending` reads the figures. This refuses a cost that no cap could be held against.
    #[serde(rename = "usage")]
    _usage: Option<Cost>,
}

#[derive(Debug, Deserialize)]
struct Cost {
    #[serde(rename = "costUsd")]
    _usd: Option<f64>,
}

/// Reads the file, up to just past its size limit. No file is the same as an empty one.
pub(crate) fn read_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    // The agent can replace the file and its folder, but not the scratch folder around those.
    let scratch = path.ancestors().nth(2).unwrap_or(path);
    if path.is_file() { read_within(scratch, path, MAX_BYTES + 1) } else { Ok(Vec::new()) }
}

fn read_text(path: &Path) -> Result<String, AgentError> {
    let bytes = read_bytes(path).map_err(|error| AgentError::BadOutcome(error.to_string()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(AgentError::BadOutcome("it is over 1 MiB".into()));
    }
    let text = str::from_utf8(&bytes).map_err(|error| AgentError::BadOutcome(error.to_string()))?;
    Ok(without_bom(text).trim().to_owned())
}

impl Outcome {
    /// Parses the file. No file, or an empty one, says nothing.
    pub(crate) fn read(path: &Path) -> Result<Self, AgentError> {
        match read_text(path)?.as_str() {
            "" => Ok(Self::default()),
            json => serde_json::from_str(json)
                .map_err(|error| AgentError::BadOutcome(error.to_string())),
        }
    }

    /// Reads it as a review, whose objection may be worded as a failure, or given as a reason.
    pub(crate) fn of_review(mut self) -> Self {
        if self.review_verdict() == Some(ReviewVerdict::Reject) {
            let parts: Vec<_> = self.summary.take().into_iter().chain(self.reason.take()).collect();
            self.outcome = None;
            self.summary = Some(parts.join("\n\n"));
        }
        self
    }

    /// A reviewer's verdict. Whatever is not an approval is an objection.
    fn review_verdict(&self) -> Option<ReviewVerdict> {
        match self.verdict.as_ref()?.trim().to_lowercase().as_str() {
            "" => None,
            "approve" | "approved" => Some(ReviewVerdict::Approve),
            _ => Some(ReviewVerdict::Reject),
        }
    }

    /// Whether the agent has finished, and with what. `last_message` stands in for a missing summary.
    pub(crate) fn into_result(
        self,
        last_message: Option<String>,
    ) -> Result<AgentReport, AgentError> {
        let verdict = self.review_verdict();
        let non_blank = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let summary = non_blank(self.summary).or(non_blank(last_message));
        let pull_request_mode = self.pull_request.as_deref().and_then(PullRequestMode::parse);
        let outcome = self.outcome.map(|word| word.trim().to_lowercase());
        // An agent that writes a question and forgets the outcome has asked all the same.
        let has_question = non_blank(self.question.clone()).is_some();
        let outcome = outcome.or(has_question.then(|| "question".into()));
        let finished = AgentReport {
            summary,
            title: non_blank(self.title),
            description: non_blank(self.description),
            commit_message: non_blank(self.commit_message),
            explanations: self.explanations.unwrap_or_default(),
            follow_up: None,
            pull_request_mode,
            replies: self.replies,
            lesson: self.lesson,
            question: None,
            estimate: self.estimate,
            verdict,
        };
        match (outcome.as_deref(), self.follow_up) {
            (None | Some("shipped" | "reported"), _) => Ok(finished),
            (Some("sliced"), Some(follow_up)) if !follow_up.title.trim().is_empty() => {
                Ok(AgentReport { follow_up: Some(follow_up), ..finished })
            }
            (Some("sliced"), _) => {
                Err(AgentError::BadOutcome("\"sliced\" needs a followUp with a title".into()))
            }
            (Some("question" | "asked"), _) => {
                let question = non_blank(self.question).or(non_blank(self.reason));
                let missing = || AgentError::BadOutcome("\"question\" needs a question".into());
                Ok(AgentReport { question: Some(question.ok_or_else(missing)?), ..finished })
            }
            (Some("failed"), _) => {
                let reason = non_blank(self.reason).or(finished.summary);
                Err(AgentError::GaveUp(
                    reason.unwrap_or_else(|| "the agent gave up without a reason".into()),
                ))
            }
            (Some(other), _) => Err(AgentError::BadOutcome(format!(
                "{other:?} is not shipped, sliced, question or failed"
            ))),
        }
    }
}
