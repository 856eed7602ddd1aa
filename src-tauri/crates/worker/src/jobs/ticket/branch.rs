//! Choosing the branch for a run, and bringing an earlier attempt's up to date.

use std::collections::BTreeMap;

use nightjar_git::{RemoteState, Signing};
use nightjar_model::{
    backlog::{Verb, is_bookkeeping},
    branch::{BranchFamily, BranchName, CommitId},
    retry,
    run::Target,
};
use nightjar_services::forges::Forge;

use crate::{
    backlog,
    error::RepoError,
    repo::{OpenRepo, worktrees},
    run::claim,
    tickets::{Brief, ReadyTicket},
};

pub(super) struct BranchChooser<'a> {
    pub repo: &'a OpenRepo,
    pub remote: &'a RemoteState,
    pub target: &'a Target,
    pub forge: Option<&'a dyn Forge>,
    pub ready: &'a ReadyTicket,
    pub local: &'a BTreeMap<BranchName, CommitId>,
}

pub(super) struct ChosenBranch {
    pub branch: BranchName,
    /// What the branch builds on.
    pub target: Target,
    pub is_checked_out: bool,
}

impl BranchChooser<'_> {
    /// The branch of an attempt that had no result, if it is provably still ours to go on with.
    pub(super) async fn to_continue(&self) -> Result<Option<BranchName>, RepoError> {
        let earlier = self.ready.last.as_ref().filter(|last| last.is_unfinished());
        let Some(earlier) = earlier
            .map(|last| &last.attempt)
            .filter(|it| it.pull_end.is_none() && !it.branch.is_for_reading())
        else {
            return Ok(None);
        };
        let (branch, claim) = (earlier.branch.clone(), &earlier.start);
        // Going on would bring back what has been taken out of the default branch since.
        if !earlier.is_stacked && self.lost_base().await?.is_some() {
            return Ok(None);
        }
        let is_ours = match self.remote.branches.get(&branch) {
            Some(tip) => self.repo.clone.is_ancestor(claim, tip).await?,
            None => self.local.contains_key(&branch),
        };
        Ok((is_ours && !has_ended_pull(self.forge, &branch, &self.target.base).await?)
            .then_some(branch))
    }

    /// The commit that the last attempt builds on, if the base does not have it. In a stack, the
    /// blocker has then been merged as a squash, or done anew.
    async fn lost_base(&self) -> Result<Option<&CommitId>, RepoError> {
        let Some(base) = self.ready.last.as_ref().and_then(|last| last.attempt.base.as_ref())
        else {
            return Ok(None);
        };
        Ok((!self.repo.clone.is_ancestor(base, &self.target.base_tip).await?).then_some(base))
    }

    /// Checks out the branch of the last attempt if that can be gone on with, and else names a new one.
    pub(super) async fn choose(&self) -> Result<ChosenBranch, RepoError> {
        if let Some(branch) = self.to_continue().await? {
            if self.check_out(&branch).await? {
                return Ok(ChosenBranch {
                    branch,
                    target: self.target.clone(),
                    is_checked_out: true,
                });
            }
            // Work that has waited for an answer is not given up for a conflict, which a round settles later.
            if let Some(base_tip) = self.base_of_asker().await? {
                let target = Target { base_tip, ..self.target.clone() };
                if (BranchChooser { target: &target, ..*self }).check_out(&branch).await? {
                    return Ok(ChosenBranch { branch, target, is_checked_out: true });
                }
            }
            let key = self.ready.ticket.key.label();
            tracing::info!("{branch} conflicts with {}, so {key} starts afresh", self.target.base);
        }
        let branch = self.first_free().await?;
        Ok(ChosenBranch { branch, target: self.target.clone(), is_checked_out: false })
    }

    /// `false` if it conflicts with the base. That, like an error, leaves nothing behind.
    async fn check_out(&self, branch: &BranchName) -> Result<bool, RepoError> {
        let reopened = self.reopen(branch).await;
        if !matches!(reopened, Ok(true)) {
            let key = &self.ready.ticket.key;
            claim::undo_checkout(self.repo, key, branch, self.local.get(branch)).await;
        }
        reopened
    }

    /// The base that the last attempt had, if that has asked a question and the base has moved on since.
    async fn base_of_asker(&self) -> Result<Option<CommitId>, RepoError> {
        let asker = self.ready.last.as_ref().filter(|last| last.has_asked());
        match asker.and_then(|last| last.attempt.base.clone()) {
            Some(base) if base != self.target.base_tip && self.lost_base().await?.is_none() => {
                Ok(Some(base))
            }
            _ => Ok(None),
        }
    }

    /// The first name that no branch has, and that no pull request has had.
    pub(super) async fn first_free(&self) -> Result<BranchName, RepoError> {
        let key = &self.ready.ticket.key;
        let family = self.repo.settings.branch.family(key, &self.ready.ticket.title);
        let mut taken = Vec::from_iter(self.remote.branches.keys().cloned());
        for (branch, tip) in self.local {
            // A claim that was cut short leaves a branch with nothing on it.
            let is_empty = family.contains(branch)
                && (self.repo.clone.changes(&self.target.base_tip, tip).await)
                    .is_ok_and(|files| files.iter().all(|it| is_bookkeeping(&it.path, key)));
            taken.extend((!is_empty).then(|| branch.clone()));
        }
        first_unused(&family, taken, self.forge, &self.target.base).await
    }

    /// Checks `branch` out with the remote's copy and the base merged in, and a backlog
    /// task back in `todo/` with its new text and its old log. `false` if the code conflicts.
    async fn reopen(&self, branch: &BranchName) -> Result<bool, RepoError> {
        let clone = &self.repo.clone;
        let pushed = self.remote.branches.get(branch);
        let Some(mut tip) = self.local.get(branch).or(pushed).cloned() else { return Ok(false) };
        let (task, message) = match &self.ready.brief {
            Brief::Task(brief) => {
                let mut task = brief.logged.clone();
                let retry = Verb::Retry(self.why_again());
                if let Some((_, Ok(earlier))) =
                    backlog::task_at(clone, &tip, &brief.path.key).await?
                {
                    task.keep_log_of(&earlier);
                }
                if let Some(entry) = retry.entry(self.repo.context.clock.now()) {
                    task.append(&entry);
                }
                let style = &self.repo.conventions(&self.remote.default_tip).await?.commits;
                (
                    Some((&brief.path, task)),
                    style.backlog_message(&retry.commit_subject(&brief.path.key)),
                )
            }
            Brief::Issue(..) => (None, format!("Merge what is new into {branch}")),
        };

        let worktree = worktrees::open(self.repo, branch).await?;
        worktree.create(&tip).await?;
        let lost_base = self.lost_base().await?;
        for other in pushed.into_iter().chain([&self.target.base_tip]) {
            let mut parents = vec![&tip];
            if !clone.is_ancestor(other, &tip).await? {
                let merge_base = lost_base.filter(|_| *other == self.target.base_tip);
                worktree.start_merge_from(other, merge_base).await?;
                parents.push(other);
            } else if *other != self.target.base_tip || task.is_none() {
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
        let ReadyTicket { brief, last, .. } = self.ready;
        let asker = last.as_ref().and_then(|last| self.repo.context.store.run(last.run()?).ok()?);
        if let Some(answer) = asker.and_then(|run| run.answer) {
            return format!("answered: {answer}");
        }
        let why = last
            .as_ref()
            .and_then(|last| retry::reopening(last, &brief.revision(), brief.comments()));
        why.map_or_else(|| "it was asked for by name".into(), |why| why.to_string())
    }
}

pub(in crate::jobs) async fn first_unused(
    family: &BranchFamily,
    mut taken: Vec<BranchName>,
    forge: Option<&dyn Forge>,
    base: &BranchName,
) -> Result<BranchName, RepoError> {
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
) -> Result<bool, RepoError> {
    let Some(forge) = forge else { return Ok(false) };
    Ok(forge.find(branch, base).await?.is_some_and(|pull| !pull.is_open()))
}
