//! The plan for the coming night.

#![allow(clippy::unwrap_used, reason = "a case that cannot be set up fails its test")]

use chrono::TimeDelta;
use chrono_tz::Tz;
use nightjar_model::{
    Timestamp,
    config::Config,
    ids::{RepoName, TicketKey},
    queue::{Queue, WaitReason, Waiting},
    stack::OpenBlockers,
    start_conditions::Spending,
    ticket::Ticket,
    tonight::{self, Choice, Facts, NightPlan, TicketChoice, UsualRun},
};

const NIGHTS: &str = "[worker.schedule]\nactive = ['22:00-06:00']\n[[repos]]\nname = 'app'\nremote = 'https://x.org/a/b'";

fn app() -> RepoName {
    "app".to_owned().try_into().unwrap()
}

fn at(time: &str) -> Timestamp {
    time.parse().unwrap()
}

/// Each letter of `ready` is a ticket. Each of `blocked` is a ticket and its blocker.
fn queue(ready: &str, blocked: &[(&str, &str)]) -> Queue {
    let waiting = |(key, blocker): &(&str, &str)| {
        let blockers = OpenBlockers { tickets: vec![TicketKey::new(*blocker)], has_closed: false };
        let reason = WaitReason::Blocked { names: String::new(), blockers };
        Waiting::new(&app(), &TicketKey::new(*key), None, None, reason)
    };
    let ready = ready.chars().map(|key| Ticket::new(&app(), &TicketKey::new(key), String::new()));
    Queue {
        ready: ready.collect(),
        waiting: blocked.iter().map(waiting).collect(),
        ..Queue::default()
    }
}

fn plan(keys: &str, queue: &Queue, choices: &[TicketChoice], usual: UsualRun) -> NightPlan {
    let config = &Config::parse(&format!("{keys}\n{NIGHTS}")).unwrap();
    let schedule = &config.schedule(|| Tz::UTC);
    let spent = Spending { runs: 1, usd: 10.0 };
    Facts { config, schedule, now: at("2027-01-04T21:00:00Z"), queue, choices, spent, usual }.plan()
}

fn keys(tickets: &[Ticket]) -> String {
    tickets.iter().map(|it| it.key.as_str()).collect()
}

#[test]
fn the_tightest_of_the_caps_and_the_hours_says_how_much_fits() {
    let usual = |minutes, usd| UsualRun { time: Some(TimeDelta::minutes(minutes)), usd };
    for (settings, usual, expected) in [
        ("", UsualRun::default(), "5 tickets should run."),
        ("", usual(10, Some(1.5)), "5 tickets should run in about 50 minutes for about $7.50."),
        (
            "",
            usual(180, None),
            "about 3 of 5 tickets should run, because a run usually takes 3 hours.",
        ),
        ("worker.max_concurrency = 2", usual(180, None), "5 tickets should run in about 9 hours."),
        (
            "",
            usual(10, Some(25.0)),
            "about 2 of 5 tickets should run, because a run usually costs $25.00, and the cap is $50.00 in 24 hours.",
        ),
        (
            "worker.max_runs_per_day = 2",
            usual(10, None),
            "about 1 of 5 tickets should run, because the cap is 2 runs in 24 hours.",
        ),
    ] {
        assert_eq!(
            plan(settings, &queue("abcde", &[]), &[], usual).summary,
            format!("From 22:00 to 06:00, {expected}")
        );
    }
}

#[test]
fn tickets_that_would_stack_follow_their_blockers_within_the_limits() {
    let mut queue = queue("ab", &[("d", "c"), ("c", "a"), ("y", "z")]);
    let order =
        |settings, queue: &Queue| keys(&plan(settings, queue, &[], UsualRun::default()).tickets);
    assert_eq!(order("", &queue), "acdb");
    assert_eq!(order("pull_requests.max_stack_depth = 1", &queue), "acb");
    assert_eq!(order("pull_requests.max_stack_depth = 0", &queue), "ab");

    queue.room.insert(app(), 1);
    let NightPlan { summary, later, .. } = plan("", &queue, &[], UsualRun::default());
    assert!(
        summary.contains("about 1 of 4 tickets should run, because max_open_pulls") && later == 3,
        "{summary}"
    );
}

#[test]
fn the_latest_ticket_to_be_put_first_leads_and_one_that_is_left_out_takes_its_stack_along() {
    let choices = [("d", Choice::First), ("a", Choice::LeaveOut), ("c", Choice::First)]
        .map(|(key, choice)| TicketChoice { repo: app(), key: TicketKey::new(key), choice });
    let mut queue = queue("abcd", &[("e", "a")]);
    tonight::apply(&choices, &mut queue);
    let plan = plan("", &queue, &choices, UsualRun::default());
    assert_eq!((keys(&plan.tickets), keys(&plan.left_out)), ("dcb".into(), "a".into()));
}

#[test]
fn the_evening_is_a_real_hour_before_the_window_and_a_choice_lasts_until_the_next() {
    let config = Config::parse("[worker.schedule]\nactive = ['03:00-06:00']").unwrap();
    let schedule = config.schedule(|| Tz::Europe__Berlin);
    // On that night the clocks go from 02:00 to 03:00.
    let now = at("2027-03-27T12:00:00Z");
    let evening = tonight::next_evening(&config, &schedule, now).unwrap();
    assert_eq!(evening, at("2027-03-28T01:00:00+01:00")..at("2027-03-28T03:00:00+02:00"));
    assert_eq!(tonight::next_evening(&config, &schedule, evening.end), None);
    assert_eq!(tonight::choice_ends(&config, &schedule, now), at("2027-03-29T02:00:00+02:00"));
}

#[test]
fn a_short_break_does_not_end_the_night() {
    let with_backup = "active = ['22:00-06:00']\nblocked = ['02:00-03:00']";
    for (hours, now, expected) in [
        (with_backup, "12:00", "22:00 06:00"),
        (with_backup, "01:00", "01:00 06:00"),
        (with_backup, "02:30", "02:30 06:00"),
        (with_backup, "06:00", "22:00 06:00"),
        ("blocked = ['09:00-18:00']", "10:00", "18:00 09:00"),
        ("blocked = ['12:00-13:00']", "12:30", "13:00 12:00"),
        ("", "12:30", ""),
    ] {
        let config = Config::parse(&format!("[worker.schedule]\n{hours}")).unwrap();
        let night = config.schedule(|| Tz::UTC).coming_night(at(&format!("2027-01-04T{now}:00Z")));
        let night = night.map(|it| format!("{} {}", it.start.format("%R"), it.end.format("%R")));
        assert_eq!(night.unwrap_or_default(), expected, "{hours} at {now}");
    }
}

#[test]
fn a_weekend_has_a_summary_each_morning() {
    let hours = "[worker.schedule]\nactive = ['22:00-06:00', 'Sat-Sun 00:00-24:00']";
    let schedule = Config::parse(hours).unwrap().schedule(|| Tz::UTC);
    let friday = Some(at("2027-01-08T22:30:00Z"));
    let summaries = std::iter::successors(friday, |now| schedule.next_summary(*now)).skip(1);
    let summaries = Vec::from_iter(summaries.map(|at| at.format("%a %R").to_string()));
    assert_eq!(summaries, ["Sat 06:00", "Sun 06:00", "Mon 06:00"]);
}
