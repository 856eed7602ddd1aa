//! The commands that tell a worker what to do. With none running, the next one to start obeys.

use anyhow::Result;
use chrono::Local;
use nightjar_model::{ids::RunId, pause::PauseLength, ticket::TicketName};
use nightjar_worker::{Holder, Home, Merges};

use crate::{output, progress, workspace};

pub(crate) async fn run_now(home: &Home, only: Option<&TicketName>) -> Result<()> {
    let control = workspace::control(home)?;
    match home.read_config() {
        Ok(config) => control.run_now(&config, only).await?,
        // A running worker still has its last good settings, and answers for itself.
        Err(_) if Holder::of(home).is_some() => control.request_pickup(only)?,
        Err(error) => return Err(error.into()),
    };
    let what = only.map_or("the ready tickets", |ticket| &ticket.0);
    say(match Holder::of(home) {
        Some(holder) => {
            format!("Asked {holder} to take {what} now. `nightjar queue` says what becomes of it.")
        }
        None => {
            format!("No worker is running. The next one to start takes {what} at once.")
        }
    })
}

pub(crate) fn pause(home: &Home, length: PauseLength) -> Result<()> {
    let end = workspace::control(home)?.pause(&home.read_config().unwrap_or_default(), length)?;
    let end = end.map(|end| end.with_timezone(&Local).format("%a %H:%M").to_string());
    say(format!(
        "Paused until {}. Running work finishes.",
        end.as_deref().unwrap_or("`nightjar resume`")
    ))
}

pub(crate) fn resume(home: &Home) -> Result<()> {
    say(if workspace::control(home)?.resume()? { "Resumed." } else { "Not paused." })
}

pub(crate) fn cancel(home: &Home, id: RunId) -> Result<()> {
    let merges = Merges::new(workspace::open(home)?, home.read_config().unwrap_or_default().into());
    if merges.latest(&[id])?.iter().any(|it| it.state.is_waiting()) {
        merges.cancel(id)?;
        return say(format!(
            "The merge of run {id} is cancelled, with any that were to follow it."
        ));
    }
    workspace::control(home)?.cancel(id)?;
    let when = if Holder::of(home).is_some() { "" } else { " when a worker next starts" };
    let run = workspace::history(home)?.run(id)?;
    let work = if run.is_read_only {
        String::new()
    } else if run.works_on_open_pull() {
        " Its work is kept in Nightjar's clone, and not pushed.".into()
    } else {
        format!(" Its work stays on {}.", run.branch)
    };
    say(format!("Run {id} will be cancelled{when}.{work}"))
}

pub(crate) async fn retry(home: &Home, id: RunId) -> Result<()> {
    let control = workspace::control(home)?;
    let config = home.read_config()?.into();
    say(progress::during("Reading the ticket", control.retry(&config, id)).await?.message)
}

pub(crate) async fn answer(home: &Home, ticket: &TicketName, text: &str) -> Result<()> {
    let control = workspace::control(home)?;
    let config = home.read_config()?;
    let run = control.asker(&config, ticket)?;
    say(control.answer(&config.into(), run.id, text).await?.message)
}

pub(crate) fn dismiss(home: &Home, id: RunId) -> Result<()> {
    workspace::control(home)?.dismiss(id)?;
    say(format!("Run {id} is off the report."))
}

fn say(answer: impl AsRef<str>) -> Result<()> {
    Ok(output::line(output::cell(answer.as_ref()))?)
}
