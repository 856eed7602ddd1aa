//! What lies outside the home: the keychain, the login item and the tray app.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State},
};
use nightjar_model::config::Host;
use nightjar_services::{Token, keychain, login_item::LoginItem};
use nightjar_worker::{TokenStatus, setup::TokenNeed, token_hosts};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    AppRequest,
    error::{Answer, Code},
    state::{Api, Real},
};

#[derive(Deserialize, TS)]
pub(crate) struct NewToken {
    token: String,
}

#[derive(Serialize, Deserialize, TS)]
pub(crate) struct StartAtLogin {
    on: bool,
}

/// No route reads a token back.
pub(super) async fn tokens(real: Real) -> Answer<Vec<TokenStatus>> {
    let config = real.setup().config()?;
    Ok(Json(real.0.context().credentials().statuses(&config, token_hosts(&config)).await))
}

pub(super) async fn token_need(real: Real, Path(host): Path<Host>) -> Answer<Option<TokenNeed>> {
    Ok(Json(real.setup().token_need(&host).await?))
}

pub(super) async fn replace_token(
    real: Real,
    Path(host): Path<Host>,
    Json(new): Json<NewToken>,
) -> Answer<()> {
    Ok(Json(real.setup().replace_token(&host, Token::new(&new.token)?).await?))
}

pub(super) async fn remove_token(Real(worker): Real, Path(host): Path<Host>) -> Answer<()> {
    keychain::remove(&host).await?;
    Ok(Json(worker.control.tokens_changed()?))
}

/// `null` where the app is not installed.
pub(super) async fn login_item(Real(worker): Real) -> Json<Option<StartAtLogin>> {
    Json(LoginItem::of(worker.home().config_file()).map(|item| StartAtLogin { on: item.is_on() }))
}

pub(super) async fn set_login_item(
    State(api): State<Arc<Api>>,
    Real(worker): Real,
    Json(wanted): Json<StartAtLogin>,
) -> Answer<StartAtLogin> {
    let item = LoginItem::of(worker.home().config_file());
    let item = item
        .ok_or_else(|| Code::Refused.saying("the tray app is not installed beside this program"))?;
    item.set(wanted.on)?;
    api.app_requests.send(AppRequest::Refresh).ok();
    Ok(Json(StartAtLogin { on: item.is_on() }))
}

pub(super) async fn ask_app(
    State(api): State<Arc<Api>>,
    Json(request): Json<AppRequest>,
) -> Answer<()> {
    api.app_requests
        .send(request)
        .map(|_| Json(()))
        .map_err(|_| Code::Refused.saying("the tray app is not running"))
}
