//! Pushing a run's branch and opening its pull request, on a remote that may have changed meanwhile.

use nightjar_model::{
    branch::BranchName,
    run::{Run, RunKind},
};
use nightjar_services::forges::{ForgeError, NewPull};

use crate::{error::WorkError, git::RemoteState, project::Project, transcript::Transcript};

const CHECKS_ARE_OUTDATED: &str = "**This has not been checked as it stands.** Someone pushed to \
    the branch during the run, and their commits were merged in after the checks below had run.";

pub(super) async fn push(project: &Project, run: &Run) -> Result<(), WorkError> {
    let (clone, is_ticket) = (&project.clone, run.kind == RunKind::Ticket);
    // Screening was given up on, so nobody knows what the branch holds.
    if run.kept_on.as_ref() == Some(&run.branch) {
        return Ok(());
    }
    if !is_ticket && clone.tip(&run.branch).await? == run.claim {
        return Ok(());
    }
    if !run.kind.is_round() && !run.has_opened_pull() {
        let remote = project.fetch().await?;
        if let Some(base) = rewritten_base(project, run, &remote).await? {
            let is_only_the_log = run.kept_on.is_some() && run.status.has_ended();
            match remote.branches.get(&run.branch) {
                _ if !is_only_the_log => return Err(WorkError::BaseRewritten(base)),
                // The remote's branch has the old history still, so the push adds none of it.
                Some(theirs) if clone.is_ancestor(&run.claim, theirs).await? => {}
                _ => return Ok(()),
            }
        }
    }
    project.push_result(run).await?;
    if !is_ticket {
        project.context.store.set_tip(run.id, &clone.tip(&run.branch).await?)?;
    }
    Ok(())
}

/// Why the run's work must not be pushed to the remote as that is now, if it must not.
pub(super) async fn objection(project: &Project, run: &Run) -> Result<Option<String>, WorkError> {
    let base = rewritten_base(project, run, &project.fetch().await?).await?;
    Ok(base.map(|base| WorkError::BaseRewritten(base).to_string()))
}

/// The run's base branch, if a force push has taken out of it a commit that the run builds on.
async fn rewritten_base(
    project: &Project,
    run: &Run,
    remote: &RemoteState,
) -> Result<Option<BranchName>, WorkError> {
    let Some(then) = &run.base else { return Ok(None) };
    let own = run.base_branch.as_ref().and_then(|name| remote.branches.get_key_value(name));
    // One that is gone has been renamed.
    let (name, now) = own.unwrap_or((&remote.default_branch, &remote.default_tip));
    Ok((!project.clone.is_ancestor(then, now).await?).then(|| name.clone()))
}

pub(super) async fn open_pull(
    project: &Project,
    run: &Run,
    new: &NewPull,
) -> Result<(), WorkError> {
    let (store, mut new) = (&project.context.store, new.clone());
    let forge = project.forge().await?.ok_or(WorkError::ForgeRemoved)?;
    if store.checks(run.id)?.is_some_and(|it| it.is_outdated && !it.commands.is_empty()) {
        (new.body, new.is_draft) = (format!("{CHECKS_ARE_OUTDATED}\n\n{}", new.body), true);
    }
    let pull = match forge.open_or_adopt(&new).await {
        Ok(pull) => pull,
        // Forges say no more than this of a branch that is missing.
        Err(error) if error.is_permanent() || matches!(error, ForgeError::NotFound { .. }) => {
            let remote = project.fetch().await?;
            if !remote.branches.contains_key(&new.head) {
                return Err(WorkError::BranchGone(new.head));
            }
            if remote.branches.contains_key(&new.base) {
                return Err(error.into());
            }
            Transcript::open(&project.context, run.id).note(format!(
                "{} is gone, so the pull request is against {}",
                new.base, remote.default_branch
            ));
            forge.open_or_adopt(&NewPull { base: remote.default_branch, ..new }).await?
        }
        Err(error) => return Err(error.into()),
    };
    Ok(store.set_pull(run.id, &pull)?)
}
