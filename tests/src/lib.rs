//! The harness of the end-to-end tests: real git, Gitea, agents and desktop, and doubles for the
//! rest. Everything listens on loopback and lives in a temporary folder.

#![allow(clippy::unwrap_used, reason = "a fixture that cannot be set up fails its test")]

pub mod agents;
pub mod desktop;
pub mod doubles;
pub mod forge_fixture;
pub mod gate;
pub mod gitea;
pub mod http;
pub mod internet;
pub mod kills;
pub mod manual;
mod needs;
pub mod ntfy;
pub mod places;
pub mod process;
pub mod projects;
pub mod proxy;
pub mod relay;
pub mod repository;
pub mod server;
pub mod simulation;
pub mod team;
pub mod tracker_fixture;
pub mod tray;
mod wait;
pub mod window;
mod workspace;

pub use serde_json::{Value, json};
pub use wait::{wait_for, wait_until};
pub use workspace::Workspace;

/// Asserts that `text` holds each of the parts, and shows it if not.
#[macro_export]
macro_rules! assert_has {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(text.contains(&$part[..]), "{:?} is not in:\n{text}", $part);)+
    }};
}
