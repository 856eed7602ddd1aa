//! The evening check, a person's choices for the night, and the agent's questions in the evening.

use nightjar_tests::{
    Workspace, assert_has, forge_fixture::ForgeFixture, json, repository::DEFAULT_BRANCH,
    simulation::Simulation, wait_until,
};

use crate::helpers::{ASK, chain, github, give, kinds};

fn work_at_night(workspace: &mut Workspace) {
    workspace.configure(json!({"worker": {"schedule": {"active": ["22:00-06:00"]}}}));
}

fn warnings(workspace: &Workspace) -> Vec<String> {
    let tonight = workspace.nightjar(&["tonight", "--json"]).json();
    let all = tonight["warnings"].as_array().unwrap().iter();
    all.map(|it| format!("{}: {}", it["kind"], it["text"]).replace('"', "")).collect()
}

#[test]
fn tonight_has_the_order_and_the_caps_and_builds_nothing() {
    let (_github, mut workspace) = github();
    chain(&workspace, &["one", "two"]);
    workspace.repo.task("x", "# X");
    workspace.repo.task("y", "# Y");
    workspace.repo.task("z", "# Z");
    workspace.configure(json!({"worker": {"max_runs_per_day": 3}}));
    workspace.configure_repo(json!({"setup": r#"touch "$MARKS/built""#}));
    assert_has!(
        workspace.nightjar(&["tonight"]).ok(),
        "about 3 of 5 tickets",
        "3 runs in 24 hours"
    );
    assert!(workspace.starts().is_empty() && !workspace.path("marks/built").exists());

    workspace.nightjar(&["tonight", "first", "Y"]).ok();
    workspace.nightjar(&["tonight", "leave-out", "app:x"]).ok();
    let tonight = workspace.nightjar(&["tonight", "--json"]).json();
    let planned =
        tonight["tickets"].as_array().unwrap().iter().map(|it| it["key"].as_str().unwrap());
    assert_has!(workspace.why_waiting("x"), "left it out");
    workspace.work_once();
    assert_eq!(workspace.starts(), ["y", "one", "two"]);
    assert_eq!(workspace.starts(), Vec::from_iter(planned));

    workspace.nightjar(&["tonight", "reset", "x"]).ok();
    assert_eq!(workspace.ready(), ["x", "z"]);
}

#[test]
fn tonight_names_what_would_spoil_it() {
    let (github, mut workspace) = github();
    assert_has!(warnings(&workspace).concat(), "emptyQueue");
    workspace.repo.task("job", "# Job");
    assert_eq!(warnings(&workspace), [""; 0]);

    github.set_check(&workspace.repo.fetched(DEFAULT_BRANCH), "lint", false, "");
    workspace.configure(json!({"worker": {"sandbox": "auto", "min_free_disk_mb": 2_000_000_000}}));
    assert_has!(warnings(&workspace).concat(), "redBase", "lint", "sandbox", "disk");

    give(&mut workspace, &github.host, "ghp_expired");
    workspace.configure(json!({"agents": {"scripted": {"command": ["/no/such/agent"]}}}));
    assert_has!(warnings(&workspace).concat(), "held: app is held", "token", "agent: ");
}

#[test]
fn an_agent_reads_the_tickets_in_the_evening_and_its_answer_is_there_at_night() {
    let mut workspace = Workspace::local();
    work_at_night(&mut workspace);
    workspace.configure(json!({"evening": {"before": "2h", "ask_questions": true}}));
    for slug in ["clear", "mute", "paint"] {
        workspace.repo.task(slug, "# Job");
    }
    workspace.agent(&format!(r#"touch litter; [ "$NIGHTJAR_TASK" = clear ] || {ASK}"#));
    let worker = Simulation::start(&workspace, "2027-01-04 19:59");
    assert!(workspace.notices().is_empty());
    worker.jump_to("2027-01-04 20:00");
    workspace.wait_for_run(3, "asked");
    worker.finish_work();
    assert_eq!(kinds(&workspace), ["reading reported", "reading asked", "reading asked"]);
    assert_eq!(workspace.repo.branches(), [DEFAULT_BRANCH]);

    workspace.nightjar(&["answer", "paint", "Blue"]).ok();
    workspace.agent(r#"cat > "prompt-$NIGHTJAR_TASK""#);
    drop(worker);
    let worker = Simulation::start(&workspace, "2027-01-04 21:00");
    worker.jump_to("2027-01-04 22:00");
    workspace.wait_for_run(5, "shipped");
    worker.finish_work();
    assert_eq!(workspace.starts()[3..], ["clear", "paint"]);
    assert_has!(workspace.repo.file("feature/paint", "prompt-paint"), "Red or blue?", "Blue");
    assert_has!(
        workspace.nightjar(&["answer", "paint", "Late"]).fails(),
        "nothing on this machine"
    );
    assert!(!workspace.repo.files("feature/paint").contains(&"litter".into()));
    assert_eq!(workspace.notices().iter().filter(|it| it.starts_with("Tonight")).count(), 1);
}

#[test]
fn readings_that_fail_do_not_cost_the_night() {
    let mut workspace = Workspace::local();
    work_at_night(&mut workspace);
    workspace.configure(json!({"evening": {"ask_questions": true}}));
    for slug in ["a", "b", "c"] {
        workspace.repo.task(slug, "# Job");
    }
    workspace.agent(r#"touch work; [ "$NIGHTJAR_STAGE" != read ]"#);
    let worker = Simulation::start(&workspace, "2027-01-04 21:00");
    workspace.wait_for_run(3, "failed");
    worker.jump_to("2027-01-04 22:00");
    workspace.wait_for_run(6, "shipped");
    assert_has!(workspace.notices()[1], "app:a could not be read in the evening");
}

#[test]
fn the_check_follows_the_clocks_and_a_machine_that_slept_through_it_wakes_nobody() {
    let mut workspace = Workspace::local();
    work_at_night(&mut workspace);
    let worker = Simulation::start(&workspace, "2027-03-27 12:00");
    let evenings = || worker.log().matches("Tonight: From 22:00 to 06:00").count();
    // The clocks go forward on 28 March, and back on 31 October.
    for (time, count) in [
        ("03-27 20:59", 0),
        ("03-27 21:00", 1),
        ("03-28 20:59", 1),
        ("03-28 21:00", 2),
        ("03-29 21:45", 3),
        ("03-30 23:00", 3),
        ("10-30 21:00", 4),
        ("10-31 20:59", 4),
        ("10-31 21:00", 5),
    ] {
        worker.jump_to(&format!("2027-{time}"));
        wait_until("the evening's message", || evenings() >= count);
        worker.finish_work();
        assert_eq!(evenings(), count, "at {time}");
    }
}
