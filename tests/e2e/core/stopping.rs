//! However a run is stopped, its processes end and its work is kept.

use nightjar_tests::{
    Workspace, assert_has, json,
    process::{Running, Signal, is_alive, on_path},
    wait_until,
};

pub(crate) fn with_slow_agent() -> Workspace {
    let workspace = Workspace::local();
    workspace.repo.task("slow", "# Slow");
    workspace.agent(r#"echo half > half.txt; sleep 1000 & echo $! > "$MARKS/child"; hold"#);
    workspace
}

#[track_caller]
fn assert_ended_cleanly(workspace: &Workspace) {
    for mark in ["held", "child"] {
        wait_until("the agent's processes to end", || !is_alive(&workspace.mark(mark)));
    }
    assert_eq!(workspace.repo.file("feature/slow", "half.txt"), "half\n");
}

#[test]
fn a_time_out_ends_the_whole_process_group() {
    let mut workspace = with_slow_agent();
    workspace.configure(json!({"worker": {"agent_timeout": "3s"}}));
    workspace.work_once();
    assert_has!(workspace.only_run("failed")["reason"], "timed out after 3s");
    assert_ended_cleanly(&workspace);
}

#[test]
fn what_an_agent_leaves_running_ends_with_it() {
    let workspace = with_slow_agent();
    workspace.release();
    workspace.work_once();
    workspace.only_run("shipped");
    assert_ended_cleanly(&workspace);
}

#[test]
fn an_agent_that_ignores_the_request_to_end_is_killed() {
    let workspace = with_slow_agent();
    workspace.agent("trap '' TERM; hold");
    let _worker = workspace.start_worker();
    let agent = workspace.mark("held");
    workspace.nightjar(&["cancel", "1"]).ok();
    workspace.wait_for_run(1, "cancelled");
    assert!(!is_alive(&agent));
}

#[test]
fn a_cancelled_run_is_followed_to_its_end_and_not_taken_again() {
    let workspace = with_slow_agent();
    let worker = workspace.start_worker();
    workspace.mark("held");
    let mut follower = workspace.start(&["logs", "-f", "1"]);
    follower.wait_for_log("Starting scripted");
    workspace.nightjar(&["cancel", "1"]).ok();
    assert!(follower.wait().success());
    assert_has!(follower.log(), "The run was cancelled");
    drop(worker);
    workspace.work_once();
    workspace.only_run("cancelled");
    assert_ended_cleanly(&workspace);
    assert_has!(workspace.nightjar(&["cancel", "1"]).fails(), "already ended");
}

#[test]
fn a_signal_saves_the_work_before_the_worker_exits() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let workspace = with_slow_agent();
        let mut worker = workspace.start_worker();
        workspace.mark("held");
        worker.signal(signal);
        assert!(worker.wait().success());
        assert_has!(workspace.only_run("failed")["reason"], "Nightjar was stopped");
        assert_ended_cleanly(&workspace);
    }
}

/// Leaves a process that is in a session of its own, has no parent and no environment, and
/// ignores SIGTERM.
pub(crate) const ESCAPE: &str = r#"(setsid env -i "$(command -v sh)" -c 'trap "" TERM; echo $$ > "$1"; exec "$2" 1000' \
    sh "$MARKS/child" "$(command -v sleep)" >/dev/null 2>&1 &)
until [ -s "$MARKS/child" ]; do sleep 0.05; done"#;

#[test]
fn what_escapes_from_an_agent_or_a_check_ends_with_it_and_a_bystander_does_not() {
    for in_check in [false, true] {
        let mut workspace = with_slow_agent();
        let bystander = Running::start(workspace.command(on_path("sleep")).arg("1000"));
        workspace.agent(&format!("touch new\n{}", if in_check { "" } else { ESCAPE }));
        workspace.configure_repo(json!({"verify": [if in_check { ESCAPE } else { "true" }]}));
        workspace.work_once();
        workspace.only_run("shipped");
        assert!(!is_alive(&workspace.mark("child")) && is_alive(&bystander.pid().to_string()));
    }
}

#[test]
fn after_a_kill_the_agent_ends_and_the_next_start_saves_the_work() {
    let workspace = with_slow_agent();
    workspace.agent(&format!("{ESCAPE}\nexec >/dev/null 2>&1; trap 'sleep 1; echo half > half.txt; exit' TERM; hold || hold"));
    let mut worker = workspace.start_worker();
    workspace.mark("held");
    worker.signal(Signal::SIGKILL);
    worker.wait();
    assert_has!(workspace.nightjar(&["logs", "-f", "1"]).fails(), "no worker is running");
    workspace.work_once();
    workspace.only_run("failed");
    assert_ended_cleanly(&workspace);
}
