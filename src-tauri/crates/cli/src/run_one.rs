//! `run`: one named ticket, now.

use std::{io, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use console::Style;
use nightjar_model::{
    ids::RunId,
    request::{RequestId, RequestOutcome},
    run::RunStatus,
    text::printable,
    ticket::{Ticket, TicketName},
};
use nightjar_worker::{Holder, Home, Mode, Preview, StopSignals, Worker, logging};

use crate::{
    explain, logs,
    output::{self, cell, styled},
    progress, workspace,
};

const LOOK_INTERVAL: Duration = Duration::from_millis(100);
const READING: &str = "Reading the ticket";

pub(crate) async fn preview(home: &Home, name: &TicketName) -> Result<()> {
    let config = home.read_config()?;
    let control = workspace::control(home)?;
    let Preview { ticket, route, base, branch, agent, model, checks, prompt } =
        progress::during(READING, control.preview(config, name)).await?;
    output::heading(&cell(format_args!("{} · {}", ticket.key.label(), ticket.title)))?;
    let facts = [
        ("Repository", format!("{}, because {route}", ticket.repo)),
        ("Branch", format!("{branch}, from {base}")),
        ("Agent", model.map_or(agent.clone(), |model| format!("{agent}, with {model}"))),
        ("Checks", if checks.is_empty() { "none".into() } else { checks.join(", ") }),
    ];
    output::table(facts.map(|(name, fact)| [styled(name, &Style::new().dim()), cell(fact)]))?;
    output::heading("Prompt")?;
    Ok(output::line(printable(prompt.trim_end()))?)
}

/// Succeeds only if the ticket is shipped.
pub(crate) async fn run(home: &Home, name: &TicketName) -> Result<()> {
    let ticket = find(home, name).await?;
    if Holder::of(home).is_some() {
        return watch(home, &ticket, request(home, &ticket).await?).await;
    }
    let mut signals = StopSignals::listen()?;
    let worker = Worker::new(workspace::open_to_work(home)?, "nightjar run", Mode::Once).await?;
    let handle = worker.handle();
    let request = request(home, &ticket).await?;
    logging::start(home, io::sink, false);
    let impatience = async {
        signals.next().await;
        handle.stop();
        signals.next().await;
    };
    tokio::select! {
        (worked, watched) = async { tokio::join!(nightjar_api::work(worker), watch(home, &ticket, request)) } => worked.map(|()| watched)?,
        () = impatience => bail!("stopped at once. The next start recovers any unfinished run"),
    }
}

async fn find(home: &Home, name: &TicketName) -> Result<Ticket> {
    let config = home.read_config()?;
    let control = workspace::control(home)?;
    Ok(progress::during(READING, control.ticket_to_run(config, name)).await?)
}

async fn request(home: &Home, ticket: &Ticket) -> Result<RequestId> {
    Ok(workspace::control(home)?
        .run_now(&home.read_config()?, Some(&TicketName::of(ticket)))
        .await?)
}

async fn watch(home: &Home, ticket: &Ticket, request: RequestId) -> Result<()> {
    let id = progress::during(
        "Waiting for the worker to take it",
        started(home, &ticket.key.label(), request),
    )
    .await?;
    logs::print(home, id, true).await?;
    let history = workspace::history(home)?;
    let run = history.run(id)?;
    if let Some(question) = &run.question {
        bail!(
            "run {id} has a question: {question}\nAnswer it with `nightjar answer {}:{} TEXT`",
            run.repo,
            run.task_key
        );
    }
    ensure!(
        matches!(run.status, RunStatus::Shipped | RunStatus::Sliced),
        "run {id} is {}: {}{}",
        run.status,
        run.result(),
        history
            .help(&run)?
            .map(|topic| format!("\n{}", explain::pointer(topic)))
            .unwrap_or_default()
    );
    Ok(())
}

async fn started(home: &Home, name: &str, id: RequestId) -> Result<RunId> {
    let control = workspace::control(home)?;
    loop {
        // Asked first, so that a run which begins meanwhile is not missed.
        let has_worker = Holder::of(home).is_some();
        let request = control.request(id)?.context("the request is no longer stored")?;
        match &request.outcome {
            RequestOutcome::Started { run } => return Ok(*run),
            RequestOutcome::Refused { reason } => bail!("{name} cannot be started: {reason}"),
            _ if has_worker => tokio::time::sleep(LOOK_INTERVAL).await,
            _ => control.withdraw(&request, "the worker stopped before it took the ticket")?,
        }
    }
}
