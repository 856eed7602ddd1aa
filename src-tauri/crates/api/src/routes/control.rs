//! Telling the worker what to do.

use axum::{Json, extract::Path};
use nightjar_model::{ids::RunId, pause::PauseLength, request::RequestId, ticket::TicketName};
use nightjar_worker::{Preview, Retried};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{error::Answer, state::Scope};

#[derive(Default, Deserialize, TS)]
pub(crate) struct RunNow {
    /// One ticket alone, as `key` or `repo:key`.
    only: Option<TicketName>,
}

/// The overview's `requests` say what becomes of it.
#[derive(Serialize, TS)]
pub(crate) struct Asked {
    pub request: RequestId,
}

#[derive(Deserialize, TS)]
pub(crate) struct PreviewOf {
    ticket: TicketName,
}

#[derive(Deserialize, TS)]
pub(crate) struct AnswerText {
    text: String,
}

#[derive(Default, Deserialize, TS)]
pub(crate) struct Pause {
    #[serde(default)]
    until: PauseEnd,
}

#[derive(Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) enum PauseEnd {
    #[default]
    Resumed,
    AnHour,
    Tomorrow,
}

pub(super) async fn run_now(scope: Scope, request: Option<Json<RunNow>>) -> Answer<Asked> {
    let Json(RunNow { only }) = request.unwrap_or_default();
    Ok(Json(Asked { request: scope.0.control.run_now(&scope.config(), only.as_ref()).await? }))
}

pub(super) async fn preview(scope: Scope, Json(request): Json<PreviewOf>) -> Answer<Preview> {
    Ok(Json(scope.0.control.preview((*scope.config()).clone(), &request.ticket).await?))
}

pub(super) async fn pause(scope: Scope, request: Option<Json<Pause>>) -> Answer<()> {
    let length = match request.unwrap_or_default().until {
        PauseEnd::Resumed => PauseLength::UntilResumed,
        PauseEnd::AnHour => PauseLength::AN_HOUR,
        PauseEnd::Tomorrow => PauseLength::UntilTomorrow,
    };
    Ok(Json(scope.0.control.pause(&scope.config(), length).map(drop)?))
}

pub(super) async fn resume(Scope(worker): Scope) -> Answer<()> {
    Ok(Json(worker.control.resume().map(drop)?))
}

pub(super) async fn cancel(Scope(worker): Scope, Path(id): Path<RunId>) -> Answer<()> {
    Ok(Json(worker.control.cancel(id)?))
}

pub(super) async fn retry(scope: Scope, Path(id): Path<RunId>) -> Answer<Retried> {
    Ok(Json(scope.0.control.retry(&scope.config(), id).await?))
}

pub(super) async fn answer(
    scope: Scope,
    Path(id): Path<RunId>,
    Json(answer): Json<AnswerText>,
) -> Answer<Retried> {
    Ok(Json(scope.0.control.answer(&scope.config(), id, &answer.text).await?))
}

pub(super) async fn dismiss(Scope(worker): Scope, Path(id): Path<RunId>) -> Answer<()> {
    Ok(Json(worker.control.dismiss(id)?))
}
