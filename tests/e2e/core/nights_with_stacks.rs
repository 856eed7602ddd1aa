//! Seeded nights on a forge, with chains of tickets, questions and the evening check.

use std::env;

use chrono::{Days, NaiveDate};
use nightjar_tests::{
    Workspace,
    doubles::{Chat, ChatKind, Double},
    forge_fixture::ForgeFixture,
    json,
    repository::DEFAULT_BRANCH,
    simulation::Simulation,
    wait_until,
};

use crate::helpers::{ASK, alert_channel, github};

/// The clocks go forward after the fourth. A release check sets `NIGHTS`, and has a tenth of those.
const USUAL_NIGHTS: u64 = 6;
const SEED: u64 = 20_270_324;

struct World {
    worker: Option<Simulation>,
    workspace: Workspace,
    github: Double,
    dice: fastrand::Rng,
    tickets: Vec<String>,
    evenings_awake: usize,
    evenings_asleep: usize,
}

impl World {
    /// Starts the worker if it is not running.
    fn settle_at(&mut self, day: NaiveDate, time: &str) {
        let time = format!("{day} {time}");
        let worker = self.worker.get_or_insert_with(|| Simulation::start(&self.workspace, &time));
        worker.jump_to(&time);
        worker.finish_work();
    }

    /// Up to three tickets, of which each depends on the one before, and some raise a question.
    fn add_chain(&mut self) {
        let mut blocker = String::new();
        for _ in 0..self.dice.u8(..=3) {
            let slug = format!("task-{}", self.tickets.len());
            let title = if self.dice.u8(..4) == 0 { "VAGUE" } else { "Plain" };
            self.workspace.repo.task(&slug, &format!("# {title}\n\n{blocker}"));
            blocker = format!("Depends on {slug}\n");
            self.tickets.push(slug);
        }
    }

    fn night(&mut self, day: NaiveDate, phone: &Chat) {
        let mishap = self.dice.u8(..4);
        if mishap == 0 {
            self.evenings_asleep += 1;
        } else {
            self.settle_at(day, if mishap == 1 { "21:50" } else { "21:00" });
            self.evenings_awake += 1;
            wait_until("the evening's message", || evenings(phone) >= self.evenings_awake);
        }
        if mishap == 2 {
            self.worker = None;
            self.settle_at(day, "21:30");
        }
        self.settle_at(day, "22:10");
        self.settle_at(day + Days::new(1), "08:00");
        assert_eq!(evenings(phone), self.evenings_awake, "on {day}");
    }

    /// A person answers every question, and squashes the pull requests that target the trunk.
    fn morning(&mut self, day: NaiveDate) {
        for run in self.workspace.runs() {
            if run["status"] == "asked" && run["answer"].is_null() {
                self.workspace
                    .nightjar(&["answer", run["taskKey"].as_str().unwrap(), "AZURE"])
                    .ok();
            }
        }
        let repo = &self.workspace.repo;
        let pulls = self.github.world().pulls.clone();
        for (pull, number) in pulls.iter().zip(1..) {
            if pull["state"] == "open" && pull["base"]["ref"] == DEFAULT_BRANCH {
                let branch = pull["head"]["ref"].as_str().unwrap();
                let range = format!("{}...{}", repo.fetched(DEFAULT_BRANCH), repo.fetched(branch));
                let shown = repo.git(&["diff", "--name-only", &range, "--", ":!backlog"]);
                assert_eq!(format!("feature/{}", shown.trim()), branch);
                self.github.merge_pull(number);
            }
        }
        repo.git(&["merge", "--ff-only", &repo.fetched(DEFAULT_BRANCH)]);
        self.settle_at(day, "10:00");
    }
}

fn evenings(phone: &Chat) -> usize {
    phone.texts().iter().filter(|text| text.starts_with("Tonight")).count()
}

#[test]
fn simulated_nights_land_every_chain_and_tell_of_each_evening_once() {
    let nights =
        env::var("NIGHTS").map_or(USUAL_NIGHTS, |count| count.parse::<u64>().unwrap() / 10);
    let ((github, mut workspace), phone) = (github(), Chat::start(ChatKind::Slack));
    let channel = alert_channel(&mut workspace, "slack", &phone.address);
    workspace.configure(json!({
        "alerts": [channel],
        "defaults": {"poll_interval": 600},
        "worker": {"keep_awake": false, "schedule": {"active": ["22:00-06:00"]}},
    }));
    workspace.agent(&format!(
        r#"touch "$NIGHTJAR_TASK"; case $(cat) in *AZURE*) ;; *VAGUE*) {ASK};; esac"#
    ));
    let dice = fastrand::Rng::with_seed(SEED);
    let mut world = World {
        worker: None,
        workspace,
        github,
        dice,
        tickets: Vec::new(),
        evenings_awake: 0,
        evenings_asleep: 0,
    };

    let first = NaiveDate::from_ymd_opt(2027, 3, 24).unwrap();
    for (day, count) in first.iter_days().zip(0..) {
        let landed = world.workspace.repo.files(DEFAULT_BRANCH);
        if count < nights {
            world.add_chain();
        } else if world.tickets.iter().all(|ticket| landed.contains(ticket)) {
            break;
        }
        assert!(count < nights + 6, "not every ticket has landed: {landed:?}");
        world.night(day, &phone);
        world.morning(day + Days::new(1));
    }

    let runs = world.workspace.runs();
    let count = |kind, status| {
        runs.iter().filter(|it| it["kind"] == kind && it["status"] == status).count()
    };
    let [shipped, asked, restacked] =
        [("ticket", "shipped"), ("ticket", "asked"), ("restack", "shipped")]
            .map(|(kind, status)| count(kind, status));
    assert_eq!((shipped, world.github.world().pulls.len()), (world.tickets.len(), shipped));
    assert_eq!(
        (world.workspace.starts().len(), runs.len()),
        (shipped + asked, shipped + asked + restacked)
    );
    assert_eq!(phone.texts().concat().matches("Red or blue?").count(), asked);
    assert!(asked > 0 && restacked > 0 && world.evenings_asleep > 0);
}
