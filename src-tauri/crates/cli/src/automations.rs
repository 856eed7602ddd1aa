//! `automations`.

use anyhow::Result;
use chrono::{DateTime, Local, Utc};
use console::Style;
use nightjar_worker::{Holder, Home, ScheduledJobStatus};
use serde_json::json;

use crate::{
    output::{self, cell, styled},
    shared_args::Format,
    workspace,
};

pub(crate) fn list(home: &Home, format: Format) -> Result<()> {
    let all = workspace::control(home)?.scheduled_jobs(&home.read_config()?)?;
    if format.json {
        return Ok(output::json(&json!({"automations": all}))?);
    }
    if all.is_empty() {
        return Ok(output::line(
            "There are none. Add one in the app, or under [[automations]] in workspace.toml.",
        )?);
    }
    let row = |it: &ScheduledJobStatus| {
        let next = match it.next_at.and_then(DateTime::from_timestamp_millis) {
            Some(at) if at <= Utc::now() => "due".into(),
            Some(at) => at.with_timezone(&Local).format("%a %b %-d %H:%M").to_string(),
            None => "off".into(),
        };
        let last = it.last_run.as_ref().map(|run| format!("{}: {}", run.status, run.result()));
        [
            cell(&it.id),
            cell(&it.when),
            next,
            cell(
                it.skipped
                    .as_ref()
                    .map(|why| format!("skipped: {why}"))
                    .or(last)
                    .unwrap_or_default(),
            ),
        ]
    };
    let header = ["ID", "WHEN", "NEXT", "LAST"].map(|name| styled(name, &Style::new().dim()));
    Ok(output::table([header].into_iter().chain(all.iter().map(row)))?)
}

pub(crate) async fn run(home: &Home, id: &str) -> Result<()> {
    workspace::control(home)?.run_scheduled_job(&home.read_config()?, id).await?;
    Ok(output::line(cell(match Holder::of(home) {
        Some(holder) => format!("Asked {holder} to run {id} now."),
        None => format!("No worker is running. The next one to start runs {id} at once."),
    }))?)
}
