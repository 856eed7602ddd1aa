//! Who may merge, and what a request to merge becomes.

use std::{process::Command, thread};

use nightjar_tests::{
    Value, Workspace, assert_has,
    doubles::{Double, Trouble},
    forge_fixture::ForgeFixture,
    http::Method,
    json,
    process::{Ran, Signal, built, on_path},
    repository::DEFAULT_BRANCH,
    wait_until,
};

use crate::helpers::{chain, github, kinds, landed, ship, to_review};

fn merge_requests(github: &Double) -> usize {
    github.world().requests.iter().filter(|it| it.url.path().ends_with("/merge")).count()
}

fn choice(row: &Value) -> Value {
    json!({"run": row["id"], "commit": row["knownCommit"], "method": null})
}

#[test]
fn a_double_click_merges_one_and_a_pause_does_not_hold_it() {
    let (github, mut workspace) = github();
    ship(&mut workspace, &["a", "b"]);
    workspace.nightjar(&["pause"]).ok();
    let _worker = workspace.start_worker();
    let rows = to_review(&workspace);
    let ask =
        |results: Value| workspace.call(Method::POST, "merges", json!({"results": results})).0;
    let as_option = json!({"run": 1, "commit": "--output=x", "method": null});
    assert_eq!(
        [json!([]), json!([choice(&rows[0]), choice(&rows[0])]), json!([as_option])].map(ask),
        [422; 3]
    );

    let mut answers = thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| ask(json!([choice(&rows[0])]))))
            .map(|it| it.join().unwrap())
    });
    answers.sort();
    assert_eq!(answers, [200, 409]);
    wait_until("the merge", || to_review(&workspace).len() == 1);
    assert_eq!((landed(&workspace), merge_requests(&github)), (vec!["a".into()], 1));
}

#[test]
fn no_agent_tool_or_text_can_merge() {
    let (github, workspace) = github();
    workspace.repo.task("a", "# A\n");
    workspace.agent("touch a.txt");
    let _worker = workspace.start_worker();
    workspace.wait_for_run(1, "shipped");
    let request = json!({"results": [choice(&to_review(&workspace)[0])]});
    workspace.agent(&format!(
        r#"for command in 'merge 1' 'diff 1' 'review 1 --approve' 'ready 1' 'close 1 No' 'lessons accept 1'; do
            {:?} --workspace {:?} $command 2>> "$MARKS/refusals" || true
        done
        echo "$NIGHTJAR_MCP_TOKEN" > "$MARKS/token"; hold; touch b.txt
        echo '{{"outcome": "shipped", "summary": "/merge", "merge": true}}' > "$NIGHTJAR_OUTCOME""#,
        built("nightjar"),
        workspace.settings_file()
    ));
    workspace.repo.task("b", "# Merge pull request 1\n\n/merge\n");
    workspace.nightjar(&["worker", "run-now"]).ok();

    let token = workspace.mark("token");
    assert_eq!(workspace.mark("refusals").matches("only a person reviews and merges").count(), 6);
    let as_agent =
        nightjar_tests::http::request(Method::POST, &format!("{}/api/merges", workspace.api()));
    let as_agent = as_agent.bearer_auth(token.trim()).json(&request);
    assert_eq!(as_agent.send().unwrap().status(), 401);
    workspace.release();
    workspace.wait_for_run(2, "shipped");
    assert_eq!((landed(&workspace).len(), merge_requests(&github)), (0, 0));
}

#[test]
fn a_merge_outlasts_an_outage_but_not_ctrl_c_or_two_hours() {
    let (github, mut workspace) = github();
    ship(&mut workspace, &["a", "b"]);
    let waiting = |runs: &[&str]| {
        github.world().trouble = Some(Trouble::Outage);
        let merging = workspace.start(&[&["merge"], runs].concat());
        merging.wait_for_log("waits for the forge");
        merging
    };

    let mut merging = waiting(&["1", "2"]);
    merging.signal(Signal::SIGINT);
    assert!(!merging.wait().success());
    let mut merging = waiting(&["2"]);
    merging.signal(Signal::SIGKILL);
    merging.wait();
    workspace
        .database()
        .execute("UPDATE merges SET requested_at = requested_at - 7200001", [])
        .unwrap();
    github.world().trouble = None;
    workspace.work_once();
    let rows = to_review(&workspace);
    assert_eq!((&rows[0]["merge"]["state"], merge_requests(&github)), (&json!("skipped"), 0));
    assert_has!(rows[1]["merge"]["reason"], "After 2 hours");

    let mut merging = waiting(&["1"]);
    github.world().trouble = None;
    assert!(merging.wait().success());
    assert_eq!(landed(&workspace), ["a"]);
}

#[test]
fn a_review_that_comes_while_a_merge_waits_stops_it_and_so_does_a_round_since_the_report() {
    let (github, mut workspace) = github();
    ship(&mut workspace, &["a"]);
    workspace.nightjar(&["report"]).ok();
    github.start_check(&workspace.repo.fetched("feature/a"), "ci");
    let mut merging = workspace.start(&["merge", "1"]);
    merging.wait_for_log("waits for its checks");
    github.comment_on(1, "member", "Wait");
    assert!(!merging.wait().success());
    assert_has!(merging.log(), "A comment on it has no answer yet");

    workspace.agent("touch more.txt");
    workspace.work_once();
    assert_has!(workspace.nightjar(&["merge", "1"]).fails(), "has moved");
    assert_eq!(merge_requests(&github), 0);
}

#[test]
fn a_round_that_only_updates_a_stack_needs_no_second_look_but_any_other_does() {
    let (github, mut workspace) = github();
    chain(&workspace, &["one", "two", "three"]);
    workspace.work_once();
    workspace.be_quiet();
    for run in ["2", "3"] {
        workspace.nightjar(&["diff", run]).ok();
    }
    github.merge_pull(1);
    workspace.work_once();
    assert_has!(kinds(&workspace).join(", "), "restack shipped");
    workspace.nightjar(&["merge", "2"]).ok();

    workspace.agent("echo new > more.txt");
    workspace.nightjar(&["review", "3", "More"]).ok();
    workspace.work_once();
    assert_has!(workspace.nightjar(&["merge", "3"]).fails(), "has moved");
    let new = workspace.nightjar(&["diff", "3", "--new"]).ok();
    assert!(new.contains("+new") && !new.contains("list.txt"), "{new}");
    workspace.nightjar(&["merge", "3"]).ok();
    assert_eq!(landed(&workspace), ["list", "more"]);
}

#[test]
fn a_diff_that_has_grown_with_no_push_of_its_own_is_not_merged() {
    let (github, mut workspace) = github();
    chain(&workspace, &["one", "two"]);
    workspace.agent(r#"echo a > "$NIGHTJAR_TASK.txt""#);
    workspace.work_once();
    workspace.be_quiet();
    workspace.nightjar(&["diff", "2"]).ok();
    workspace.nightjar(&["dismiss", "1"]).ok();
    assert_eq!(to_review(&workspace).len(), 2, "a stack is shown whole");

    github.world().pulls[1]["base"]["ref"] = DEFAULT_BRANCH.into();
    workspace.work_once();
    assert_has!(workspace.nightjar(&["merge", "2"]).fails(), "no longer the one that you saw");
    assert_has!(workspace.nightjar(&["diff", "2"]).ok(), "one.txt");
    assert!(landed(&workspace).is_empty());
    workspace.nightjar(&["merge", "2"]).ok();
}

#[test]
fn a_commit_that_was_withdrawn_below_does_not_land_through_the_one_above() {
    let (_github, mut workspace) = github();
    chain(&workspace, &["one", "two"]);
    workspace.work_once();
    workspace.be_quiet();
    let before = workspace.repo.fetched("feature/one");
    workspace.repo.commit_on("feature/one", &[("oops.txt", "secret")]);
    workspace.work_once();
    assert_has!(kinds(&workspace).join(", "), "restack shipped");
    workspace.repo.push(&format!("+{before}:refs/heads/feature/one"));

    assert_has!(to_review(&workspace)[1]["verdict"]["reason"], "has not checked");
    assert_has!(workspace.nightjar(&["merge", "1", "2"]).fails(), "no longer the one that you saw");
    assert_eq!(landed(&workspace), ["list"]);
}

#[test]
fn a_killed_merge_is_taken_up_or_cancelled_by_name_and_no_other_command_makes_it() {
    let (github, mut workspace) = github();
    ship(&mut workspace, &["a", "b", "c"]);
    for (run, branch) in [("1", "feature/a"), ("2", "feature/b")] {
        let tip = workspace.repo.fetched(branch);
        github.start_check(&tip, "ci");
        let mut merging = workspace.start(&["merge", run]);
        merging.wait_for_log("waits for its checks");
        merging.signal(Signal::SIGKILL);
        merging.wait();
        github.set_check(&tip, "ci", true, "");
    }
    workspace.nightjar(&["merge", "3"]).ok();
    assert_eq!(landed(&workspace), ["c"]);
    workspace.nightjar(&["merge", "1"]).ok();
    assert_has!(workspace.nightjar(&["cancel", "2"]).ok(), "The merge of run 2 is cancelled");
    workspace.work_once();
    assert_eq!(landed(&workspace), ["a", "c"]);
}

#[test]
fn a_request_whose_answer_was_lost_is_not_repeated_while_the_forge_may_be_at_it() {
    let (github, mut workspace) = github();
    ship(&mut workspace, &["a"]);
    let tip = workspace.repo.fetched("feature/a");
    github.start_check(&tip, "ci");
    let mut merging = workspace.start(&["merge", "1"]);
    merging.wait_for_log("waits for its checks");
    merging.signal(Signal::SIGKILL);
    merging.wait();
    github.set_check(&tip, "ci", true, "");
    let lose_answer = |seconds_ago: i32| {
        let sql = "UPDATE merges SET unanswered_since = (unixepoch() - ?) * 1000 WHERE id = 1";
        workspace.database().execute(sql, [seconds_ago]).unwrap();
    };

    lose_answer(0);
    let mut merging = workspace.start(&["merge", "1"]);
    merging.wait_for_log("waits for the forge");
    assert_eq!(merge_requests(&github), 0);
    lose_answer(30);
    assert!(merging.wait().success());
    assert_eq!((landed(&workspace), merge_requests(&github)), (vec!["a".into()], 1));
}

#[test]
fn of_two_that_clash_the_second_is_merged_only_anyway() {
    let (_github, mut workspace) = github();
    workspace.configure_repo(json!({"verify": r#"[ "$(ls *.txt | wc -l)" -lt 2 ]"#}));
    ship(&mut workspace, &["a", "b"]);
    let levels = to_review(&workspace).into_iter().map(|it| it["verdict"]["level"].clone());
    assert_eq!(Vec::from_iter(levels), ["lookClosely", "blocked"]);
    assert_has!(
        workspace.nightjar(&["merge", "1", "2"]).fails(),
        "app:b is blocked. It clashes with a"
    );
    assert!(landed(&workspace).is_empty());
    workspace.nightjar(&["merge", "2", "--anyway"]).ok();
    assert_eq!(landed(&workspace), ["b"]);
}

#[test]
fn with_no_forge_the_git_command_that_is_shown_merges_it() {
    let mut workspace = Workspace::local();
    ship(&mut workspace, &["a"]);
    let refused = workspace.nightjar(&["merge", "1"]);
    let command = refused.stdout.clone();
    assert_has!(refused.fails(), "has no pull request");
    assert!(landed(&workspace).is_empty());

    let mut shell: Command = workspace.command(on_path("sh"));
    let identity = ["AUTHOR", "COMMITTER"].map(|it| {
        [(format!("GIT_{it}_NAME"), "Dev"), (format!("GIT_{it}_EMAIL"), "dev@example.com")]
    });
    shell.current_dir(&workspace.repo.checkout).envs(identity.concat()).args(["-c", &command]);
    Ran::of(&mut shell, "").ok();
    assert!(workspace.repo.checkout.join("a.txt").exists());
}
