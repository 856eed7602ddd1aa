//! Finding out whether an agent may start now. The rules themselves are in the model.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use nightjar_exec::NoSandbox;
use nightjar_model::{
    config::{Agent, Config, Protocol, Repo},
    ids::RepoName,
    start_conditions::{Conditions, Cooldown, StartRefusal, keeps_failing},
};
use nightjar_services::power;
use nightjar_store::StoreError;

use crate::{context::Context, home::disk, license};

/// An installed one of a repository's agents.
pub(crate) struct InstalledAgent {
    pub agent: Agent,
    pub program: PathBuf,
    pub cooldown: Option<Cooldown>,
}

/// Why no agent may start now.
pub(crate) async fn refusal(
    context: &Context,
    config: &Config,
) -> Result<Option<StartRefusal>, StoreError> {
    context.choose_executor(config).await;
    // The licence comes last, so that it hides no refusal from the work that needs none.
    Ok(conditions(context, config)?.refusal(&config.worker).or(license::refusal(context)?))
}

pub(crate) fn conditions(context: &Context, config: &Config) -> Result<Conditions, StoreError> {
    let now = context.clock.now();
    Ok(Conditions {
        is_paused: context.store.is_paused(now)?,
        spent: context.store.spending(now)?,
        stop: common_stop(context, config)?,
        no_sandbox: missing_sandbox(context, config)
            .filter(|_| config.repos.iter().all(|repo| repo.runner.is_none()))
            .map(|why| why.to_string()),
        battery_percent: (config.worker.min_battery_percent > 0)
            .then(power::discharging_percent)
            .flatten(),
        free_bytes: disk::free_bytes(&context.home),
    })
}

/// Why no session of a tree may take a turn now. Its run has been counted already.
pub(crate) fn refusal_of_team_turns(
    context: &Context,
    config: &Config,
) -> Result<Option<StartRefusal>, StoreError> {
    let mut conditions = conditions(context, config)?;
    conditions.spent.runs = 0;
    conditions.stop = None;
    Ok(conditions.refusal(&config.worker))
}

/// Why no check may run now outside a run. It starts no agent, so what limits agents does not bind it.
pub(crate) fn refusal_of_checks(
    context: &Context,
    config: &Config,
) -> Result<Option<StartRefusal>, StoreError> {
    let conditions = Conditions { stop: None, ..conditions(context, config)? };
    Ok(conditions.refusal_of_checks(&config.worker).or(license::refusal(context)?))
}

/// Those of `agents` that are installed where the commands of `repo` run, in the same order.
pub(crate) fn installed_agents(
    context: &Context,
    repo: &Repo,
    agents: Vec<Agent>,
) -> Result<Vec<InstalledAgent>, StoreError> {
    let cooldowns = context.store.cooldowns(context.clock.now())?;
    let find = |agent: Agent| {
        let program = locate(context, repo, &agent)?;
        let cooldown = cooldowns.iter().find(|cooldown| cooldown.agent == agent.name).cloned();
        Some(InstalledAgent { agent, program, cooldown })
    };
    Ok(agents.into_iter().filter_map(find).collect())
}

/// An image is taken to have what no trial has missed. A custom agent's script is copied into it.
pub(crate) fn locate(context: &Context, repo: &Repo, agent: &Agent) -> Option<PathBuf> {
    let name = &agent.command.program;
    let here = context.environment().locate(name, context.home.root()).ok();
    let trial = context.runners.trial(&repo.name);
    if repo.runner.is_none() {
        here
    } else if trial.is_none_or(|it| !it.lacking.contains(name)) {
        Some(name.into())
    } else {
        here.filter(|file| agent.protocol == Protocol::Custom && is_script(file))
    }
}

fn is_script(file: &Path) -> bool {
    let mut start = [0; 2];
    File::open(file).and_then(|mut it| it.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// The repositories whose runs keep failing, or whose agents are all cooling down.
pub(crate) fn stopped_repos(
    context: &Context,
    config: &Config,
) -> Result<BTreeMap<RepoName, StartRefusal>, StoreError> {
    let mut stops = BTreeMap::new();
    for repo in &config.repos {
        let (_, kinds): (Vec<_>, Vec<_>) =
            context.store.latest_failures(Some(&repo.name))?.into_iter().unzip();
        let failing = keeps_failing(&kinds).then_some(StartRefusal::LikeFailures);
        let cooling_down = common_cooldown(context, config, repo)?
            .map(|cooldown| cooldown.refusal(config.schedule(|| context.clock.zone()).zone));
        let no_sandbox = missing_sandbox(context, config).filter(|_| repo.runner.is_none());
        let no_sandbox = no_sandbox.map(|why| StartRefusal::NoSandbox(why.to_string()));
        stops.extend(no_sandbox.or(failing).or(cooling_down).map(|why| (repo.name.clone(), why)));
    }
    Ok(stops)
}

/// Like failures in more than one repository are the machine's own.
fn common_stop(context: &Context, config: &Config) -> Result<Option<StartRefusal>, StoreError> {
    let (repos, kinds): (Vec<_>, Vec<_>) = context.store.latest_failures(None)?.into_iter().unzip();
    if keeps_failing(&kinds) && repos.iter().any(|repo| *repo != repos[0]) {
        return Ok(Some(StartRefusal::LikeFailures));
    }
    let stops = stopped_repos(context, config)?;
    Ok(stops.values().next().filter(|_| stops.len() == config.repos.len()).cloned())
}

/// If every agent is cooling down, the one that is back first.
fn common_cooldown(
    context: &Context,
    config: &Config,
    repo: &Repo,
) -> Result<Option<Cooldown>, StoreError> {
    if context.store.cooldowns(context.clock.now())?.is_empty() {
        return Ok(None);
    }
    let cooldowns = installed_agents(context, repo, config.agents_for(repo))?
        .into_iter()
        .map(|agent| agent.cooldown);
    let cooldowns: Option<Vec<_>> = cooldowns.collect();
    Ok(cooldowns.into_iter().flatten().min_by_key(|cooldown| cooldown.until))
}

/// Why the last `choose_executor` found no sandbox, if the settings ask for one and have a use for it.
pub(crate) fn missing_sandbox(context: &Context, config: &Config) -> Option<NoSandbox> {
    let choice = context.executors.last_choice(config.worker.sandbox)?;
    choice.executor().err().filter(|_| !config.uses_only_runners()).cloned()
}
