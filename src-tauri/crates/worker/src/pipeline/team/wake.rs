//! What is done to a parked run: waking it, stopping it, and keeping its claim meanwhile.

use std::sync::Arc;

use nightjar_model::{
    config::Config,
    run::{Run, RunId},
    team::Halt,
};

use super::merge;
use crate::{
    Context, StoreError,
    error::WorkError,
    pipeline::{Claimed, Shortfall, Start, Stop, close, fall_short, stop},
    project::Project,
};

pub(crate) async fn wake(
    context: &Arc<Context>,
    config: &Arc<Config>,
    id: RunId,
    stop: Stop,
) -> Result<(), StoreError> {
    match prepare(context, config, id).await {
        Ok(claimed) => claimed.work(stop).await,
        Err(why) => stop_parked(context, config, id, why).await,
    }
}

async fn prepare(
    context: &Arc<Context>,
    config: &Arc<Config>,
    id: RunId,
) -> Result<Claimed, Shortfall> {
    let (store, run) = (&context.store, context.store.existing_run(id)?);
    let project = Project::open(context, config, &run.repo).await?;
    project
        .require_sandbox(Some(&run))
        .await
        .map_err(|why| Shortfall::Deferred(why.to_string()))?;
    let worktree =
        project.worktree(&run.branch).await.map_err(|why| Shortfall::Deferred(why.to_string()))?;
    match store.existing_member(id)?.parent {
        None => stop::has_claim(&project, &run).await?,
        Some(parent) if !worktree.path().exists() => {
            catch_up(&project, &run, store.existing_run(parent)?).await?
        }
        Some(_) => {}
    }
    store.rouse(id, worktree.workspace.is_sandboxed())?;
    context.wake.notify_one();
    let run = store.existing_run(id)?;
    if !worktree.path().exists() {
        if run.is_read_only {
            worktree.create_for_a_look(&run.claim).await?;
        } else {
            let own = project.clone.tip(&run.branch).await.ok();
            worktree.create(own.as_ref().unwrap_or(&run.claim)).await?;
            project.copy_into(&worktree)?;
        }
    }
    Ok(Claimed { target: store.target(id)?, start: Start::Woken, run, project, worktree })
}

/// A session starts from its parent's work, and does so anew once all of its own is part of that.
async fn catch_up(project: &Project, run: &Run, parent: Run) -> Result<(), WorkError> {
    let clone = &project.clone;
    let start = if parent.is_read_only { parent.claim } else { clone.tip(&parent.branch).await? };
    if let Ok(own) = clone.tip(&run.branch).await {
        if !clone.is_ancestor(&own, &start).await? {
            return Ok(());
        }
        clone.set_branch(&run.branch, Some(&start)).await?;
    }
    Ok(project.context.store.set_start(run.id, &start)?)
}

/// Its work is on its branch already.
pub(crate) async fn stop_parked(
    context: &Arc<Context>,
    config: &Arc<Config>,
    id: RunId,
    why: Shortfall,
) -> Result<(), StoreError> {
    let run = context.store.existing_run(id)?;
    let why = match Project::open(context, config, &run.repo).await {
        Ok(project) => {
            let why = close::save_work(&project, &run, why).await;
            if let Err(error) = merge::salvage(&project, &run).await {
                tracing::warn!("The work of the sessions below run {id} was not merged: {error}");
            }
            why
        }
        Err(_) => why,
    };
    fall_short(context, &run, &why)
}

/// Renews the claim of a tree's root, and has the tree stopped if its ticket is closed or taken over.
pub(crate) async fn tend_parked(
    context: &Arc<Context>,
    config: &Arc<Config>,
    run: &Run,
) -> Result<(), StoreError> {
    let looking = async {
        let project = Project::open(context, config, &run.repo).await?;
        Ok::<_, WorkError>(
            stop::has_claim(&project, run).await.and(stop::is_wanted(&project, run).await),
        )
    };
    match looking.await {
        Ok(Err(why)) => context.store.halt(
            run.id,
            &Halt { reason: why.reason().into(), is_failure: false, is_known: false },
        ),
        _ => Ok(()),
    }
}
