//! Choosing the branch for a run, and bringing an earlier attempt's up to date.

use std::collections::BTreeMap;

use nightjar_model::{
    backlog::Verb,
    branch::{BranchFamily, BranchName, CommitId},
    retry,
};
use nightjar_services::forges::Forge;

use crate::{
    backlog,
    error::WorkError,
    git::{RemoteState, Signing},
    project::Project,
    tickets::{Brief, Offer},
};

pub(super) struct Chooser<'a> {
    pub project: &'a Project,
    pub remote: &'a RemoteState,
    pub forge: Option<&'a dyn Forge>,
    pub offer: &'a Offer,
    pub local: &'a BTreeMap<BranchName, CommitId>,
}

impl Chooser<'_> {
    /// The branch of an attempt that fell short, if it is provably still ours to go on with.
    pub(super) async fn to_continue(&self) -> Result<Option<BranchName>, WorkError> {
        let earlier = self.offer.last.as_ref().filter(|last| last.is_unfinished());
        let Some((branch, claim)) =
            earlier.map(|last| (last.attempt.branch.clone(), &last.attempt.start))
        else {
            return Ok(None);
        };
        // Going on would bring back what has been taken out of the default branch since.
        if let Some(base) = earlier.and_then(|last| last.attempt.base.as_ref())
            && !self.project.clone.is_ancestor(base, &self.remote.default_tip).await?
        {
            return Ok(None);
        }
        let is_ours = match self.remote.branches.get(&branch) {
            Some(tip) => self.project.clone.is_ancestor(claim, tip).await?,
            None => self.local.contains_key(&branch),
        };
        Ok((is_ours && !has_ended_pull(self.forge, &branch, &self.remote.default_branch).await?)
            .then_some(branch))
    }

    /// The first name that no branch has, and that no pull request has had.
    pub(super) async fn first_free(&self) -> Result<BranchName, WorkError> {
        let key = &self.offer.ticket.key;
        let (family, mut taken) =
            (BranchFamily::of(key), Vec::from_iter(self.remote.branches.keys().cloned()));
        for (branch, tip) in self.local {
            // A claim that was cut short leaves a branch with nothing on it.
            let is_empty = family.contains(branch)
                && (self.project.clone.changes(&self.remote.default_tip, tip).await).is_ok_and(
                    |files| files.iter().all(|it| backlog::is_bookkeeping(&it.path, key)),
                );
            taken.extend((!is_empty).then(|| branch.clone()));
        }
        first_unused(&family, taken, self.forge, &self.remote.default_branch).await
    }

    /// Checks `branch` out with the remote's copy and the default branch merged in, and a backlog
    /// task back in `todo/` with its new text and its old log. `false` if the code conflicts.
    pub(super) async fn reopen(&self, branch: &BranchName) -> Result<bool, WorkError> {
        let (clone, pushed) = (&self.project.clone, self.remote.branches.get(branch));
        let Some(mut tip) = self.local.get(branch).or(pushed).cloned() else { return Ok(false) };
        let (task, message) = match &self.offer.brief {
            Brief::Task(brief) => {
                let (mut task, retry) = (brief.logged.clone(), Verb::Retry(self.why_again()));
                if let Some((_, Ok(earlier))) =
                    backlog::task_at(clone, &tip, &brief.path.key).await?
                {
                    task.keep_log_of(&earlier);
                }
                retry
                    .entry(self.project.context.clock.now())
                    .iter()
                    .for_each(|entry| task.append(entry));
                (Some((&brief.path, task)), retry.commit_subject(&brief.path.key))
            }
            Brief::Issue(..) => (None, format!("Merge what is new into {branch}")),
        };

        let worktree = self.project.worktree(branch).await?;
        worktree.create(&tip).await?;
        for other in pushed.into_iter().chain([&self.remote.default_tip]) {
            let mut parents = vec![&tip];
            if !clone.is_ancestor(other, &tip).await? {
                worktree.start_merge(other).await?;
                parents.push(other);
            } else if *other != self.remote.default_tip || task.is_none() {
                continue;
            }
            let index = worktree.index();
            if let Some((path, task)) = &task {
                backlog::place(&index, &path.key, Some((path, task))).await?;
            }
            if index.has_conflicts().await? {
                return Ok(false);
            }
            tip = index.commit(&parents, &message, Signing::AsConfigured).await?;
            worktree.reset(&tip).await?;
        }
        Ok(true)
    }

    fn why_again(&self) -> String {
        let Offer { brief, last, .. } = self.offer;
        let why = last
            .as_ref()
            .and_then(|last| retry::reopening(last, &brief.revision(), brief.comments()));
        why.map_or_else(|| "it was asked for by name".into(), |why| why.to_string())
    }
}

pub(super) async fn first_unused(
    family: &BranchFamily,
    mut taken: Vec<BranchName>,
    forge: Option<&dyn Forge>,
    base: &BranchName,
) -> Result<BranchName, WorkError> {
    loop {
        let name = family.first_free(&taken);
        if !has_ended_pull(forge, &name, base).await? {
            return Ok(name);
        }
        taken.push(name);
    }
}

async fn has_ended_pull(
    forge: Option<&dyn Forge>,
    branch: &BranchName,
    base: &BranchName,
) -> Result<bool, WorkError> {
    let Some(forge) = forge else { return Ok(false) };
    Ok(forge.find(branch, base).await?.is_some_and(|pull| !pull.is_open()))
}
