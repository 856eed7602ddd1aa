//! Notices, as the real notification daemon gets them.

use chrono::{TimeDelta, Utc};
use nightjar_tests::{
    Workspace, assert_has,
    desktop::Desktop,
    doubles::{Double, Service},
    json,
    process::{Running, on_path},
    window::Window,
};

fn failing(without: &str, tasks: &[&str]) -> (Workspace, Desktop) {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, without);
    tasks.iter().for_each(|slug| workspace.repo.task(slug, "# Mend the fence"));
    workspace.agent("echo '<b>no</b> nails & no hammer' >&2; exit $NIGHTJAR_RUN");
    (workspace, desktop)
}

#[test]
fn a_failure_names_the_ticket_and_the_cause_and_its_click_opens_the_run() {
    let (workspace, desktop) = failing("", &["fence"]);
    let window = Window::open(&workspace);
    window.wait_for("Morning report");
    desktop.wait_for_notifications(&workspace);
    desktop.tool(&workspace, "dunstctl", &["action", "0"]);
    window.wait_for("Run 1 · app · fence");
    let shown = desktop.wait_for_notification(&workspace, "fence failed");
    assert_has!(shown, "exit code 1", "&lt;b&gt;no&lt;/b&gt; nails &amp; no hammer");
}

#[test]
fn with_no_daemon_nothing_is_lost_and_a_burst_is_merged() {
    let (workspace, desktop) = failing("notifications", &["a", "b", "c"]);
    let app = desktop.start_app(&workspace, &["--hidden"]);
    app.wait_for_log("are kept until they can");
    workspace.wait_for_run(3, "failed");
    drop(app);
    let _daemon = Running::start(&mut workspace.command(on_path("dunst")));
    let _app = desktop.start_app(&workspace, &["--hidden"]);
    assert_has!(desktop.wait_for_notification(&workspace, "3 runs failed"), "a failed", "c failed");
    assert_eq!(desktop.notifications(&workspace).len(), 1);
}

#[test]
fn a_kind_can_be_switched_off() {
    let (mut workspace, desktop) = failing("", &["a"]);
    let far_off = (Utc::now() + TimeDelta::hours(12)).format("%H:00-%H:30").to_string();
    let hours = json!({"schedule": {"blocked": [far_off]}});
    workspace.configure(json!({"notifications": {"failure": false}, "worker": hours}));
    let _app = desktop.start_app(&workspace, &["--hidden"]);
    workspace.wait_for_run(1, "failed");
    workspace.be_quiet();
    assert_has!(desktop.wait_for_notification(&workspace, "Working hours are over"), "1 failed");
    assert_eq!(desktop.notifications(&workspace).len(), 1);
}

#[test]
fn a_dead_token_is_announced_once() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    let desktop = Desktop::start(&mut workspace, "");
    workspace.nightjar_reading("ghp_expired", &["auth", "set"]).ok();
    (0..2).for_each(|_| drop(workspace.work_once()));
    let _app = desktop.start_app(&workspace, &["--hidden"]);
    assert_has!(
        desktop.wait_for_notification(&workspace, "The token for app is rejected"),
        github.host
    );
    assert_eq!(desktop.notifications(&workspace).len(), 1);
}
