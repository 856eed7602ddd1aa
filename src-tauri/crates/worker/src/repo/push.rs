//! Pushing a run's commits to a branch that a person may have pushed to meanwhile.

use nightjar_git::GitError;
use nightjar_model::{
    branch::CommitId,
    closing::{OwnTicket, without_closing},
    run::Run,
};

use super::OpenRepo;
use crate::error::RepoError;

/// The one ticket that merging the run's work may close.
pub(crate) fn own_ticket(repo: &OpenRepo, run: &Run) -> OwnTicket {
    let Some(source) = &repo.source else { return OwnTicket::default() };
    // A bare number means an issue of the repository itself.
    let is_here = run.policy().takes_ticket && source.is_part_of(&repo.settings);
    let number = is_here.then(|| run.task_key.label());
    OwnTicket {
        names: number.into_iter().chain(run.ticket_url.clone()).collect(),
        key: source.kind.forge.is_none().then(|| run.task_key.to_string()),
    }
}

/// Rewords each of the run's unpushed commits whose message would close another ticket. It must
/// come before every push of them.
pub(crate) async fn reword_commits(repo: &OpenRepo, run: &Run) -> Result<(), GitError> {
    let own = own_ticket(repo, run);
    let unpushed = repo.clone.unpushed(&run.branch, &run.claim.commit);
    unpushed.reword(|message| without_closing(message, &own)).await
}

/// Pushes the run's branch, and keeps what a person has pushed to it meanwhile.
pub(crate) async fn result(repo: &OpenRepo, run: &Run) -> Result<(), RepoError> {
    let branch = &run.branch;
    // Where a person has taken commits back, even a plain push would bring them again.
    if run.works_on_open_pull() {
        let theirs = repo.fetch().await?.branches.remove(branch);
        let theirs = theirs.ok_or_else(|| RepoError::BranchGone(branch.clone()))?;
        require_start_in(repo, run, &theirs).await?;
    }
    let pushed = repo.push(branch).await;
    if let Err(RepoError::Git(GitError::PushRefused { .. })) = pushed
        && let Some(theirs) = repo.fetch().await?.branches.get(branch)
        && !repo.clone.is_ancestor(theirs, &repo.clone.tip(branch).await?).await?
    {
        if run.works_on_open_pull() {
            require_start_in(repo, run, theirs).await?;
        }
        // From here on, the branch is not the commit that the run's evidence is about.
        repo.context.store.update_state(run.id, |state| state.commit = None)?;
        let message = format!("Merge what was pushed to {branch} meanwhile");
        repo.clone.merge_into(branch, theirs, &message).await?;
        return repo.push(branch).await;
    }
    pushed
}

async fn require_start_in(repo: &OpenRepo, run: &Run, theirs: &CommitId) -> Result<(), RepoError> {
    let is_whole = repo.clone.is_ancestor(&run.claim.commit, theirs).await?;
    is_whole.then_some(()).ok_or_else(|| GitError::Diverged(run.branch.clone()).into())
}
