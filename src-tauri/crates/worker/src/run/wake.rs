//! What is done to a parked run: waking it, ending it, and keeping its claim meanwhile.

use std::sync::Arc;

use nightjar_model::{
    config::Config,
    ids::RunId,
    run::{Run, jobs::Publicity},
    team::StopRequest,
};
use nightjar_store::StoreError;

use super::{ActiveRun, finish, team};
use crate::{
    context::Context,
    error::RepoError,
    repo::{OpenRepo, worktrees},
    run::{RunEnd, stop},
};

/// Opens a parked run for its next turn. Its worktree is made if it has none.
pub(super) async fn open(
    context: &Arc<Context>,
    config: &Arc<Config>,
    id: RunId,
) -> Result<ActiveRun, RunEnd> {
    let store = &context.store;
    let run = store.existing_run(id)?;
    let repo = OpenRepo::open(context, config, &run.repo).await?;
    let opened = worktrees::open(&repo, &run.branch).await;
    let worktree = opened.map_err(|why| RunEnd::Deferred(why.to_string()))?;
    let is_missing = !worktree.path().exists();
    match store.existing_member(id)?.parent {
        None => stop::require_claim(&repo, &run).await?,
        Some(parent) if is_missing => catch_up(&repo, &run, store.existing_run(parent)?).await?,
        Some(_) => {}
    }
    store.set_running(id)?;
    store.set_sandboxed(id, worktree.workspace.is_sandboxed())?;
    context.wake.notify_one();

    let run = store.existing_run(id)?;
    if is_missing && run.is_read_only {
        worktree.create_read_only(&run.claim.commit).await?;
    } else if is_missing {
        let own = repo.clone.tip(&run.branch).await.ok();
        worktree.create(own.as_ref().unwrap_or(&run.claim.commit)).await?;
        worktrees::copy_into(&repo, &worktree)?;
    }
    let brief = context.store.brief(run.id)?.unwrap_or_default();
    Ok(ActiveRun { run, repo, worktree, brief, attachments: Vec::new() })
}

/// A session starts from its parent's work, and does so anew once all of its own is part of that.
async fn catch_up(repo: &OpenRepo, run: &Run, parent: Run) -> Result<(), RepoError> {
    let clone = &repo.clone;
    let start =
        if parent.is_read_only { parent.claim.commit } else { clone.tip(&parent.branch).await? };
    if let Ok(own) = clone.tip(&run.branch).await {
        if !clone.is_ancestor(&own, &start).await? {
            return Ok(());
        }
        clone.set_branch(&run.branch, Some(&start)).await?;
    }
    Ok(repo.context.store.set_start(run.id, &start)?)
}

/// Ends a parked run. Its own work is on its branch already, and that of its subtasks is merged in.
pub(crate) async fn end_parked(
    context: &Arc<Context>,
    config: &Arc<Config>,
    id: RunId,
    why: RunEnd,
) -> Result<(), StoreError> {
    let run = context.store.existing_run(id)?;
    let why = match OpenRepo::open(context, config, &run.repo).await {
        Ok(repo) => {
            let why = finish::save_work(&repo, &run, why).await;
            if let Err(error) = team::merge::salvage(&repo, &run).await {
                tracing::warn!("The work of the sessions below run {id} was not merged: {error}");
            }
            why
        }
        Err(_) => why,
    };
    finish::without_result(context, &run, &why, Publicity::All)
}

/// Renews the claim of a tree's root, and has the tree stopped if its ticket is closed or taken over.
pub(crate) async fn tend_parked(
    context: &Arc<Context>,
    config: &Arc<Config>,
    run: &Run,
) -> Result<(), StoreError> {
    let looking = async {
        let repo = OpenRepo::open(context, config, &run.repo).await?;
        Ok::<_, RepoError>(
            stop::require_claim(&repo, run).await.and(stop::require_still_wanted(&repo, run).await),
        )
    };
    match looking.await {
        Ok(Err(why)) => context.store.request_stop(
            run.id,
            &StopRequest { reason: why.reason().into(), is_failure: false, is_known: false },
        ),
        _ => Ok(()),
    }
}
