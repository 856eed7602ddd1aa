//! Bringing accepted work onto its parent's branch.

use std::collections::BTreeMap;

use nightjar_git::Signing;
use nightjar_model::{
    branch::CommitId,
    ids::RunId,
    run::{FailedCommand, FailureCause, Run},
    team::Mail,
};
use nightjar_store::StoreError;

use crate::{
    error::RepoError,
    repo::OpenRepo,
    run::{RunEnd, stages::StageContext},
    transcript::Transcript,
};

pub(super) struct Conflict {
    pub session: RunId,
    pub tip: CommitId,
}

pub(super) struct Merged {
    /// It is under way in the worktree.
    pub conflict: Option<Conflict>,
    /// A worktree holds one conflict at a time.
    pub postponed: Vec<Mail>,
}

/// Merges the work that subtasks have handed in. Git says what is merged already, so a turn that was
/// cut off half-way through a conflict loses nothing.
pub(super) async fn bring_together(cx: &mut StageContext<'_>) -> Result<Merged, RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let mut conflicts = Vec::new();
    for (session, theirs) in &accepted(repo, run)? {
        let session = *session;
        let ours = repo.clone.tip(&run.branch).await?;
        if repo.clone.is_ancestor(theirs, &ours).await? {
            continue;
        }
        worktree.start_merge(theirs).await?;
        if worktree.index().has_conflicts().await? || !worktree.is_merging() {
            worktree.reset(&ours).await?;
            conflicts.push(Conflict { session, tip: theirs.clone() });
        } else {
            let message = message(session);
            worktree
                .reset(&worktree.index().commit(&[&ours, theirs], &message, Signing::Never).await?)
                .await?;
            cx.transcript.note(format!("Merged the work of session {session}"));
        }
    }
    let mut conflicts = conflicts.into_iter();
    let conflict = conflicts.next();
    if let Some(Conflict { session, tip }) = &conflict {
        worktree.start_merge(tip).await?;
        cx.transcript
            .note(format!("The work of session {session} conflicts, and goes to the agent"));
    }
    Ok(Merged {
        conflict,
        postponed: conflicts
            .map(|Conflict { session, tip }| Mail::Unmerged { session, tip })
            .collect(),
    })
}

/// For a run that ends before it has read its replies. What conflicts stays on its session's branch.
pub(in crate::run) async fn salvage(repo: &OpenRepo, run: &Run) -> Result<(), RepoError> {
    for (session, theirs) in accepted(repo, run)? {
        if !repo.clone.is_ancestor(&theirs, &repo.clone.tip(&run.branch).await?).await? {
            let note = match repo.clone.merge_into(&run.branch, &theirs, &message(session)).await {
                Ok(()) => format!("Merged the work of session {session}"),
                Err(_) => format!(
                    "The work of session {session} stays on local/session-{session} in {}",
                    repo.clone.path().display()
                ),
            };
            Transcript::open(&repo.context, run.id).note(note);
        }
    }
    Ok(())
}

/// The latest that each session has handed in.
fn accepted(repo: &OpenRepo, run: &Run) -> Result<BTreeMap<RunId, CommitId>, StoreError> {
    let replies = repo
        .context
        .store
        .mail(run.id)?
        .into_iter()
        .filter(|it| matches!(it.mail, Mail::Reply { .. }));
    Ok(replies
        .filter_map(|it| it.mail.work().map(|(session, tip)| (session, tip.clone())))
        .collect())
}

fn message(session: RunId) -> String {
    format!("Merge the work of session {session}")
}

/// Ends the run if its agent has aborted the merge that it was to finish.
pub(super) async fn require_kept(
    cx: &StageContext<'_>,
    conflict: Option<&Conflict>,
) -> Result<(), RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    match conflict {
        Some(Conflict { session, tip })
            if !worktree.is_merging()
                && !repo.clone.is_ancestor(tip, &repo.clone.tip(&run.branch).await?).await? =>
        {
            Err(RunEnd::failed(
                FailureCause::UnfinishedMerge,
                format!(
                    "the agent gave up merging the work of session {session}, which is on local/session-{session}"
                ),
            ))
        }
        _ => Ok(()),
    }
}

/// A marker that is left goes back to the agent, as a failed check does.
pub(in crate::run) async fn unresolved_conflict(
    repo: &OpenRepo,
    run: &Run,
    tip: &CommitId,
) -> Result<Option<FailedCommand>, RunEnd> {
    let merged = accepted(repo, run)?;
    if merged.is_empty() {
        return Ok(None);
    }
    let sides: Vec<_> = merged.values().chain([&run.claim.commit]).collect();
    Ok(repo.clone.unresolved_file(tip, &sides).await?.map(|file| FailedCommand {
        line: "git grep '^<<<<<<< '".into(),
        status: format!("conflict markers in {file}"),
        tail: file,
        tests: Vec::new(),
    }))
}
