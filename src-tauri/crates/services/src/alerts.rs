//! The trait behind which alerts reach a person.

use async_trait::async_trait;
use nightjar_model::{
    alert::{Alert, AlertKind},
    config::Config,
};

/// A place that alerts are sent to, such as the desktop.
#[async_trait]
pub trait AlertChannel: Send + Sync {
    /// It is stored with each alert that the channel has sent, so it must not change.
    fn name(&self) -> &str;

    /// Whether the user wants alerts of this kind here.
    fn wants(&self, kind: AlertKind, config: &Config) -> bool;

    /// After an error, the alert is offered again later.
    async fn send(&self, alert: Alert) -> Result<(), SendError>;
}

/// Why a channel could not send an alert, in words for the log.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SendError(pub String);
