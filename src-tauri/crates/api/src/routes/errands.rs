//! Automations, estimations and relays.

use axum::{Json, extract::Path};
use nightjar_worker::{Hooks, RoutineStatus};
use serde::Deserialize;
use ts_rs::TS;

use super::control::Asked;
use crate::{
    error::Answer,
    state::{Real, Scope},
};

#[derive(Deserialize, TS)]
pub(crate) struct Pairing {
    /// `null` removes it.
    relay: Option<String>,
}

pub(super) async fn routines(scope: Scope) -> Answer<Vec<RoutineStatus>> {
    Ok(Json(scope.0.control.routines(&scope.config())?))
}

pub(super) async fn fire(scope: Scope, Path(id): Path<String>) -> Answer<Asked> {
    Ok(Json(Asked { request: scope.0.control.fire(&scope.config(), &id).await? }))
}

pub(super) async fn pair(
    Real(worker): Real,
    Path(repo): Path<String>,
    Json(pairing): Json<Pairing>,
) -> Answer<()> {
    Hooks::new(worker.context().clone()).pair(&repo, pairing.relay.as_deref()).await?;
    worker.reloaded().await;
    Ok(Json(()))
}
