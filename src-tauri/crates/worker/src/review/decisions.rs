//! What a person decides about a pull request, short of merging it. They wait for the forge's answer,
//! so nothing goes through the outbox. Each is safe to try twice.

use nightjar_model::{
    branch::CommitId,
    issue::Marker,
    pull::PullEdit,
    review::{ChangeRequest, NewReview},
    run::Run,
};

use super::{Fetched, OwnPull, diffs};
use crate::{
    error::RepoError,
    pulls::{ends, say_once},
    repo::OpenRepo,
};

/// Posts one review. The next look at the pull request starts its round.
pub(crate) async fn ask_for_changes(
    repo: &OpenRepo,
    opener: &Run,
    request: ChangeRequest,
) -> Result<(), RepoError> {
    let own = OwnPull::read(repo, opener).await?;
    let fetched = Fetched::of(repo, opener, Some(&own)).await?;
    fetched.require_at(&request.commit)?;
    let (OwnPull { forge, pull }, commit) = (own, fetched.tip().clone());
    let diff = diffs::files(repo, opener, &fetched.diff_base, &commit).await?;
    let review = NewReview::of(&ChangeRequest { commit, ..request }, &diff);
    let earlier = forge.comments(pull.number).await?;
    // The same words after an answer are a new request.
    let own = earlier.iter().rev().filter(|it| it.is_by(&pull.author));
    if !own.take_while(|it| it.marker().is_none()).any(|it| it.body.contains(&review.tag)) {
        forge.review(&pull, &review).await?;
        repo.context.store.update_pull_state(opener.id, |it| it.has_unanswered_comments = true)?;
    }
    Ok(())
}

pub(crate) async fn approve(
    repo: &OpenRepo,
    opener: &Run,
    seen: &CommitId,
) -> Result<(), RepoError> {
    let own = OwnPull::read(repo, opener).await?;
    let fetched = Fetched::of(repo, opener, Some(&own)).await?;
    fetched.require_at(seen)?;
    Ok(own.forge.approve(own.pull.number, fetched.tip()).await?)
}

pub(crate) async fn mark_ready(repo: &OpenRepo, opener: &Run) -> Result<(), RepoError> {
    let store = &repo.context.store;
    let OwnPull { forge, pull } = OwnPull::read(repo, opener).await?;
    forge.edit(&pull, &PullEdit { is_draft: Some(false), ..PullEdit::default() }).await?;
    if let Some(mut text) = store.pull_text(opener.id)? {
        text.stays_draft = false;
        store.set_pull_text(opener.id, &text)?;
    }
    Ok(store.update_pull_state(opener.id, |state| state.is_draft = false)?)
}

/// `reason` goes on the pull request, and into the prompt of the ticket's next attempt.
pub(crate) async fn close(repo: &OpenRepo, opener: &Run, reason: &str) -> Result<(), RepoError> {
    let store = &repo.context.store;
    let OwnPull { forge, pull } = OwnPull::read(repo, opener).await?;
    // With its marker, the comment starts no round.
    let marker = Marker::of(&format!("closed={reason}"));
    say_once(repo, pull.number, None, &format!("**Closed without merging.** {reason}"), &marker)
        .await?;
    store.set_close_reason(opener.id, reason)?;
    store.cancel_merges_from(opener.id)?;
    forge.close(pull.number).await?;
    for round in store.unfinished_rounds(opener.id)? {
        if round.can_be_cancelled() {
            store.request_cancel(round.id)?;
        }
    }
    Ok(ends::end_pull(repo, &*forge, opener, &forge.pull(pull.number).await?).await?)
}
