//! What is said on the demo's pull requests. It has no checks of its own.

use async_trait::async_trait;
use chrono::Utc;
use nightjar_model::{
    Timestamp,
    branch::{BranchName, CommitId},
    pull::{CheckRun, CommentLocation, Pull, PullComment, Thread},
    trust::{Access, Person},
};
use nightjar_services::forges::{Branch, Checks, PullReviews};

use super::{Comment, DemoForge, LOGIN, Result};

#[async_trait]
impl PullReviews for DemoForge {
    async fn open_pulls(&self, _: Timestamp) -> Result<Vec<Pull>> {
        self.those(|it| it.end.is_none()).await
    }

    async fn comments(&self, pull: u32) -> Result<Vec<PullComment>> {
        let on_line =
            |thread| CommentLocation::Thread { thread, hunk: String::new(), is_resolved: false };
        let read = |(place, Comment { thread, body, at }): (usize, Comment)| PullComment {
            id: place.to_string(),
            author: Person::with_login(LOGIN),
            is_by_bot: false,
            body,
            at,
            location: thread.map_or(CommentLocation::Conversation, on_line),
        };
        Ok(self.record(pull)?.comments.into_iter().enumerate().map(read).collect())
    }

    async fn comment(&self, pull: u32, thread: Option<&Thread>, markdown: &str) -> Result<()> {
        let comment = Comment { thread: thread.cloned(), body: markdown.into(), at: Utc::now() };
        self.change(pull, |record| record.comments.push(comment)).await
    }

    async fn acknowledge(&self, _: u32, _: &PullComment) -> Result<()> {
        Ok(())
    }

    async fn branch(&self, name: &BranchName) -> Result<Branch> {
        Ok(Branch { tip: self.tip(name).await?, is_protected: false })
    }

    async fn checks(&self, _: &CommitId) -> Result<Checks> {
        Ok(Checks::default())
    }

    async fn log(&self, _: &CommitId, _: &CheckRun) -> Result<Option<String>> {
        Ok(None)
    }

    async fn me(&self) -> Result<Option<Person>> {
        Ok(Some(Person::with_login(LOGIN)))
    }

    async fn access(&self, _: &Person) -> Result<Access> {
        Ok(Access::Write)
    }
}
