//! Tasks from `backlog/todo/`, and what becomes of their files.

use nightjar_tests::{Workspace, assert_has, json, repository::DEFAULT_BRANCH};

#[test]
fn tasks_go_by_priority_and_the_rest_wait_with_their_reason() {
    let workspace = Workspace::local();
    workspace.repo.commit(&[
        ("backlog/todo/plain.md", "# Plain"),
        ("backlog/todo/urgent.md", "\u{feff}---\r\npriority: 1\r\n---\r\n# Urgent\r\n"),
        ("backlog/todo/later.md", "---\ndependencies: [urgent]\n---\n# Later"),
        ("backlog/todo/mine.md", "---\nready-for-human: true\n---\n# Mine"),
        ("backlog/todo/broken.md", "---\npriority: [\n---\n# Broken"),
        ("backlog/inbox/idea.md", "# Idea"),
    ]);
    let ready = &workspace.queue()["ready"];
    assert_eq!(
        [&ready[0]["key"], &ready[0]["title"], &ready[0]["repo"]],
        ["urgent", "Urgent", "app"]
    );
    assert_eq!(workspace.repo.branches(), [DEFAULT_BRANCH], "looking changes nothing");

    workspace.work_once();
    assert_eq!(workspace.starts(), ["urgent", "plain"]);
    assert_eq!(workspace.why_waiting("mine"), "marked ready-for-human");
    assert_has!(workspace.why_waiting("broken"), "backlog/todo/broken.md cannot be read: line");
    assert_has!(workspace.why_waiting("later"), "urgent, which is finished but not merged");

    workspace.repo.merge("feature/urgent");
    workspace.work_once();
    assert_eq!(workspace.starts(), ["urgent", "plain", "later"]);
}

#[test]
fn the_claim_and_the_finish_are_commits_on_the_tasks_branch() {
    let workspace = Workspace::local();
    workspace.repo.task("tidy", "# Tidy up\n");
    let before = workspace.repo.fetched(DEFAULT_BRANCH);
    workspace.work_once();

    let subjects = workspace.repo.log("feature/tidy", "%s");
    assert!(subjects[0].starts_with("advance(tidy) → doing (tester@"), "{subjects:?}");
    assert_eq!(subjects[1..], ["Tidy up", "advance(tidy) → done"]);
    let task = workspace.repo.file("feature/tidy", "backlog/done/tidy.md");
    assert_has!(
        task,
        "# Tidy up\n\n---\n- 20",
        "advanced to=doing claimer=tester@",
        "Z advanced to=done\n"
    );
    assert_eq!(workspace.repo.fetched(DEFAULT_BRANCH), before);
}

#[test]
fn an_unmerged_result_is_not_taken_again_even_by_another_machine() {
    let workspace = Workspace::local();
    workspace.repo.task("once", "# Once");
    workspace.work_once();
    workspace.work_once();
    std::fs::remove_dir_all(workspace.home().join("state")).unwrap();
    std::fs::remove_dir_all(workspace.home().join("repos")).unwrap();
    workspace.work_once();
    assert_eq!(workspace.starts(), ["once"]);
    assert_has!(workspace.why_waiting("once"), "not merged yet", "feature/once");
}

#[test]
fn two_machines_that_start_together_run_each_task_once() {
    let workspace = Workspace::local();
    let tasks = ["a", "b", "c", "d"];
    tasks.iter().for_each(|slug| workspace.repo.task(slug, "# Task"));
    let elsewhere = workspace.path("elsewhere/workspace.toml");
    nightjar_tests::repository::write(
        &elsewhere,
        &std::fs::read_to_string(workspace.settings_file()).unwrap(),
    );
    let mut other =
        workspace.start(&["worker", "--once", "--workspace", elsewhere.to_str().unwrap()]);
    workspace.work_once();
    assert!(other.wait().success());
    let mut starts = workspace.starts();
    starts.sort();
    assert_eq!(starts, tasks);
}

#[test]
fn a_failed_task_waits_until_its_text_changes_then_goes_on_from_its_branch() {
    let workspace = Workspace::local();
    workspace.repo.task("hard", "# Hard\n\nFirst wording.\n");
    workspace.agent("touch first-try; echo 'no luck' >&2; exit 2");
    workspace.work_once();
    workspace.work_once();
    assert_has!(workspace.only_run("failed")["reason"], "exit code 2: no luck");
    assert_has!(
        workspace.repo.file("feature/hard", "backlog/failed/hard.md"),
        "failed | the agent ended"
    );
    assert_has!(workspace.why_waiting("hard"), "run 1 failed", "nightjar retry 1");

    workspace.repo.task("hard", "# Hard\n\nSecond wording.\n");
    workspace.agent(r#"cat > "$MARKS/prompt"; mv first-try second-try"#);
    workspace.work_once();
    let run = &workspace.runs()[1];
    assert_eq!(
        [&run["status"], &run["branch"], &run["attempt"]],
        [&json!("shipped"), &json!("feature/hard"), &json!(2)]
    );
    assert_has!(workspace.mark("prompt"), "no luck", "Second wording.");
    let task = workspace.repo.file("feature/hard", "backlog/done/hard.md");
    assert_has!(task, "Second wording.", "failed |", "retried | the task's text changed");
    workspace.repo.merge("feature/hard");
    assert!(!workspace.repo.files(DEFAULT_BRANCH).contains(&"backlog/todo/hard.md".into()));
}

#[test]
fn retry_reopens_a_failure_as_it_stands() {
    let workspace = Workspace::local();
    workspace.repo.task("flaky", "# Flaky");
    workspace.agent(r#"[ "$NIGHTJAR_RUN" = 2 ]; touch fixed"#);
    workspace.work_once();
    workspace.nightjar(&["retry", "1"]).ok();
    workspace.work_once();
    assert_eq!(workspace.runs()[1]["status"], "shipped");
    assert_has!(workspace.nightjar(&["retry", "1"]).fails(), "Look at run 2");
}

#[test]
fn a_sliced_task_leaves_a_follow_up_that_is_ready_after_the_merge() {
    let workspace = Workspace::local();
    workspace.repo.task("epic", "---\narc: sync\n---\n# Epic\n");
    let outcome =
        json!({"outcome": "sliced", "followUp": {"title": "The rest", "body": "Part two."}});
    workspace.agent(&format!(r#"touch part-one; echo '{outcome}' > "$NIGHTJAR_OUTCOME""#));
    workspace.work_once();
    workspace.only_run("sliced");
    workspace.repo.merge("feature/epic");
    assert_eq!(workspace.queue()["ready"][0]["title"], "The rest");
}

#[test]
fn a_repository_that_cannot_be_read_is_never_an_empty_queue() {
    let mut workspace = Workspace::local();
    workspace.configure_repo(json!({"remote": workspace.path("gone.git")}));
    let queue = workspace.nightjar(&["queue"]);
    assert!(!queue.stdout.contains("No ticket is ready"));
    assert_has!(queue.fails(), "app:", "gone.git");
    let log = workspace.work_once();
    assert!(log.contains("app is held") && !log.contains("no available tasks"));
}
