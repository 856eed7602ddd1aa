//! Sleep, the battery and the disk.

use std::time::Duration;

use nightjar_tests::{
    Workspace, assert_has,
    http::Method,
    json,
    process::{Ran, Signal, built, on_path},
    repository::write,
    simulation::Simulation,
    wait_for, wait_until,
};

use crate::helpers::with_task;

/// `nightjar`, on a machine whose battery is in that state.
pub(crate) fn on_battery(
    workspace: &Workspace,
    status: &str,
    percent: u32,
) -> std::process::Command {
    let energy = (percent * 500_000).to_string();
    let facts = [
        ("type", "Battery"),
        ("status", status),
        ("energy_now", &energy),
        ("energy_full", "50000000"),
        ("energy_full_design", "50000000"),
        ("voltage_now", "12000000"),
        ("power_now", "9000000"),
    ];
    facts.iter().for_each(|(name, value)| {
        write(&workspace.path("class/power_supply/BAT0").join(name), value)
    });
    let mut bwrap = workspace.command(on_path("bwrap"));
    bwrap
        .args(["--die-with-parent", "--dev-bind", "/", "/", "--bind"])
        .arg(workspace.path("class"));
    bwrap.arg("/sys/class").arg(built("nightjar"));
    bwrap
}

#[test]
fn a_low_battery_or_a_low_disk_holds_new_work_and_says_so() {
    let mut workspace = with_task();
    workspace.configure(json!({"worker": {"min_free_disk_mb": u32::MAX}}));
    assert_has!(workspace.work_once(), "the disk has less than");
    workspace.configure(json!({"worker": {"min_free_disk_mb": 0, "min_battery_percent": 20}}));
    let work = |status, percent| {
        Ran::of(on_battery(&workspace, status, percent).args(["worker", "--once"]), "").ok()
    };
    assert_has!(work("Discharging", 10), "the battery is below 20%");
    assert!(workspace.runs().is_empty());
    work("Charging", 10);
    workspace.only_run("shipped");
}

#[test]
fn sleep_counts_against_no_time_out_and_is_named() {
    let mut workspace = with_task();
    workspace.configure(
        json!({"worker": {"silence_timeout": "2h", "schedule": {"active": ["22:00-06:00"]}}}),
    );
    workspace.agent("hold");
    let night = Simulation::start(&workspace, "2027-01-04 23:00");
    workspace.mark("held");
    night.jump_to("2027-01-05 09:00");
    assert_has!(night.log(), "from Mon 23:00 to Tue 06:00 were lost: the machine was asleep");
    night.stay_awake_for(Duration::from_mins(59));
    workspace.only_run("running");
    night.stay_awake_for(Duration::from_mins(1));
    assert_has!(workspace.wait_for_run(1, "failed")["reason"], "timed out after 1h");
}

#[test]
fn the_morning_report_names_the_hours_lost_to_a_crash() {
    let workspace = Workspace::local();
    let mut worker = workspace.start_worker();
    let is_at_work = || workspace.call(Method::GET, "overview", json!({})).1["looking"] == false;
    wait_until("the worker to settle", is_at_work);
    worker.signal(Signal::SIGKILL);
    worker.wait();
    let database = workspace.database();
    database.execute("UPDATE worker SET alive_at = alive_at - 7200000", []).unwrap();
    let worker = workspace.start_worker();
    worker.wait_for_log("were lost");
    let lapses = wait_for("the lapse", || {
        workspace.call(Method::GET, "report", json!({})).1["lapses"].get(0).cloned()
    });
    assert_eq!(lapses["cause"], "crashed");
}
