//! The trait for what differs from one agent CLI to the next, and helpers for its implementations.

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::{ExitStatus, Output},
    time::Duration,
};

use async_trait::async_trait;
use nightjar_exec::{CommandSpec, Environment, Workspace};
use nightjar_model::{
    config::{Agent, Protocol},
    run::Billing,
    transcript::{Conversation, Event},
};
use serde_json::Value;

use super::state::TurnState;
use crate::{
    driver::Turn,
    files::AgentFiles,
    login::Login,
    version::{TooOld, Version},
};

const QUESTION_TIME_LIMIT: Duration = Duration::from_secs(20);
/// Holds the token for Nightjar's tools. Among a program's arguments, any user could read it.
pub(crate) const TOKEN_VARIABLE: &str = "NIGHTJAR_MCP_TOKEN";

pub(crate) type Variables = Vec<(&'static str, OsString)>;

#[async_trait]
pub(crate) trait CliAdapter: Sync {
    /// The arguments that make it work on `turn` unattended. The prompt goes to standard input.
    fn arguments(&self, turn: &Turn<'_>) -> Vec<OsString>;

    /// The first version that knows every flag and setting that it is started with.
    fn min_version(&self) -> Option<Version>;

    /// Variables for what no argument can give it. `folder` lasts as long as the turn.
    fn prepare(&self, _: &Turn<'_>, _folder: &Path) -> io::Result<Variables> {
        Ok(Variables::new())
    }

    /// Whether it prints JSON events, which tell its result and its usage. If not, it has only its
    /// exit code and the outcome file for those.
    fn prints_events(&self) -> bool {
        true
    }

    /// Turns an event on standard output into transcript events, and notes what it says of the run.
    fn read_event(&self, event: &Value, state: &mut TurnState) -> Vec<Event>;

    /// Notes what a line on standard error says of the run.
    fn read_stderr(&self, _line: &str, _heard: &mut TurnState) {}

    /// Whether it is told its budget, and stops by itself when that is spent.
    fn keeps_to_budget(&self) -> bool {
        false
    }

    /// Adds what is known only once the agent has ended.
    fn on_exit(&self, _status: ExitStatus, _: &Login, _: &mut TurnState) {}

    fn variables(&self, agent: &Agent) -> VendorVariables;

    fn files(&self, environment: &Environment) -> AgentFiles;

    /// The hosts of its vendor's models and logins.
    fn vendor_hosts(&self, _: &Agent, _user: &Environment) -> Vec<String> {
        Vec::new()
    }

    /// What it is told inside Nightjar's sandbox, such as to start none of its own, and to leave out
    /// the telemetry and the updates that would show as blocked hosts.
    fn sandbox_variables(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// How its work is paid for. `None` if it is not logged in, or does not say how.
    async fn billing(&self, workspace: &dyn Workspace, login: &Login) -> Option<Billing>;

    /// Whether it is set to a kind of subscription that its vendor no longer serves.
    fn has_retired_login(&self, _: &Environment) -> bool {
        false
    }

    /// Why its login will not work, and what to do, if that is known without trying it.
    fn login_problem(&self, _: &Environment) -> Option<&'static str> {
        None
    }
}

/// The variables that an agent reads, each as space-separated patterns.
#[derive(Default)]
pub(crate) struct VendorVariables {
    pub all: String,
    /// Those among `all` with which it is billed by use.
    pub metered: String,
}

/// The command that starts the agent in `folder`, with the arguments of the user's settings.
pub(super) fn command(login: &Login, folder: &Path) -> CommandSpec {
    let command = CommandSpec::new(&login.program, folder, &login.environment);
    let arguments = &login.agent.command.args;
    let own = (login.agent.protocol == Protocol::Custom).then(|| login.program.clone());
    let scripts = own.into_iter().chain(arguments.iter().map(PathBuf::from));
    let scripts = scripts.filter(|it| it.is_absolute() && it.is_file());
    CommandSpec {
        rules: login.files.rules.clone(),
        scripts: scripts.collect(),
        hosts: login.hosts.clone(),
        runs_users_code: true,
        needs_reaper: true,
        ..command.args(arguments)
    }
}

/// Runs the agent with `arguments` that only ask something. Returns its answer, if it succeeds.
pub(super) async fn ask(
    workspace: &dyn Workspace,
    login: &Login,
    arguments: &[&str],
) -> Option<Output> {
    let command = command(login, &login.environment.home()).args(arguments);
    let child = workspace.spawn(command).await.ok()?;
    child.capture(&[], QUESTION_TIME_LIMIT).await.ok().filter(|it| it.status.success())
}

/// Asks the agent for its version, and compares that with the adapter's minimum.
pub(super) async fn too_old(
    adapter: &dyn CliAdapter,
    workspace: &dyn Workspace,
    login: &Login,
) -> Option<TooOld> {
    // A custom agent has neither, and would take the question for a task.
    let minimum = adapter.min_version()?;
    let product = login.agent.protocol.product()?;
    let answer = ask(workspace, login, &["--version"]).await?;
    TooOld::of(&String::from_utf8_lossy(&answer.stdout), minimum, product.npm_package)
}

/// The space-separated `fixed` arguments, and the one that chooses the model.
pub(super) fn base_arguments(fixed: &str, agent: &Agent) -> Vec<OsString> {
    let mut arguments: Vec<_> = fixed.split_whitespace().map(OsString::from).collect();
    if let Some(model) = &agent.model {
        arguments.push(format!("--model={model}").into());
    }
    arguments
}

/// `flag` and the id of the conversation to go on with, if there is one.
pub(super) fn resume_arguments(turn: &Turn<'_>, flag: &str) -> Vec<OsString> {
    match turn.conversation {
        // The id comes from an agent, and must not be taken for a flag.
        Some(Conversation { id, .. }) if !id.starts_with('-') => vec![flag.into(), id.into()],
        _ => Vec::new(),
    }
}

/// Describes a tool call by its most telling argument.
pub(super) fn describe_call(name: &Value, input: &Value) -> String {
    let telling = ["command", "file_path", "filePath", "pattern", "url"]
        .iter()
        .find_map(|key| input[key].as_str());
    format!("{}: {}", text(name), telling.map_or_else(|| input.to_string(), str::to_owned))
}

/// The text of `content`, which is a string, or a list of strings or of text blocks.
pub(super) fn text(content: &Value) -> String {
    let parts = items(content).filter_map(|part| part.as_str().or(part["text"].as_str()));
    content.as_str().map_or_else(|| parts.collect::<Vec<_>>().join("\n"), str::to_owned)
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn json_in(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}

/// The space-separated `names` in `folder`.
pub(super) fn files_in(folder: &Path, names: &str) -> Vec<PathBuf> {
    names.split_whitespace().map(|name| folder.join(name)).collect()
}

pub(super) fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}
