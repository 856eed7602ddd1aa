//! Listing, changing and testing the channels through which alerts leave the machine.

use std::sync::Arc;

use nightjar_files::PathError;
use nightjar_model::{
    alert::AlertKind,
    config::{AddressSource, AlertChannelSettings, ChannelKind, Config, edit::Edit},
    ids::Name,
};
use nightjar_services::{alerts::Address, keychain};
use nightjar_store::StoreError;
use serde::Serialize;
use serde_json::{Value, json};
use strum::VariantArray;
use ts_rs::TS;

use crate::{
    alerts::{ChannelError, channel},
    context::Context,
    credentials::AddressError,
    home::{SaveError, SettingsError, SettingsFile},
};

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ChannelStatus {
    pub name: Name,
    pub kind: ChannelKind,
    pub events: Vec<AlertKind>,
    pub at_once: bool,
    pub uses_keychain: bool,
    /// Where its address is kept, in words.
    pub source: String,
    /// Why its alerts do not arrive.
    pub trouble: Option<String>,
}

/// What is to be set on a channel. `None` leaves a part as it is, or as it is by default.
#[derive(Default)]
pub struct ChannelChange {
    pub events: Option<Vec<AlertKind>>,
    pub at_once: Option<bool>,
    pub address: Option<NewAddress>,
}

pub enum NewAddress {
    /// For the keychain.
    Typed(String),
    From(AddressSource),
}

#[derive(Debug, thiserror::Error)]
pub enum AlertsError {
    #[error("there is no alert channel {0}. `nightjar alerts` lists them")]
    NoSuchChannel(Name),
    #[error("give the channel an address")]
    NoAddress,
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    Channel(#[from] ChannelError),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Path(#[from] PathError),
}

pub struct AlertChannels(Arc<Context>);

impl AlertChannels {
    pub fn new(context: Arc<Context>) -> Self {
        Self(context)
    }

    pub async fn list(&self, config: &Config) -> Result<Vec<ChannelStatus>, StoreError> {
        let mut statuses = Vec::new();
        for channel in &config.alerts {
            let trouble = match self.0.credentials.address(channel).await {
                Ok(_) => self.0.store.channel_trouble(&channel::stored_name(channel))?,
                Err(error) => Some(error.to_string()),
            };
            let source = match &channel.address {
                AddressSource::Keychain => "stored in the keychain".to_owned(),
                AddressSource::Env(name) => format!("read from ${name}"),
                AddressSource::Command(command) => format!("printed by {}", command.program),
            };
            statuses.push(ChannelStatus {
                name: channel.name.clone(),
                kind: channel.kind,
                events: AlertKind::VARIANTS
                    .iter()
                    .copied()
                    .filter(|it| channel.wants(*it))
                    .collect(),
                at_once: !channel.waits_for_summary(),
                uses_keychain: channel.address == AddressSource::Keychain,
                source,
                trouble,
            });
        }
        Ok(statuses)
    }

    /// Returns its name, which with `None` is made from its kind.
    pub async fn add(
        &self,
        kind: ChannelKind,
        name: Option<Name>,
        change: ChannelChange,
    ) -> Result<Name, AlertsError> {
        change.address.as_ref().ok_or(AlertsError::NoAddress)?;
        let file = SettingsFile::read(&self.0.home)?;
        let channels = file.config()?.alerts;
        let name = name.unwrap_or_else(|| {
            Name::first_free(&kind.to_string(), channels.iter().map(|it| &it.name))
        });
        let place = channels.len();
        let table = Edit::new(&format!("alerts.{place}"), json!({"kind": kind, "name": name}));
        self.save(&file, place, vec![table], change).await.map(|()| name)
    }

    pub async fn change(&self, name: &Name, change: ChannelChange) -> Result<(), AlertsError> {
        let file = SettingsFile::read(&self.0.home)?;
        let (place, _) = find(&file.config()?, name)?;
        self.save(&file, place, Vec::new(), change).await
    }

    pub async fn remove(&self, name: &Name) -> Result<(), AlertsError> {
        let file = SettingsFile::read(&self.0.home)?;
        let config = file.config()?;
        let (place, channel) = find(&config, name)?;
        // A name that was never written comes from its place, and has to stay what it is.
        let later = config.alerts.iter().enumerate().skip(place + 1);
        let later = later.filter(|(_, other)| other.kind == channel.kind);
        let mut edits: Vec<_> =
            later.map(|(at, it)| Edit::new(&format!("alerts.{at}.name"), &it.name)).collect();
        edits.push(Edit::new(&format!("alerts.{place}"), Value::Null));
        file.save(&edits)?;
        if channel.address == AddressSource::Keychain
            && let Err(error) = keychain::remove_address(name).await
        {
            tracing::warn!("The address of {name} is still in the keychain: {error}");
        }
        self.tell_worker()
    }

    /// Sends a message now, whatever the hour. It goes from this process, and is not stored.
    pub async fn test(&self, config: &Config, name: &Name) -> Result<(), AlertsError> {
        let (_, channel) = find(config, name)?;
        let address = self.0.credentials.address(&channel).await?;
        let stored_name = channel::stored_name(&channel);
        if let Err(error) = channel::send_test(&self.0, &channel, &address).await {
            let trouble = self.0.credentials.mask(&error.to_string());
            self.0.store.set_channel_trouble(&stored_name, Some(&trouble))?;
            return Err(error.into());
        }
        if self.0.store.channel_trouble(&stored_name)?.is_some() {
            self.0.store.set_channel_trouble(&stored_name, None)?;
            self.tell_worker()?;
        }
        Ok(())
    }

    /// What a receiver checks a webhook's signature with.
    pub fn signing_secret(&self) -> Result<String, StoreError> {
        Ok(channel::signing_key(&self.0)?.as_secret())
    }

    /// Saves `edits`, and then `change` to the channel at `place`.
    async fn save(
        &self,
        file: &SettingsFile,
        place: usize,
        mut edits: Vec<Edit>,
        change: ChannelChange,
    ) -> Result<(), AlertsError> {
        let kind = file.preview(&edits)?.alerts[place].kind;
        let mut set =
            |key: &str, value| edits.push(Edit::new(&format!("alerts.{place}.{key}"), value));
        if let Some(events) = change.events {
            // With all of them chosen, events that are added in later releases are sent too.
            let has_all = AlertKind::VARIANTS.iter().all(|kind| events.contains(kind));
            set("events", json!((!has_all).then_some(events)));
        }
        if let Some(at_once) = change.at_once {
            set("at_once", json!((at_once != kind.is_for_programs()).then_some(at_once)));
        }
        if let Some(new) = &change.address {
            let (variable, command) = match new {
                NewAddress::From(AddressSource::Env(name)) => (Some(name), None),
                NewAddress::From(AddressSource::Command(line)) => (None, Some(line.words())),
                NewAddress::From(AddressSource::Keychain) | NewAddress::Typed(_) => (None, None),
            };
            set("url_env", json!(variable));
            set("url_command", json!(command));
        }
        let name = file.preview(&edits)?.alerts.swap_remove(place).name;
        if let Some(NewAddress::Typed(text)) = change.address {
            let address = Address::new(kind, &text).map_err(AddressError::from)?;
            keychain::set_address(&name, address).await.map_err(AddressError::from)?;
        }
        file.save(&edits)?;
        self.tell_worker()
    }

    /// Has the worker read the addresses again, and send what has waited for one.
    fn tell_worker(&self) -> Result<(), AlertsError> {
        self.0.store.note_tokens_changed()?;
        Ok(self.0.wake_worker()?)
    }
}

fn find(config: &Config, name: &Name) -> Result<(usize, AlertChannelSettings), AlertsError> {
    let found = config.alerts.iter().cloned().enumerate().find(|(_, it)| it.name == *name);
    found.ok_or_else(|| AlertsError::NoSuchChannel(name.clone()))
}
