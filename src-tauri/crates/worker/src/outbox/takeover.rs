//! The end of a run whose ticket another machine has taken over.

use nightjar_model::{
    alert::{self, Alert, AlertKind},
    run::{Run, RunStatus},
};
use nightjar_store::RunResult;

use super::local_branches;
use crate::{backlog, error::RepoError, repo::OpenRepo, transcript::Transcript};

/// The work stays here, and neither the remote nor the ticket hears any more of the run.
pub(super) async fn step_back(
    repo: &OpenRepo,
    run: &Run,
    why: &RepoError,
) -> Result<(), RepoError> {
    let OpenRepo { context, clone, .. } = repo;
    let local = local_branches::kept_branch(run);
    let reason = format!("{why}. The work of this run is on {local} in {}", clone.path().display());
    if run.kept_on.as_ref() != Some(&local) {
        clone.set_branch(&local, Some(&clone.tip(&run.branch).await?)).await?;
        context.store.keep_on(run.id, &local, &reason)?;
    }
    // The name is the other machine's now.
    clone.set_branch(&run.branch, None).await?;
    if run.is_backlog_task() {
        backlog::let_go(repo, &run.task_key).await?;
    }
    tracing::warn!("Run {} steps back: {reason}", run.id);
    Transcript::open(context, run.id).note(format!("Stepping back: {reason}"));
    let title = alert::headline(run, "was taken over");
    context.post(&Alert { run: Some(run.id), ..AlertKind::Hold.saying(&title, &reason) })?;
    let result = RunResult { reason: Some(reason), ..RunResult::of(RunStatus::Cancelled) };
    Ok(context.store.close_run(run.id, &result, context.clock.now())?)
}
