//! `./dev bench [PART...]`: measures the release build in the folder that it is given.

#![allow(clippy::unwrap_used, reason = "a fixture that cannot be set up ends the benchmark")]

mod backlog;
mod events;
mod growth;
mod history;
mod idle;
mod morning;
mod old_tickets;
mod proof;
mod runners;
mod sandbox;
mod tickets;
mod usage;

use std::{
    env,
    fmt::Display,
    ops::Range,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use nightjar_tests::{Workspace, http::Method, json, process::Running, wait_until};

type Part = fn(&Path);

/// By then a worker's spare threads and git processes have ended.
const UNTIL_IDLE: Duration = Duration::from_secs(15);

const PARTS: [(&str, Part); 12] = [
    ("idle", idle::measure),
    ("start", idle::measure_start),
    ("tickets", tickets::measure),
    ("proof", proof::measure),
    ("sandbox", sandbox::measure),
    ("history", history::measure),
    ("morning", morning::measure),
    ("growth", growth::measure),
    ("old-tickets", old_tickets::measure),
    ("backlog", backlog::measure),
    ("events", events::measure),
    ("runners", runners::measure),
];

fn main() {
    let (build, wanted) =
        (PathBuf::from(env::args().nth(1).unwrap()), Vec::from_iter(env::args().skip(2)));
    println!("| What | Measured | Target |\n|---|---|---|");
    for (name, measure) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            measure(&build);
        }
    }
}

fn start_worker(build: &Path, workspace: &Workspace) -> Running {
    let worker = Running::start(workspace.command(build.join("nightjar")).arg("worker"));
    wait_for_rest(workspace);
    worker
}

fn wait_for_rest(workspace: &Workspace) {
    wait_until("rest", || {
        let overview = workspace.call(Method::GET, "overview", json!({})).1;
        overview["looking"] == false && overview["state"] != "working"
    });
}

/// From `since` until the agent's latest start.
fn until_agent_started(workspace: &Workspace, since: SystemTime) -> Duration {
    workspace
        .path("marks/starts")
        .metadata()
        .unwrap()
        .modified()
        .unwrap()
        .duration_since(since)
        .unwrap()
}

fn add_tasks(workspace: &Workspace, numbers: Range<usize>) {
    let paths: Vec<_> = numbers.map(|number| format!("backlog/todo/task-{number}.md")).collect();
    workspace.repo.commit(&paths.iter().map(|path| (&**path, "# Task\n")).collect::<Vec<_>>());
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn row(what: impl Display, measured: impl Display, target: &str) {
    println!("| {what} | {measured} | {target} |");
}

fn median(tries: usize, once: impl FnMut(usize) -> Duration) -> Duration {
    let mut times: Vec<_> = (0..tries).map(once).collect();
    times.sort();
    times[tries / 2]
}

fn ms(time: Duration) -> String {
    format!("{:.*} ms", usize::from(time.as_millis() < 20), time.as_secs_f64() * 1000.0)
}
