//! What the API tells the pages of a run and of the queue.

use nightjar_tests::{Value, Workspace, assert_has, http::Method, json};

use crate::helpers::{github, ship_job};

fn get(workspace: &Workspace, route: &str) -> Value {
    workspace.call(Method::GET, route, json!({})).1
}

fn changed_files(workspace: &Workspace, run: u32) -> Vec<Value> {
    let files = get(workspace, &format!("runs/{run}/changes"));
    files.as_array().unwrap().iter().map(|file| file["path"].clone()).collect()
}

#[test]
fn a_failed_run_keeps_its_own_diff_and_its_failed_check_after_a_retry() {
    let mut workspace = Workspace::local();
    workspace.repo.task("a", "# A");
    workspace.configure_repo(json!({"verify": ["[ ! -e work-1 ] || [ -e work-2 ]"]}));
    workspace.agent(r#"touch "work-$NIGHTJAR_RUN"; [ "$NIGHTJAR_STAGE" != fix ]"#);
    let _worker = workspace.start_worker();
    workspace.wait_for_run(1, "failed");
    let failed = get(&workspace, "runs/1");
    assert_eq!(failed["stages"][3]["state"], "sentBack");
    assert_eq!(failed["actions"], json!(["retry", "dismiss"]));

    workspace.repo.commit(&[("theirs", "")]);
    workspace.nightjar(&["run", "a"]).ok();
    assert_eq!(changed_files(&workspace, 1), ["work-1"]);
    assert_eq!(changed_files(&workspace, 2), ["work-1", "work-2"]);
    assert_eq!(workspace.call(Method::POST, "runs/1/restore", json!({})).0, 409);

    // As a release that did not note where a run ended has left it.
    let database = workspace.database();
    database.execute("UPDATE runs SET end_commit = NULL", []).unwrap();
    assert_eq!(changed_files(&workspace, 1), ["work-1"]);
}

#[test]
fn no_diff_shows_what_a_merge_of_the_base_has_brought() {
    let (_github, mut workspace) = github();
    ship_job(&mut workspace);
    workspace.repo.commit(&[("a.txt", "theirs\n"), ("theirs.txt", "theirs\n")]);
    workspace.agent("echo both > a.txt");
    let _worker = workspace.start_worker();
    workspace.wait_for_run(2, "shipped");

    for run in [1, 2] {
        assert_eq!(changed_files(&workspace, run), ["a.txt", "b.txt"]);
    }
    assert_eq!(get(&workspace, "runs/1")["stages"][3]["state"], "skipped", "it has no checks");
    assert_has!(get(&workspace, "runs/1/patch?path=a.txt"), "\"+a\"");
}

#[test]
fn a_usage_limit_holds_a_repository_and_needs_nobody() {
    let mut workspace = Workspace::local();
    workspace.add_repo("site", json!({"agent": "limited"})).task("a", "# A");
    let agent = json!({"command": [workspace.path("agent")], "protocol": "claude"});
    workspace.configure(json!({"agents": {"limited": agent}}));
    workspace.agent(
        r#"echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected"}}'; exit 1"#,
    );
    let _worker = workspace.start_worker();
    workspace.wait_for_run(1, "deferred");

    let queue = nightjar_tests::wait_for("the hold", || {
        Some(get(&workspace, "queue")).filter(|queue| queue["held"] != json!([]))
    });
    assert_has!(queue["held"][0]["reason"], "usage limit");
    assert_eq!([&queue["problems"], &get(&workspace, "overview")["problems"]], [&json!([]); 2]);
}
