//! Tests that need two or more of Gitea, the real agents and a desktop.

mod morning;
mod setup;
mod team;
mod tray;
mod tutorial;
mod wizard;
