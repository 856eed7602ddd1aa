//! Whether memory grows with the work that is done.

use std::{io, path::Path, thread, time::Duration};

use nightjar_tests::{Workspace, http::Method, json, process::Running, wait_until};

use crate::{UNTIL_IDLE, add_tasks, row, start_worker, usage::Memory, wait_for_rest};

const RUNS: usize = 1000;
const BATCH: usize = 20;

pub(crate) fn measure(build: &Path) {
    let [early, late] = long_transcript(build);
    row(
        "Memory while following a 100 MB transcript: at 10 MB, at its end",
        format_args!("{early}, {late}"),
        "flat",
    );
    let [early, late] = many_runs(build);
    row("Memory after 100 runs, and after 1,000", format_args!("{early}, {late}"), "flat");
}

fn many_runs(build: &Path) -> [Memory; 2] {
    let mut workspace = Workspace::local();
    workspace.be_quiet();
    workspace.configure(json!({"worker": {"max_runs_per_day": RUNS}}));
    let (worker, repo) = (start_worker(build, &workspace), &workspace.repo);
    let batch = |first: usize| {
        add_tasks(&workspace, first..first + BATCH);
        workspace.call(Method::POST, "run-now", json!({}));
        wait_until("the batch", || {
            worker.log().contains(&format!("Run {} shipped", first + BATCH))
        });
        wait_for_rest(&workspace);
        repo.git(&["rm", "-r", "--quiet", "backlog/todo"]);
        (first..first + BATCH).for_each(|number| repo.push(&format!(":feature/task-{number}")));
    };
    [0..100, 100..RUNS].map(|runs| {
        runs.step_by(BATCH).for_each(batch);
        thread::sleep(UNTIL_IDLE);
        Memory::of(worker.pid())
    })
}

/// As the window does: by the event stream, and page by page.
fn long_transcript(build: &Path) -> [Memory; 2] {
    let workspace = Workspace::local();
    ["yes", "head"].iter().for_each(|tool| workspace.install(tool));
    workspace.agent(&format!("yes {} | head -c 100000000; hold", "word ".repeat(200)));
    add_tasks(&workspace, 0..1);
    let worker = Running::start(workspace.command(build.join("nightjar")).arg("worker"));
    workspace.mark("starts");
    let mut events =
        workspace.request(Method::GET, "events").timeout(Duration::from_mins(10)).send().unwrap();
    thread::spawn(move || io::copy(&mut events, &mut io::sink()));
    let mut place = 0;
    [10_000_000, 100_000_000].map(|end| {
        while place < end {
            let page = workspace
                .call(Method::GET, &format!("runs/1/transcript?after={place}"), json!({}))
                .1;
            place = page["end"].as_u64().unwrap();
        }
        Memory::of(worker.pid())
    })
}
