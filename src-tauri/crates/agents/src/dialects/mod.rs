//! What differs from one agent CLI to the next.

mod claude;
mod codex;
mod custom;
mod gemini;
mod opencode;

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::ExitStatus,
};

use async_trait::async_trait;
use nightjar_exec::Environment;
use nightjar_model::{
    config::{Agent, Protocol},
    run::Billing,
    transcript::Event,
};
use serde_json::Value;

use crate::{Session, heard::Heard, login::Asker, version::Version};

/// No token is put among a program's arguments, where any user could read it.
pub(crate) const TOKEN_VARIABLE: &str = "NIGHTJAR_MCP_TOKEN";

pub(crate) type Variables = Vec<(&'static str, OsString)>;

#[async_trait]
pub(crate) trait Dialect: Sync {
    fn arguments(&self, session: &Session<'_>) -> Vec<OsString>;

    /// The first that knows every flag and setting that it is started with.
    fn least_version(&self) -> Option<Version>;

    /// Variables for what no argument can give it. `folder` lasts as long as the session.
    fn prepare(&self, _: &Session<'_>, _folder: &Path) -> io::Result<Variables> {
        Ok(Variables::new())
    }

    /// Turns an event on standard output into transcript events, and notes what it says of the run.
    fn read(&self, event: &Value, heard: &mut Heard) -> Vec<Event>;

    fn read_complaint(&self, _line: &str, _heard: &mut Heard) {}

    /// Adds what is known only once the agent has ended.
    fn conclude(&self, _status: ExitStatus, _environment: &Environment, _heard: &mut Heard) {}

    /// Space-separated patterns: its vendor's variables, and those among them that bill by use.
    fn variables(&self, agent: &Agent) -> (String, String);

    fn files(&self, environment: &Environment) -> Files;

    /// `None` if it is not logged in, or does not say how.
    async fn billing(&self, asker: &Asker<'_>) -> Option<Billing>;

    /// Whether it is set to a kind of subscription that its vendor no longer serves.
    fn has_retired_login(&self, _: &Environment) -> bool {
        false
    }

    fn login_trouble(&self, _: &Environment) -> Option<&'static str> {
        None
    }
}

pub(crate) fn of(protocol: Protocol) -> &'static dyn Dialect {
    match protocol {
        Protocol::Claude => &claude::Claude,
        Protocol::Codex => &codex::Codex,
        Protocol::Gemini => &gemini::Gemini,
        Protocol::OpenCode => &opencode::OpenCode,
        Protocol::Custom => &custom::Custom,
    }
}

#[derive(Default)]
pub(crate) struct Files {
    /// Where it keeps its login and its sessions.
    pub own: Vec<PathBuf>,
    pub settings: Vec<PathBuf>,
    pub login: Option<PathBuf>,
}

fn words(fixed: &str, agent: &Agent) -> Vec<OsString> {
    let model = agent.model.iter().map(|model| format!("--model={model}").into());
    fixed.split_whitespace().map(Into::into).chain(model).collect()
}

/// The id comes from an agent, and must not be taken for a flag.
fn resuming(session: &Session<'_>, flag: &str) -> Vec<OsString> {
    let id = session.conversation.map(|it| &it.id).filter(|id| !id.starts_with('-'));
    id.into_iter().flat_map(|id| [flag.into(), id.into()]).collect()
}

/// A tool call by its most telling argument.
fn call(name: &Value, input: &Value) -> String {
    let telling = ["command", "file_path", "filePath", "pattern", "url"]
        .iter()
        .find_map(|key| input[key].as_str());
    format!("{}: {}", text(name), telling.map_or_else(|| input.to_string(), str::to_owned))
}

/// Content is a string, or a list of strings or of text blocks.
fn text(content: &Value) -> String {
    let parts = items(content).filter_map(|part| part.as_str().or(part["text"].as_str()));
    content.as_str().map_or_else(|| parts.collect::<Vec<_>>().join("\n"), str::to_owned)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn json_in(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}
