//! What the scheduler tells the tray, the terminal and the API.

use nightjar_model::{
    alert::AlertKind,
    config::Sandbox,
    start_conditions::StartRefusal,
    status::{NO_SANDBOX_NOTICE, Problem, SANDBOX_OFF_ADVICE, Status},
};
use nightjar_store::StoreError;

use super::{Phase, Scheduler, settings::Settings, tick::Tick};
use crate::start_conditions;

pub(super) fn of(scheduler: &Scheduler, tick: &Tick) -> Result<Status, StoreError> {
    let Scheduler { tasks, hours, pickup, requests, settings, phase, evening, .. } = scheduler;
    let Tick { context, config, now, .. } = tick;
    let working_on: Vec<_> = tasks.working_on().cloned().collect();
    let is_busy = !tasks.is_empty() || (settings.has_loaded && *phase != Phase::Working);
    Ok(Status {
        at: *now,
        schedule: hours.schedule.snapshot(*now, context.home.run_now_marker().is_file()),
        refusal: tick.refusals.everywhere.clone(),
        paused_until: context.store.paused_until()?,
        is_finishing: tick.is_finishing,
        queued: pickup.queued() + requests.queued(),
        catching_up: pickup.is_catching_up() && !working_on.is_empty(),
        is_looking: working_on.is_empty() && is_busy,
        working_on,
        problems: problems(scheduler, tick)?,
        run_now_answer: pickup.answer(*now).cloned(),
        is_trying_results: tasks.is_trying_results(),
        tonight: evening.plan(*now).cloned(),
        warns_of_no_sandbox: config.worker.sandbox == Sandbox::Off
            && !config.uses_only_runners()
            && !context.store.has_any_run()?,
    })
}

/// All that waits for a person, the most basic first.
fn problems(scheduler: &Scheduler, tick: &Tick) -> Result<Vec<Problem>, StoreError> {
    let Scheduler { settings, tokens, holds, pulls, jobs, alerts, .. } = scheduler;
    let Tick { context, config, refusals, .. } = tick;
    let store = &context.store;
    let is_new = !settings.has_loaded && !context.home.config_file().exists();
    let mut problems = match settings.problem.clone() {
        Some(problem) if !is_new => vec![Problem::Settings(problem)],
        _ if config.repos.is_empty() => vec![Problem::NotSetUp],
        _ => Vec::new(),
    };
    let no_sandbox =
        start_conditions::missing_sandbox(context, config).filter(|_| !config.repos.is_empty());
    problems.extend(no_sandbox.map(|why| Problem::NoSandbox(why.to_string())));
    problems.extend(tokens.trouble().map(|it| Problem::Keychain(it.cause.to_string())));
    problems.extend(store.damage()?.map(Problem::Database));
    let stopped = refusals
        .by_repo
        .iter()
        .filter(|(_, why)| refusals.everywhere.is_none() && why.needs_a_person())
        .filter(|(_, why)| !matches!(why, StartRefusal::NoSandbox(_)));
    problems.extend(
        holds.list().chain(stopped.map(|(repo, why)| why.holding(repo))).map(Problem::Held),
    );
    let unfollowed =
        pulls.problems().filter(|(repo, _)| holds.list().all(|hold| hold.repo != **repo));
    problems.extend(unfollowed.map(|(_, problem)| problem).chain(jobs.problems()));
    problems.extend(alerts.problems());
    problems.extend(store.inbox(None)?.into_iter().map(|it| Problem::Approval(it.into())));
    for run in store.open_questions()? {
        let question = run.question.unwrap_or_default();
        problems.push(Problem::Question { run: run.id, key: run.task_key, question });
    }
    for pending in store.pending_effects()? {
        if let Some(reason) = pending.last_error {
            let key = store.existing_run(pending.run)?.task_key;
            problems.push(Problem::Undelivered { run: pending.run, key, reason });
        }
    }
    let failures = store.undismissed_failures()?.into_iter();
    problems.extend(failures.map(|run| Problem::Failed {
        run: run.id,
        reason: run.result(),
        key: run.task_key,
    }));
    Ok(problems)
}

/// Says in the log what the worker starts with. Returns whether it has settings to work by.
pub(super) fn log_banner(
    Tick { context, config, refusals, .. }: &Tick,
    settings: &Settings,
) -> bool {
    let home = &context.home;
    tracing::info!(
        "Nightjar {} is working in {}",
        env!("CARGO_PKG_VERSION"),
        home.root().display()
    );
    if !home.config_file().exists() {
        tracing::info!("{}", Problem::NotSetUp);
        return false;
    }
    if let Some(problem) = &settings.problem {
        tracing::error!("{problem}");
        return false;
    }
    let repos: Vec<_> = config.repos.iter().map(|repo| repo.name.as_str()).collect();
    let repos = if repos.is_empty() { "none".into() } else { repos.join(", ") };
    tracing::info!("Repositories: {repos}. Agent: {}", config.defaults.agent.join(", then "));
    if config.uses_only_runners() {
        tracing::info!("Agents run in containers");
    } else if config.worker.sandbox == Sandbox::Off {
        tracing::info!("{NO_SANDBOX_NOTICE}");
    } else if start_conditions::missing_sandbox(context, config).is_none() {
        tracing::info!("Agents run in a sandbox");
    } else {
        tracing::info!("{SANDBOX_OFF_ADVICE}");
    }
    if let Some(why) = &refusals.everywhere {
        tracing::info!("No agent will start: {why}");
    }
    if let Ok(Some(damage)) = context.store.damage() {
        tracing::error!("{damage}");
        context.post(&AlertKind::Hold.saying("Nightjar is paused", &damage)).ok();
    }
    true
}
