//! The account that an agent would work on, and what it is given to get at that account.

use std::path::PathBuf;

use nightjar_exec::{Environment, PathRule, Workspace};
use nightjar_model::{config::Agent, run::Billing};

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
    /// What it may do with its own files, beyond the rules of the workspace.
    pub rules: Vec<PathRule>,
    pub is_sandboxed: bool,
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
            rules: Vec::new(),
            is_sandboxed: workspace.is_sandboxed(),
        }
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
