//! Having an agent do a stage of a run: the first of the list that can, within the budget.

use chrono::TimeDelta;
use futures_util::{FutureExt, future::BoxFuture};
use nightjar_agents::{
    AgentError, Conversation, Finished, Progress, ToolServer, Turn, TurnEnd, TurnReport,
    driver_for, take_usage_left_in,
};
use nightjar_model::{
    config::Protocol,
    gate::{Refusal, Rest, RestCause},
    notice::NoticeKind,
    run::{Run, RunKind, Step},
    team::{Hand, Member},
};

use super::{Claimed, Shortfall, Stop};
use crate::{
    StoreError, error::WorkError, gate::Installed, project::Project, store::NewSession,
    team::Allowance, transcript::Transcript,
};

/// For a usage limit whose reset the agent does not tell.
const UNKNOWN_RESET: TimeDelta = TimeDelta::hours(1);
/// The longest limits are weekly.
const LONGEST_RESET: TimeDelta = TimeDelta::days(8);
/// A login, a balance or a version may be mended without Nightjar being told.
const REST_FOR_A_PERSON: TimeDelta = TimeDelta::hours(4);
/// It doubles with each outage in a row, because every try counts against the day's runs.
const FIRST_OUTAGE_REST: TimeDelta = TimeDelta::minutes(10);
const MOST_DOUBLINGS: u32 = 4;
/// This many in a row may be the machine's own network, so a person is told.
const OUTAGES_BEFORE_NOTICE: u32 = 3;
const LEAST_BUDGET_USD: f64 = 0.0001;

pub(super) struct Assignment<'a> {
    pub stage: &'a str,
    pub prompt: String,
    /// In place of `prompt`, if the run's own conversation can go on.
    pub news: Option<String>,
}

pub(super) struct Budget {
    usd: f64,
    /// What it means for the run if this is spent.
    when_spent: Shortfall,
}

pub(super) async fn run(
    claimed: &Claimed,
    mut assignment: Assignment<'_>,
    stop: &Stop,
    transcript: &mut Transcript,
) -> Result<Finished, Shortfall> {
    let (project, context) = (&claimed.project, &claimed.project.context);
    context.set_step(claimed.run.id, Step::Agent)?;
    let hand = context.store.member(claimed.run.id)?.map(|it| it.charge.hand).unwrap_or_default();
    let mut resumed = assignment.news.as_ref().map(|_| claimed.run.id).or(claimed.run.parent);
    loop {
        stop.check()?;
        let (budget, installed) = (budget(claimed)?, next_agent(project, &hand)?);
        let name = installed.agent.name.clone();
        let conversation =
            resumed.map(|run| context.store.conversation(run, &name)).transpose()?.flatten();
        let stopped = stop.wanted().shared();
        let TurnReport { end, usage, .. } = converse(
            claimed,
            installed,
            &assignment,
            conversation.as_ref(),
            budget.usd,
            stopped.clone().map(drop).boxed(),
            transcript,
        )
        .await?;
        if !matches!(end, TurnEnd::Failed(AgentError::Outage(_))) {
            context.store.forget_outages(&name)?;
        }
        let error = match end {
            TurnEnd::Finished(finished) => return Ok(finished),
            TurnEnd::Stopped => return Err(stopped.await),
            TurnEnd::Failed(AgentError::OverBudget) => return Err(budget.when_spent),
            TurnEnd::Failed(error) => error,
        };
        if rest_after(project, &name, &error)? {
            transcript.note(format!("{name} cannot go on: {error}"));
            assignment.prompt +=
                "\n\nAnother agent began this and had to stop. Look at what it left.\n";
            continue;
        }
        match error {
            AgentError::Exited(_) | AgentError::Reported(_) | AgentError::NoResult
                if conversation.is_some() && usage.output_tokens.unwrap_or_default() == 0 =>
            {
                transcript.note(format!(
                    "The earlier conversation cannot be resumed, so a new one begins ({error})"
                ));
                resumed = None;
            }
            _ => return Err(Shortfall::Failed(error.to_string())),
        }
    }
}

/// Has `agent` rest if `error` is its own or its vendor's, and not the ticket's. Returns whether so.
fn rest_after(project: &Project, agent: &str, error: &AgentError) -> Result<bool, Shortfall> {
    let (context, now) = (&project.context, project.context.clock.now());
    let for_a_person = |cause, news| (cause, now + REST_FOR_A_PERSON, Some(news));
    let (cause, until, news) = match error {
        AgentError::LoggedOut(_) => for_a_person(RestCause::LoggedOut, "is logged out"),
        AgentError::NoCredit(_) => for_a_person(RestCause::NoCredit, "has no credit left"),
        AgentError::TooOld(_) => for_a_person(RestCause::TooOld, "needs an update"),
        AgentError::Limited { until, .. } => {
            let reset = until.filter(|reset| now < *reset).unwrap_or(now + UNKNOWN_RESET);
            (RestCause::UsageLimit, reset.min(now + LONGEST_RESET), None)
        }
        AgentError::Outage(_) => {
            let in_a_row = context.store.count_outage(agent)?;
            let length = FIRST_OUTAGE_REST * (1 << in_a_row.saturating_sub(1).min(MOST_DOUBLINGS));
            let news = (in_a_row == OUTAGES_BEFORE_NOTICE).then_some("cannot reach its service");
            (RestCause::Outage, now + length, news)
        }
        _ => return Ok(false),
    };
    let rest = Rest { agent: agent.to_owned(), cause, until };
    if let Some(news) = news {
        let why = rest.refusal(project.config.schedule(|| context.clock.zone()).zone);
        context.post(&NoticeKind::Hold.saying(&format!("{agent} {news}"), &why.to_string()))?;
    }
    context.store.rest(&rest)?;
    Ok(true)
}

/// Counts what the agent of `run` had reported, and a worker that died had not stored yet.
pub(super) fn recover_usage(project: &Project, run: &Run) -> Result<(), StoreError> {
    let usage = take_usage_left_in(&project.places(&run.branch).scratch());
    project.context.store.add_late_usage(run.id, usage)
}

/// The first that is not resting, or else the one that is back first.
pub(super) fn readiest(
    Project { context, config, repo, .. }: &Project,
    hand: &Hand,
) -> Result<Installed, WorkError> {
    let agents = config.agents_of(hand, repo);
    let programs: Vec<_> = agents.iter().map(|agent| agent.command.program.clone()).collect();
    let readiest = context
        .installed(agents)?
        .into_iter()
        .min_by_key(|agent| agent.rest.as_ref().map(|rest| rest.until));
    readiest.ok_or_else(|| match hand {
        Hand::Employee(name) if programs.is_empty() => WorkError::EmployeeLeft(name.clone()),
        _ => WorkError::NoAgent(programs.join(", ")),
    })
}

fn next_agent(project: &Project, hand: &Hand) -> Result<Installed, Shortfall> {
    let zone = project.config.schedule(|| project.context.clock.zone()).zone;
    match readiest(project, hand)? {
        Installed { rest: Some(rest), .. } => {
            Err(Shortfall::Deferred(rest.refusal(zone).to_string()))
        }
        ready => Ok(ready),
    }
}

/// What is left to the run or to the day, whichever is less.
pub(super) fn budget(claimed: &Claimed) -> Result<Budget, Shortfall> {
    let (context, caps) = (&claimed.project.context, &claimed.project.config.worker);
    let day_cap = caps.max_usd_per_day.amount();
    let Allowance { usd: of_run, when_spent } =
        context.allowance(&claimed.project.config, &claimed.run)?;
    let of_day = day_cap - context.store.spending(context.clock.now())?.usd;
    let when_spent = if of_day < of_run {
        Shortfall::Deferred(Refusal::SpendCap(day_cap).to_string())
    } else {
        Shortfall::Failed(when_spent)
    };
    match of_run.min(of_day) {
        usd if usd <= 0.0 => Err(when_spent),
        usd => Ok(Budget { usd: usd.max(LEAST_BUDGET_USD), when_spent }),
    }
}

async fn converse(
    claimed: &Claimed,
    Installed { agent, program, .. }: Installed,
    assignment: &Assignment<'_>,
    conversation: Option<&Conversation>,
    budget_usd: f64,
    stop: BoxFuture<'_, ()>,
    transcript: &mut Transcript,
) -> Result<TurnReport, Shortfall> {
    let Claimed { run, project, worktree, .. } = claimed;
    let (context, store) = (&project.context, &project.context.store);
    let before = store.last_billing(&agent.name)?;
    let driver = driver_for(agent.protocol);
    let login = driver.login(&*worktree.workspace, agent, program, &project.user, before).await;
    let (agent, billing, stage) = (&login.agent.name, login.billing, assignment.stage);
    let paid = billing.map(|billing| format!(", {billing}")).unwrap_or_default();
    let walls = if run.sandboxed { "in a sandbox" } else { "with no sandbox" };
    transcript.note(format!("Starting {agent} ({}) {walls}{paid}", login.program.display()));
    login.caveat().into_iter().for_each(|caveat| transcript.note(caveat));
    login.problem.into_iter().for_each(|trouble| transcript.note(trouble));

    let id = store
        .start_session(&NewSession { run: run.id, stage, agent, billing }, context.clock.now())?;
    let (member, url) = (store.member(run.id)?, context.tools_url());
    let (pass, staff) = (
        context.passes.issue(run.id, &worktree.places),
        member.as_ref().filter(|it| Member::is_staff(it)),
    );
    let tools =
        url.as_deref().filter(|_| staff.is_some() || login.agent.protocol == Protocol::Custom);
    let employee = member.as_ref().and_then(|it| Some(it.employee.as_ref()?.as_str()));
    let turn = Turn {
        login: &login,
        worktree: worktree.path(),
        scratch: &worktree.places.scratch(),
        prompt: assignment
            .news
            .as_ref()
            .filter(|_| conversation.is_some())
            .unwrap_or(&assignment.prompt),
        task: &run.task_key,
        run: run.id,
        stage,
        is_review: stage == RunKind::Reviewer.stage(),
        conversation,
        budget_usd,
        effort: member.as_ref().and_then(|it| it.charge.effort),
        tools: tools.map(|url| ToolServer { url, token: pass.token(), employee }),
        silence_limit: project.config.worker.silence_timeout,
        clock: &*context.clock,
        mask: &|line| context.credentials.mask(line).replace(pass.token(), "[the session's token]"),
    };
    let mut on_progress = |progress| match progress {
        Progress::Event(event) => transcript.record(event),
        // It is written again at the end, where an error is heeded.
        Progress::Usage(usage) => drop(store.set_usage(id, usage)),
    };
    let report = driver.run(&*worktree.workspace, turn, &mut on_progress, stop).await;
    store.end_session(id, &report, context.clock.now())?;
    Ok(report)
}
