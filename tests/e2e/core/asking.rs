//! Each request to run or retry ends in what was asked, or in a stated refusal. An edit asks for nothing.

use nightjar_tests::{
    Value, Workspace, assert_has,
    doubles::{Double, Service},
    http::Method,
    json,
    process::{Running, Signal},
    repository::{write, write_script},
    simulation::Simulation,
    tracker_fixture::{TrackerFixture, Who::Member},
    wait_for, wait_until,
};

use crate::helpers::with_task;

pub(crate) fn with_tasks(slugs: &[&str]) -> Workspace {
    let mut workspace = Workspace::local();
    slugs.iter().for_each(|slug| workspace.repo.task(slug, &format!("# Task {slug}")));
    workspace.be_quiet();
    workspace
}

fn with_workflow() -> Workspace {
    let mut workspace = Workspace::local().with_team();
    workspace.be_quiet();
    let steps =
        "[[steps]]\nid = 'build'\nemployee = 'builder'\nprompt = 'Build it'\nreview = 'trust'";
    write(&workspace.home().join("workflows/release.toml"), steps);
    workspace
}

fn ask(workspace: &Workspace, name: &str) -> Value {
    let (status, answer) = workspace.call(Method::POST, "run-now", json!({"only": name}));
    assert_eq!(status, 200, "{answer}");
    answer["request"].clone()
}

/// Once none waits any longer.
fn answers(workspace: &Workspace) -> Vec<Value> {
    wait_for("every request to be answered", || {
        let all = workspace.queue()["requests"].as_array().cloned()?;
        all.iter().all(|it| it["state"] != "waiting").then_some(all)
    })
}

#[test]
fn requests_by_name_outlast_a_kill_and_asking_twice_is_asking_once() {
    let workspace = with_tasks(&["a", "b", "c"]);
    workspace.agent("touch new; [ $NIGHTJAR_TASK != a ] || hold; [ $NIGHTJAR_TASK != b ]");
    let mut worker = workspace.start_worker();
    ask(&workspace, "a");
    workspace.mark("held");
    assert_eq!(ask(&workspace, "b"), ask(&workspace, "b"));
    ["app:b", "c", "nope"].iter().for_each(|name| drop(ask(&workspace, name)));
    wait_until("the titles", || workspace.nightjar(&["queue"]).ok().contains("app:c (Task c)"));
    worker.signal(Signal::SIGKILL);
    worker.wait();
    workspace.work_once();

    assert_eq!(workspace.starts(), ["a", "b", "c"]);
    let all = answers(&workspace);
    assert_eq!(
        json!(all.iter().map(|it| &it["run"]).collect::<Vec<_>>()),
        json!([1, 2, 2, 3, null])
    );
    assert_has!(all[4]["reason"], "no repository has an open ticket");
}

#[test]
fn a_pause_answers_the_requests_that_wait_and_resuming_starts_none() {
    let workspace = with_tasks(&["a", "b", "c"]);
    workspace.agent("touch new; hold");
    let worker = workspace.start_worker();
    workspace.nightjar(&["worker", "run-now"]).ok();
    workspace.mark("held");
    ask(&workspace, "c");
    workspace.nightjar(&["pause"]).ok();

    let all = answers(&workspace);
    assert_has!(all[0]["reason"], "2 ready tickets", "paused");
    assert_has!(all[1]["reason"], "paused");
    workspace.release();
    workspace.wait_for_run(1, "shipped");
    drop(worker);
    workspace.nightjar(&["resume"]).ok();
    workspace.work_once();
    assert_eq!(workspace.starts(), ["a"]);
}

#[test]
fn run_now_goes_on_after_a_kill() {
    let workspace = with_tasks(&["a", "b"]);
    workspace.agent("touch new; [ $NIGHTJAR_TASK != a ] || hold");
    let mut worker = workspace.start_worker();
    workspace.nightjar(&["worker", "run-now"]).ok();
    workspace.mark("held");
    worker.signal(Signal::SIGKILL);
    worker.wait();
    workspace.work_once();

    assert_eq!(workspace.statuses(), ["failed", "shipped"]);
    assert_eq!(answers(&workspace)[0]["state"], "done");
}

#[test]
fn retrying_any_of_the_failures_that_hold_a_repository_frees_it() {
    let mut workspace = Workspace::local();
    ["a", "b", "c", "d"].iter().for_each(|slug| workspace.repo.task(slug, "# Task"));
    workspace.configure(json!({"worker": {"max_concurrency": 4}}));
    workspace.agent("hold; exit 3");
    let mut worker = workspace.start(&["worker", "--once"]);
    wait_until("four agents", || workspace.starts().len() == 4);
    workspace.release();
    worker.wait();
    let refusal = workspace.nightjar(&["worker", "run-now"]).fails();
    assert_eq!(refusal.matches("failed in the same way").count(), 1, "{refusal}");

    workspace.nightjar(&["pause"]).ok();
    assert_has!(
        workspace.nightjar(&["retry", "1"]).ok(),
        "app:a (Task)",
        "nothing starts yet",
        "paused"
    );
    workspace.nightjar(&["resume"]).ok();
    workspace.agent("touch new");
    workspace.work_once();
    assert_eq!(workspace.statuses()[4], "shipped");

    workspace.nightjar(&["dismiss", "2"]).ok();
    let _worker = workspace.start_worker();
    let problems = workspace.call(Method::GET, "overview", json!({})).1["problems"].take();
    assert_eq!(
        problems.as_array().unwrap().iter().map(|it| &it["run"]).collect::<Vec<_>>(),
        [4, 3]
    );
}

#[test]
fn a_retry_that_would_start_nothing_is_refused_with_the_reason() {
    let (github, mut workspace) = Double::as_tracker(Service::GitHub);
    let key = github.open(Member, "Job");
    workspace
        .configure(json!({"automations": [{"id": "deps", "prompt": "Update", "interval": "1d"}]}));
    workspace.agent("exit $NIGHTJAR_RUN");
    workspace.work_once();
    assert_eq!(workspace.starts(), ["deps", "1"]);
    github.close(&key);
    workspace.configure(json!({"automations": []}));

    assert_has!(workspace.nightjar(&["retry", "1"]).fails(), "automation has been removed");
    assert_has!(workspace.nightjar(&["retry", "2"]).fails(), "app#1 (Job)", "it is closed");
}

#[test]
fn a_failed_workflow_is_retried_with_its_input() {
    let workspace = with_workflow();
    workspace.team_does("builder*) if once fails; then exit 1; fi; touch built;;");
    workspace.nightjar(&["workflows", "start", "release", "Version 2"]).ok();
    workspace.work_once();
    workspace.only_run("failed");
    for _ in 0..2 {
        assert_has!(workspace.nightjar(&["retry", "1"]).ok(), "due again");
    }
    workspace.work_once();

    assert_eq!(workspace.statuses(), ["failed", "shipped"]);
    assert_has!(workspace.mark("prompt-4"), "Version 2");
    assert_eq!(answers(&workspace)[1]["run"], 3);
}

#[test]
fn asking_for_an_automation_or_a_workflow_that_is_under_way_starts_no_second_run() {
    for ask in
        [&["automations", "run", "deps"][..], &["workflows", "start", "release", "Version 2"]]
    {
        let mut workspace = with_workflow();
        let automation =
            json!({"id": "deps", "prompt": "Update", "interval": "1d", "enabled": false});
        workspace.configure(json!({"automations": [automation]}));
        workspace.team_does("*) hold;;");
        workspace.nightjar(ask).ok();
        let mut worker = workspace.start(&["worker", "--once"]);
        workspace.mark("held");
        workspace.nightjar(ask).ok();
        workspace.release();
        worker.wait();
        workspace.work_once();

        workspace.only_run("reported");
        assert_eq!(answers(&workspace)[1]["run"], 1);
    }
}

#[test]
fn no_edit_fires_an_automation() {
    let mut workspace = with_tasks(&[]);
    workspace.agent("true");
    let mut save = |id: &str, keys: Value| {
        let mut automation = json!({"id": id, "prompt": "Update"});
        automation.as_object_mut().unwrap().extend(keys.as_object().cloned().unwrap());
        workspace.configure(
            json!({"automations": if id.is_empty() { json!([]) } else { json!([automation]) }}),
        );
        std::fs::read_to_string(workspace.settings_file()).unwrap()
    };
    let edits = [
        ("01-04 12:00", save("deps", json!({"cron": "0 3 * * 1"})), 0),
        ("01-07 12:00", save("deps", json!({"cron": "0 3 * * *"})), 0),
        ("01-07 13:00", save("deps", json!({"cron": "0 3 * * *", "enabled": false})), 0),
        ("01-09 12:00", save("deps", json!({"cron": "0 3 * * *"})), 0),
        ("01-09 13:00", save("deps", json!({"interval": "2d"})), 0),
        ("01-09 14:00", save("renamed", json!({"interval": "1d"})), 0),
        ("01-10 15:00", save("renamed", json!({"interval": "1d"})), 1),
        ("01-10 16:00", save("", json!({})), 1),
        ("01-20 12:00", save("renamed", json!({"interval": "1d"})), 1),
    ];
    write(&workspace.settings_file(), &edits[0].1);
    let simulation = Simulation::start(&workspace, "2027-01-04 11:00");
    for (time, settings, runs) in edits {
        simulation.jump_to(&format!("2027-{time}"));
        write(&workspace.settings_file(), &settings);
        simulation.jump_to(&format!("2027-{}1", &time[..time.len() - 1]));
        simulation.finish_work();
        assert_eq!(workspace.starts().len(), runs, "{time}");
    }
    let listing = workspace.nightjar(&["automations", "--json"]).json();
    assert_eq!(listing["automations"][0]["lastRun"], Value::Null);
}

#[test]
fn each_repository_that_is_held_for_one_reason_has_its_notification() {
    let mut workspace = with_task();
    workspace.add_repo("other", json!({})).task("twin", "# Twin");
    workspace.configure(json!({"agents": {"scripted": {"command": ["not-installed"]}}}));
    workspace.work_once();
    assert_eq!(workspace.notices(), ["app is held", "other is held"]);
}

#[test]
fn a_run_from_a_clock_that_was_a_year_ahead_does_not_fill_the_cap() {
    let mut workspace = with_task();
    workspace.configure(json!({"worker": {"max_runs_per_day": 1}}));
    let simulation = Simulation::start(&workspace, "2028-01-04 12:00");
    workspace.wait_for_run(1, "shipped");
    simulation.finish_work();
    workspace.repo.task("next", "# Next");
    simulation.jump_to("2027-01-05 13:00");
    workspace.wait_for_run(2, "shipped");
}

/// Leaves run 1 failed, with its outcome on the way to a remote that does `meanwhile`.
fn fail_with_remote_that(meanwhile: &str) -> (Workspace, Running) {
    let workspace = with_tasks(&["a"]);
    workspace.agent(r#"touch "work-$NIGHTJAR_RUN"; [ "$NIGHTJAR_RUN" != 1 ]"#);
    write_script(
        &workspace.path("remote.git/hooks/pre-receive"),
        &format!(
            r#"while [ -e "$MARKS/starts" ] && [ ! -e "$MARKS/released" ]; do {meanwhile}; done"#
        ),
    );
    let worker = workspace.start_worker();
    ask(&workspace, "a");
    workspace.wait_for_run(1, "failed");
    (workspace, worker)
}

#[test]
fn a_ticket_asked_for_as_its_run_ends_starts_once_that_outcome_is_delivered() {
    let (workspace, _worker) = fail_with_remote_that("sleep 0.05");
    let mut again = workspace.start(&["run", "a"]);
    wait_until("the ticket to be found", || {
        assert!(!again.has_ended());
        workspace.queue()["requests"][1]["title"] == "app:a (Task a)"
    });
    assert_eq!(workspace.queue()["requests"][1]["state"], "waiting");
    workspace.release();

    assert!(again.wait().success());
    assert_eq!(workspace.statuses(), ["failed", "shipped"]);
}

#[test]
fn a_ticket_whose_last_outcome_cannot_be_delivered_is_refused_until_it_can() {
    let (workspace, worker) = fail_with_remote_that("exit 1");
    assert_has!(workspace.nightjar(&["run", "a"]).fails(), "run 1 has ended", "being delivered");
    drop(worker);
    workspace.release();

    workspace.nightjar(&["run", "a"]).ok();
    assert_eq!(workspace.statuses(), ["failed", "shipped"]);
}
