//! Deciding about a lesson, and proposing a repository's lessons for its `AGENTS.md`.

use axum::{Json, extract::Path};
use nightjar_model::ids::{RepoName, RunId};
use nightjar_worker::{Lessons, Proposal};

use super::apart;
use crate::{error::Answer, state::Scope};

pub(super) async fn accept(Scope(worker): Scope, Path(round): Path<RunId>) -> Answer<()> {
    Lessons::new(worker.context().clone()).accept(round)?;
    worker.reloaded().await;
    Ok(Json(()))
}

pub(super) async fn decline(Scope(worker): Scope, Path(round): Path<RunId>) -> Answer<()> {
    Ok(Json(Lessons::new(worker.context().clone()).decline(round)?))
}

pub(super) async fn propose(scope: Scope, Path(repo): Path<RepoName>) -> Answer<Proposal> {
    let lessons = Lessons::new(scope.0.context().clone());
    Ok(Json(apart(async move { lessons.propose(&scope.config(), &repo).await }).await??))
}
