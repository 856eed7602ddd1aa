//! What a client can ask of the tray app, which listens to the event stream like any other.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum AppRequest {
    Show,
    /// The login item has changed.
    Refresh,
    Quit(Quit),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Quit {
    /// Running agents are stopped, and their work is saved.
    Now,
    AfterRunningWork,
}
