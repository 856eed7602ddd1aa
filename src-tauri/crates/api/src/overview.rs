//! The worker at a glance: all that the window's header and the tray show.

use chrono::NaiveTime;
use chrono_tz::Tz;
use nightjar_model::{
    Timestamp,
    help::HelpTopic,
    ids::{RepoName, Revision, RunId, TicketKey},
    request::Request,
    run::{Run, RunStatus, Stage, Step},
    schedule::ScheduleSnapshot,
    start_conditions::StartRefusal,
    status::{NO_SANDBOX_NOTICE, State},
    tonight::NightPlan,
};
use nightjar_worker::{ControlError, Handle, History, SettingsFile};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::ProblemLine;

const RECENT_PULLS: u32 = 5;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    pub state: State,
    pub headline: String,
    /// The morning report in one line. It is empty if nothing waits.
    #[serde(default)]
    pub report_line: String,
    pub paused: bool,
    pub paused_until: Option<i64>,
    /// Why no agent may start, a pause aside.
    pub refusal: Option<String>,
    /// The manual's entry about that.
    #[serde(default)]
    pub refusal_help: Option<HelpTopic>,
    pub schedule: ScheduleSnapshot,
    /// Whether it is reading tickets, recovering or delivering.
    pub looking: bool,
    pub catching_up: bool,
    pub run_now_answer: Option<String>,
    /// Until the first run, if the sandbox is turned off.
    pub sandbox_notice: Option<String>,
    pub running: Vec<RunLine>,
    pub recent_pulls: Vec<RunLine>,
    /// The start of the coming night's plan. `null` until the queue has been read for that night.
    #[serde(default)]
    pub tonight: Option<NightPlan>,
    pub problems: Vec<ProblemLine>,
    /// What a person has asked to have run: all that waits, and all of the last day.
    pub requests: Vec<Request>,
    /// These two change whenever what is stored, or the settings or the organisation, do.
    pub revision: u32,
    pub settings_revision: Option<Revision>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RunLine {
    pub id: RunId,
    pub repo: RepoName,
    pub key: TicketKey,
    pub title: String,
    pub step: Step,
    pub stage: Stage,
    pub started_at: i64,
    pub pr_url: Option<String>,
}

impl Overview {
    pub(crate) fn of(worker: &Handle) -> Result<Self, ControlError> {
        let status = worker.status.borrow().clone();
        let history = History::new(worker.context().clone());
        let running =
            history.unfinished()?.into_iter().filter(|run| run.status == RunStatus::Running);
        let refusal = status.refusal.as_ref().filter(|why| **why != StartRefusal::Paused);
        let at = status.at;
        let zone = status.schedule.timezone;
        let viewer = worker.context().clock().zone();
        let with_zone = |sentence| with_zone(sentence, at, zone, viewer);
        let problems = status.problems.iter().map(|problem| ProblemLine::of(problem, worker));
        let problems = problems.collect::<Result<_, _>>()?;
        Ok(Self {
            state: status.state(),
            headline: with_zone(status.headline()),
            report_line: history.tally()?.to_string(),
            paused: status.is_paused(),
            paused_until: status.paused_until.map(|end| end.timestamp_millis()),
            refusal: refusal.map(|why| with_zone(why.to_string())),
            refusal_help: refusal.map(StartRefusal::help),
            schedule: status.schedule,
            looking: status.is_looking,
            catching_up: status.catching_up,
            run_now_answer: status.run_now_answer,
            sandbox_notice: status.warns_of_no_sandbox.then(|| NO_SANDBOX_NOTICE.into()),
            running: running.map(Into::into).collect(),
            recent_pulls: history.latest_pulls(RECENT_PULLS)?.into_iter().map(Into::into).collect(),
            tonight: status.tonight,
            problems,
            requests: worker.control.requests()?,
            revision: history.revision()?,
            settings_revision: SettingsFile::read(worker.home()).ok().map(|file| {
                Revision::of(&format!("{:?}{:?}", file.revision(), worker.config.borrow().org))
            }),
        })
    }
}

impl From<Run> for RunLine {
    fn from(run: Run) -> Self {
        let started_at = run.started_at.timestamp_millis();
        let Run { id, repo, task_key: key, title, step, stage, pr_url, .. } = run;
        Self { id, repo, key, title, step, stage, started_at, pr_url }
    }
}

/// The worker tells times on the schedule's clock, and ends a sentence with them. This names that
/// clock's zone if the viewer's shows another time.
fn with_zone(sentence: String, at: Timestamp, schedule: Tz, viewer: Tz) -> String {
    let ends_with_time = sentence
        .rsplit(' ')
        .next()
        .is_some_and(|word| NaiveTime::parse_from_str(word, "%H:%M").is_ok());
    let differs =
        at.with_timezone(&schedule).naive_local() != at.with_timezone(&viewer).naive_local();
    if ends_with_time && differs { format!("{sentence} ({schedule})") } else { sentence }
}

#[cfg(test)]
mod tests {
    use chrono_tz::Europe::{Berlin, London, Paris};

    use super::*;

    #[test]
    fn a_time_names_its_zone_if_the_viewers_clock_differs() {
        let at = "2027-01-04T12:00:00Z".parse().unwrap();
        let told = |sentence: &str, viewer| with_zone(sentence.into(), at, Berlin, viewer);
        assert_eq!(told("Quiet until Mon 22:00", London), "Quiet until Mon 22:00 (Europe/Berlin)");
        assert_eq!(told("Quiet until Mon 22:00", Paris), "Quiet until Mon 22:00");
        assert_eq!(told("Paused", London), "Paused");
    }
}
