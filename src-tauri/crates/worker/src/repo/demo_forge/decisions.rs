//! Reviewing, closing and merging the demo's pull requests.

use async_trait::async_trait;
use chrono::Utc;
use nightjar_model::{
    branch::CommitId,
    merge::MergeMethod,
    pull::{Pull, PullEnd, Thread},
    review::{NewReview, PlacedComment},
};
use nightjar_services::forges::{ForgeError, MergeAnswer, PullDecisions};

use super::{Comment, DemoForge, Record, Result, failed};

#[async_trait]
impl PullDecisions for DemoForge {
    async fn review(&self, pull: &Pull, review: &NewReview) -> Result<()> {
        let on_line = |PlacedComment { path, line, body, .. }: &PlacedComment| {
            let (id, line) = (format!("{path}:{}", line.signed()), Some(line.signed()));
            (Some(Thread { id, path: Some(path.clone()), line }), body.clone())
        };
        let whole = review.body.clone().map(|body| (None, body));
        let all = whole.into_iter().chain(review.comments.iter().map(on_line));
        let all =
            Vec::from_iter(all.map(|(thread, body)| Comment { thread, body, at: Utc::now() }));
        self.change(pull.number, |record| record.comments.extend(all)).await
    }

    async fn approve(&self, _: u32, _: &CommitId) -> Result<()> {
        Err(ForgeError::OwnPull)
    }

    async fn close(&self, pull: u32) -> Result<()> {
        let tip = self.tip(&self.record(pull)?.head).await?;
        self.change(pull, |record| record.end = Some((PullEnd::Declined(Utc::now()), tip))).await
    }

    async fn merge_methods(&self) -> Result<Vec<MergeMethod>> {
        Ok(vec![MergeMethod::Squash, MergeMethod::Merge])
    }

    async fn merge(
        &self,
        pull: u32,
        commit: &CommitId,
        method: MergeMethod,
    ) -> Result<MergeAnswer> {
        let Record { title, head, base, .. } = self.record(pull)?;
        let (tip, base_tip) = (self.tip(&head).await?, self.tip(&base).await?);
        if tip != *commit {
            return Ok(MergeAnswer::Moved);
        }
        let Some(files) = self.repository.merged_tree(&base_tip, &tip).await.map_err(failed)?
        else {
            return Ok(MergeAnswer::Refused("it conflicts with its base".into()));
        };
        let parents =
            if method == MergeMethod::Squash { &[&base_tip][..] } else { &[&base_tip, &tip] };
        let message = format!("{title} (#{pull})");
        self.repository.commit_on(&base, &files, parents, &message).await.map_err(failed)?;
        self.change(pull, |record| record.end = Some((PullEnd::Merged, tip))).await?;
        Ok(MergeAnswer::Merged)
    }
}
