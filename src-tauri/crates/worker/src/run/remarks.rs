//! The findings that are made while work is tidied and committed.

use nightjar_model::{evidence::Finding, run::Run};
use nightjar_store::StoreError;

use crate::{repo::OpenRepo, transcript::Transcript};

/// Puts `finding` on the run, and in its transcript.
pub(super) fn add(repo: &OpenRepo, run: &Run, finding: Finding) -> Result<(), StoreError> {
    Transcript::open(&repo.context, run.id).note(finding.in_one_line());
    repo.context.store.update_state(run.id, |state| state.remark(finding))
}
