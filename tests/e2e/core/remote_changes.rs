//! The remote changes, or goes away, while a run is under way.

use std::fs;

use nightjar_tests::{Workspace, assert_has, json, repository::write_script, wait_until};

use crate::helpers::with_task;

#[test]
fn what_is_purged_from_the_default_branch_is_never_pushed_again() {
    for deletes_the_branch in [false, true] {
        let workspace = with_task();
        workspace.repo.commit(&[("leak.txt", "leaked")]);
        workspace.agent("touch work; hold");
        let _worker = workspace.start_worker();
        workspace.mark("held");
        workspace.repo.git(&["reset", "--hard", "HEAD~"]);
        workspace.repo.push("+HEAD");
        if deletes_the_branch {
            workspace.repo.push(":feature/greet");
        }
        workspace.release();

        assert_has!(workspace.wait_for_run(1, "failed")["reason"], "trunk was rewritten");
        workspace.nightjar(&["retry", "1"]).ok();
        wait_until("the ticket to be ready", || workspace.ready() == ["greet"]);
        workspace.nightjar(&["worker", "run-now"]).ok();
        let files =
            workspace.repo.files(workspace.wait_for_run(2, "shipped")["branch"].as_str().unwrap());
        assert!(files.contains(&"work".into()) && !files.contains(&"leak.txt".into()));
        assert_eq!(
            workspace.repo.branches().contains(&"feature/greet".into()),
            !deletes_the_branch
        );
        assert_has!(workspace.git_in_clone(&["ls-tree", "local/run-1"]), "work");
    }
}

#[test]
fn a_cancellation_during_an_outage_holds_and_keeps_to_the_pauses() {
    let mut workspace = Workspace::local();
    workspace.be_quiet();
    workspace
        .configure(json!({"automations": [{"id": "deps", "prompt": "Update", "interval": "1d"}]}));
    let remote = workspace.path("remote.git");
    // The remote takes the work, and nothing after it.
    write_script(
        &remote.join("hooks/pre-receive"),
        r#"echo >> "$MARKS/pushes"; [ ! -e refs/heads/feature/deps ]"#,
    );
    let worker = workspace.start_worker();
    worker.wait_for_log("Run 1 is waiting");
    let pushes = || workspace.mark("pushes").len();
    let before = pushes();
    for _ in 0..2 {
        workspace.nightjar(&["cancel", "1"]);
        workspace.wait_for_run(1, "cancelled");
    }
    drop(worker);
    assert!(pushes() <= before + 4, "{} pushes after {before}", pushes());
    assert!(fs::exists(remote.join("refs/heads/feature/deps")).unwrap());
}

#[test]
fn a_damaged_row_of_the_outbox_costs_its_own_run_and_no_other() {
    let workspace = with_task();
    let hook = workspace.path("remote.git/hooks/pre-receive");
    write_script(&hook, r#"[ ! -e "$MARKS/starts" ]"#);
    workspace.work_once();
    workspace.only_run("waiting");
    fs::remove_file(hook).unwrap();
    workspace.database().execute("UPDATE outbox SET effect = '{\"type\": '", []).unwrap();
    workspace.repo.task("other", "# Other");
    workspace.work_once();

    assert_eq!(workspace.statuses(), ["failed", "shipped"]);
    assert_has!(workspace.runs()[0]["reason"], "record of it is damaged");
    assert_eq!(workspace.repo.file("feature/greet", "work-1.txt"), "greet\n");
}
