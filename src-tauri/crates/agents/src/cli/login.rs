//! Asks a CLI for its account and its version. That costs nothing, and proves no key valid.

use nightjar_exec::{Environment, Workspace};
use nightjar_model::run::Billing;

use super::adapter::{CliAdapter, ask};
use crate::{login::Login, version::TooOld};

/// Adds to `login` what the agent needs of the `user`'s variables and files, and how it is billed.
pub(super) async fn complete(
    adapter: &dyn CliAdapter,
    workspace: &dyn Workspace,
    mut login: Login,
    user: &Environment,
    last_billing: Option<Billing>,
) -> Login {
    let variables = adapter.variables(&login.agent);
    let pass_env = &login.agent.pass_env;
    let keys = Environment::default().with_matching(user, &variables.metered);
    let is_named = |name: &str| {
        workspace.environment().get(name).is_some() || pass_env.iter().any(|it| it == name)
    };
    let has_named_key = keys.variables().any(|(name, _)| is_named(name));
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
    if login.is_sandboxed {
        login.rules =
            adapter.files(&login.environment).prepare_for_sandbox(&login.agent.command.args);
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
