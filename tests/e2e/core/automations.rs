//! Automations: runs that a schedule or an event starts.

use nightjar_tests::{
    Value, Workspace, assert_has,
    doubles::{Double, Service},
    forge_fixture::ForgeFixture,
    json,
    simulation::Simulation,
    tracker_fixture::{TrackerFixture, Who::Member},
    wait_until,
};

use crate::helpers::{github, kinds};

fn automate(workspace: &mut Workspace, mut keys: Value) {
    (keys["id"], keys["prompt"]) = ("deps".into(), "Update the dependencies.\nCarefully.".into());
    workspace.be_quiet();
    workspace.configure(json!({"automations": [keys]}));
}

fn status(workspace: &Workspace) -> Value {
    workspace.nightjar(&["automations", "--json"]).json()["automations"][0].take()
}

#[test]
fn changes_become_one_pull_request_at_a_time_and_no_change_is_a_report() {
    let (github, mut workspace) = github();
    automate(&mut workspace, json!({"interval": "1d"}));
    workspace.agent(r#"cat > "$MARKS/prompt"; touch lock"#);
    workspace.work_once();
    workspace.work_once();
    let run = workspace.only_run("shipped");
    assert_eq!(
        [&run["taskKey"], &run["branch"], &github.world().pulls[0]["title"]],
        ["deps", "feature/deps", "Update the dependencies."]
    );
    assert_has!(workspace.mark("prompt"), "Carefully.");
    assert!(
        status(&workspace)["nextAt"].as_i64()
            >= run["startedAt"].as_i64().map(|at| at + 86_400_000)
    );

    let fire = || {
        workspace.nightjar(&["automations", "run", "Deps"]).ok();
        workspace.work_once();
    };
    fire();
    assert_has!(status(&workspace)["skipped"], "still open");
    github.comment_on(1, "member", "Why?");
    workspace.work_once();
    github.merge_pull(1);
    fire();
    assert_eq!(kinds(&workspace), ["automation shipped", "review reported", "automation reported"]);
    assert_eq!((workspace.repo.branches().len(), workspace.notices().len()), (2, 0));
    assert_has!(workspace.nightjar(&["automations", "run", "other"]).fails(), "no automation");
}

#[test]
fn a_cron_fires_once_through_clock_changes_and_missed_starts_collapse() {
    let mut workspace = Workspace::local();
    automate(&mut workspace, json!({"cron": "30 2 * * *"}));
    workspace.agent("true");
    let simulation = Simulation::start(&workspace, "2027-03-27 12:00");
    for (time, runs) in [
        ("03-28 01:59", 0),
        ("03-28 03:00", 1),
        ("03-28 23:00", 1),
        ("10-30 12:00", 2),
        ("10-31 01:59", 2),
        ("10-31 03:30", 3),
        ("10-31 23:00", 3),
    ] {
        simulation.jump_to(&format!("2027-{time}"));
        simulation.finish_work();
        assert_eq!(workspace.starts().len(), runs, "{time}");
    }
}

#[test]
fn none_overlaps_itself_and_each_obeys_the_caps_and_its_own_agent() {
    let mut workspace = Workspace::local();
    let other = json!({"command": ["sh", "-c", "exit 1"]});
    workspace.configure(json!({"worker": {"max_concurrency": 3, "max_runs_per_day": 2}, "defaults": {"agent": "other"}, "agents": {"other": other}}));
    automate(&mut workspace, json!({"interval": "1h", "agent": "scripted"}));
    workspace.agent("hold");
    let simulation = Simulation::start(&workspace, "2027-01-04 12:00");
    workspace.mark("held");
    simulation.jump_to("2027-01-04 15:00");
    assert_eq!(workspace.starts().len(), 1);

    workspace.release();
    workspace.wait_for_run(2, "reported");
    simulation.jump_to("2027-01-04 20:00");
    simulation.finish_work();
    assert_eq!(workspace.starts().len(), 2);
}

#[test]
fn one_that_outlasts_its_interval_takes_turns_with_tickets() {
    let mut workspace = Workspace::local();
    workspace
        .configure(json!({"automations": [{"id": "deps", "prompt": "Update", "interval": "1h"}]}));
    workspace.repo.task("job", "# Job");
    workspace.agent("hold");
    let simulation = Simulation::start(&workspace, "2027-01-04 12:00");
    workspace.mark("held");
    simulation.jump_to("2027-01-04 15:00");
    workspace.release();

    workspace.wait_for_run(3, "reported");
    assert_eq!(workspace.starts(), ["deps", "job", "deps"]);
}

#[test]
fn a_scheduled_start_that_a_stop_cuts_off_is_made_again_once() {
    let mut workspace = Workspace::local();
    automate(&mut workspace, json!({"interval": "7d"}));
    workspace.agent("hold");
    for starts in 1..=2 {
        let _worker = workspace.start_worker();
        wait_until("the scheduled start", || workspace.starts().len() == starts);
    }
    workspace.release();
    workspace.work_once();
    assert_eq!(kinds(&workspace), ["automation failed"; 2]);
}

#[test]
fn estimates_are_tried_three_times_get_half_of_the_runs_and_leave_a_persons_label() {
    let (github, mut workspace) = Double::as_tracker(Service::GitHub);
    workspace.be_quiet();
    workspace.configure(json!({"worker": {"max_runs_per_day": 10}, "estimations": [{"id": "size", "query": "nightjar", "interval": "1d"}]}));
    let fire = |script: &str| {
        workspace.agent(script);
        workspace.nightjar(&["automations", "run", "size"]).ok();
        workspace.work_once();
        workspace.starts().join(" ")
    };
    let three = r#"echo '{"estimate": {"points": 3, "confidence": "low"}}' > "$NIGHTJAR_OUTCOME""#;
    github.open(Member, "Hard");
    let failures = [1, 2, 3, 4].map(|code| fire(&format!("exit {code}")));
    assert_eq!(failures[3], "1 1 1");

    let sized = github.open(Member, "Sized");
    fire(three);
    github.add_label(&sized, "sp:3");
    github.edit(&sized, Member, "More");
    github.open(Member, "Third");
    github.open(Member, "Fourth");
    assert_eq!(fire(three), "1 1 1 2 3");
    assert_has!(status(&workspace)["skipped"], "half");
}

#[test]
fn a_mistake_names_its_line_and_its_remedy() {
    let workspace = Workspace::local();
    let settings = workspace.settings_text();
    for (table, words) in [
        ("[[automations]]\nid = 'a'\nprompt = 'b'", "either interval"),
        ("[[automations]]\nid = 'a'\nprompt = 'b'\ncron = '61 * * * *'", "automations[0].cron"),
        (
            "[[automations]]\nid = 'a'\nprompt = 'b'\ninterval = '1d'\nrepo = 'c'",
            "no such repository",
        ),
        ("[[estimations]]\nquery = 'a'\ninterval = '1d'", "a backlog has no points"),
    ] {
        std::fs::write(workspace.settings_file(), format!("{settings}\n{table}")).unwrap();
        assert_has!(workspace.nightjar(&["automations"]).fails(), "line ", words);
    }
}
