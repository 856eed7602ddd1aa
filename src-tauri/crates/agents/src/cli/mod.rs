//! The driver for agents that take a prompt on standard input, print lines, and exit.

mod adapter;
mod background;
pub(crate) mod claude;
pub(crate) mod codex;
pub(crate) mod custom;
mod estimate;
pub(crate) mod gemini;
pub(crate) mod opencode;
mod state;
#[cfg(test)]
mod tests;
mod turn;

use std::{path::PathBuf, time::Duration};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use nightjar_exec::{Environment, Workspace};
use nightjar_model::{
    config::Agent,
    network::{AllowReason, AllowedHost},
    run::Billing,
};

use crate::{
    driver::{AgentDriver, Progress, Turn, TurnReport},
    files::AgentFiles,
    hosts,
    login::Login,
    version::TooOld,
};
use adapter::CliAdapter;

const LOGIN_POLL_INTERVAL: Duration = Duration::from_secs(1);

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
        let files = &turn.login.files;
        let renewals = async {
            loop {
                tokio::time::sleep(LOGIN_POLL_INTERVAL).await;
                files.keep_login_in_step();
            }
        };
        let report = tokio::select! {
            report = turn::run(self.0, workspace, turn, on_progress, stop) => report,
            never = renewals => never,
        };
        files.keep_login_in_step();
        report
    }

    /// Asking the CLI costs nothing, and proves no key valid.
    async fn login(
        &self,
        workspace: &dyn Workspace,
        agent: Agent,
        program: PathBuf,
        user: &Environment,
        last_billing: Option<Billing>,
    ) -> Login {
        let adapter = self.0;
        let mut login = Login::new(workspace, agent, program);
        let variables = adapter.variables(&login.agent);
        let pass_env = &login.agent.pass_env;
        let keys = Environment::default().with_matching(user, &variables.metered);
        let is_named = |name: &str| {
            workspace.environment().get(name).is_some() || pass_env.iter().any(|it| it == name)
        };
        // A built-in agent may also be given the key of a provider that is not its vendor.
        let has_other_key =
            adapter.prints_events() && pass_env.iter().any(|it| it.ends_with("_KEY"));
        let has_named_key = has_other_key || keys.variables().any(|(name, _)| is_named(name));
        // These happen to be set, and no setting asks for them.
        let stray_keys: Vec<_> = keys
            .variables()
            .filter(|(name, value)| !value.is_empty() && !is_named(name))
            .map(|(name, _)| name.to_owned())
            .collect();

        login.environment = login
            .environment
            .with_matching(user, &variables.all)
            .without(&stray_keys)
            .passing(user, pass_env);
        if let Some(confinement) = workspace.confinement() {
            let own = confinement.agents_folder.join(login.agent.protocol.to_string());
            login.files = adapter.files(&login.environment).prepare_for_sandbox(&own);
            login.hosts = self.hosts(&login.agent, user);
            login.environment = (adapter.sandbox_variables().iter())
                .fold(login.environment, |all, (name, value)| all.with(name, value));
        }
        let billing =
            adapter.billing(workspace, &login).await.or(has_named_key.then_some(Billing::Metered));
        let last_billing = last_billing.filter(|_| !adapter.has_retired_login(&login.environment));
        if stray_keys.is_empty() || billing.or(last_billing) == Some(Billing::Subscription) {
            login.billing = billing;
            login.withheld = stray_keys;
        } else {
            login.billing = Some(Billing::Metered);
            login.environment = login.environment.passing(user, &stray_keys);
        }
        login.problem = adapter.login_problem(&login.environment);
        login
    }

    async fn too_old(&self, workspace: &dyn Workspace, login: &Login) -> Option<TooOld> {
        adapter::too_old(self.0, workspace, login).await
    }

    fn variables(&self, agent: &Agent, user: &Environment) -> Environment {
        let own = Environment::default().with_matching(user, &self.0.variables(agent).all);
        own.passing(user, &agent.pass_env)
    }

    fn files(&self, user: &Environment) -> AgentFiles {
        self.0.files(user)
    }

    fn hosts(&self, agent: &Agent, user: &Environment) -> Vec<AllowedHost> {
        let vendors = self.0.vendor_hosts(agent, user);
        let mut all =
            hosts::all(&vendors, &self.variables(agent, user), &self.0.files(user).settings);
        all.extend(
            agent.allow_hosts.iter().map(|host| AllowReason::AgentAddress.allowing(host.clone())),
        );
        all
    }
}
