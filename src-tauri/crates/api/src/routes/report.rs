//! The overview, the morning report and the queue.

use axum::Json;
use chrono::TimeDelta;
use nightjar_model::{lapse::Lapse, queue::Queue, run::Run};
use serde::Serialize;
use ts_rs::TS;

use crate::{Overview, ProblemLine, error::Answer, state::Scope};

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    to_review: Vec<Run>,
    /// Those whose pull requests were merged in the last 24 hours.
    merged: Vec<Run>,
    /// The last 24 hours: their runs, oldest first, and when pickup was open.
    runs: Vec<Run>,
    open: Vec<(i64, i64)>,
    /// The working hours among them that were lost.
    lapses: Vec<Lapse>,
    max_usd_per_day: f64,
    max_runs_per_day: u32,
}

#[derive(Serialize, TS)]
pub(crate) struct QueueReading {
    #[serde(flatten)]
    queue: Queue,
    /// What in it needs a person.
    problems: Vec<ProblemLine>,
}

pub(super) async fn overview(Scope(worker): Scope) -> Answer<Overview> {
    Ok(Json(Overview::of(&worker)?))
}

pub(super) async fn morning(scope: Scope) -> Answer<Report> {
    let (config, history, clock) = (scope.config(), scope.history(), scope.0.context().clock());
    let since = clock.now() - TimeDelta::hours(24);
    let open = config.schedule(|| clock.zone()).openings(since..clock.now());
    Ok(Json(Report {
        to_review: history.to_review()?,
        merged: history.merged_since(since)?,
        runs: history.last_day()?,
        open: open
            .iter()
            .map(|span| (span.start.timestamp_millis(), span.end.timestamp_millis()))
            .collect(),
        lapses: history.lapses_since(since)?,
        max_usd_per_day: config.worker.max_usd_per_day.amount(),
        max_runs_per_day: config.worker.max_runs_per_day,
    }))
}

/// Read afresh, in quiet hours too. It takes nothing and moves no cursor.
pub(super) async fn queue(scope: Scope) -> Answer<QueueReading> {
    let (control, config) = (scope.0.control.clone(), (*scope.config()).clone());
    // Apart from the request, so that leaving the page does not cut a fetch short.
    let reading = tokio::spawn(async move { control.queue(config).await });
    let mut queue = reading.await.map_err(|crash| crate::error::Code::Internal.saying(crash))?;
    // The worker's own holds are in the overview if they need a person. A usage limit does not.
    let problems = ProblemLine::found_in(&queue);
    scope.0.control.add_holds(&scope.config(), &mut queue).await?;
    Ok(Json(QueueReading { queue, problems }))
}
