//! Claiming a ticket. Everything that a run will need is tried here, before any money is spent.

use std::{sync::Arc, time::Duration};

use nightjar_model::{
    branch::{BranchName, CommitId},
    claim::Attempt,
    config::Config,
    issue::Column,
    queue::WaitReason,
    retry::{LastRun, Place},
    run::RunKind,
    team::Hand,
    ticket::{Ticket, TicketKey},
};
use tokio_util::sync::CancellationToken;

use super::{Claimed, Start, Target, agent, branch::Chooser, pull_request, stop};
use crate::{
    Context, backlog, disk,
    error::WorkError,
    git::{GitError, Signing},
    project::Project,
    store::NewRun,
    tickets::{self, Brief, Offer},
    transcript::Transcript,
};

/// `None` if the worker is stopping. An error leaves the ticket as it was.
pub(crate) async fn claim(
    context: &Arc<Context>,
    config: &Arc<Config>,
    wanted: &Ticket,
    shutdown: &CancellationToken,
) -> Result<Option<Claimed>, WorkError> {
    let project = Project::open(context, config, &wanted.repo).await?;
    project.require_sandbox(None).await?;
    agent::readiest(&project, &Hand::Usual)?;
    let look = async {
        stop::worktrees_fit(&project).await?;
        let remote = project.fetch().await?;
        // Hours may have passed since the drain began.
        let offer = tickets::offer(&project, &remote, wanted).await?;
        let (forge, tracker) = (project.forge().await?, project.tracker().await?);
        if let Some(forge) = &forge {
            forge.check().await?;
        }
        if let Some(tracker) = &tracker {
            tracker.check().await?;
        }
        project.fetch_large_files(&remote.default_tip).await?;
        Ok::<_, WorkError>((remote, offer, forge, tracker))
    };
    let looked = shutdown.run_until_cancelled(look).await.transpose()?;
    let Some((remote, offer, forge, tracker)) = looked else { return Ok(None) };

    disk::keep_reserve(&context.home);
    let local = &project.clone.local_branches().await?;
    let chooser = Chooser {
        project: &project,
        remote: &remote,
        forge: forge.as_deref(),
        offer: &offer,
        local,
    };
    let new = take(&chooser).await?;
    let branch = &new.attempt.branch;
    let (worktree, key) = (project.worktree(branch).await?, offer.ticket.key.label());
    if let Some(tracker) = tracker
        && let Err(error) = tracker.move_to(&wanted.key, Column::InProgress).await
    {
        worktree.remove().await?;
        return Err(error.into());
    }

    let run =
        context.store.start_run(&new, worktree.workspace.is_sandboxed(), context.clock.now())?;
    tracing::info!("Run {} takes {key} on {branch}: {}", run.id, run.title);
    let mut transcript = Transcript::open(context, run.id);
    transcript.note(format!("Claimed {key} on {branch}, from {}", remote.default_branch));
    if let Some(Place::Expired(holder)) = offer.last.as_ref().map(|last| &last.place) {
        transcript.note(format!("Taken over from {holder}, whose claim had run out"));
    }
    if let Ok(Some(notice)) = project.clone.identity_notice().await {
        tracing::info!("{notice}");
        transcript.note(notice);
    }
    if forge.is_none() && project.repo.site().is_some() {
        let notice = "No forge was found and no token is stored, so the result will be a pushed branch. \
                      Set the repository's forge to have pull requests";
        tracing::warn!("{notice}");
        transcript.note(notice);
    }
    let target = Target {
        base: remote.default_branch,
        base_tip: remote.default_tip,
        has_forge: forge.is_some(),
        threads: Vec::new(),
    };
    Ok(Some(Claimed { run, project, worktree, target, start: Start::Afresh(Box::new(offer)) }))
}

/// Pushes the claim, on the last attempt's branch if that can be continued and else on a new one.
async fn take(chooser: &Chooser<'_>) -> Result<NewRun, WorkError> {
    let (project, ticket) = (chooser.project, &chooser.offer.ticket);
    if let Some(branch) = chooser.to_continue().await? {
        let attempt = async {
            if chooser.reopen(&branch).await? {
                publish(chooser, &branch).await.map(Some)
            } else {
                Ok(None)
            }
        };
        match attempt.await {
            Ok(Some(new)) => return Ok(new),
            Ok(None) => {
                undo(chooser, &branch).await;
                tracing::info!(
                    "{branch} conflicts with the default branch, so {} starts afresh",
                    ticket.key.label()
                );
            }
            Err(error) => return Err(back_out(chooser, &branch, error).await),
        }
    }
    let branch = chooser.first_free().await?;
    let attempt = async {
        project.worktree(&branch).await?.create(&chooser.remote.default_tip).await?;
        publish(chooser, &branch).await
    };
    match attempt.await {
        Ok(new) => Ok(new),
        Err(error) => Err(back_out(chooser, &branch, error).await),
    }
}

/// A trial of the commit that will end a run, with its hooks and its signature.
pub(crate) async fn rehearse_commit(
    project: &Project,
    branch: &BranchName,
    title: &str,
    key: &TicketKey,
) -> Result<CommitId, WorkError> {
    let before = project.clone.tip(branch).await?;
    pull_request::commit(&project.worktree(branch).await?, title, key).await?;
    project.clone.unpushed(branch, &before).sign().await?;
    project.clone.set_branch(branch, Some(&before)).await?;
    Ok(before)
}

async fn publish(chooser: &Chooser<'_>, branch: &BranchName) -> Result<NewRun, WorkError> {
    let (project, ticket) = (chooser.project, &chooser.offer.ticket);
    let worktree = project.worktree(branch).await?;
    let before = rehearse_commit(project, branch, &ticket.title, &ticket.key).await?;
    let commit = match &chooser.offer.brief {
        Brief::Task(brief) => backlog::claim(project, branch, brief).await?,
        Brief::Issue(..) => {
            let message = tickets::as_claim(&format!("chore: start on {}", ticket.key.label()));
            let tree = format!("{}^{{tree}}", before.as_str());
            project.clone.commit_tree(&tree, &[&before], &message, Signing::AsConfigured).await?
        }
    };
    worktree.reset(&commit).await?;
    project.copy_into(&worktree)?;
    let Offer { brief, last, claim_tip, .. } = chooser.offer;
    let attempt = Attempt {
        seen_comments: brief.comments().iter().map(|comment| comment.id.clone()).collect(),
        base: Some(chooser.remote.default_tip.clone()),
        ..Attempt::begun(
            last.as_ref().map_or(1, LastRun::next_number),
            branch.clone(),
            commit,
            brief.revision(),
        )
    };
    let new = NewRun {
        kind: RunKind::Ticket,
        repo: ticket.repo.clone(),
        board: project.board.clone(),
        key: ticket.key.clone(),
        title: ticket.title.clone(),
        ticket_url: brief.url().map(Into::into),
        attempt,
        base: chooser.remote.default_tip.clone(),
        base_branch: Some(chooser.remote.default_branch.clone()),
        parent: None,
        routine: None,
        pull: None,
        is_read_only: false,
    };
    project.stake(&new, &project.claim_name(&ticket.key), claim_tip.as_ref()).await?;
    Ok(new)
}

/// A refused push is no fault of the repository's if another machine got there first.
async fn back_out(chooser: &Chooser<'_>, branch: &BranchName, error: WorkError) -> WorkError {
    undo(chooser, branch).await;
    let Chooser { project, remote, offer, .. } = chooser;
    let has_moved = async || {
        let tip = project.fetch().await?.branches.remove(branch);
        let claim =
            project.clone.claim(&project.claim_name(&offer.ticket.key)).await?.map(|it| it.tip);
        Ok::<_, WorkError>(tip.as_ref() != remote.branches.get(branch) || claim != offer.claim_tip)
    };
    let WorkError::Git(GitError::PushRefused(said)) = &error else { return error };
    // The winner may still hold the ref's lock.
    for pause in [0, 200, 1000].into_iter().take(if said.contains("lock") { 3 } else { 1 }) {
        tokio::time::sleep(Duration::from_millis(pause)).await;
        if has_moved().await.unwrap_or(false) {
            return WaitReason::Taken.into();
        }
    }
    error
}

/// No agent has been in the worktree, so there is nothing to keep.
async fn undo(chooser: &Chooser<'_>, branch: &BranchName) {
    let worktree = chooser.project.closed_worktree(branch);
    let undone = async {
        worktree.remove().await?;
        backlog::let_go(chooser.project, &chooser.offer.ticket.key).await?;
        Ok::<_, WorkError>(
            chooser.project.clone.set_branch(branch, chooser.local.get(branch)).await?,
        )
    };
    if let Err(error) = undone.await {
        tracing::warn!("The unused claim on {branch} was not cleared away: {error}");
    }
}
