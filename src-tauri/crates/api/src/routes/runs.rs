//! History, and one run in full.

use axum::{
    Json,
    extract::{Path, Query},
    http::header::CONTENT_TYPE,
    response::IntoResponse,
};
use nightjar_model::{
    help::HelpTopic,
    ids::RunId,
    network::HostPattern,
    run::{Run, RunStatus, Step},
    team::Approval,
};
use nightjar_worker::{
    Action, Actions, ChangedFile, ReportResult, RunFilter, StageView, transcript::Page,
};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    error::{Answer, ApiError},
    state::Scope,
};

const USUAL_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Search {
    search: String,
    status: Option<RunStatus>,
    offset: u32,
    limit: Option<u32>,
}

#[derive(Serialize, TS)]
pub(crate) struct RunList {
    runs: Vec<Run>,
    total: u32,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunDetail {
    run: Run,
    /// Whether its pull request was closed unmerged.
    declined: bool,
    /// For as long as its result is open.
    result: Option<ReportResult>,
    /// Each step that it entered, and when.
    steps: Vec<(Step, i64)>,
    stages: Vec<StageView>,
    /// The names of those that its agent has left.
    pictures: Vec<String>,
    /// What a person can do with it now.
    actions: Vec<Action>,
    /// What it has asked, and what was decided.
    approvals: Vec<Approval>,
    /// Those of its blocked hosts that `allow_hosts` has now.
    allowed_since: Vec<HostPattern>,
    /// A later run of the same ticket.
    superseded_by: Option<RunId>,
    cancel_requested: bool,
    retry_requested: bool,
    /// The manual's entry about its failure.
    help: Option<HelpTopic>,
}

#[derive(Deserialize)]
pub(super) struct Place {
    after: Option<u64>,
    before: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct File {
    path: String,
}

pub(super) async fn list(scope: Scope, Query(query): Query<Search>) -> Answer<RunList> {
    let Search { search, status, offset, limit } = query;
    let limit = Some(limit.unwrap_or(USUAL_LIMIT).min(MAX_LIMIT));
    let (runs, total) = scope.history().runs(&RunFilter { search, status, skip: offset, limit })?;
    Ok(Json(RunList { runs, total }))
}

pub(super) async fn detail(scope: Scope, Path(id): Path<RunId>) -> Answer<RunDetail> {
    let history = scope.history();
    let run = history.run(id)?;
    let steps = history.steps(&run)?;
    let config = scope.config();
    let allowed = config.repo(&run.repo).map_or(&[][..], |repo| &repo.allow_hosts);
    let is_allowed = |host: &&HostPattern| allowed.iter().any(|it| it.covers(host));
    Ok(Json(RunDetail {
        allowed_since: run.blocked_hosts.iter().filter(is_allowed).cloned().collect(),
        declined: run.is_declined(),
        result: history.result(&run)?,
        steps: steps.iter().map(|(step, at)| (*step, at.timestamp_millis())).collect(),
        stages: history.stages(&run)?,
        pictures: history.pictures(id),
        actions: Actions::new(scope.0.context().clone()).of(&run)?,
        approvals: scope.team().asked_by(id)?,
        superseded_by: Some(history.latest_attempt(&run)?).filter(|latest| *latest != id),
        cancel_requested: run.cancel_requested,
        retry_requested: run.retry_requested,
        help: history.help(&run)?,
        run,
    }))
}

pub(super) async fn restore(Scope(worker): Scope, Path(id): Path<RunId>) -> Answer<()> {
    Ok(Json(Actions::new(worker.context().clone()).restore(id)?))
}

pub(super) async fn transcript(
    scope: Scope,
    Path(id): Path<RunId>,
    Query(place): Query<Place>,
) -> Answer<Page> {
    Ok(Json(Page::read(scope.0.home(), scope.history().run(id)?.id, place.after, place.before)?))
}

pub(super) async fn changes(scope: Scope, Path(id): Path<RunId>) -> Answer<Vec<ChangedFile>> {
    let history = scope.history();
    Ok(Json(history.changes(&scope.config(), &history.run(id)?).await?))
}

pub(super) async fn patch(
    scope: Scope,
    Path(id): Path<RunId>,
    Query(file): Query<File>,
) -> Answer<Option<Vec<String>>> {
    let history = scope.history();
    Ok(Json(history.patch(&scope.config(), &history.run(id)?, &file.path).await?))
}

pub(super) async fn picture(
    scope: Scope,
    Path((id, name)): Path<(RunId, String)>,
) -> Result<impl IntoResponse, ApiError> {
    let picture = scope.history().picture(id, &name)?;
    Ok(([(CONTENT_TYPE, picture.media_type)], picture.content))
}
