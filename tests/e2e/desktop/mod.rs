//! Tests that need a desktop: the tray app, its window, the keyring or notifications.

mod app;
mod asking;
mod automations;
mod board;
mod clicks;
mod dashboard;
mod help;
mod keychain;
mod laptop;
mod morning;
mod night;
mod notifications;
mod proof;
mod relay;
mod runners;
mod sandbox;
mod saving;
mod settings;
mod team;
mod tokens;
mod tray;
pub(crate) mod wizard;
