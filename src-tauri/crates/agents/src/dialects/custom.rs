//! Any program: it is judged by its exit status, its outcome file and the diff.

use std::ffi::OsString;

use async_trait::async_trait;
use nightjar_exec::Environment;
use nightjar_model::{config::Agent, run::Billing, transcript::Event};
use serde_json::Value;

use super::{Dialect, Files};
use crate::{Session, heard::Heard, login::Asker, version::Version};

pub(super) struct Custom;

#[async_trait]
impl Dialect for Custom {
    fn arguments(&self, _: &Session<'_>) -> Vec<OsString> {
        Vec::new()
    }

    fn least_version(&self) -> Option<Version> {
        None
    }

    fn read(&self, _: &Value, _: &mut Heard) -> Vec<Event> {
        Vec::new()
    }

    fn variables(&self, _: &Agent) -> (String, String) {
        Default::default()
    }

    fn files(&self, _: &Environment) -> Files {
        Files::default()
    }

    async fn billing(&self, _: &Asker<'_>) -> Option<Billing> {
        None
    }
}
