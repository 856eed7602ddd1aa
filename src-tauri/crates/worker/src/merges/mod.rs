//! Carrying out the merges that a person has asked for. Nothing else in Nightjar merges.
//!
//! The worker and `nightjar merge` both call `advance`, one at a time. Each try begins by asking the
//! forge whether the pull request is still open, and waits if an earlier request got no answer. So a
//! crash does not lead to a second merge.

mod attempt;
mod stacked;

use std::sync::Arc;

use chrono::TimeDelta;
use nightjar_files::Lock;
use nightjar_model::{
    config::Config,
    merge::{Merge, MergeState, MergeWait},
    text::sentence,
};
use nightjar_store::StoreError;

use crate::{
    context::Context,
    error::{RepoError, ReviewRefusal},
    repo::{OpenRepo, problems},
    transcript::Transcript,
};
pub(crate) use attempt::allowed_methods;

/// Gives the first waiting merge of each batch one try, if it `is_wanted`. Returns how long to pause before the next
/// call, or `None` if no merge waits any more.
pub(crate) async fn advance(
    context: &Arc<Context>,
    config: &Arc<Config>,
    is_wanted: impl Fn(&Merge) -> bool,
) -> Result<Option<TimeDelta>, StoreError> {
    let Context { store, clock, home, .. } = &**context;
    let _turn = Lock::wait_for(&home.merges_lock()).await?;
    for merge in store.next_merges()?.into_iter().filter(&is_wanted) {
        let state = try_once(context, config, &merge).await?;
        store.set_merge_state(merge.id, &state, clock.now())?;
        let note = match &state {
            MergeState::Merged => "Merged, as you asked".into(),
            MergeState::Stopped { reason } => format!("Not merged: {reason}"),
            MergeState::Waiting { .. } | MergeState::Skipped => continue,
        };
        tracing::info!("Run {}: {note}", merge.choice.run);
        Transcript::open(context, merge.choice.run).note(note);
        // What was stacked on it, or has waited for it, needs a look now.
        store.request_look()?;
        context.wake_worker()?;
    }
    Ok(store.next_merges()?.into_iter().filter(is_wanted).map(|it| it.pause(clock.now())).min())
}

async fn try_once(
    context: &Arc<Context>,
    config: &Arc<Config>,
    merge: &Merge,
) -> Result<MergeState, StoreError> {
    let run = context.store.existing_run(merge.choice.run)?;
    let trying = async {
        let repo = OpenRepo::open(context, config, &run.repo).await?;
        attempt::merge(&repo, run.clone(), merge).await
    };
    let error = match trying.await {
        Ok(state) => return Ok(state),
        Err(RepoError::Review(ReviewRefusal::Merged)) => return Ok(MergeState::Merged),
        Err(RepoError::Store(error)) => return Err(error),
        Err(error) => error,
    };
    let may_pass =
        matches!(error, RepoError::Forge(_) | RepoError::Git(_) | RepoError::UnknownForge { .. })
            && !(error.is_permanent() || error.blames_token());
    Ok(if may_pass && !merge.has_waited_too_long(MergeWait::Forge, context.clock.now()) {
        MergeState::Waiting { wait: MergeWait::Forge }
    } else {
        MergeState::stopped(sentence(&problems::report(context, &run.repo, &error)))
    })
}
