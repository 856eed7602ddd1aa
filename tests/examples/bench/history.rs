//! The dashboard's queries, over a long history.

use std::path::Path;

use nightjar_tests::{Workspace, http::Method, json};

use crate::{add_tasks, median, ms, row, start_worker, timed, usage::Memory};

const ROUTES: &str = "overview report runs runs?offset=99000 runs?status=failed runs?status=cancelled runs?search=export \
    runs?search=csv&status=shipped runs?search=nothing-has-this runs?search=task-77777&status=shipped runs/50000 runs/50000/sessions runs/1/transcript \
    team approvals automations settings";

/// One every half hour until now. A tenth have failed, and nobody has marked any as seen.
const RUNS: &str = "
    WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < COUNT),
    tickets (n, key, heading, why) AS (SELECT n, 'task-' || n, 'Export the report of customer ' || n || ' as CSV',
                                              iif(n % 10, NULL, 'the check `cargo test` ended with exit code 101') FROM numbers)
    INSERT INTO runs (kind, repo, tracker, project, ticket_key, ticket_revision, title, attempt, status, state, branch,
                      claim_commit, pr_url, reason, summary, started_at, ended_at, words)
    SELECT kind, repo, tracker, project, key, ticket_revision, heading, 1, iif(n % 10, 'shipped', 'failed'), state, 'feature/' || key,
           claim_commit, iif(n % 10, 'https://example.com/' || n, NULL), why, hex(randomblob(200)), started_at - (COUNT - n) * 1800000,
           ended_at - (COUNT - n) * 1800000, lower(concat_ws(' ', key, heading, repo, why)) FROM tickets, runs WHERE id = 1;
    INSERT INTO sessions (run_id, stage, agent, cost_usd, started_at, ended_at)
    SELECT id, 'implement', 'claude', 0.5, started_at, ended_at FROM runs;";

pub(crate) fn copy_first_run(workspace: &Workspace, count: usize) {
    workspace.database().execute_batch(&RUNS.replace("COUNT", &count.to_string())).unwrap();
}

pub(crate) fn measure(build: &Path) {
    let mut workspace = Workspace::local();
    add_tasks(&workspace, 0..1);
    workspace.work_once();
    workspace.be_quiet();
    copy_first_run(&workspace, 100_000);
    let worker = start_worker(build, &workspace);
    assert_eq!(workspace.call(Method::GET, "runs?search=export", json!({})).1["total"], 99_999);
    let time = |route: &str| {
        median(9, |_| {
            let (request, mut answer) = (workspace.request(Method::GET, route), None);
            let time = timed(|| {
                answer = Some(request.send().unwrap().error_for_status().unwrap().bytes().unwrap())
            });
            assert!(answer.is_some_and(|it| !it.is_empty()));
            time
        })
    };
    let (slowest, route) = ROUTES
        .split_whitespace()
        .map(|route| (time(route), route))
        .inspect(|it| eprintln!("{it:?}"))
        .max()
        .unwrap();
    row(
        "The slowest query of the database, with 100,000 runs",
        format_args!("{}, for `{route}`", ms(slowest)),
        "20 ms",
    );
    let [queue, board] = ["queue", "backlogs/app"].map(|route| ms(time(route)));
    row(
        "Queue and Board, which also fetch and read the repository",
        format_args!("{queue}, {board}"),
        "20 ms",
    );
    row("The worker's memory after all of those queries", Memory::of(worker.pid()), "");
}
