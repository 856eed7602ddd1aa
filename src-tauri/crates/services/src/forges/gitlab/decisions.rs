//! Reviewing, closing and merging on GitLab.

use async_trait::async_trait;
use nightjar_model::{
    branch::CommitId,
    merge::MergeMethod,
    pull::{Pull, has_review_tag},
    review::{NewReview, PlacedComment},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};
use url::Url;

use super::{GitLab, text::without_quick_actions};
use crate::{
    forges::{
        ForgeError, MergeAnswer, PullDecisions, Result,
        decisions::{objection, preferring},
    },
    http::{self, HttpError, Method, StatusCode},
};

#[derive(Deserialize)]
struct MergeSettings {
    merge_method: String,
    squash_option: String,
}

#[derive(Deserialize)]
struct Details {
    detailed_merge_status: Option<String>,
    /// `None` until GitLab has made the diff.
    diff_refs: Option<DiffRefs>,
}

#[derive(Deserialize)]
struct DiffRefs {
    base_sha: String,
    start_sha: String,
    head_sha: CommitId,
}

#[derive(Deserialize)]
struct DraftNote {
    id: u64,
    note: String,
}

/// What a `detailed_merge_status` means for a merge. GitLab's refusal itself gives no reason.
fn answer_to(status: &str) -> Option<MergeAnswer> {
    let words = match status {
        "mergeable" => return None,
        "unchecked" | "checking" | "preparing" | "approvals_syncing" | "ci_still_running" => {
            return Some(MergeAnswer::NotYet);
        }
        "not_approved" => "it needs an approval".into(),
        "requested_changes" => "a reviewer has asked for changes".into(),
        "discussions_not_resolved" => "all of its threads have to be resolved".into(),
        "ci_must_pass" => "a pipeline has to pass".into(),
        "need_rebase" => "it has to be rebased".into(),
        "conflict" => "it conflicts with its base".into(),
        other => format!("its merge status is `{other}`"),
    };
    Some(MergeAnswer::Refused(words))
}

fn position(refs: &DiffRefs, PlacedComment { path, old_path, line, .. }: &PlacedComment) -> Value {
    let mut position = json!({
        "position_type": "text",
        "base_sha": refs.base_sha,
        "start_sha": refs.start_sha,
        "head_sha": refs.head_sha,
        "old_path": old_path,
        "new_path": path,
    });
    for (side, number) in [("old_line", line.old), ("new_line", line.new)] {
        if let Some(number) = number {
            position[side] = number.into();
        }
    }
    position
}

impl GitLab {
    fn request_url(&self, pull: u32) -> Url {
        self.repo.url(["merge_requests", &pull.to_string()])
    }
}

#[async_trait]
impl PullDecisions for GitLab {
    /// Its parts are drafts until all are there, so that no round starts on half of them.
    async fn review(&self, pull: &Pull, review: &NewReview) -> Result<()> {
        let (repo, request) = (&self.repo, self.request_url(pull.number));
        let drafts_url = http::join(&request, ["draft_notes"]);
        let drafts: Vec<DraftNote> = repo.get(drafts_url.clone()).await?;
        if !drafts.iter().all(|draft| has_review_tag(&draft.note)) {
            return Err(ForgeError::ReviewInProgress);
        }
        // They are left from a try that was cut short.
        for draft in drafts {
            let url = http::join(&drafts_url, [draft.id.to_string().as_str()]);
            repo.decide(Method::DELETE, url, &Value::Null).await?;
        }
        let refs = repo.get::<Details>(request).await?.diff_refs;
        let refs = refs.filter(|it| it.head_sha == review.commit).ok_or_else(|| {
            ForgeError::Refused("it has no diff of that commit yet. Try again in a moment".into())
        })?;
        let on_lines = review.comments.iter().map(|comment| {
            json!({"note": without_quick_actions(&comment.body), "position": position(&refs, comment)})
        });
        let whole = review.body.iter().map(|body| json!({"note": without_quick_actions(body)}));
        for draft in Vec::from_iter(whole.chain(on_lines)) {
            repo.decide(Method::POST, drafts_url.clone(), &draft).await?;
        }
        repo.decide(Method::POST, http::join(&drafts_url, ["bulk_publish"]), &Value::Null).await
    }

    async fn approve(&self, pull: u32, commit: &CommitId) -> Result<()> {
        let url = http::join(&self.request_url(pull), ["approve"]);
        match self.repo.decide(Method::POST, url, &json!({"sha": commit})).await {
            // GitLab answers 401 to an account that may not approve, or has done so already.
            Err(ForgeError::BadToken(_)) => Err(ForgeError::Refused(
                "your account has approved it already, or may not. By default an author may not"
                    .into(),
            )),
            other => other,
        }
    }

    async fn close(&self, pull: u32) -> Result<()> {
        self.repo
            .decide(Method::PUT, self.request_url(pull), &json!({"state_event": "close"}))
            .await
    }

    /// A project has one method, and a merge request chooses only whether to squash first.
    async fn merge_methods(&self) -> Result<Vec<MergeMethod>> {
        let settings: MergeSettings = self.repo.get(self.repo.url([])).await?;
        let own = match settings.merge_method.as_str() {
            "rebase_merge" => MergeMethod::RebaseMerge,
            "ff" => MergeMethod::FastForward,
            _ => MergeMethod::Merge,
        };
        let both = vec![own, MergeMethod::Squash];
        Ok(match settings.squash_option.as_str() {
            "never" => vec![own],
            "always" => vec![MergeMethod::Squash],
            option => preferring((option == "default_on").then_some(MergeMethod::Squash), both),
        })
    }

    async fn merge(
        &self,
        pull: u32,
        commit: &CommitId,
        method: MergeMethod,
    ) -> Result<MergeAnswer> {
        let request = self.request_url(pull);
        let details: Details = self.repo.get(request.clone()).await?;
        if let Some(answer) = details.detailed_merge_status.as_deref().and_then(answer_to) {
            return Ok(answer);
        }
        let body = json!({"sha": commit, "squash": method == MergeMethod::Squash});
        let reply = self.repo.api.write(Method::PUT, http::join(&request, ["merge"]), &body).await;
        Ok(match (objection(&reply), reply.as_ref().err().and_then(HttpError::status)) {
            (Some((StatusCode::CONFLICT, _)), _) => MergeAnswer::Moved,
            (Some((_, words)), _) => MergeAnswer::Refused(words.into()),
            // The token has just read the merge request, so it is the account that is turned away.
            (_, Some(StatusCode::UNAUTHORIZED)) => {
                MergeAnswer::Refused("your account may not merge into that branch".into())
            }
            _ => self.repo.explain(reply).map(|IgnoredAny| MergeAnswer::Merged)?,
        })
    }
}
