//! The driver for agents that take a prompt on standard input, print lines, and exit.

mod adapter;
mod background;
pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod custom;
pub(crate) mod gemini;
mod login;
pub(crate) mod opencode;
mod state;
#[cfg(test)]
mod tests;
mod turn;

use std::path::PathBuf;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use nightjar_exec::{Environment, Workspace};
use nightjar_model::{config::Agent, run::Billing};

use crate::{
    driver::{AgentDriver, Progress, Turn, TurnReport},
    files::AgentFiles,
    login::Login,
    version::TooOld,
};
use adapter::CliAdapter;

pub(crate) struct CliDriver(pub &'static dyn CliAdapter);

#[async_trait]
impl AgentDriver for CliDriver {
    async fn run(
        &self,
        workspace: &dyn Workspace,
        turn: Turn<'_>,
        on_progress: &mut (dyn FnMut(Progress) + Send),
        stop: BoxFuture<'_, ()>,
    ) -> TurnReport {
        turn::run(self.0, workspace, turn, on_progress, stop).await
    }

    async fn login(
        &self,
        workspace: &dyn Workspace,
        agent: Agent,
        program: PathBuf,
        user: &Environment,
        last_billing: Option<Billing>,
    ) -> Login {
        let login = Login::new(workspace, agent, program);
        login::complete(self.0, workspace, login, user, last_billing).await
    }

    async fn too_old(&self, workspace: &dyn Workspace, login: &Login) -> Option<TooOld> {
        login::too_old(self.0, workspace, login).await
    }

    fn files(&self, user: &Environment) -> AgentFiles {
        self.0.files(user)
    }
}
