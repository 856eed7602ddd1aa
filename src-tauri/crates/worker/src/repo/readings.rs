//! What the evening's reading of a ticket means for that ticket: its question has it wait.

use nightjar_git::Claims;
use nightjar_model::{
    ids::TicketKey,
    retry::LastRun,
    run::jobs::{JobSubject, reading},
};
use nightjar_store::StoreError;

use super::{OpenRepo, lease};
use crate::error::RepoError;

pub(crate) fn subject(repo: &OpenRepo, key: &TicketKey) -> JobSubject {
    reading::subject(&repo.tracker_project, lease::claim_project(repo), key)
}

/// `last`, or for a ticket that has had no run, a reading of it that has ended with a question.
pub(crate) fn or_question(
    repo: &OpenRepo,
    key: &TicketKey,
    last: Option<LastRun>,
    claims: &Claims,
) -> Result<Option<LastRun>, StoreError> {
    if last.is_some() {
        return Ok(last);
    }
    let JobSubject { tracker_project, claim, .. } = subject(repo, key);
    Ok(lease::last_run_on(repo, &tracker_project, key, claims.get(&claim))?
        .filter(LastRun::has_asked))
}

/// The claim of the ticket's reading. It costs a call to git, so only a machine that reads looks.
pub(crate) async fn claims_of(repo: &OpenRepo, key: &TicketKey) -> Result<Claims, RepoError> {
    let name = subject(repo, key).claim;
    let claim =
        if repo.config.evening.ask_questions { repo.clone.claim(&name).await? } else { None };
    Ok(claim.map(|claim| (name, claim)).into_iter().collect())
}
