//! What Nightjar costs while it does nothing, and how soon its icon is there.

use std::{path::Path, thread::sleep, time::Duration};

use nightjar_tests::{
    Workspace,
    desktop::Desktop,
    doubles::{Double, Service},
    gitea::Gitea,
    json,
    process::{Running, is_alive},
    tray::Tray,
    wait_for, wait_until,
};

use crate::{
    add_tasks, median, ms, row, start_worker, timed,
    usage::{Memory, processor_time},
};

/// The longest doze, so that one full waking is counted.
const MINUTES: u32 = 5;
/// Until the threads of the start have ended.
const SETTLE: Duration = Duration::from_secs(15);

pub(crate) fn measure(build: &Path) {
    let (github, watching) = Double::as_tracker(Service::GitHub);
    let [plain, mut in_tray, watching] =
        [(Workspace::local(), 1), (Workspace::local(), 1), (watching, 10)].map(
            |(mut workspace, tickets)| {
                workspace
                    .configure(json!({"defaults": {"tracker": "backlog", "poll_interval": 60}}));
                add_tasks(&workspace, 0..tickets);
                workspace.work_once();
                workspace.be_quiet();
                workspace
            },
        );
    assert_eq!(github.world().pulls.len(), 10);
    let (_gitea, mut polling) = Gitea::as_tracker();
    polling.configure(json!({"defaults": {"poll_interval": 60}}));
    let desktop = Desktop::start(&mut in_tray, "");
    let app =
        |args: &[&str]| Running::start(in_tray.command(build.join("nightjar-app")).args(args));
    let programs = [
        start_worker(build, &plain),
        app(&["--hidden"]),
        start_worker(build, &watching),
        start_worker(build, &polling),
    ];
    let pids = programs.each_ref().map(Running::pid);
    sleep(SETTLE);
    let before = pids.map(processor_time);
    sleep(Duration::from_mins(MINUTES.into()));
    let [worker, tray, watcher, poller] =
        [0, 1, 2, 3].map(|place| ms((processor_time(pids[place]) - before[place]) / MINUTES));

    row("`nightjar worker`, idle", Memory::of(pids[0]), "4 MiB");
    row("The same, with ten pull requests watched", Memory::of(pids[2]), "");
    row("Tray app, idle", Memory::of(pids[1]), "19 MiB");
    app(&[]).wait();
    let window = wait_for("the window", || desktop.windows(&in_tray).pop());
    sleep(Duration::from_secs(5));
    desktop.tool(&in_tray, "wmctrl", &["-c", "Nightjar"]);
    wait_until("the window to end", || !is_alive(&window));
    sleep(SETTLE);
    row("Tray app, after its window has closed", Memory::of(pids[1]), "20 MiB");
    row("CPU a minute in quiet hours: worker, tray app", format_args!("{worker}, {tray}"), "2 ms");
    row("The worker's, with ten pull requests watched", watcher, "");
    row("The worker's, polling an idle Gitea in working hours", poller, "3 ms");
}

pub(crate) fn measure_start(build: &Path) {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, "");
    let [empty, own] = ["examples/empty", "nightjar-app"].map(|program| {
        median(15, |_| {
            wait_until("the last icon to go", || Tray::addresses(&desktop).is_empty());
            let mut running = None;
            timed(|| {
                running =
                    Some(Running::start(workspace.command(build.join(program)).arg("--hidden")));
                // `wait_until` looks too seldom to time this.
                while Tray::addresses(&desktop).is_empty() {
                    assert!(running.as_mut().is_some_and(|app| !app.has_ended()));
                    sleep(Duration::from_millis(2));
                }
            })
        })
    });
    let measured =
        format!("{}, {:.2} × an empty app's {}", ms(own), own.div_duration_f64(empty), ms(empty));
    row("Start to tray icon", measured, "200 ms, 1.5 ×");
}
