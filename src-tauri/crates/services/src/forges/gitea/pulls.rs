//! Opening and finding pull requests on Gitea, and its webhooks.

use async_trait::async_trait;
use nightjar_model::{
    branch::BranchName,
    pull::{NewPull, Pull},
};
use serde_json::json;
use url::Url;

use super::Gitea;
use crate::{
    forges::{
        Forge, ForgeError, Result, Webhook, draft_title,
        github_style::{self, PullRecord},
    },
    http,
};

/// A title that starts with one of these makes a draft.
const DRAFT_MARKS: [&str; 2] = ["WIP:", "[wip]"];
/// What a webhook is sent. Each of the first three stands for all events that begin with it.
const EVENTS: [&str; 5] = ["issues", "pull_request", "pull_request_review", "push", "status"];

impl Gitea {
    /// Reads through the open pull requests for one from `head`: the list ignores that filter.
    async fn find_open(&self, head: &BranchName) -> Result<Option<Pull>> {
        let is_ours = |record: &PullRecord| {
            let repo = record.head.repo.as_ref();
            repo.is_some_and(|repo| repo.full_name.eq_ignore_ascii_case(&self.repo.name))
                && record.head.branch == head.as_str()
        };
        let url = http::with_query(self.repo.url(["pulls"]), [("state", "open")]);
        let records = self.repo.explain(self.repo.api.list(self.repo.paged(url)).await)?;
        Ok(records.into_iter().find(is_ours).map(Pull::from))
    }
}

#[async_trait]
impl Forge for Gitea {
    async fn check(&self) -> Result<()> {
        github_style::check(&self.repo).await
    }

    async fn find(&self, head: &BranchName, base: &BranchName) -> Result<Option<Pull>> {
        let path = ["pulls", base.as_str()].into_iter().chain(head.as_str().split('/'));
        match self.repo.get::<PullRecord>(self.repo.url(path)).await.map(Pull::from) {
            Ok(pull) if pull.is_open() => Ok(Some(pull)),
            // That route gives the oldest match, which may have been closed and opened anew.
            Ok(ended) => Ok(self.find_open(head).await?.or(Some(ended))),
            Err(ForgeError::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn pull(&self, number: u32) -> Result<Pull> {
        github_style::pull(&self.repo, number).await
    }

    async fn recently_closed(&self) -> Result<Vec<Pull>> {
        github_style::closed_pulls(&self.repo, [("sort", "recentupdate"), ("limit", "20")]).await
    }

    async fn create(&self, pull: &NewPull) -> Result<Pull> {
        let title = draft_title(pull, &DRAFT_MARKS);
        github_style::create(&self.repo, &NewPull { title, ..pull.clone() }).await
    }

    async fn add_webhook(&self, Webhook { url, secret }: &Webhook) -> Result<()> {
        let config = json!({"url": url, "content_type": "json", "secret": secret});
        let body = json!({"type": "gitea", "active": true, "events": EVENTS, "config": config});
        self.repo.add_webhook(&body, "tests").await
    }

    async fn remove_webhook(&self, url: &Url) -> Result<()> {
        self.repo.remove_webhook(url).await
    }
}
