//! A repository's backlog.

use axum::{
    Json,
    extract::{Path, Query},
};
use nightjar_model::{
    backlog::{BacklogBoard, NewTask},
    ids::RepoName,
    ticket::TicketFilter,
};
use nightjar_worker::Proposal;
use serde::Deserialize;
use ts_rs::TS;

use crate::{error::Answer, state::Scope};

#[derive(Deserialize, TS)]
pub(crate) struct Addition {
    /// With none, only a backlog is set up.
    task: Option<NewTask>,
}

pub(super) async fn board(
    scope: Scope,
    Path(repo): Path<RepoName>,
    Query(filter): Query<TicketFilter>,
) -> Answer<Option<BacklogBoard>> {
    Ok(Json(scope.0.control.board(&scope.config(), &repo, &filter).await?))
}

pub(super) async fn add(
    scope: Scope,
    Path(repo): Path<RepoName>,
    Json(addition): Json<Addition>,
) -> Answer<Proposal> {
    Ok(Json(scope.0.control.propose(&scope.config(), &repo, addition.task.as_ref()).await?))
}
