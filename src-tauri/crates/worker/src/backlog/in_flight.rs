//! The worker's own claims with the shared backend. The task in flight is kept in the managed clone.
//! The copy in the user's checkout is the lock, and is ours while its last claim is in our log.

use nightjar_model::{
    backlog::{Task, TaskPath},
    branch::{BranchName, CommitId},
    ids::TicketKey,
    queue::WaitReason,
};

use super::{Checkout, SharedFolder, task_at};
use crate::{error::RepoError, repo::OpenRepo};

pub(super) fn own_folder(repo: &OpenRepo) -> SharedFolder {
    SharedFolder(repo.clone.path().to_owned())
}

pub(super) async fn checkout(repo: &OpenRepo) -> Result<Option<Checkout>, RepoError> {
    let Some(folder) = repo.settings.checkout() else { return Ok(None) };
    Ok(Some(
        Checkout::at(&repo.user.resolve(folder, repo.context.home.root()), repo.user.clone())
            .await?,
    ))
}

pub(super) fn owns(repo: &OpenRepo, key: &TicketKey, lock: &Task) -> bool {
    let own = own_folder(repo).find(key).and_then(|(_, task)| task.ok());
    own.zip(lock.last_claim()).is_some_and(|(own, claim)| own.has_entry(claim))
}

/// The checkout's shared folder, if it holds our claim on `key`.
async fn own_lock(repo: &OpenRepo, key: &TicketKey) -> Result<Option<SharedFolder>, RepoError> {
    let is_ours = |shared: &SharedFolder| matches!(shared.find(key), Some((_, Ok(lock))) if owns(repo, key, &lock));
    Ok(checkout(repo).await?.map(|it| it.shared).filter(is_ours))
}

/// `task` has the claim's entry. A lock whose claim is in its log is taken over: that is a rescue.
pub(super) async fn take(repo: &OpenRepo, path: &TaskPath, task: &Task) -> Result<(), RepoError> {
    own_folder(repo).replace(path, task)?;
    if let Some(shared) = own_lock(repo, &path.key).await? {
        return Ok(shared.replace(path, task)?);
    }
    let Some(Checkout { shared, .. }) = checkout(repo).await? else { return Ok(()) };
    if shared.create(path, task)? {
        return Ok(());
    }
    let winner = shared.find(&path.key).and_then(|(_, task)| task.ok());
    let field = |name| winner.as_ref().and_then(|it| it.last_claim()?.field(name));
    Err(WaitReason::Claimed {
        branch: BranchName::existing(field("branch").unwrap_or("another branch")),
        claimer: field("claimer").unwrap_or("someone").into(),
    }
    .into())
}

pub(super) async fn update(repo: &OpenRepo, path: &TaskPath, task: &Task) -> Result<(), RepoError> {
    own_folder(repo).replace(path, task)?;
    if let Ok(Some(shared)) = own_lock(repo, &path.key).await {
        shared.replace(path, task)?;
    }
    Ok(())
}

/// Whether a person has rescued, ended or removed our claim.
pub(crate) async fn is_taken_away(repo: &OpenRepo, key: &TicketKey) -> Result<bool, RepoError> {
    Ok(own_folder(repo).find(key).is_some()
        && repo.settings.checkout().is_some()
        && own_lock(repo, key).await?.is_none())
}

pub(crate) async fn let_go(repo: &OpenRepo, key: &TicketKey) -> Result<(), RepoError> {
    if own_folder(repo).find(key).is_some() {
        if let Ok(Some(shared)) = own_lock(repo, key).await {
            shared.remove(key)?;
        }
        own_folder(repo).remove(key)?;
    }
    Ok(())
}

/// The outcome is on `branch` now. The checkout must know that branch before the claim goes, or
/// the task would look free there until its owner next fetches.
pub(crate) async fn hand_over(
    repo: &OpenRepo,
    key: &TicketKey,
    branch: &BranchName,
) -> Result<(), RepoError> {
    if own_folder(repo).find(key).is_some()
        && let Ok(Some(checkout)) = checkout(repo).await
        && let Err(error) = checkout.log.fetch_from_origin(branch.as_str()).await
    {
        tracing::info!("The checkout has not fetched {branch}: {error}");
    }
    let_go(repo, key).await
}

/// Claims that no run has followed. Only for when no claim is under way.
pub(crate) async fn let_go_of_leftovers(repo: &OpenRepo) -> Result<(), RepoError> {
    let store = &repo.context.store;
    for (path, _) in Vec::from_iter(own_folder(repo).all()) {
        match store.latest_run(&repo.tracker_project, &path.key)? {
            Some(run) if !run.status.has_ended() || store.owes_release(run.id)? => {}
            _ => let_go(repo, &path.key).await?,
        }
    }
    Ok(())
}

/// A person's claim stays in the shared folder until the fix that ends its task is merged.
pub(super) async fn clear_merged_claims(repo: &OpenRepo, base: &CommitId) -> Result<(), RepoError> {
    let Some(Checkout { shared, .. }) = checkout(repo).await? else { return Ok(()) };
    for (path, claim) in Vec::from_iter(shared.all()) {
        if let (Ok(claim), Some((ended, Ok(task)))) =
            (claim, task_at(&repo.clone, base, &path.key).await?)
            && !ended.stage.is_open()
            && claim.entries().all(|entry| task.has_entry(entry))
        {
            shared.remove(&path.key)?;
        }
    }
    Ok(())
}
