//! `nightjar run`.

use nightjar_tests::{
    assert_has,
    doubles::{Double, Service},
    http::Method,
    json,
    process::Signal,
    tracker_fixture::{TrackerFixture, Who::Member},
};

use crate::helpers::with_task;

#[test]
fn one_ticket_is_done_in_quiet_hours_with_or_without_a_worker() {
    for has_worker in [false, true] {
        let mut workspace = with_task();
        workspace.repo.task("other", "# Other");
        workspace.be_quiet();
        workspace.agent("echo Thinking; hold; touch new");
        let _worker = has_worker.then(|| workspace.start_worker());
        let mut run = workspace.start(&["run", "app:greet"]);
        run.wait_for_log("Thinking");
        workspace.release();

        assert!(run.wait().success(), "{}", run.log());
        assert_has!(run.log(), "The run shipped");
        assert_eq!(workspace.starts(), ["greet"]);
        assert_has!(workspace.nightjar(&["run", "greet"]).fails(), "not merged yet");
    }
}

#[test]
fn a_name_overrules_the_query_and_the_gate_and_a_failure_is_the_exit_code() {
    let (github, mut workspace) = Double::as_tracker(Service::GitHub);
    workspace.configure(json!({"defaults": {"task_query": "web"}}));
    github.open(Member, "Job");
    workspace.agent("touch new; [ $NIGHTJAR_RUN = 2 ]");

    assert_has!(workspace.nightjar(&["run", "#1"]).fails(), "run 1 is failed");
    workspace.nightjar(&["run", "1"]).ok();
    assert_eq!(workspace.statuses(), ["failed", "shipped"]);
}

#[test]
fn a_dry_run_shows_the_real_prompt_and_changes_nothing() {
    let (github, mut workspace) = Double::as_tracker(Service::GitHub);
    github.attach(&github.open(Member, "Job"), "a.txt", "text");
    workspace.agent(r#"cat > "$MARKS/prompt"; touch new"#);
    workspace.be_quiet();
    let _worker = workspace.start_worker();
    let shown = workspace.nightjar(&["run", "--dry-run", "1"]).ok();
    let (_, preview) = workspace.call(Method::POST, "preview", json!({"ticket": "app:1"}));

    assert_has!(shown, "feature/1, from trunk");
    let writes = |it: &nightjar_tests::doubles::Request| {
        it.url.path().contains("receive-pack")
            || (it.method != "GET" && it.url.path().starts_with("/api/v3"))
    };
    assert!(!github.world().requests.iter().any(writes) && workspace.runs().is_empty());
    workspace.nightjar(&["run", "1"]).ok();
    assert_has!(shown, workspace.mark("prompt"));
    assert_eq!(preview["prompt"], workspace.mark("prompt"));
}

#[test]
fn what_cannot_be_run_says_why() {
    let mut workspace = with_task();
    workspace.add_repo("other", json!({})).task("greet", "# Twin");
    assert_has!(
        workspace.nightjar(&["run", "nope"]).fails(),
        "no repository has an open ticket \"nope\""
    );
    assert_has!(workspace.nightjar(&["run", "greet"]).fails(), "app:greet or other:greet");

    workspace.git_config("commit.gpgSign", "true");
    assert_has!(
        workspace.nightjar(&["run", "app:greet"]).fails(),
        "greet cannot be started",
        "cannot sign"
    );
    workspace.nightjar(&["pause"]).ok();
    assert_has!(workspace.nightjar(&["run", "app:greet"]).fails(), "paused");
    assert!(workspace.runs().is_empty());
}

#[test]
fn an_interrupt_saves_the_work() {
    let workspace = with_task();
    workspace.agent("echo half > half; hold");
    let mut run = workspace.start(&["run", "greet"]);
    workspace.mark("held");
    run.signal(Signal::SIGINT);

    assert!(!run.wait().success());
    assert_eq!(workspace.repo.file("feature/greet", "half"), "half\n");
}
