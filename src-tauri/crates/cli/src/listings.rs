//! `schedule`, `queue` and `runs`. They work whether or not a worker runs, and change no ticket.

use std::io;

use anyhow::{Result, ensure};
use chrono::Local;
use console::Style;
use nightjar_model::{
    Timestamp,
    queue::Queue,
    request::{Request, RequestKind, RequestOutcome},
    run::{Run, RunStatus},
    text::clip,
};
use nightjar_worker::{Clock, Home, RunFilter, SystemClock};
use serde::Serialize;

use crate::{
    explain,
    output::{self, cell, styled},
    shared_args::Format,
    workspace,
};

const RUNS_FOR_PEOPLE: u32 = 20;

pub(crate) fn schedule(home: &Home, at: Option<Timestamp>, format: Format) -> Result<()> {
    let at = at.unwrap_or_else(|| SystemClock.now());
    let schedule = home.read_config()?.schedule(|| SystemClock.zone());
    let is_for_tickets = |it: &Request| matches!(it.kind, RequestKind::Queue | RequestKind::Ticket);
    let is_asked = home.run_now_marker().is_file()
        || (workspace::control(home)?.requests()?.iter())
            .any(|it| is_for_tickets(it) && it.outcome == RequestOutcome::Waiting);
    let snapshot = schedule.snapshot(at, is_asked);
    if format.json {
        return Ok(output::json(&snapshot)?);
    }
    let pending = snapshot.manual_requested.then(|| "Run now    asked for, and pending".to_owned());
    Ok(snapshot.describe(at).into_iter().chain(pending).try_for_each(output::line)?)
}

pub(crate) async fn queue(home: &Home, format: Format) -> Result<()> {
    #[derive(Serialize)]
    struct Listing {
        #[serde(flatten)]
        queue: Queue,
        requests: Vec<Request>,
    }
    let config = home.read_config()?;
    let control = workspace::control(home)?;
    let refusal = control.refusal(&config).await?;
    let mut queue = control.queue(config.clone()).await;
    let unread: Vec<_> =
        queue.held.iter().map(|it| format!("{}: {}", it.repo, it.reason)).collect();
    control.add_holds(&config, &mut queue).await?;
    let requests = control.requests()?;
    if format.json {
        output::json(&Listing { queue, requests })?;
    } else {
        print_queue(&queue)?;
        print_requests(&requests)?;
        refusal
            .iter()
            .try_for_each(|why| output::line(format_args!("No agent will start: {why}")))?;
    }
    ensure!(unread.is_empty(), "the queue is not complete. {}", unread.join("; "));
    Ok(())
}

fn print_requests(requests: &[Request]) -> io::Result<()> {
    if requests.is_empty() {
        return Ok(());
    }
    output::heading("Asked for")?;
    output::table(requests.iter().map(|it| {
        let outcome = match &it.outcome {
            RequestOutcome::Waiting => "waiting".into(),
            RequestOutcome::Started { run } => format!("started as run {run}"),
            RequestOutcome::Done => "taken".into(),
            RequestOutcome::Refused { reason } => format!("not started: {reason}"),
        };
        [cell(clip(&it.title, 60)), cell(outcome)]
    }))
}

pub(crate) fn print_queue(queue: &Queue) -> io::Result<()> {
    let dim = Style::new().dim();
    if !queue.ready.is_empty() {
        output::heading("Ready, in pickup order")?;
        output::table(queue.ready.iter().map(|it| {
            [
                styled(&it.repo, &dim),
                cell(it.key.label()),
                cell(clip(&it.title, 60)),
                styled(
                    it.stacks_on
                        .as_ref()
                        .map(|blocker| format!("builds on {}", blocker.label()))
                        .or(it.reason.clone())
                        .unwrap_or_default(),
                    &dim,
                ),
            ]
        }))?;
    } else if queue.held.is_empty() {
        output::line("No ticket is ready: no available tasks.")?;
    }
    if !queue.waiting.is_empty() {
        output::heading("Waiting")?;
        output::table(queue.waiting.iter().map(|it| {
            let title = clip(it.title.as_deref().unwrap_or_default(), 40);
            [styled(&it.repo, &dim), cell(it.key.label()), cell(title), cell(&it.reason)]
        }))?;
    }
    if !queue.chores.is_empty() {
        output::heading("Needs you")?;
        output::table(
            queue.chores.iter().map(|it| [styled(&it.repo, &dim), cell(&it.key), cell(&it.detail)]),
        )?;
    }
    if !queue.held.is_empty() {
        output::heading("Held")?;
        let red = Style::new().red();
        output::table(queue.held.iter().flat_map(|it| {
            [[styled(&it.repo, &red), cell(&it.reason)], [String::new(), explain::pointer(it.help)]]
        }))?;
    }
    Ok(())
}

pub(crate) fn runs(
    home: &Home,
    limit: Option<u32>,
    search: Option<String>,
    format: Format,
) -> Result<()> {
    #[derive(Serialize)]
    struct Listing {
        runs: Vec<Run>,
        total: u32,
    }
    let limit = limit.or((!format.json).then_some(RUNS_FOR_PEOPLE));
    let filter = RunFilter { limit, search: search.unwrap_or_default(), ..RunFilter::default() };
    let (runs, total) = workspace::history(home)?.runs(&filter)?;
    if format.json {
        output::json(&Listing { runs, total })?;
    } else if total == 0 && !filter.search.is_empty() {
        output::line("No run matches.")?;
    } else if total == 0 {
        output::line("No runs yet. `nightjar queue` shows what is ready.")?;
    } else {
        print_runs(&runs)?;
        if runs.len() < total as usize {
            output::line(format_args!(
                "The newest {} of {total}. --limit shows more.",
                runs.len()
            ))?;
        }
    }
    Ok(())
}

fn print_runs(runs: &[Run]) -> io::Result<()> {
    let header = ["RUN", "STARTED", "REPO", "TICKET", "STATUS", "COST", "RESULT"];
    let rows = runs.iter().map(|run| {
        [
            cell(run.id),
            cell(run.started_at.with_timezone(&Local).format("%b %-d %H:%M")),
            cell(match &run.runner {
                Some(runner) => format!("{} on {}", run.repo, runner.name),
                None => run.repo.to_string(),
            }),
            cell(match run.kind {
                kind if kind.policy().takes_ticket => clip(&run.task_key.label(), 40),
                kind => format!("{} ({kind})", clip(&run.task_key.label(), 40)),
            }),
            styled(run.status, &colour_of(run.status)),
            run.usage.cost_in_words().unwrap_or_else(|| "unknown".into()),
            cell(run.result() + &findings_in_brief(run) + &together_in_brief(run)),
        ]
    });
    output::table([header.map(|name| styled(name, &Style::new().dim()))].into_iter().chain(rows))
}

fn findings_in_brief(run: &Run) -> String {
    let Some(first) = run.findings.first() else { return String::new() };
    let draft = if first.blocking { "not ready: " } else { "" };
    let more = if run.findings.len() > 1 {
        format!(", and {} more", run.findings.len() - 1)
    } else {
        String::new()
    };
    format!(" ({draft}{}{more})", first.title.to_lowercase())
}

fn together_in_brief(run: &Run) -> String {
    let stack = run.stacked_on.as_ref().filter(|_| run.merged_at.is_none());
    let mut parts = Vec::from_iter(stack.map(|it| format!("builds on {}", it.blocker.key.label())));
    if let Some(together) = &run.together {
        parts.extend(together.place.map(|place| format!("number {place} to merge")));
        parts.extend(together.clashes.iter().map(|it| format!("clashes with {}", it.key.label())));
        parts.extend(together.remark.clone().filter(|_| together.place.is_none()));
    }
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join("; ")) }
}

fn colour_of(status: RunStatus) -> Style {
    match status {
        RunStatus::Shipped | RunStatus::Sliced | RunStatus::Reported => Style::new().green(),
        RunStatus::Running => Style::new().cyan(),
        RunStatus::Waiting | RunStatus::Asked | RunStatus::Deferred => Style::new().yellow(),
        RunStatus::Failed => Style::new().red(),
        RunStatus::Cancelled => Style::new().dim(),
    }
}
