//! Why a run ends without a result.

use std::fmt;

use nightjar_model::{
    ids::TicketKey,
    run::{FailureCause, FailureKind, RunStatus},
};

use crate::error::RepoError;

const INTERRUPTED: &str = "Nightjar was stopped before the run had finished";

#[derive(Debug, Clone)]
pub(crate) enum RunEnd {
    Failed(Failure),
    /// Nightjar was stopped. It counts as a failure unless the run can go on later.
    Interrupted,
    /// It is put off through no fault of its own, for this reason.
    Deferred(String),
    Cancelled(String),
    /// Its agent cannot go on without an answer to this question.
    Asked(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Failure {
    cause: FailureCause,
    /// The data that tell it from other failures with its cause. No person reads them.
    details: String,
    /// What the user is told.
    reason: String,
}

impl RunEnd {
    pub(crate) fn failed(cause: FailureCause, reason: impl Into<String>) -> Self {
        Self::failed_on(cause, &(), reason)
    }

    /// A failure that is like another only if that has the same `details`.
    pub(crate) fn failed_on(
        cause: FailureCause,
        details: &impl fmt::Debug,
        reason: impl Into<String>,
    ) -> Self {
        Self::Failed(Failure { cause, details: format!("{details:?}"), reason: reason.into() })
    }

    /// An interruption after which the run cannot go on, for the reason that `more` adds.
    pub(super) fn interrupted_for_good(more: &str) -> Self {
        Self::failed(FailureCause::Interrupted, format!("{INTERRUPTED}, {more}"))
    }

    pub(crate) fn cancelled() -> Self {
        Self::Cancelled("a person cancelled the run".into())
    }

    pub(super) fn disk_is_full() -> Self {
        Self::failed(FailureCause::DiskFull, "the disk is full, or nearly. Make room, then retry")
    }

    pub(super) fn status(&self) -> RunStatus {
        match self {
            Self::Failed(_) | Self::Interrupted => RunStatus::Failed,
            Self::Deferred(_) => RunStatus::Deferred,
            Self::Cancelled(_) => RunStatus::Cancelled,
            Self::Asked(_) => RunStatus::Asked,
        }
    }

    pub(super) fn reason(&self) -> &str {
        match self {
            Self::Interrupted => INTERRUPTED,
            Self::Failed(Failure { reason, .. })
            | Self::Deferred(reason)
            | Self::Cancelled(reason)
            | Self::Asked(reason) => reason,
        }
    }

    /// What is stored of it, if it is a failure of the ticket `key`.
    pub(super) fn failure_kind(&self, key: &TicketKey) -> Option<FailureKind> {
        match self {
            Self::Failed(failure) => Some(FailureKind::new(failure.cause, &failure.details, key)),
            Self::Interrupted => Some(FailureKind::new(FailureCause::Interrupted, "", key)),
            Self::Deferred(_) | Self::Cancelled(_) | Self::Asked(_) => None,
        }
    }
}

impl<E: Into<RepoError>> From<E> for RunEnd {
    fn from(error: E) -> Self {
        let error = error.into();
        if let Some(of_runner) = error.of_runner() {
            return Self::Deferred(of_runner.to_string());
        }
        Self::failed_on(FailureCause::Error, &error, error.to_string())
    }
}
