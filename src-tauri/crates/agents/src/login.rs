//! Which account an agent would work on. Asking costs nothing, and proves no key valid.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Output,
    time::Duration,
};

use nightjar_exec::{Environment, process};
use nightjar_model::{config::Agent, run::Billing, secrets::Secrets};

use crate::{TooOld, dialects};

const TIME_LIMIT: Duration = Duration::from_secs(20);

/// An installed agent, with the variables that it is to get.
pub struct Login {
    pub agent: Agent,
    pub program: PathBuf,
    /// `None` if it is not logged in, or cannot be asked.
    pub billing: Option<Billing>,
    /// Keys that it does not get, because they would take it off its subscription.
    pub withheld: Vec<String>,
    pub(crate) environment: Environment,
}

pub(crate) struct Asker<'a> {
    pub agent: &'a Agent,
    pub environment: &'a Environment,
    program: &'a Path,
}

impl Login {
    /// Adds to `base` what the agent needs of the `user`'s variables. `before` is how it was last
    /// paid for: a login that has expired must not hand the bill to a key that happens to be set.
    pub async fn of(
        agent: Agent,
        program: PathBuf,
        base: Environment,
        user: &Environment,
        before: Option<Billing>,
    ) -> Self {
        let dialect = dialects::of(agent.protocol);
        let (vendors, metered) = dialect.variables(&agent);
        let keys = Environment::default().with_matching(user, &metered);
        let is_named =
            |name: &str| base.get(name).is_some() || agent.pass_env.iter().any(|it| it == name);
        let is_set =
            |(name, value): &(&str, &std::ffi::OsStr)| !value.is_empty() && !is_named(name);
        let stray: Vec<_> =
            keys.variables().filter(is_set).map(|(name, _)| name.to_owned()).collect();
        let has_named_key = keys.variables().any(|(name, _)| is_named(name));

        let environment =
            base.with_matching(user, &vendors).without(&stray).passing(user, &agent.pass_env);
        let environment =
            crate::files::with_files_of(environment, agent.protocol, &agent.command.args);
        let own = dialect
            .billing(&Asker { agent: &agent, environment: &environment, program: &program })
            .await;
        let own = own.or(has_named_key.then_some(Billing::Metered));
        let before = before.filter(|_| !dialect.has_retired_login(&environment));
        if stray.is_empty() || own.or(before) == Some(Billing::Subscription) {
            return Self { agent, program, billing: own, withheld: stray, environment };
        }
        let environment = environment.passing(user, &stray);
        Self { agent, program, billing: Some(Billing::Metered), withheld: Vec::new(), environment }
    }

    /// `None` if its version will do, or it does not tell one.
    pub async fn too_old(&self) -> Option<TooOld> {
        let Self { agent, environment, program, .. } = self;
        // A custom agent would take the question for a task.
        agent.protocol.product()?;
        let answer = Asker { agent, environment, program }.ask(&["--version"]).await?;
        TooOld::of(agent.protocol, &String::from_utf8_lossy(&answer.stdout))
    }

    /// Why its login will not work, and what to do, if that is known without trying it.
    pub fn trouble(&self) -> Option<&'static str> {
        dialects::of(self.agent.protocol).login_trouble(&self.environment)
    }

    /// Adds what `agent` can read of its own login.
    pub fn note_secrets(agent: &Agent, user: &Environment, secrets: &mut Secrets) {
        for (name, value) in Environment::default().passing(user, &agent.pass_env).variables() {
            secrets.consider(name, &value.to_string_lossy());
        }
        let file = dialects::of(agent.protocol).files(user).login;
        secrets.consider_file(&file.and_then(|it| fs::read_to_string(it).ok()).unwrap_or_default());
    }

    /// What a person should know about the keys that it does not get.
    pub fn caveat(&self) -> Option<String> {
        let (names, agent) = (self.withheld.join(", "), &self.agent.name);
        (!names.is_empty()).then(|| {
            format!("{names} is not passed on, so that {agent} stays on its subscription. To pay by use, name it in agents.{agent}.pass_env")
        })
    }
}

impl Asker<'_> {
    /// What the agent answers, if it succeeds.
    pub(crate) async fn ask(&self, question: &[&str]) -> Option<Output> {
        let home = self.environment.resolve("~", Path::new("/"));
        let mut command = self.environment.reaped(self.program, &home);
        command.args(&self.agent.command.args).args(question);
        process::capture(command, &[], TIME_LIMIT).await.ok().filter(|it| it.status.success())
    }
}
