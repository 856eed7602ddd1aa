//! The channels through which alerts leave the machine. No route reads an address back.

use axum::{Json, extract::Path};
use nightjar_model::{alert::AlertKind, config::ChannelKind, ids::Name};
use nightjar_worker::{AlertChannels, ChannelChange, ChannelStatus, NewAddress};
use serde::Deserialize;
use ts_rs::TS;

use crate::{error::Answer, state::Real};

/// What is left out stays as it is.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub(crate) struct ChannelEdit {
    /// For the keychain.
    address: Option<String>,
    events: Option<Vec<AlertKind>>,
    at_once: Option<bool>,
}

#[derive(Deserialize, TS)]
pub(crate) struct NewChannel {
    kind: ChannelKind,
    #[serde(flatten)]
    settings: ChannelEdit,
}

impl From<ChannelEdit> for ChannelChange {
    fn from(ChannelEdit { address, events, at_once }: ChannelEdit) -> Self {
        Self { events, at_once, address: address.map(NewAddress::Typed) }
    }
}

fn channels(Real(worker): &Real) -> AlertChannels {
    AlertChannels::new(worker.context().clone())
}

pub(super) async fn list(real: Real) -> Answer<Vec<ChannelStatus>> {
    let config = real.0.config.borrow().clone();
    Ok(Json(channels(&real).list(&config).await?))
}

pub(super) async fn add(real: Real, Json(new): Json<NewChannel>) -> Answer<Name> {
    let name = channels(&real).add(new.kind, None, new.settings.into()).await?;
    real.0.reloaded().await;
    Ok(Json(name))
}

pub(super) async fn change(
    real: Real,
    Path(name): Path<Name>,
    Json(edit): Json<ChannelEdit>,
) -> Answer<()> {
    channels(&real).change(&name, edit.into()).await?;
    real.0.reloaded().await;
    Ok(Json(()))
}

pub(super) async fn remove(real: Real, Path(name): Path<Name>) -> Answer<()> {
    channels(&real).remove(&name).await?;
    real.0.reloaded().await;
    Ok(Json(()))
}

pub(super) async fn test(real: Real, Path(name): Path<Name>) -> Answer<()> {
    let config = real.0.config.borrow().clone();
    Ok(Json(channels(&real).test(&config, &name).await?))
}

pub(super) async fn signing_secret(real: Real) -> Answer<String> {
    Ok(Json(channels(&real).signing_secret()?))
}
