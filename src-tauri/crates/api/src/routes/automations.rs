//! Automations, estimations and relays.

use axum::{Json, extract::Path};
use nightjar_worker::{ScheduledJobStatus, Webhooks};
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

pub(super) async fn list(scope: Scope) -> Answer<Vec<ScheduledJobStatus>> {
    Ok(Json(scope.0.control.scheduled_jobs(&scope.config())?))
}

pub(super) async fn run(scope: Scope, Path(id): Path<String>) -> Answer<Asked> {
    Ok(Json(Asked { request: scope.0.control.run_scheduled_job(&scope.config(), &id).await? }))
}

pub(super) async fn pair(
    Real(worker): Real,
    Path(repo): Path<String>,
    Json(pairing): Json<Pairing>,
) -> Answer<()> {
    Webhooks::new(worker.context().clone()).pair(&repo, pairing.relay.as_deref()).await?;
    worker.reloaded().await;
    Ok(Json(()))
}
