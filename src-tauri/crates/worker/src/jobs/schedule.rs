//! When scheduled jobs, which are automations and estimations, are due.

use chrono::TimeDelta;
use chrono_tz::Tz;
use nightjar_model::{
    Timestamp,
    config::{Config, JobKind, ScheduledJob},
    ids::{Name, RepoName, TicketKey},
    recurrence::Recurrence,
    request::{RequestId, RequestKind, RequestOutcome},
    run::Run,
};
use nightjar_store::{JobSchedule, StoreError};
use serde::Serialize;
use ts_rs::TS;

use crate::context::Context;

/// A last start that lies further ahead than this was timed by a clock that was wrong.
const CLOCK_ERROR: TimeDelta = TimeDelta::days(1);

/// An automation or an estimation: its settings, and how it stands.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ScheduledJobStatus {
    pub id: TicketKey,
    /// An automation has the one, and an estimation the other.
    pub prompt: Option<String>,
    pub query: Option<String>,
    /// With one, the prompt is its input.
    pub workflow: Option<Name>,
    pub interval: Option<String>,
    pub cron: Option<String>,
    /// Either of them, in words.
    pub when: String,
    pub repo: Option<RepoName>,
    pub agent: Vec<String>,
    pub enabled: bool,
    /// In the past if it is due.
    pub next_at: Option<i64>,
    /// Why it last started nothing.
    pub skipped: Option<String>,
    pub last_run: Option<Run>,
}

/// Brings what is stored of the jobs in line with the settings, so that no edit makes one due.
pub(crate) fn follow_settings(context: &Context, config: &Config) -> Result<(), StoreError> {
    let store = &context.store;
    let now = context.clock.now();
    let known = store.job_schedules()?;
    let zone = config.schedule(|| context.clock.zone()).zone;
    let is_gone = |it: &&JobSchedule| {
        !it.is_removed && config.scheduled_jobs().all(|one| one.id != it.scheduled_job)
    };
    let gone: Vec<_> = known.iter().filter(is_gone).collect();
    for scheduled_job in config.scheduled_jobs() {
        let timing = timing_of(config, scheduled_job);
        let before = known.iter().find(|it| it.scheduled_job == scheduled_job.id);
        let is_due_after =
            |last| scheduled_job.recurrence.after(last, zone).is_some_and(|next| next <= now);
        let counts_from = match before {
            Some(before) if before.timing.as_ref() == Some(&timing) => continue,
            // Nothing says that it was edited, so a run that was missed is still made.
            Some(JobSchedule { timing: None, is_removed: false, at: Some(last), .. }) => {
                Some(*last)
            }
            Some(before) => before.at.filter(|last| !is_due_after(*last)).or(Some(now)),
            // A new interval is due at once, unless it may be one that was only renamed.
            None if gone.is_empty() && matches!(scheduled_job.recurrence, Recurrence::Every(_)) => {
                None
            }
            None => Some(now),
        };
        store.set_timing(&scheduled_job.id, &timing, counts_from)?;
    }
    for JobSchedule { scheduled_job, .. } in gone {
        let removed = RequestOutcome::refused("the automation has been removed");
        store.answer_request(RequestKind::Automation, scheduled_job.as_str(), &removed)?;
        store.forget_scheduled_job(scheduled_job)?;
    }
    Ok(())
}

/// All in the settings that decides when a job is due. The machine's own zone is no setting.
fn timing_of(config: &Config, scheduled_job: &ScheduledJob) -> String {
    let zone = config.schedule(|| Tz::UTC).zone;
    format!(
        "{} in {zone}, {}",
        scheduled_job.recurrence,
        if scheduled_job.is_enabled { "on" } else { "off" }
    )
}

/// Has a job started now, even one that is turned off. A run of it that is under way is the answer.
pub(crate) fn request_start(
    context: &Context,
    config: &Config,
    scheduled_job: &TicketKey,
) -> Result<RequestId, StoreError> {
    follow_settings(context, config)?;
    let request = context.store.add_request(
        RequestKind::Automation,
        scheduled_job.as_str(),
        context.clock.now(),
    )?;
    match context.store.latest_run_of(scheduled_job)?.filter(Run::is_under_way) {
        Some(run) => {
            let outcome = RequestOutcome::Started { run: run.id };
            context.store.answer_request(
                RequestKind::Automation,
                scheduled_job.as_str(),
                &outcome,
            )?
        }
        None => context.store.set_requested(scheduled_job, true)?,
    }
    Ok(request)
}

/// A time that has passed means that it is due.
pub(crate) fn next_due(
    context: &Context,
    config: &Config,
    scheduled_job: &ScheduledJob,
) -> Result<Option<Timestamp>, StoreError> {
    let Some(job_schedule) =
        context.store.job_schedule(&scheduled_job.id)?.filter(|it| !it.is_removed)
    else {
        return Ok(None);
    };
    let now = context.clock.now();
    let last = match job_schedule.at {
        _ if job_schedule.is_requested => return Ok(Some(now)),
        _ if !scheduled_job.is_enabled => return Ok(None),
        None => return Ok(Some(now)),
        Some(last) if last < now + CLOCK_ERROR => last,
        Some(_) => context.store.set_started(&scheduled_job.id, now, None).map(|()| now)?,
    };
    Ok(scheduled_job.recurrence.after(last, config.schedule(|| context.clock.zone()).zone))
}

pub(crate) fn statuses(
    context: &Context,
    config: &Config,
) -> Result<Vec<ScheduledJobStatus>, StoreError> {
    follow_settings(context, config)?;
    let status = |scheduled_job: &ScheduledJob| {
        let job_schedule = context.store.job_schedule(&scheduled_job.id)?;
        let is_its_own = |run: &Run| job_schedule.iter().all(|it| it.after_run < run.id);
        let (prompt, workflow, query) = match scheduled_job.job.clone() {
            JobKind::Automation { prompt, workflow } => (Some(prompt), workflow, None),
            JobKind::Estimation { query } => (None, None, Some(query)),
        };
        let written = scheduled_job.recurrence.to_string();
        let is_cron = matches!(scheduled_job.recurrence, Recurrence::Cron(_));
        Ok(ScheduledJobStatus {
            id: scheduled_job.id.clone(),
            prompt,
            workflow,
            query,
            interval: (!is_cron).then(|| written.clone()),
            cron: is_cron.then_some(written),
            when: scheduled_job.recurrence.in_words(),
            repo: scheduled_job.repo.clone(),
            agent: scheduled_job.agent.clone().unwrap_or_default(),
            enabled: scheduled_job.is_enabled,
            next_at: next_due(context, config, scheduled_job)?.map(|at| at.timestamp_millis()),
            last_run: context.store.latest_run_of(&scheduled_job.id)?.filter(is_its_own),
            skipped: job_schedule.and_then(|it| it.skipped),
        })
    };
    config.scheduled_jobs().map(status).collect()
}
