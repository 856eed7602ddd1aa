//! What would spoil the coming night, while there is still time to mend it.

use std::sync::Arc;

use futures_util::future::join_all;
use nightjar_model::{
    Timestamp,
    check::Verdict,
    config::Config,
    ids::RepoName,
    pull::CheckState,
    queue::Queue,
    start_conditions::{Conditions, StartRefusal},
    text::{counted, listed},
    tonight::{NightPlan, Warning, WarningKind},
};
use nightjar_services::power;
use nightjar_store::StoreError;

use crate::{
    context::Context,
    error::RepoError,
    license,
    repo::{OpenRepo, problems},
    setup::{AgentFinding, Setup},
    start_conditions,
};

pub(super) async fn all(
    context: &Arc<Context>,
    config: &Arc<Config>,
    queue: &Queue,
    plan: &NightPlan,
) -> Result<Vec<Warning>, StoreError> {
    let now = context.clock.now();
    let window = config.schedule(|| context.clock.zone()).coming_night(now);
    let opening = window.map_or(now, |window| window.start);
    let of_repos = config.repos.iter().map(|repo| of_repo(context, config, queue, &repo.name));
    let (of_agents, of_repos) = tokio::join!(of_agents(context, config), join_all(of_repos));

    let mut warnings = [of_machine(context, config, opening).await?, of_agents?].concat();
    for of_repo in of_repos {
        warnings.extend(of_repo?);
    }
    if plan.tickets.is_empty() && plan.later == 0 && queue.held.is_empty() {
        warnings.push(WarningKind::EmptyQueue.saying(match queue.waiting.len() {
            0 => "The queue is empty. Mark a ticket as ready".into(),
            waiting => format!(
                "No ticket is ready. The queue says why {} cannot run",
                counted(waiting, "ticket")
            ),
        }));
    }
    Ok(warnings)
}

async fn of_machine(
    context: &Context,
    config: &Config,
    opening: Timestamp,
) -> Result<Vec<Warning>, StoreError> {
    context.choose_executor(config).await;
    let is_paused = context.store.is_paused(opening)?;
    let conditions =
        Conditions { is_paused, stop: None, ..start_conditions::conditions(context, config)? };
    // The plan has the caps, and any battery is too little for a night.
    let refusals = conditions.refusals(&config.worker);
    let refusals =
        refusals.filter(|why| !why.is_a_cap() && !matches!(why, StartRefusal::LowBattery(_)));
    let stops = refusals
        .chain(license::refusal(context)?)
        .map(|why| format!("Nothing will start, because {why}"));
    let battery = power::discharging_percent().map(|percent| {
        format!("The machine runs on its battery, which has {percent}% left. Plug it in")
    });
    Ok(stops.chain(battery).map(|text| WarningKind::Machine.saying(text)).collect())
}

async fn of_agents(context: &Arc<Context>, config: &Config) -> Result<Vec<Warning>, StoreError> {
    let mut warnings = Vec::new();
    for AgentFinding { name, check, .. } in Setup::new(context.clone()).chosen_agents(config).await
    {
        let is_fine = match check.verdict {
            Verdict::Pass => true,
            Verdict::Warn => context.store.has_worked_without_login(&name)?,
            Verdict::Fail => false,
        };
        warnings.extend(
            (!is_fine)
                .then(|| WarningKind::Agent.saying(format!("{}: {}", check.title, check.detail))),
        );
    }
    Ok(warnings)
}

async fn of_repo(
    context: &Arc<Context>,
    config: &Arc<Config>,
    queue: &Queue,
    name: &RepoName,
) -> Result<Vec<Warning>, StoreError> {
    let held = |reason: &str| WarningKind::Held.saying(format!("{name} is held: {reason}"));
    let stop = start_conditions::stopped_repos(context, config)?.remove(name);
    let mut warnings = Vec::from_iter(stop.map(|why| held(&why.to_string())));
    let is_wanted = queue.ready.iter().any(|ticket| ticket.repo == *name);
    let stored = context.store.holds()?.into_iter().filter(|_| is_wanted);
    warnings.extend(
        match queue.held.iter().cloned().chain(stored).find(|hold| hold.repo == *name) {
            Some(hold) => Some(held(&hold.reason)),
            None => try_services(context, config, name).await.unwrap_or_else(|error| {
                Some(
                    WarningKind::Service
                        .saying(format!("In {name}, {}", problems::describe(context, &error))),
                )
            }),
        },
    );
    Ok(warnings)
}

/// Tries the repository's tokens. Returns a warning if the forge's checks fail on its base.
async fn try_services(
    context: &Arc<Context>,
    config: &Arc<Config>,
    name: &RepoName,
) -> Result<Option<Warning>, RepoError> {
    let repo = OpenRepo::open(context, config, name).await?;
    if let Some(tracker) = repo.tracker().await? {
        tracker.check().await?;
    }
    let Some(forge) = repo.forge().await? else { return Ok(None) };
    forge.check().await?;
    let remote = repo.fetch().await?;
    let checks = forge.checks(&remote.default_tip).await?.runs;
    let failing = Vec::from_iter(
        checks.iter().filter(|it| it.state == CheckState::Failing).map(|it| &it.name),
    );
    Ok((!failing.is_empty()).then(|| {
        WarningKind::RedBase.saying(format!(
            "The forge's checks fail on {} of {name}: {}. Mend that, or tonight's pull requests may fail them too",
            remote.default_branch,
            listed(&failing)
        ))
    }))
}
