//! What is remembered of how set-up and the checks end on a base.

use std::time::Duration;

use nightjar_model::{
    branch::CommitId,
    evidence::{CheckResult, FindingKind},
    feedback::BaseWait,
    ids::Revision,
    run::Run,
};
use nightjar_store::{BaseChecks, StoreError};

use super::OpenRepo;
use crate::error::RepoError;

/// The cause may be an outage, which ends without any change to the base.
const FAILURE_LASTS: Duration = Duration::from_hours(6);

/// Stands for all that decides how `commands` end on `commit`.
pub(crate) fn digest(repo: &OpenRepo, commit: &CommitId, commands: &[String]) -> Revision {
    let (own, worker) = (&repo.settings, &repo.config.worker);
    let of_repo = (&own.setup, &own.allow_hosts, &own.pass_env, &own.copy);
    let of_sandbox = (
        worker.sandbox,
        worker.network,
        &worker.sandbox_readable,
        &worker.sandbox_writable,
        &worker.sandbox_hidden,
    );
    let of_runner = repo.config.runner_for(own).map(|it| format!("{it:?}")).unwrap_or_default();
    Revision::of(&format!("{:?}{of_runner}", (commit, commands, of_repo, of_sandbox)))
}

/// Whether the pull request that `opener` opened is a draft because its base was red.
pub(crate) fn is_waiting(opener: &Run) -> bool {
    opener.findings.iter().any(|finding| finding.kind == FindingKind::BaseRed)
}

/// How such a pull request stands, now that its base is at `tip`.
pub(crate) fn wait_at(repo: &OpenRepo, tip: &CommitId) -> Result<BaseWait, StoreError> {
    let digest = digest(repo, tip, &repo.settings.verify);
    let known = repo.context.store.base_checks(&repo.settings.name, &digest)?;
    Ok(match known.as_ref().map(|it| it.expires) {
        Some(Some(expires)) if repo.context.clock.now() < expires => BaseWait::StillRed,
        // Each new result for the same base is a reason for one more recheck.
        _ => BaseWait::MayBeOver(Revision::of(&format!(
            "{digest:?} {:?}",
            known.map(|it| (it.expires, it.results))
        ))),
    })
}

/// How `commands` have ended on `base`, if a run has seen that and it still counts.
pub(crate) fn remembered(
    repo: &OpenRepo,
    base: &CommitId,
    commands: &[String],
) -> Result<Option<Vec<CheckResult>>, StoreError> {
    let known =
        repo.context.store.base_checks(&repo.settings.name, &digest(repo, base, commands))?;
    Ok(known
        .filter(|it| it.expires.is_none_or(|at| repo.context.clock.now() < at))
        .map(|it| it.results))
}

pub(crate) fn remember(
    repo: &OpenRepo,
    base: &CommitId,
    commands: &[String],
    results: &[CheckResult],
) -> Result<(), StoreError> {
    let expires = results
        .iter()
        .any(CheckResult::has_failed)
        .then(|| repo.context.clock.now() + FAILURE_LASTS);
    let checks = BaseChecks { results: results.to_vec(), expires };
    repo.context.store.set_base_checks(&repo.settings.name, &digest(repo, base, commands), &checks)
}

/// Holds the repository, because its set-up has failed on `base`.
pub(crate) fn note_failed_setup(repo: &OpenRepo, base: &CommitId, reason: String) {
    let context = &repo.context;
    context.setup_failures.note(
        &repo.settings.name,
        digest(repo, base, &[]),
        reason,
        context.clock.now(),
    );
}

/// Refuses new work from a base on which set-up fails, unless another try is due.
pub(crate) fn require_working_setup(repo: &OpenRepo, base: &CommitId) -> Result<(), RepoError> {
    let context = &repo.context;
    context.setup_failures.require_none(
        &repo.settings.name,
        &digest(repo, base, &[]),
        context.clock.now(),
    )
}
