//! Gathering what the gate looks at.

use std::{collections::BTreeMap, path::PathBuf};

use nightjar_exec::sandbox::{NoSandbox, Sandbox};
use nightjar_model::{
    config::{self, Agent, Config, Repo, RepoName},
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
    pub(crate) fn refusal(&self, config: &Config) -> Result<Option<Refusal>, StoreError> {
        // Last, so that it hides no refusal from the work that needs no licence.
        Ok(self.conditions(config)?.refusal(&config.worker).or(self.lacks_license()?))
    }

    fn conditions(&self, config: &Config) -> Result<Conditions, StoreError> {
        let (now, settings) = (self.clock.now(), &config.worker);
        Ok(Conditions {
            is_paused: self.store.is_paused(now)?,
            spent: self.store.spending(now)?,
            stop: self.common_stop(config)?,
            no_sandbox: self.sandbox(config).and_then(Result::err).map(|why| why.to_string()),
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

    /// `None` if it is turned off. The trial launch is made once, until `doubt_sandbox`.
    pub(crate) fn sandbox(&self, config: &Config) -> Option<Result<Sandbox, NoSandbox>> {
        (config.worker.sandbox != config::Sandbox::Off).then(|| {
            let known = self.sandbox.borrow().clone();
            let found = known.unwrap_or_else(|| Sandbox::find(&self.environment()));
            self.sandbox.send_replace(Some(found.clone()));
            found
        })
    }

    pub fn has_sandbox(&self, config: &Config) -> bool {
        matches!(self.sandbox(config), Some(Ok(_)))
    }

    pub(crate) fn doubt_sandbox(&self) {
        self.sandbox.send_replace(None);
    }
}
