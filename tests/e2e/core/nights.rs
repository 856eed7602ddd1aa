//! Many seeded nights of the real worker and real git, on clocks that the test sets.

use std::{collections::BTreeSet, env, fs, time::Duration};

use chrono::{DateTime, Days, NaiveDate, Timelike};
use chrono_tz::Europe::Berlin;
use nightjar_tests::{
    Value, Workspace, json,
    repository::{DEFAULT_BRANCH, write},
    simulation::Simulation,
    wait_until,
};

use crate::helpers::speak_as_claude;

/// Enough to meet every mishap and a change of the clocks. A release check sets `NIGHTS` higher.
const USUAL_NIGHTS: u64 = 90;

const SEED: u64 = 20_270_104;
const MAX_RUNS: usize = 3;
const DAY_MILLIS: i64 = 86_400_000;

struct World {
    workspace: Workspace,
    worker: Option<Simulation>,
    dice: fastrand::Rng,
    /// One night in this many brings new tickets.
    busy_one_in: u8,
    tickets: BTreeSet<String>,
    /// From when to when the agent was at its usage limit.
    limits: Vec<(i64, i64)>,
    dealt_with: BTreeSet<u64>,
}

impl World {
    fn new(nights: u64) -> Self {
        let mut workspace = Workspace::local();
        workspace.configure(json!({
            "defaults": {"poll_interval": 600},
            "worker": {
                "max_runs_per_day": MAX_RUNS,
                "silence_timeout": "2h",
                "keep_awake": false,
                "schedule": {"active": ["22:00-06:00"], "blocked": ["12:00-13:00"]},
            },
        }));
        speak_as_claude(&mut workspace, r#"touch "work-$NIGHTJAR_RUN"; . "$MARKS/mood"; result 1"#);
        let dice = fastrand::Rng::with_seed(SEED);
        let (tickets, limits, dealt_with) = Default::default();
        let busy_one_in = (nights / 40).clamp(5, 25) as u8;
        Self { workspace, worker: None, dice, busy_one_in, tickets, limits, dealt_with }
    }

    /// Starts the worker if it is not running.
    fn at(&mut self, day: NaiveDate, time: &str) -> &Simulation {
        let time = format!("{day} {time}");
        self.worker.iter().for_each(|worker| worker.jump_to(&time));
        self.worker.get_or_insert_with(|| Simulation::start(&self.workspace, &time))
    }

    fn settle_at(&mut self, day: NaiveDate, time: &str) {
        self.at(day, time).finish_work();
    }

    fn set_mood(&self, script: &str) {
        write(&self.workspace.path("marks/mood"), script);
    }

    fn set_outage(&self, is_down: bool) {
        let mut names = ["remote.git", "away.git"].map(|name| self.workspace.path(name));
        names.rotate_left(usize::from(!is_down));
        fs::rename(&names[0], &names[1]).unwrap();
    }

    fn night(&mut self, day: NaiveDate) {
        let morning = day + Days::new(1);
        let is_busy = self.dice.u8(..self.busy_one_in) == 0;
        for _ in 0..if is_busy { self.dice.u8(1..=4) } else { 0 } {
            let slug = format!("task-{}", self.tickets.len());
            self.workspace.repo.task(&slug, "# Task");
            self.tickets.insert(slug);
        }
        let starts = self.workspace.starts().len();
        self.set_mood("");
        match self.dice.u8(..if is_busy { 9 } else { 30 }) {
            // Asleep all night, or not running.
            0 => {}
            1 => self.worker = None,
            2 => {
                self.set_outage(true);
                self.settle_at(day, "22:00");
                self.set_outage(false);
                self.settle_at(morning, "01:00");
            }
            3 => {
                self.set_mood("exit $NIGHTJAR_RUN");
                self.settle_at(day, "22:00");
            }
            4 => self.usage_limit(day),
            fault @ 5..=7 if is_busy => self.mishap_in_a_run(day, fault),
            _ => self.settle_at(day, "22:00"),
        }
        self.set_mood("");
        self.settle_at(morning, "09:00");
        if self.workspace.starts().len() > starts {
            self.review();
        }
    }

    fn usage_limit(&mut self, day: NaiveDate) {
        let morning = day + Days::new(1);
        let reset = morning.and_hms_opt(7, 0, 0).unwrap().and_local_timezone(Berlin).unwrap();
        self.set_mood(&format!("limit {}", reset.timestamp()));
        let starts = self.workspace.starts().len();
        self.settle_at(day, "22:00");
        if self.workspace.starts().len() > starts {
            let since = self.at(day, "22:30").now();
            self.limits.push((since.timestamp_millis(), reset.timestamp_millis()));
        }
        self.set_mood("");
        self.worker = None;
        self.settle_at(morning, "03:00");
        self.settle_at(morning, "07:00");
    }

    /// A quit, a time-out, or an outage that catches the delivery.
    fn mishap_in_a_run(&mut self, day: NaiveDate, kind: u8) {
        let held = self.workspace.path("marks/held");
        self.set_mood("hold");
        self.at(day, "22:00");
        let worker = self.worker.take().unwrap();
        let is_idle = || worker.worker.status.borrow().working_on.is_empty();
        wait_until("a run, or none", || held.exists() || is_idle());
        self.set_mood("");
        match kind {
            5 => drop(worker),
            6 => {
                worker.stay_awake_for(Duration::from_mins(61));
                worker.finish_work();
            }
            _ => {
                self.set_outage(true);
                self.workspace.release();
                worker.finish_work();
                self.set_outage(false);
            }
        }
        for mark in [held, self.workspace.path("marks/released")] {
            fs::remove_file(mark).ok();
        }
    }

    /// A person merges what was shipped, and retries what failed.
    fn review(&mut self) {
        for run in self.workspace.runs() {
            let id = run["id"].as_u64().unwrap();
            if !self.dealt_with.insert(id) {
                continue;
            }
            match run["status"].as_str().unwrap() {
                "shipped" => self.workspace.repo.merge(run["branch"].as_str().unwrap()),
                "failed" => drop(self.workspace.nightjar(&["retry", &id.to_string()]).ok()),
                other => assert_eq!(other, "deferred"),
            }
        }
    }
}

#[test]
fn simulated_nights_keep_the_promises() {
    let nights = env::var("NIGHTS").map_or(USUAL_NIGHTS, |count| count.parse().unwrap());
    let mut world = World::new(nights);
    let first = NaiveDate::from_ymd_opt(2027, 1, 4).unwrap();
    world.settle_at(first, "09:00");
    first.iter_days().take(nights as usize).for_each(|day| world.night(day));
    for day in (first + Days::new(nights)).iter_days().take(6) {
        world.settle_at(day, "22:30");
        world.review();
    }

    let (runs, repo) = (world.workspace.runs(), &world.workspace.repo);
    let time = |run: &Value, field: &str| run[field].as_i64().unwrap();
    let files = repo.files(DEFAULT_BRANCH);
    for run in &runs {
        let start = time(run, "startedAt");
        assert!(
            run["status"] == "shipped" || run["reason"].is_string(),
            "it ended silently: {run}"
        );
        let was_started = run["agent"].is_string();
        assert_eq!(
            files.contains(&format!("work-{}", run["id"])),
            was_started,
            "work was lost: {run}"
        );
        let in_a_day =
            runs.iter().filter(|it| (0..DAY_MILLIS).contains(&(start - time(it, "startedAt"))));
        assert!(in_a_day.count() <= MAX_RUNS, "over the cap: {run}");
        assert!(
            !world.limits.iter().any(|(from, to)| (*from..*to).contains(&start)),
            "in a limit: {run}"
        );
        // After the window there is only a resumption at 07:00, or a catch-up at 09:00.
        let hour = DateTime::from_timestamp_millis(start).unwrap().with_timezone(&Berlin).hour();
        assert!(!(10..22).contains(&hour), "out of hours: {run}");
    }
    for ticket in &world.tickets {
        let own: Vec<_> = runs.iter().filter(|run| run["taskKey"] == *ticket).collect();
        assert!(own.windows(2).all(|pair| time(pair[0], "endedAt") <= time(pair[1], "startedAt")));
        assert_eq!(own.iter().filter(|run| run["status"] == "shipped").count(), 1, "{own:#?}");
    }
    assert_eq!(repo.fetched(DEFAULT_BRANCH), repo.git(&["rev-parse", "HEAD"]).trim());
    let reasons = runs.iter().map(|run| run["reason"].to_string()).collect::<String>();
    nightjar_tests::assert_has!(reasons, "usage limit", "timed out", "was stopped", "exit code");
}
