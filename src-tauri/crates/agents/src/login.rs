//! The account that an agent would work on, and what it is given to get at that account.

use std::path::PathBuf;

use nightjar_exec::{Environment, Workspace};
use nightjar_model::{config::Agent, network::AllowedHost, run::Billing};

use crate::files::SandboxedFiles;

/// An installed agent, ready to be started in one workspace.
pub struct Login {
    pub agent: Agent,
    pub program: PathBuf,
    /// `None` if it is not logged in, or cannot be asked.
    pub billing: Option<Billing>,
    /// Why its login will not work, and what to do, if that is known without trying it.
    pub problem: Option<&'static str>,
    /// Keys that it does not get, because they would take it off its subscription.
    pub withheld: Vec<String>,
    /// All of its variables.
    pub environment: Environment,
    /// Its own files and hosts, which it gets beside those of the workspace.
    pub files: SandboxedFiles,
    pub hosts: Vec<AllowedHost>,
    /// The worktree as the agent sees it, if it is in a sandbox.
    pub sandboxed_in: Option<PathBuf>,
}

impl Login {
    /// One with no known account, and with no more than any command in `workspace` gets.
    pub fn new(workspace: &dyn Workspace, agent: Agent, program: PathBuf) -> Self {
        Self {
            agent,
            program,
            billing: None,
            problem: None,
            withheld: Vec::new(),
            environment: workspace.environment().clone(),
            files: SandboxedFiles::default(),
            hosts: Vec::new(),
            sandboxed_in: workspace.confinement().map(|it| it.worktree_inside.clone()),
        }
    }

    pub fn is_sandboxed(&self) -> bool {
        self.sandboxed_in.is_some()
    }

    /// What a person should know about the keys that it does not get.
    pub fn caveat(&self) -> Option<String> {
        let names = self.withheld.join(", ");
        let agent = &self.agent.name;
        (!names.is_empty()).then(|| {
            format!(
                "{names} is not passed on, so that {agent} stays on its subscription. \
                 To pay by use, name it in agents.{agent}.pass_env"
            )
        })
    }
}
