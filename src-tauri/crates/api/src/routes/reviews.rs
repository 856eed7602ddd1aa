//! Reading a result, deciding about it, and merging it.

use axum::{
    Json,
    extract::{Path, Query},
};
use nightjar_model::{
    branch::CommitId,
    diff::FileDiff,
    ids::{RepoName, RunId},
    merge::{Merge, MergeChoice, MergeMethod},
    review::ChangeRequest,
};
use nightjar_worker::{Merges, Review, Reviews};
use serde::Deserialize;
use ts_rs::TS;

use super::apart;
use crate::{error::Answer, state::Scope};

#[derive(Deserialize)]
pub(super) struct Sides {
    base: CommitId,
    commit: CommitId,
    since: Option<CommitId>,
}

#[derive(Deserialize, TS)]
pub(crate) struct SeenCommit {
    commit: CommitId,
}

#[derive(Deserialize, TS)]
pub(crate) struct CloseReason {
    reason: String,
}

#[derive(Deserialize, TS)]
pub(crate) struct MergeRequest {
    results: Vec<MergeChoice>,
}

fn reviews(scope: &Scope) -> Reviews {
    Reviews::new(scope.0.context().clone(), scope.config())
}

fn merges(scope: &Scope) -> Merges {
    Merges::new(scope.0.context().clone(), scope.config())
}

pub(super) async fn read(scope: Scope, Path(id): Path<RunId>) -> Answer<Review> {
    Ok(Json(apart(async move { reviews(&scope).read(id).await }).await??))
}

pub(super) async fn diff(
    scope: Scope,
    Path(id): Path<RunId>,
    Query(sides): Query<Sides>,
) -> Answer<Vec<FileDiff>> {
    Ok(Json(reviews(&scope).diff(id, &sides.base, &sides.commit, sides.since.as_ref()).await?))
}

pub(super) async fn note_seen(
    scope: Scope,
    Path(id): Path<RunId>,
    Json(seen): Json<SeenCommit>,
) -> Answer<()> {
    Ok(Json(reviews(&scope).note_seen(id, &seen.commit)?))
}

pub(super) async fn ask_for_changes(
    scope: Scope,
    Path(id): Path<RunId>,
    Json(request): Json<ChangeRequest>,
) -> Answer<()> {
    Ok(Json(apart(async move { reviews(&scope).ask_for_changes(id, request).await }).await??))
}

pub(super) async fn approve(
    scope: Scope,
    Path(id): Path<RunId>,
    Json(seen): Json<SeenCommit>,
) -> Answer<()> {
    Ok(Json(apart(async move { reviews(&scope).approve(id, &seen.commit).await }).await??))
}

pub(super) async fn mark_ready(scope: Scope, Path(id): Path<RunId>) -> Answer<()> {
    Ok(Json(apart(async move { reviews(&scope).mark_ready(id).await }).await??))
}

pub(super) async fn close(
    scope: Scope,
    Path(id): Path<RunId>,
    Json(request): Json<CloseReason>,
) -> Answer<()> {
    Ok(Json(apart(async move { reviews(&scope).close(id, &request.reason).await }).await??))
}

pub(super) async fn methods(scope: Scope, Path(repo): Path<RepoName>) -> Answer<Vec<MergeMethod>> {
    Ok(Json(merges(&scope).methods(&repo).await?))
}

pub(super) async fn merge(scope: Scope, Json(request): Json<MergeRequest>) -> Answer<Vec<Merge>> {
    Ok(Json(merges(&scope).request(&request.results)?))
}

pub(super) async fn cancel_merge(scope: Scope, Path(id): Path<RunId>) -> Answer<()> {
    Ok(Json(merges(&scope).cancel(id)?))
}
