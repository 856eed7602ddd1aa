//! Gitea's issues as the tracker: what a ticket is told, and when it is tried again.

use nightjar_tests::{
    Workspace, assert_has, gitea::Gitea, http::Method, json, process::Signal, wait_until,
};

const FAILING: &str = r#"cat > "$MARKS/prompt"; echo half > "half-$NIGHTJAR_RUN"; exit 3"#;

fn with_issue() -> (Gitea, Workspace) {
    let (gitea, workspace) = Gitea::as_tracker();
    gitea.open_issue("Say hello", &["nightjar"]);
    (gitea, workspace)
}

#[track_caller]
fn assert_told_once(gitea: &Gitea, workspace: &Workspace, why: &str) {
    let [comment] = &gitea.comments(1)[..] else { panic!("{:#?}", gitea.comments(1)) };
    assert_has!(comment, "No pull request was opened", why, "`feature/1`");
    assert_eq!(gitea.labels(1), ["nightjar"]);
    assert_eq!(workspace.repo.file("feature/1", "half-1"), "half\n");
    assert!(gitea.pulls().is_empty());
}

#[test]
fn a_labelled_issue_becomes_a_pull_request_that_closes_it() {
    let (gitea, workspace) = with_issue();
    gitea.open_issue("Not for Nightjar", &[]);
    gitea.comment(1, "In French, please.");
    workspace.agent(r#"cat > "$MARKS/prompt"; touch new; hold"#);
    let _worker = workspace.start_worker();
    workspace.mark("held");
    assert_eq!(gitea.labels(1), ["in-progress", "nightjar"]);
    workspace.release();

    let run = workspace.wait_for_run(1, "shipped");
    assert_has!(workspace.mark("prompt"), "Please: Say hello", "In French, please.");
    assert_has!(run["ticketUrl"], "/issues/1");
    assert_has!(gitea.pulls()[0]["body"], "Closes #1");
    assert_has!(gitea.comments(1)[1], run["prUrl"].as_str().unwrap());
    assert_eq!(gitea.labels(1), ["in-review", "nightjar"]);
    assert_has!(workspace.why_waiting("1"), "not merged yet");
    assert_eq!(workspace.starts(), ["1"]);
}

#[test]
fn a_label_that_does_not_exist_is_an_error_and_never_every_issue() {
    let (gitea, mut workspace) = with_issue();
    workspace.configure(json!({"defaults": {"task_query": "NightJar, réady"}}));
    assert_has!(workspace.work_once(), "app is held", "has no label \"réady\"");
    assert_has!(workspace.nightjar(&["queue"]).fails(), "has no label");

    gitea.add_label("Réady");
    gitea.open_issue("Both", &["nightjar", "Réady"]);
    workspace.configure(json!({"defaults": {"statuses": {"in_review": "To check"}}}));
    assert_has!(workspace.work_once(), "has no label \"To check\"");
    gitea.add_label("to check");
    workspace.work_once();
    assert_eq!(workspace.starts(), ["2"]);
    assert_eq!(gitea.labels(2), ["Réady", "nightjar", "to check"]);
}

#[test]
fn a_crash_a_failed_check_and_a_time_out_are_each_told_once() {
    for (ending, settings, why) in [
        ("exit 3", json!({}), "exit code 3"),
        ("", json!({"max_fix_rounds": 0}), "the check `[ ! -e half-1 ]` ended"),
        ("hold", json!({"agent_timeout": "3s"}), "timed out"),
    ] {
        let (gitea, mut workspace) = with_issue();
        workspace.agent(&format!("echo half > half-1; {ending}"));
        workspace.configure(json!({"worker": settings}));
        workspace.configure_repo(json!({"verify": "[ ! -e half-1 ]"}));
        workspace.work_once();
        workspace.work_once();
        workspace.only_run("failed");
        assert_told_once(&gitea, &workspace, why);
    }
}

#[test]
fn a_signal_is_told_before_the_worker_exits() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let (gitea, workspace) = with_issue();
        workspace.agent("echo half > half-1; hold");
        let mut worker = workspace.start_worker();
        workspace.mark("held");
        worker.signal(signal);
        assert!(worker.wait().success());
        assert_told_once(&gitea, &workspace, "Nightjar was stopped");
    }
}

#[test]
fn skipped_comments_are_not_posted_later_and_do_not_count_as_deleted() {
    let (gitea, workspace) = with_issue();
    gitea.open_issue("Works", &["nightjar"]);
    workspace.agent(r#"touch new; [ "$NIGHTJAR_TASK" = 2 ]"#);
    workspace.nightjar(&["worker", "--once", "--skip-comments"]).ok();
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["failed", "shipped"]);
    assert!(gitea.comments(1).is_empty() && gitea.comments(2).is_empty());
    assert_eq!(gitea.labels(1), ["nightjar"]);
}

#[test]
fn with_the_tracker_down_the_comment_comes_later_and_nothing_is_taken() {
    let (gitea, mut workspace) = with_issue();
    let proxy = gitea.proxied(&mut workspace, |_| ());
    workspace.agent("echo half > half-1; hold; exit 3");
    let worker = workspace.start_worker();
    workspace.mark("held");
    proxy.set_down(true);
    workspace.release();
    worker.wait_for_log("the ticket has no comment");
    drop(worker);
    assert_has!(workspace.work_once(), "app is held", "502");
    assert!(gitea.comments(1).is_empty());

    proxy.set_down(false);
    workspace.work_once();
    workspace.work_once();
    workspace.only_run("failed");
    assert_told_once(&gitea, &workspace, "exit code 3");
}

#[test]
fn only_a_persons_act_has_a_failed_ticket_tried_again() {
    let (gitea, workspace) = with_issue();
    workspace.agent(FAILING);
    let delete_ours = || {
        let comments = gitea.call(Method::GET, "/issues/1/comments", json!({}));
        let id = &comments.as_array().unwrap().last().unwrap()["id"];
        gitea.call(Method::DELETE, &format!("/issues/comments/{id}"), json!({}));
    };
    // The token and the person are one account.
    let quote_ours =
        || gitea.comment(1, &format!("> {}\n\nTry X", gitea.comments(1)[0].replace('\n', "\n> ")));
    let acts: [&dyn Fn(); 5] = [
        &|| (),
        &|| gitea.edit_issue(1, json!({"body": "Say it louder"})),
        &quote_ours,
        &delete_ours,
        &|| drop(workspace.nightjar(&["retry", "4"]).ok()),
    ];
    for (earlier, act) in acts.into_iter().enumerate() {
        act();
        workspace.work_once();
        gitea.edit_issue(1, json!({"title": format!("Renamed {earlier}")}));
        workspace.work_once();
        assert_eq!(workspace.starts().len(), earlier + 1);
        assert_has!(workspace.why_waiting("1"), "failed", "comment on it");
    }
    let last = workspace.runs().pop().unwrap();
    assert_eq!((&last["attempt"], &last["branch"]), (&json!(5), &json!("feature/1")));
    assert_has!(workspace.mark("prompt"), "Its work is on this branch", "exit code 3", "Try X");
    assert_has!(workspace.repo.files("feature/1").join(" "), "half-1 half-2 half-3 half-4 half-5");
}

#[test]
fn a_cancelled_run_closes_the_gate_whatever_was_said_before() {
    let (gitea, workspace) = with_issue();
    workspace.agent("echo half > half-1; hold");
    let worker = workspace.start_worker();
    workspace.mark("held");
    workspace.nightjar(&["cancel", "1"]).ok();
    wait_until("the ticket to be back", || gitea.labels(1) == ["nightjar"]);
    drop(worker);
    workspace.work_once();
    workspace.only_run("cancelled");
    assert_told_once(&gitea, &workspace, "was cancelled");
}

#[test]
fn a_pull_request_closed_unmerged_closes_the_gate() {
    let (gitea, workspace) = with_issue();
    workspace.work_once();
    gitea.call(Method::PATCH, "/pulls/2", json!({"state": "closed"}));
    workspace.work_once();
    workspace.work_once();
    assert_has!(workspace.why_waiting("1"), "closed unmerged");
    assert_has!(gitea.comments(1)[1], "was closed without merging");
    assert_eq!((gitea.comments(1).len(), gitea.labels(1)), (2, vec!["nightjar".into()]));

    gitea.comment(1, "Another way, please.");
    workspace.work_once();
    assert_eq!(workspace.wait_for_run(2, "shipped")["branch"], "feature/1-2");
}

#[test]
fn a_ticket_closed_mid_run_cancels_it_and_keeps_the_work() {
    for finishes_first in [false, true] {
        let (gitea, mut workspace) = with_issue();
        workspace.configure(
            json!({"defaults": {"poll_interval": if finishes_first { 86400 } else { 1 }}}),
        );
        workspace.agent("echo half > half-1; hold");
        let _worker = workspace.start_worker();
        workspace.mark("held");
        gitea.edit_issue(1, json!({"state": "closed"}));
        if finishes_first {
            workspace.release();
        }
        workspace.wait_for_run(1, "cancelled");
        wait_until("the label to go", || gitea.labels(1) == ["nightjar"]);
        assert_told_once(&gitea, &workspace, "closed during the run");
    }
}

#[test]
fn a_ticket_that_someone_else_has_in_progress_is_left_to_them() {
    let (gitea, workspace) = Gitea::as_tracker();
    gitea.add_label("In-Progress");
    gitea.open_issue("Theirs", &["nightjar", "In-Progress"]);
    workspace.work_once();
    assert_has!(workspace.why_waiting("1"), "it is In Progress");
    assert!(workspace.runs().is_empty());
}

#[test]
fn init_sets_up_the_issues_as_the_source() {
    let (gitea, workspace) = with_issue();
    let settings = format!("[tokens.{:?}]\nenv = \"FORGE_TOKEN\"\n", gitea.host);
    std::fs::write(workspace.settings_file(), settings).unwrap();
    let init = |query| {
        workspace.nightjar(&[
            "worker",
            "init",
            "--repo",
            &gitea.remote(),
            "--tracker",
            "Gitea",
            "--query",
            query,
        ])
    };
    assert_has!(init("nope").stdout, "has no label \"nope\"");
    assert_has!(init("nightjar").ok(), "#1", "Say hello");
    assert_eq!(workspace.queue()["ready"][0]["key"], "1");
}
