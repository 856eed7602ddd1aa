//! The report with many open results, and the review screen with a long diff.

use std::path::Path;

use nightjar_tests::{
    Workspace,
    desktop::Desktop,
    doubles::{Double, Service},
    http::Method,
    json,
    window::Window,
};

use crate::{add_tasks, median, ms, row, start_worker, timed};

/// Copies of the one real result, with its evidence, its findings and its size, all of the last day.
const COPIES: &str = "
    CREATE TEMP TABLE copies AS WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < 200)
    SELECT runs.*, n FROM runs, numbers;
    UPDATE copies SET id = n, ticket_key = 'task-' || n, branch = 'feature/' || n, pr_number = n;
    ALTER TABLE copies DROP COLUMN n;
    INSERT INTO runs SELECT * FROM copies;
    INSERT INTO sessions (run_id, stage, agent, cost_usd, started_at, ended_at)
    SELECT id, 'implement', 'claude', 0.5, started_at, ended_at FROM copies;";

/// Scrolls by five lines in each of 300 frames, and returns how long each took.
const SCROLL: &str = "
    const diff = document.querySelector('[aria-label=Diff]'), times = [];
    diff.scrollTop = diff.scrollHeight / 2;
    return new Promise((done) => {
        const step = (now) => {
            times.push(now);
            diff.scrollTop += 100;
            if (times.length <= 300) requestAnimationFrame(step);
            else done(times.slice(1).map((time, place) => time - times[place]).sort((a, b) => a - b));
        };
        requestAnimationFrame(step);
    });";

pub(crate) fn measure(build: &Path) {
    measure_report(build);
    measure_long_diff(build);
}

fn shipped(agent: &str) -> (Double, Workspace) {
    let (github, mut workspace) = Double::as_tracker(Service::GitHub);
    workspace.configure(json!({"defaults": {"tracker": "backlog"}}));
    workspace.configure_repo(json!({"verify": ["true", ":"]}));
    workspace.install("seq");
    add_tasks(&workspace, 0..1);
    workspace.agent(agent);
    workspace.work_once();
    workspace.be_quiet();
    (github, workspace)
}

fn measure_report(build: &Path) {
    let (github, workspace) = shipped("echo 'x = 1  # noqa' > a.py");
    for number in 2..=200 {
        github.world().add_pull("feature/task-0", "open", &json!({"title": number.to_string()}));
    }
    let database = workspace.database();
    database.execute_batch(COPIES).unwrap();
    workspace.nightjar(&["pause"]).ok();
    let _worker = start_worker(build, &workspace);
    let report = workspace.call(Method::GET, "report", json!({})).1;
    assert_eq!(report["toReview"].as_array().unwrap().len(), 200);
    let time = median(21, |_| {
        let request = workspace.request(Method::GET, "report");
        timed(|| drop(request.send().unwrap().error_for_status().unwrap().bytes().unwrap()))
    });
    row("The report, with 200 open results from one day", ms(time), "20 ms");
}

fn measure_long_diff(build: &Path) {
    let (_github, mut workspace) =
        shipped(r#"seq -f 'export const n%.0f = add("text", 1); // why' 20000 > a.ts"#);
    let _desktop = Desktop::start(&mut workspace, "");
    let window = Window::of_program(&workspace, &build.join("nightjar-app"));
    window.wait_for("+20,000");
    let opening = timed(|| {
        window.run("location.hash = '#/review/1'", json!([]));
        window.wait_for("const n1 =");
    });
    row("Opening a diff of 20,000 lines", ms(opening), "");
    let frames = window.run(SCROLL, json!([]));
    let [usual, slow] = [150, 285].map(|place| frames[place].as_f64().unwrap());
    row(
        "A frame while it scrolls: the median, and the slowest twentieth",
        format_args!("{usual:.0} ms, {slow:.0} ms"),
        "17 ms",
    );
}
