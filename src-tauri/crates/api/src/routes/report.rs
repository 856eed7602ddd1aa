//! The overview, the morning report, the queue and the coming night.

use axum::{Json, extract::Query};
use chrono::TimeDelta;
use nightjar_model::{
    config::Config,
    lesson::OfferedLesson,
    missed_window::MissedWindow,
    outcomes::{Outcomes, USUAL_WEEKS},
    queue::Queue,
    run::Run,
    ticket::TicketName,
    tonight::{Choice, NightPlan, Tonight},
};
use nightjar_worker::{Lessons, NightPlanner, ReportResult};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::apart;
use crate::{Overview, ProblemLine, error::Answer, state::Scope};

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    /// In the order to act on them.
    to_review: Vec<ReportResult>,
    lessons: Vec<OfferedLesson>,
    /// Those whose pull requests were merged in the last 24 hours.
    merged: Vec<Run>,
    /// The last 24 hours: their runs, oldest first, and when pickup was open.
    runs: Vec<Run>,
    open: Vec<(i64, i64)>,
    /// The working hours among them that were lost.
    lapses: Vec<MissedWindow>,
    max_usd_per_day: f64,
    max_runs_per_day: u32,
}

#[derive(Serialize, TS)]
pub(crate) struct QueueReading {
    #[serde(flatten)]
    queue: Queue,
    /// What in it needs a person.
    problems: Vec<ProblemLine>,
    tonight: NightPlan,
}

#[derive(Deserialize, TS)]
pub(crate) struct NightChoice {
    ticket: TicketName,
    /// `null` gives it its usual place again.
    choice: Option<Choice>,
}

#[derive(Deserialize)]
pub(super) struct Period {
    weeks: Option<u32>,
}

pub(super) async fn overview(Scope(worker): Scope) -> Answer<Overview> {
    Ok(Json(Overview::of(&worker)?))
}

pub(super) async fn morning(scope: Scope) -> Answer<Report> {
    let config = scope.config();
    let history = scope.history();
    let clock = scope.0.context().clock();
    let since = clock.now() - TimeDelta::hours(24);
    let open = config.schedule(|| clock.zone()).openings(since..clock.now());
    Ok(Json(Report {
        to_review: history.results()?,
        lessons: Lessons::new(scope.0.context().clone()).offered(&config)?,
        merged: history.merged_since(since)?,
        runs: history.last_day()?,
        open: open
            .iter()
            .map(|span| (span.start.timestamp_millis(), span.end.timestamp_millis()))
            .collect(),
        lapses: history.missed_windows_since(since)?,
        max_usd_per_day: config.worker.max_usd_per_day.amount(),
        max_runs_per_day: config.worker.max_runs_per_day,
    }))
}

pub(super) async fn outcomes(scope: Scope, Query(period): Query<Period>) -> Answer<Vec<Outcomes>> {
    Ok(Json(scope.history().outcomes(period.weeks.unwrap_or(USUAL_WEEKS))?))
}

/// Reads the queue afresh, in quiet hours too. It changes nothing.
pub(super) async fn queue(scope: Scope) -> Answer<QueueReading> {
    let control = scope.0.control.clone();
    let config = Config::clone(&scope.config());
    with_problems(&scope, async move { control.queue(config).await }).await
}

/// Like `queue`, and records the results that have turned out to be merged or closed.
pub(super) async fn refresh_queue(scope: Scope) -> Answer<QueueReading> {
    let control = scope.0.control.clone();
    let config = Config::clone(&scope.config());
    with_problems(&scope, async move { control.refresh_queue(config).await }).await
}

async fn with_problems(
    scope: &Scope,
    reading: impl Future<Output = Queue> + Send + 'static,
) -> Answer<QueueReading> {
    let mut queue = apart(reading).await?;
    // The worker's own holds are in the overview if they need a person. A usage limit does not.
    let problems = ProblemLine::found_in(&queue);
    scope.0.control.add_holds(&scope.config(), &mut queue).await?;
    let tonight = evening(scope).plan(&scope.config(), &queue)?;
    Ok(Json(QueueReading { queue, problems, tonight }))
}

fn evening(scope: &Scope) -> NightPlanner {
    NightPlanner::new(scope.0.context().clone())
}

/// The evening check, made now. It sends no message.
pub(super) async fn tonight(scope: Scope) -> Answer<Tonight> {
    let config = scope.config();
    let (control, evening) = (scope.0.control.clone(), evening(&scope));
    let checking =
        async move { evening.check(&config, &control.queue(Config::clone(&config)).await).await };
    Ok(Json(apart(checking).await??))
}

pub(super) async fn choose(scope: Scope, Json(request): Json<NightChoice>) -> Answer<()> {
    evening(&scope).choose(&scope.config(), &request.ticket, request.choice).await?;
    Ok(Json(()))
}
