//! Working windows in a running worker. The model's own tests cover the calendar.

use nightjar_model::pause::PauseLength;
use nightjar_tests::{Value, Workspace, assert_has, json, simulation::Simulation};

fn with_schedule(schedule: Value) -> Workspace {
    let mut workspace = Workspace::local();
    workspace
        .configure(json!({"defaults": {"poll_interval": 60}, "worker": {"schedule": schedule}}));
    workspace.repo.task("a", "# A");
    workspace
}

fn at_night() -> Workspace {
    with_schedule(json!({"active": ["22:00-06:00"], "blocked": ["12:00-13:00"]}))
}

#[test]
fn nothing_is_polled_while_shut_and_each_flip_is_logged_once() {
    let workspace = at_night();
    let worker = Simulation::start(&workspace, "2027-01-04 15:00");
    assert_has!(worker.log(), "22:00-06:00", "Europe/Berlin", "closed until 22:00");
    worker.jump_to("2027-01-04 20:59");
    assert!(!workspace.home().join("repos/app.git").exists());

    worker.jump_to("2027-01-04 22:00");
    worker.finish_work();
    workspace.repo.task("b", "# B");
    worker.jump_to("2027-01-04 22:02");
    worker.finish_work();
    assert_eq!(workspace.starts(), ["a", "b"]);

    workspace.repo.task("c", "# C");
    ["2027-01-05 06:00", "2027-01-05 07:00"].iter().for_each(|time| worker.jump_to(time));
    assert_eq!(workspace.runs().len(), 2);
    let flips = ["window opened", "window closed"].map(|flip| worker.log().matches(flip).count());
    assert_eq!(flips, [1, 1]);
}

#[test]
fn running_work_finishes_after_its_window_and_no_more_is_taken() {
    let workspace = at_night();
    workspace.repo.task("b", "# B");
    workspace.agent("touch new; hold");
    let worker = Simulation::start(&workspace, "2027-01-05 05:59");
    workspace.mark("held");
    worker.jump_to("2027-01-05 06:00");
    workspace.release();
    worker.finish_work();
    assert_eq!(workspace.only_run("shipped")["taskKey"], "a");
}

#[test]
fn sleeping_through_a_window_is_caught_up_once() {
    let workspace = at_night();
    let worker = Simulation::start(&workspace, "2027-01-04 18:00");
    worker.jump_to("2027-01-05 08:00");
    worker.finish_work();
    assert_has!(worker.log(), "Catching up", "nightjar pause");
    workspace.repo.task("b", "# B");
    worker.jump_to("2027-01-05 09:00");
    worker.finish_work();
    assert_eq!(workspace.starts(), ["a"]);
}

#[test]
fn nights_that_are_written_as_blocked_days_are_caught_up_too() {
    let workspace = with_schedule(json!({"blocked": ["06:00-22:00"]}));
    let worker = Simulation::start(&workspace, "2027-01-04 18:00");
    worker.jump_to("2027-01-05 08:00");
    worker.finish_work();
    workspace.only_run("shipped");
}

#[test]
fn a_first_start_has_missed_nothing_but_a_later_one_has() {
    let workspace = at_night();
    Simulation::start(&workspace, "2027-01-04 08:00").finish_work();
    assert!(workspace.runs().is_empty());
    Simulation::start(&workspace, "2027-01-05 08:00").finish_work();
    workspace.only_run("shipped");
}

#[test]
fn a_catch_up_waits_for_a_blocked_window_to_end() {
    let workspace = at_night();
    let worker = Simulation::start(&workspace, "2027-01-04 18:00");
    worker.jump_to("2027-01-05 12:30");
    worker.finish_work();
    assert!(workspace.runs().is_empty());
    worker.jump_to("2027-01-05 13:00");
    worker.finish_work();
    workspace.only_run("shipped");
}

#[test]
fn catch_up_can_be_turned_off() {
    let workspace = with_schedule(json!({"active": ["22:00-06:00"], "catch_up_missed": false}));
    let worker = Simulation::start(&workspace, "2027-01-04 18:00");
    worker.jump_to("2027-01-05 08:00");
    worker.finish_work();
    assert!(workspace.runs().is_empty());
}

#[test]
fn the_run_now_marker_is_served_at_once_and_removed() {
    let mut workspace = Workspace::local();
    workspace.be_quiet();
    workspace.repo.task("a", "# A");
    let _worker = workspace.start_worker();
    let marker = workspace.home().join(".run-now");
    std::fs::write(&marker, "").unwrap();
    workspace.wait_for_run(1, "shipped");
    assert!(!marker.exists());
}

#[test]
fn once_obeys_the_windows_unless_run_now_was_asked_for() {
    let mut workspace = Workspace::local();
    workspace.be_quiet();
    workspace.repo.task("a", "# A");
    assert_has!(workspace.work_once(), "outside the working windows");
    assert_has!(workspace.nightjar(&["worker", "run-now"]).ok(), "No worker is running");
    assert_eq!(workspace.nightjar(&["schedule", "--json"]).json()["manualRequested"], true);
    workspace.work_once();
    workspace.only_run("shipped");
}

#[test]
fn a_saved_file_takes_effect_and_a_bad_one_keeps_the_last_good_settings() {
    let mut workspace = Workspace::local();
    workspace.be_quiet();
    workspace.repo.task("a", "# A");
    let worker = workspace.start_worker();
    std::fs::write(workspace.settings_file(), "[worker.schedule]\n\nactive = ['09:00-09:00']\n")
        .unwrap();
    worker.wait_for_log("The last good settings stay in force");
    assert_has!(worker.log(), "line 3", "worker.schedule.active");
    assert!(workspace.runs().is_empty());
    workspace.nightjar(&["worker", "run-now"]).ok();
    workspace.wait_for_run(1, "shipped");

    workspace.repo.task("b", "# B");
    workspace.configure(json!({"worker": {"schedule": {"blocked": []}}}));
    workspace.wait_for_run(2, "shipped");
}

#[test]
fn a_pause_until_tomorrow_skips_the_night_even_if_it_is_slept_through() {
    let workspace = at_night();
    let worker = Simulation::start(&workspace, "2027-01-04 18:00");
    let config = worker.worker.config.borrow().clone();
    worker.worker.control.pause(&config, PauseLength::UntilTomorrow).unwrap();
    worker.jump_to("2027-01-05 09:00");
    worker.finish_work();
    assert!(workspace.runs().is_empty());
    worker.jump_to("2027-01-05 22:00");
    worker.finish_work();
    workspace.only_run("shipped");
}

#[test]
fn looking_at_the_queue_in_quiet_hours_moves_no_cursor() {
    let workspace = at_night();
    drop(Simulation::start(&workspace, "2027-01-04 18:00"));
    assert_eq!(workspace.queue()["ready"][0]["key"], "a");
    assert!(workspace.runs().is_empty());
    Simulation::start(&workspace, "2027-01-05 08:00").finish_work();
    workspace.only_run("shipped");
}

#[test]
fn a_window_that_closes_is_summed_up_once_its_work_is_done() {
    let workspace = at_night();
    workspace.agent(r#"touch new; echo '{"usage": {"costUsd": 1.5}}' > "$NIGHTJAR_OUTCOME"; hold"#);
    let worker = Simulation::start(&workspace, "2027-01-05 05:00");
    workspace.mark("held");
    worker.jump_to("2027-01-05 06:00");
    workspace.release();
    worker.finish_work();
    worker.jump_to("2027-01-05 07:00");
    let database = workspace.database();
    let mut alerts = database.prepare("SELECT body FROM notices").unwrap();
    assert_eq!(
        Vec::from_iter(alerts.query_map([], |row| row.get::<_, String>(0)).unwrap().flatten()),
        ["1 to look at closely · $1.50"]
    );
}
