//! The adapter for any other program, judged by its exit status, its outcome file and the diff.

use std::ffi::OsString;

use async_trait::async_trait;
use nightjar_exec::{Environment, Workspace};
use nightjar_model::{config::Agent, run::Billing, transcript::Event};
use serde_json::Value;

use super::{
    adapter::{CliAdapter, VendorVariables},
    state::TurnState,
};
use crate::{driver::Turn, files::AgentFiles, login::Login, version::Version};

pub(crate) struct Custom;

#[async_trait]
impl CliAdapter for Custom {
    fn arguments(&self, _: &Turn<'_>) -> Vec<OsString> {
        Vec::new()
    }

    fn min_version(&self) -> Option<Version> {
        None
    }

    fn prints_events(&self) -> bool {
        false
    }

    fn read_event(&self, _: &Value, _: &mut TurnState) -> Vec<Event> {
        Vec::new()
    }

    fn variables(&self, _: &Agent) -> VendorVariables {
        VendorVariables::default()
    }

    fn files(&self, _: &Environment) -> AgentFiles {
        AgentFiles::default()
    }

    async fn billing(&self, _: &dyn Workspace, _: &Login) -> Option<Billing> {
        None
    }
}
