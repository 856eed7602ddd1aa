//! What the sandbox allows, and its caches.

use axum::{Json, extract::Path};
use nightjar_model::{config::Sandbox, network::HostPattern};
use nightjar_worker::{RepoSandbox, Sandboxes};
use serde::Deserialize;
use ts_rs::TS;

use crate::{error::Answer, state::Scope};

#[derive(Deserialize, TS)]
pub(crate) struct NewHost {
    host: HostPattern,
}

fn sandboxes(scope: &Scope) -> Sandboxes {
    Sandboxes::new(scope.0.context().clone())
}

pub(super) async fn list(scope: Scope) -> Answer<Vec<RepoSandbox>> {
    Ok(Json(sandboxes(&scope).list(&scope.config()).await?))
}

pub(super) async fn allow(
    scope: Scope,
    Path(repo): Path<String>,
    Json(new): Json<NewHost>,
) -> Answer<()> {
    sandboxes(&scope).allow(&repo, &new.host)?;
    scope.0.reloaded().await;
    Ok(Json(()))
}

pub(super) async fn clear_caches(scope: Scope, Path(repo): Path<String>) -> Answer<()> {
    Ok(Json(sandboxes(&scope).clear_caches(&scope.config(), &repo).await?))
}

pub(super) async fn turn_off(scope: Scope) -> Answer<()> {
    sandboxes(&scope).turn(Sandbox::Off)?;
    scope.0.reloaded().await;
    Ok(Json(()))
}
