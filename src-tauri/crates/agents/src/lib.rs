//! How to start a coding agent, follow its work and read its result.
//!
//! [`driver_for`] gives the [`AgentDriver`] of a protocol, which runs a [`Turn`] in a workspace.

mod cli;
mod driver;
mod error;
mod files;
mod hosts;
mod login;
mod login_copy;
mod outcome;
mod registry;
mod spending;
mod version;

pub use driver::{
    AgentDriver, PICTURES_FOLDER, PROGRESS_FILE, Progress, ToolServer, Turn, TurnEnd, TurnReport,
};
pub use error::AgentError;
pub use files::{AgentFiles, SandboxedFiles};
pub use hosts::TELEMETRY_HOST;
pub use login::Login;

pub use registry::{driver_for, note_secrets, private_files};
pub use spending::take_usage_left_in;
pub use version::TooOld;
