//! The wizard. Until `finish`, nothing is kept: the draft and its token are the client's to hold.

use std::sync::Arc;

use axum::{
    Extension, Json,
    extract::{Query, State},
    response::{Sse, sse},
};
use futures_util::{Stream, StreamExt, stream};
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
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::{
    error::{Answer, ApiError, Code},
    state::{Api, Real, Scope},
    threads,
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
    /// Whether `examine` looks at the forge's issues if there is no backlog, and no tracker is named.
    #[serde(default)]
    find_tracker: bool,
    /// A label that `examine` and `finish` make in the tracker first.
    create_label: Option<String>,
    /// A program that `finish` makes the workspace's agent.
    agent_command: Option<String>,
    /// The names of the variables that this program needs.
    #[serde(default)]
    agent_variables: Vec<String>,
    /// The hosts that it needs, such as its model's.
    #[serde(default)]
    agent_hosts: Vec<String>,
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

    fn all_edits(&self, setup: &Setup) -> Result<Vec<Edit>, ApiError> {
        let mut agent = custom_agent(setup, self.agent_command.as_deref())?;
        if self.agent_command.is_some() {
            let variables = setup.custom_agents_variables(&self.agent_variables);
            agent.push(variables.map_err(|advice| ApiError::invalid("agentVariables", advice))?);
            let hosts = Setup::custom_agents_hosts(&self.agent_hosts);
            agent.push(hosts.map_err(|advice| ApiError::invalid("agentHosts", advice))?);
        }
        Ok([&self.edits[..], &agent].concat())
    }

    async fn make_label(&self, setup: &Setup) -> Result<(), ApiError> {
        let Some(name) = &self.create_label else { return Ok(()) };
        Ok(setup.create_label(&self.repo, self.tokens(setup)?, name).await?)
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
    plan.make_label(&setup).await?;
    Ok(Json(setup.examine(&plan.repo, plan.tokens(&setup)?, plan.find_tracker).await?))
}

/// Streams the trial's events. It is cancelled when the client leaves.
pub(super) async fn trial(
    real: Real,
    Extension(closing): Extension<CancellationToken>,
    Json(plan): Json<Plan>,
) -> Result<Sse<impl Stream<Item = Result<sse::Event, axum::Error>>>, ApiError> {
    let setup = real.setup();
    let trial = setup.trial(&plan.repo, plan.tokens(&setup)?, &plan.all_edits(&setup)?)?;
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let cancel = closing.child_token();
    let while_client_reads = cancel.clone().drop_guard();
    tokio::spawn(threads::blocking(async move {
        trial.run(&cancel, |event| _ = sender.send(event)).await;
    }));
    let events = stream::poll_fn(move |context| {
        let _ = &while_client_reads;
        receiver.poll_recv(context)
    });
    Ok(Sse::new(events.map(|event| sse::Event::default().json_data(event))))
}

pub(super) async fn agents(real: Real, Query(own): Query<OwnAgent>) -> Answer<Vec<AgentFinding>> {
    let edits = custom_agent(&real.setup(), own.command.as_deref())?;
    Ok(Json(real.setup().agents(&SettingsFile::read(real.0.home())?.preview(&edits)?).await))
}

pub(super) async fn finish(real: Real, Json(plan): Json<Plan>) -> Answer<()> {
    let setup = real.setup();
    let edits = plan.all_edits(&setup)?;
    plan.make_label(&setup).await?;
    setup.finish(&plan.repo, plan.tokens(&setup)?, &edits).await?;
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
