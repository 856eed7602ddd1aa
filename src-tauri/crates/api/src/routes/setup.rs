//! The wizard. Until `finish`, nothing is kept: the draft and its token are the client's to hold.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Query, State},
};
use nightjar_model::{
    branch::BranchName,
    config::{TokenSource, edit::Edit},
};
use nightjar_services::{Token, forges::ForgeKind};
use nightjar_worker::{
    SettingsFile,
    setup::{AgentFinding, Findings, FirstTask, NewToken, NewTokens, RepoDraft, Section, Setup},
};
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    error::{Answer, ApiError, Code},
    state::{Api, Real, Scope},
};

#[derive(Deserialize, TS)]
pub(crate) struct Source {
    /// A folder or an address.
    source: String,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Plan {
    repo: RepoDraft,
    token: Option<String>,
    /// In place of `token`.
    token_from: Option<TokenFrom>,
    /// For a tracker on another host.
    tracker_token: Option<String>,
    tracker_token_from: Option<TokenFrom>,
    /// A label that `examine` makes in the tracker before it looks.
    create_label: Option<String>,
    /// A program that `finish` makes the workspace's agent.
    agent_command: Option<String>,
    /// The other settings that were chosen.
    #[serde(default)]
    edits: Vec<Edit>,
}

/// As it was typed.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
enum TokenFrom {
    Variable(String),
    Command(String),
}

#[derive(Deserialize)]
pub(super) struct OwnAgent {
    /// A program to try too, as the agent `custom`.
    command: Option<String>,
}

#[derive(Deserialize, TS)]
pub(crate) struct TaskIdea {
    repo: String,
    forge: Option<&'static ForgeKind>,
    branch: BranchName,
    title: String,
    description: String,
}

impl Plan {
    fn tokens(&self, setup: &Setup) -> Result<NewTokens, ApiError> {
        let read = |field, typed: &Option<String>, from: &Option<TokenFrom>| {
            let new = match (from, typed) {
                (Some(TokenFrom::Variable(name)), _) => TokenSource::variable(name),
                (Some(TokenFrom::Command(line)), _) => setup.token_command(line),
                (None, typed) => {
                    let token = typed.as_deref().map(|it| Token::new(it).map(NewToken::Typed));
                    return token.transpose().map_err(|cause| ApiError::invalid(field, cause));
                }
            };
            new.map(|it| Some(NewToken::From(it)))
                .map_err(|advice| ApiError::invalid(field, advice))
        };
        Ok(NewTokens {
            forge: read("token", &self.token, &self.token_from)?,
            tracker: read("trackerToken", &self.tracker_token, &self.tracker_token_from)?,
        })
    }
}

fn custom_agent(setup: &Setup, command: Option<&str>) -> Result<Vec<Edit>, ApiError> {
    let edits = command.map_or(Ok(Vec::new()), |command| setup.custom_agent(command));
    edits.map_err(|advice| ApiError::invalid("agentCommand", advice))
}

pub(super) async fn locate(real: Real, Json(Source { source }): Json<Source>) -> Answer<RepoDraft> {
    Ok(Json(real.setup().locate(&source).await?))
}

pub(super) async fn examine(real: Real, Json(plan): Json<Plan>) -> Answer<Findings> {
    let setup = real.setup();
    let tokens = plan.tokens(&setup)?;
    if let Some(name) = &plan.create_label {
        setup.create_label(&plan.repo, tokens.clone(), name).await?;
    }
    Ok(Json(setup.examine(&plan.repo, tokens).await?))
}

pub(super) async fn agents(real: Real, Query(own): Query<OwnAgent>) -> Answer<Vec<AgentFinding>> {
    let edits = custom_agent(&real.setup(), own.command.as_deref())?;
    Ok(Json(real.setup().agents(&SettingsFile::read(real.0.home())?.preview(&edits)?).await))
}

pub(super) async fn finish(real: Real, Json(plan): Json<Plan>) -> Answer<()> {
    let setup = real.setup();
    let agent = custom_agent(&setup, plan.agent_command.as_deref())?;
    setup.finish(&plan.repo, plan.tokens(&setup)?, &[&plan.edits[..], &agent].concat()).await?;
    real.0.reloaded().await;
    Ok(Json(()))
}

pub(super) async fn first_task(real: Real, Json(idea): Json<TaskIdea>) -> Answer<FirstTask> {
    let config = real.setup().config()?;
    let repo = config.repos.iter().find(|repo| repo.name.as_str() == idea.repo);
    let repo =
        repo.ok_or_else(|| Code::NotFound.saying("that repository is not in the workspace"))?;
    Ok(Json(
        FirstTask::new((&idea.title, &idea.description), &config, repo, idea.forge, &idea.branch)
            .map_err(|cause| Code::Invalid.saying(cause))?,
    ))
}

pub(super) async fn doctor(Scope(worker): Scope) -> Json<Vec<Section>> {
    Json(Setup::new(worker.context().clone()).doctor().await)
}

pub(super) async fn start_demo(State(api): State<Arc<Api>>) -> Answer<()> {
    let environment = api.worker.context().environment();
    api.demo.start(environment).await.map(Json).map_err(|cause| Code::Internal.saying(cause))
}

pub(super) async fn stop_demo(State(api): State<Arc<Api>>) -> Json<()> {
    api.demo.stop().await;
    Json(())
}
