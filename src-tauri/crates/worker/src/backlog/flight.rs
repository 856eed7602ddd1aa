//! The worker's own claims with the shared backend. The task in flight is kept in the managed clone.
//! The copy in the user's checkout is the lock, and is ours while its last claim is in our log.

use nightjar_model::{
    backlog::{Task, TaskPath},
    branch::{BranchName, CommitId},
    queue::WaitReason,
    ticket::TicketKey,
};

use super::{Checkout, SharedFolder, task_at};
use crate::{error::WorkError, project::Project};

impl Project {
    pub(super) fn in_flight(&self) -> SharedFolder {
        SharedFolder(self.clone.path().to_owned())
    }

    pub(super) async fn checkout(&self) -> Result<Option<Checkout>, WorkError> {
        let Some(folder) = self.repo.checkout() else { return Ok(None) };
        Ok(Some(
            Checkout::at(&self.user.resolve(folder, self.context.home.root()), self.user.clone())
                .await?,
        ))
    }

    pub(super) fn owns(&self, key: &TicketKey, lock: &Task) -> bool {
        let own = self.in_flight().find(key).and_then(|(_, task)| task.ok());
        own.zip(lock.last_claim()).is_some_and(|(own, claim)| own.has_entry(claim))
    }

    /// The checkout's shared folder, if it holds our claim on `key`.
    async fn own_lock(&self, key: &TicketKey) -> Result<Option<SharedFolder>, WorkError> {
        let is_ours = |shared: &SharedFolder| matches!(shared.find(key), Some((_, Ok(lock))) if self.owns(key, &lock));
        Ok(self.checkout().await?.map(|it| it.shared).filter(is_ours))
    }
}

/// `task` has the claim's entry. A lock whose claim is in its log is taken over: that is a rescue.
pub(super) async fn take(project: &Project, path: &TaskPath, task: &Task) -> Result<(), WorkError> {
    project.in_flight().replace(path, task)?;
    if let Some(shared) = project.own_lock(&path.key).await? {
        return Ok(shared.replace(path, task)?);
    }
    let Some(Checkout { shared, .. }) = project.checkout().await? else { return Ok(()) };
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

pub(super) async fn update(
    project: &Project,
    path: &TaskPath,
    task: &Task,
) -> Result<(), WorkError> {
    project.in_flight().replace(path, task)?;
    Ok(project
        .own_lock(&path.key)
        .await
        .ok()
        .flatten()
        .iter()
        .try_for_each(|shared| shared.replace(path, task))?)
}

/// Whether a person has rescued, ended or removed our claim.
pub(crate) async fn is_taken_away(project: &Project, key: &TicketKey) -> Result<bool, WorkError> {
    Ok(project.in_flight().find(key).is_some()
        && project.repo.checkout().is_some()
        && project.own_lock(key).await?.is_none())
}

pub(crate) async fn let_go(project: &Project, key: &TicketKey) -> Result<(), WorkError> {
    if project.in_flight().find(key).is_some() {
        project
            .own_lock(key)
            .await
            .ok()
            .flatten()
            .iter()
            .try_for_each(|shared| shared.remove(key))?;
        project.in_flight().remove(key)?;
    }
    Ok(())
}

/// The outcome is on `branch` now. The checkout must know that branch before the claim goes, or
/// the task would look free there until its owner next fetches.
pub(crate) async fn hand_over(
    project: &Project,
    key: &TicketKey,
    branch: &BranchName,
) -> Result<(), WorkError> {
    if project.in_flight().find(key).is_some()
        && let Ok(Some(checkout)) = project.checkout().await
        && let Err(error) = checkout.history.fetch_from_origin(branch.as_str()).await
    {
        tracing::info!("The checkout has not fetched {branch}: {error}");
    }
    let_go(project, key).await
}

/// Claims that no run has followed. Only for when no claim is under way.
pub(crate) async fn let_go_of_leftovers(project: &Project) -> Result<(), WorkError> {
    let store = &project.context.store;
    for (path, _) in Vec::from_iter(project.in_flight().all()) {
        match store.latest_run(&project.board, &path.key)? {
            Some(run) if !run.status.has_ended() || store.owes_release(run.id)? => {}
            _ => let_go(project, &path.key).await?,
        }
    }
    Ok(())
}

/// A person's claim stays in the shared folder until the fix that ends its task is merged.
pub(super) async fn clear_merged_claims(
    project: &Project,
    base: &CommitId,
) -> Result<(), WorkError> {
    let Some(Checkout { shared, .. }) = project.checkout().await? else { return Ok(()) };
    for (path, claim) in Vec::from_iter(shared.all()) {
        if let (Ok(claim), Some((ended, Ok(task)))) =
            (claim, task_at(&project.clone, base, &path.key).await?)
            && !ended.stage.is_open()
            && claim.entries().all(|entry| task.has_entry(entry))
        {
            shared.remove(&path.key)?;
        }
    }
    Ok(())
}
