//! The organisation, its sessions, its approvals and its workflows.

use std::collections::BTreeMap;

use axum::{Json, extract::Path};
use nightjar_model::{
    config::{Employee, Workflow},
    ids::{Name, RunId},
    team::{Approval, ApprovalId, Tree},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::control::Asked;
use crate::{
    error::{Answer, ApiError, Code},
    state::Scope,
};

#[derive(Serialize, TS)]
pub(crate) struct Organisation {
    #[ts(type = "Record<Name, Employee>")]
    employees: BTreeMap<Name, Employee>,
    #[ts(type = "Record<Name, Workflow>")]
    workflows: BTreeMap<Name, Workflow>,
    approvals: Vec<Approval>,
    trees: Vec<Tree>,
}

#[derive(Deserialize, TS)]
pub(crate) struct Message {
    text: String,
}

#[derive(Deserialize, TS)]
pub(crate) struct Decision {
    approve: bool,
    #[serde(default)]
    note: String,
}

#[derive(Deserialize, TS)]
pub(crate) struct WorkflowStart {
    repo: Option<String>,
    #[serde(default)]
    input: String,
}

pub(super) async fn read(scope: Scope) -> Answer<Organisation> {
    let org = scope.config().org.clone();
    let team = scope.team();
    Ok(Json(Organisation {
        employees: org.employees,
        workflows: org.workflows,
        approvals: team.inbox()?,
        trees: team.trees()?,
    }))
}

pub(super) async fn add_starters(scope: Scope) -> Answer<()> {
    scope.team().add_starters(&scope.config())?;
    reloaded(&scope).await
}

pub(super) async fn edit_employee(
    scope: Scope,
    Path(name): Path<String>,
    Json(keys): Json<BTreeMap<String, Value>>,
) -> Answer<()> {
    let name = Name::try_from(name)
        .map_err(|advice| Code::BadRequest.saying(advice).about("name".into(), advice.into()))?;
    scope.team().edit_employee(&name, keys).map_err(|error| match error.refused_key.clone() {
        Some((key, advice)) => ApiError::from(error).about(key, advice),
        None => error.into(),
    })?;
    reloaded(&scope).await
}

pub(super) async fn remove_employee(scope: Scope, Path(name): Path<Name>) -> Answer<()> {
    scope.team().remove_employee(&name)?;
    reloaded(&scope).await
}

pub(super) async fn tree(scope: Scope, Path(id): Path<RunId>) -> Answer<Tree> {
    Ok(Json(scope.team().tree(id)?))
}

pub(super) async fn message(
    scope: Scope,
    Path(id): Path<RunId>,
    Json(message): Json<Message>,
) -> Answer<()> {
    Ok(Json(scope.team().message(id, &message.text)?))
}

pub(super) async fn inbox(scope: Scope) -> Answer<Vec<Approval>> {
    Ok(Json(scope.team().inbox()?))
}

pub(super) async fn decide(
    scope: Scope,
    Path(id): Path<ApprovalId>,
    Json(decision): Json<Decision>,
) -> Answer<()> {
    scope.team().decide(id, decision.approve, &decision.note)?;
    reloaded(&scope).await
}

pub(super) async fn start_workflow(
    scope: Scope,
    Path(name): Path<Name>,
    Json(start): Json<WorkflowStart>,
) -> Answer<Asked> {
    let (request, _) = scope
        .team()
        .start_workflow(&scope.config(), &name, start.repo.as_deref(), &start.input)
        .await?;
    Ok(Json(Asked { request }))
}

async fn reloaded(scope: &Scope) -> Answer<()> {
    scope.0.reloaded().await;
    Ok(Json(()))
}
