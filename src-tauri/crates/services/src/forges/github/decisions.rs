//! Reviewing, closing and merging on GitHub.

use async_trait::async_trait;
use nightjar_model::{
    branch::CommitId,
    merge::MergeMethod,
    pull::Pull,
    review::{NewReview, PlacedComment},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::GitHub;
use crate::{
    forges::{ForgeError, MergeAnswer, PullDecisions, Result, decisions::objection, github_style},
    http::{Method, StatusCode},
};

/// A token may be shown none of these. GitHub then refuses a wrong method itself.
#[derive(Deserialize)]
struct MergeSettings {
    allow_merge_commit: Option<bool>,
    allow_squash_merge: Option<bool>,
    allow_rebase_merge: Option<bool>,
}

#[derive(Deserialize)]
struct Mergeability {
    mergeable_state: String,
}

#[async_trait]
impl PullDecisions for GitHub {
    async fn review(&self, pull: &Pull, review: &NewReview) -> Result<()> {
        let comment = |PlacedComment { path, line, body, .. }: &PlacedComment| {
            let side = if line.new.is_some() { "RIGHT" } else { "LEFT" };
            json!({"path": path, "line": line.new.or(line.old), "side": side, "body": body})
        };
        let review = json!({
            "event": "COMMENT",
            "commit_id": review.commit,
            // GitHub wants a body, and the tag alone shows as none.
            "body": review.body.as_ref().unwrap_or(&review.tag),
            "comments": Vec::from_iter(review.comments.iter().map(comment)),
        });
        match github_style::add_review(&self.repo, pull.number, review).await {
            Err(ForgeError::Refused(words)) if words.contains("one pending review") => {
                Err(ForgeError::ReviewInProgress)
            }
            other => other,
        }
    }

    async fn approve(&self, pull: u32, commit: &CommitId) -> Result<()> {
        let review = json!({"event": "APPROVE", "commit_id": commit});
        github_style::add_review(&self.repo, pull, review).await
    }

    async fn close(&self, pull: u32) -> Result<()> {
        github_style::close(&self.repo, pull).await
    }

    async fn merge_methods(&self) -> Result<Vec<MergeMethod>> {
        let settings: MergeSettings = self.repo.get(self.repo.url([])).await?;
        let all = [
            (MergeMethod::Merge, settings.allow_merge_commit),
            (MergeMethod::Squash, settings.allow_squash_merge),
            (MergeMethod::Rebase, settings.allow_rebase_merge),
        ];
        Ok(all.into_iter().filter(|(_, is_on)| *is_on != Some(false)).map(|(it, _)| it).collect())
    }

    async fn merge(
        &self,
        pull: u32,
        commit: &CommitId,
        method: MergeMethod,
    ) -> Result<MergeAnswer> {
        let number = pull.to_string();
        // Asked first, because the merge itself passes over a branch's protection for an administrator.
        let state: Mergeability = self.repo.get(self.repo.url(["pulls", &number])).await?;
        let refused = |words: &str| Ok(MergeAnswer::Refused(words.into()));
        match state.mergeable_state.as_str() {
            "unknown" => return Ok(MergeAnswer::NotYet),
            "blocked" => {
                return refused(
                    "a rule of the base branch is not met, such as a required review or check",
                );
            }
            "behind" => return refused("the branch has to be up to date with its base"),
            _ => {}
        }
        let url = self.repo.url(["pulls", &number, "merge"]);
        let body = json!({"merge_method": method, "sha": commit});
        let reply = self.repo.api.write(Method::PUT, url, &body).await;
        Ok(match objection(&reply) {
            Some((StatusCode::CONFLICT, _)) => MergeAnswer::Moved,
            Some((_, words)) if words.starts_with("Base branch was modified") => {
                MergeAnswer::NotYet
            }
            Some((_, words)) => MergeAnswer::Refused(words.into()),
            None => self.repo.explain(reply).map(|IgnoredAny| MergeAnswer::Merged)?,
        })
    }
}
