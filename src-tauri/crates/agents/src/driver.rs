//! The trait behind which an agent is spoken to, with what goes into a turn and what comes of it.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use nightjar_exec::{Clock, Environment, Workspace};
use nightjar_model::{
    config::Agent,
    ids::{RunId, TicketKey},
    network::AllowedHost,
    run::{AgentReport, Billing},
    team::Effort,
    transcript::{Conversation, Event, Usage},
};

use crate::{error::AgentError, files::AgentFiles, login::Login, version::TooOld};

/// A file in a turn's scratch folder. Each line that the agent adds is a note for whoever comes next.
pub const PROGRESS_FILE: &str = "progress.txt";
/// A folder in a turn's scratch folder, for pictures that show the agent's work.
pub const PICTURES_FOLDER: &str = "pictures";

/// A way to speak to agents. Only `run` must be written: the rest suits an agent with no login.
#[async_trait]
pub trait AgentDriver: Send + Sync {
    /// Has the agent work until it has finished, stalls or overspends, or until `stop` ends.
    async fn run(
        &self,
        workspace: &dyn Workspace,
        turn: Turn<'_>,
        on_progress: &mut (dyn FnMut(Progress) + Send),
        stop: BoxFuture<'_, ()>,
    ) -> TurnReport;

    /// Finds the account that `agent` would work on, and what it needs of the `user`'s variables.
    /// With `last_billing`, an expired login does not hand the bill to a key that happens to be set.
    async fn login(
        &self,
        workspace: &dyn Workspace,
        agent: Agent,
        program: PathBuf,
        _user: &Environment,
        _last_billing: Option<Billing>,
    ) -> Login {
        Login::new(workspace, agent, program)
    }

    /// Asks the agent for its version. `None` if that will do, or it does not tell one.
    async fn too_old(&self, _: &dyn Workspace, _: &Login) -> Option<TooOld> {
        None
    }

    /// The `user`'s variables that are the agent's own.
    fn variables(&self, agent: &Agent, user: &Environment) -> Environment {
        Environment::default().passing(user, &agent.pass_env)
    }

    /// What the agent keeps in the user's home.
    fn files(&self, _user: &Environment) -> AgentFiles {
        AgentFiles::default()
    }

    /// The hosts of its model and its login, which a sandbox lets it reach.
    fn hosts(&self, _: &Agent, _user: &Environment) -> Vec<AllowedHost> {
        Vec::new()
    }
}

/// One agent's work on one prompt.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub login: &'a Login,
    pub worktree: &'a Path,
    /// A folder outside the worktree that the agent may write to.
    pub scratch: &'a Path,
    pub prompt: &'a str,
    pub task: &'a TicketKey,
    pub run: RunId,
    /// Passed on to the agent as `NIGHTJAR_STAGE`, and not looked at.
    pub stage: &'a str,
    /// Whether the agent judges another's work. If it rejects that work, it has still finished,
    /// even if it words its objection as a failure.
    pub is_review: bool,
    /// The conversation to go on with.
    pub conversation: Option<&'a Conversation>,
    pub budget_usd: f64,
    pub effort: Option<Effort>,
    pub tools: Option<ToolServer<'a>>,
    pub silence_limit: Duration,
    pub clock: &'a dyn Clock,
    /// Takes secrets out of a line before anything is cut from it.
    pub mask: &'a (dyn Fn(&str) -> String + Sync),
}

/// Nightjar's MCP server, and the token with which this turn may use it.
#[derive(Clone, Copy)]
pub struct ToolServer<'a> {
    pub url: &'a str,
    pub token: &'a str,
    pub employee: Option<&'a str>,
}

/// News from an agent at work.
pub enum Progress {
    Event(Event),
    /// A tool call that the agent's own permissions have refused.
    Denied(String),
    /// All that it has used so far.
    Usage(Usage),
}

#[derive(Debug)]
pub struct TurnReport {
    pub end: TurnEnd,
    pub usage: Usage,
    /// The agent's own id for the conversation.
    pub conversation: Option<String>,
}

#[derive(Debug)]
pub enum TurnEnd {
    Finished(Box<AgentReport>),
    Failed(AgentError),
    /// The caller's `stop` ended first.
    Stopped,
}

impl From<TurnEnd> for TurnReport {
    /// The report of a turn that used nothing, and left no conversation.
    fn from(end: TurnEnd) -> Self {
        Self { end, usage: Usage::default(), conversation: None }
    }
}
