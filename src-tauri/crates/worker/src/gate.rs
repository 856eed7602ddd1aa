//! Gathering what the gate looks at.

use std::{collections::BTreeMap, path::PathBuf};

use nightjar_exec::{ExecutorChoice, NoSandbox};
use nightjar_model::{
    config::{Agent, Config, Repo, RepoName},
    gate::{self, Conditions, Refusal, Rest},
};
use nightjar_services::power;

use crate::{Context, StoreError, disk};

/// An installed one of a repository's agents.
pub(crate) struct Installed {
    pub agent: Agent,
    pub program: PathBuf,
    pub rest: Option<Rest>,
}

impl Context {
    /// Why no agent may start now.
    pub(crate) async fn refusal(&self, config: &Config) -> Result<Option<Refusal>, StoreError> {
        self.choose_executor(config).await;
        self.known_refusal(config)
    }

    /// The same, by what the last `choose_executor` found of the sandbox.
    pub(crate) fn known_refusal(&self, config: &Config) -> Result<Option<Refusal>, StoreError> {
        // Last, so that it hides no refusal from the work that needs no licence.
        Ok(self.conditions(config)?.refusal(&config.worker).or(self.lacks_license()?))
    }

    fn conditions(&self, config: &Config) -> Result<Conditions, StoreError> {
        let (now, settings) = (self.clock.now(), &config.worker);
        Ok(Conditions {
            is_paused: self.store.is_paused(now)?,
            spent: self.store.spending(now)?,
            stop: self.common_stop(config)?,
            no_sandbox: self.missing_sandbox(config).map(|why| why.to_string()),
            battery_percent: (settings.min_battery_percent > 0)
                .then(power::discharging_percent)
                .flatten(),
            free_bytes: disk::free_bytes(&self.home),
        })
    }

    /// Why no session of a tree may take a turn now. Its run has been counted already.
    pub(crate) fn refusal_of_sessions(
        &self,
        config: &Config,
    ) -> Result<Option<Refusal>, StoreError> {
        let mut conditions = self.conditions(config)?;
        (conditions.spent.runs, conditions.stop) = (0, None);
        Ok(conditions.refusal(&config.worker))
    }

    /// In the same order.
    pub(crate) fn installed(&self, agents: Vec<Agent>) -> Result<Vec<Installed>, StoreError> {
        let (environment, rests) = (self.environment(), self.store.rests(self.clock.now())?);
        let find = |agent: Agent| {
            let program = environment.locate(&agent.command.program, self.home.root()).ok()?;
            let rest = rests.iter().find(|rest| rest.agent == agent.name).cloned();
            Some(Installed { agent, program, rest })
        };
        Ok(agents.into_iter().filter_map(find).collect())
    }

    /// The repositories whose runs keep failing, or whose agents all rest.
    pub(crate) fn stops(&self, config: &Config) -> Result<BTreeMap<RepoName, Refusal>, StoreError> {
        let mut stops = BTreeMap::new();
        for repo in &config.repos {
            let failing = gate::keeps_failing(&self.store.latest_failures(Some(&repo.name))?)
                .then_some(Refusal::LikeFailures);
            let resting = self
                .common_rest(config, repo)?
                .map(|rest| rest.refusal(config.schedule(|| self.clock.zone()).zone));
            stops.extend(failing.or(resting).map(|why| (repo.name.clone(), why)));
        }
        Ok(stops)
    }

    /// Like failures in more than one repository are the machine's own.
    fn common_stop(&self, config: &Config) -> Result<Option<Refusal>, StoreError> {
        let failures = self.store.latest_failures(None)?;
        if gate::keeps_failing(&failures) && failures.iter().any(|run| run.repo != failures[0].repo)
        {
            return Ok(Some(Refusal::LikeFailures));
        }
        let stops = self.stops(config)?;
        Ok(stops.values().next().filter(|_| stops.len() == config.repos.len()).cloned())
    }

    /// If every agent is resting, the one that is back first.
    fn common_rest(&self, config: &Config, repo: &Repo) -> Result<Option<Rest>, StoreError> {
        if self.store.rests(self.clock.now())?.is_empty() {
            return Ok(None);
        }
        let rests = self.installed(config.agents_for(repo))?.into_iter().map(|agent| agent.rest);
        let rests: Option<Vec<_>> = rests.collect();
        Ok(rests.into_iter().flatten().min_by_key(|rest| rest.until))
    }

    /// What `worker.sandbox` comes to here. Bubblewrap is tried once, until `doubt_sandbox`.
    pub(crate) async fn choose_executor(&self, config: &Config) -> ExecutorChoice {
        self.executors.choose(config.worker.sandbox, &self.environment()).await
    }

    /// Why the last `choose_executor` found no sandbox, if the settings ask for one.
    pub(crate) fn missing_sandbox(&self, config: &Config) -> Option<NoSandbox> {
        self.executors.last_choice(config.worker.sandbox)?.missing_sandbox().cloned()
    }

    /// Whether the last `choose_executor` found a sandbox.
    pub(crate) fn has_sandbox(&self, config: &Config) -> bool {
        matches!(
            self.executors.last_choice(config.worker.sandbox),
            Some(ExecutorChoice::Sandboxed(_))
        )
    }

    pub(crate) fn doubt_sandbox(&self) {
        self.executors.invalidate();
    }
}
