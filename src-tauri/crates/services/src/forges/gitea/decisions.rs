//! Reviewing, closing and merging on Gitea.

use async_trait::async_trait;
use nightjar_model::{
    branch::CommitId,
    merge::MergeMethod,
    pull::Pull,
    review::{NewReview, PlacedComment},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Gitea;
use crate::{
    forges::{
        ForgeError, MergeAnswer, PullDecisions, Result,
        decisions::{objection, preferring},
        github_style,
    },
    http::{Method, StatusCode},
};

#[derive(Deserialize)]
struct MergeSettings {
    allow_merge_commits: bool,
    allow_squash_merge: bool,
    allow_rebase: bool,
    allow_rebase_explicit: bool,
    // Older servers lack these two.
    allow_fast_forward_only_merge: Option<bool>,
    default_merge_style: Option<String>,
}

fn name_of(method: MergeMethod) -> String {
    match method {
        MergeMethod::FastForward => "fast-forward-only".into(),
        other => other.to_string(),
    }
}

impl Gitea {
    async fn submit(&self, pull: u32, review: Value) -> Result<()> {
        if self.has_review_in_progress(pull).await? {
            return Err(ForgeError::ReviewInProgress);
        }
        github_style::add_review(&self.repo, pull, review).await
    }
}

#[async_trait]
impl PullDecisions for Gitea {
    async fn review(&self, pull: &Pull, review: &NewReview) -> Result<()> {
        let comment = |PlacedComment { path, line, body, .. }: &PlacedComment| {
            let side = if line.new.is_some() { "new_position" } else { "old_position" };
            json!({"path": path, side: line.new.or(line.old), "body": body})
        };
        let review = json!({
            "event": "COMMENT",
            "commit_id": review.commit,
            "body": review.body.as_deref().unwrap_or_default(),
            "comments": Vec::from_iter(review.comments.iter().map(comment)),
        });
        self.submit(pull.number, review).await
    }

    async fn approve(&self, pull: u32, commit: &CommitId) -> Result<()> {
        // GitHub's spelling, `APPROVE`, would leave a draft and answer 200.
        self.submit(pull, json!({"event": "APPROVED", "commit_id": commit})).await
    }

    async fn close(&self, pull: u32) -> Result<()> {
        github_style::close(&self.repo, pull).await
    }

    async fn merge_methods(&self) -> Result<Vec<MergeMethod>> {
        let settings: MergeSettings = self.repo.get(self.repo.url([])).await?;
        let all = [
            (MergeMethod::Merge, settings.allow_merge_commits),
            (MergeMethod::Squash, settings.allow_squash_merge),
            (MergeMethod::Rebase, settings.allow_rebase),
            (MergeMethod::RebaseMerge, settings.allow_rebase_explicit),
            (MergeMethod::FastForward, settings.allow_fast_forward_only_merge == Some(true)),
        ];
        let allowed = Vec::from_iter(all.into_iter().filter_map(|(it, is_on)| is_on.then_some(it)));
        let usual = allowed.iter().find(|it| Some(name_of(**it)) == settings.default_merge_style);
        Ok(preferring(usual.copied(), allowed))
    }

    async fn merge(
        &self,
        pull: u32,
        commit: &CommitId,
        method: MergeMethod,
    ) -> Result<MergeAnswer> {
        let url = self.repo.url(["pulls", &pull.to_string(), "merge"]);
        let body = json!({"Do": name_of(method), "head_commit_id": commit});
        let reply = self.repo.api.write_unanswered(Method::POST, url, &body).await;
        Ok(match objection(&reply) {
            Some((StatusCode::CONFLICT, words)) if words.contains("head out of date") => {
                MergeAnswer::Moved
            }
            Some((_, words))
                if words.contains("try again later") || words.contains("push out of date") =>
            {
                MergeAnswer::NotYet
            }
            // For a conflict it sends git's own output, and no message.
            Some((StatusCode::CONFLICT, _)) => MergeAnswer::Refused(format!(
                "the method `{method}` has met a conflict. Another, such as `squash`, may work"
            )),
            Some((_, words)) => MergeAnswer::Refused(words.into()),
            None => self.repo.explain(reply).map(|()| MergeAnswer::Merged)?,
        })
    }
}
