//! Merging Gitea's pull requests by its other methods, and while the program that does it is killed.

use nightjar_tests::{
    assert_has, gitea::Gitea, http::Method, json, kills::Kills, repository::DEFAULT_BRANCH,
    tracker_fixture::TrackerFixture,
};

use crate::helpers::{landed, to_review};

#[test]
fn a_kill_while_merging_merges_none_twice_and_none_that_was_not_chosen() {
    let (gitea, mut workspace) = Gitea::as_tracker();
    let kills = Kills::prepare(&gitea, &mut workspace);
    workspace.agent(
        r#"[ $NIGHTJAR_TASK -gt 2 ] || echo $NIGHTJAR_TASK >> list; touch $NIGHTJAR_TASK.txt"#,
    );
    for title in ["One", "Two", "Three", "Four"] {
        gitea.open_issue(title, &["nightjar"]);
    }
    gitea.block("2", "1");
    workspace.work_once();
    workspace.be_quiet();
    let rows = to_review(&workspace);
    let run_of = |key: &str| rows.iter().find(|it| it["taskKey"] == key).unwrap()["id"].to_string();
    let commits = || workspace.repo.log(DEFAULT_BRANCH, "%s").len();
    let before = commits();

    // Each kill comes after Gitea or git has done the step, and before Nightjar hears of that.
    let [one, two, four] = ["1", "2", "4"].map(run_of);
    let merge = ["merge", &one, &two, &four, "--method", "squash"];
    assert!(kills.run_until(&workspace, &merge, "POST*/merge").is_some());
    let unanswered = "SELECT count(unanswered_since) FROM merges";
    assert_eq!(workspace.database().query_row(unanswered, [], |row| row.get(0)), Ok(1));
    let mut steps = Vec::new();
    while landed(&workspace).len() < 3 {
        let fatal = if steps.contains(&"git push".to_owned()) { "POST*/merge" } else { "git push" };
        steps.extend(kills.work_until(&workspace, fatal));
        assert!(steps.len() < 20, "{:#?}", to_review(&workspace));
    }
    workspace.work_once();

    assert_eq!(landed(&workspace), ["1", "2", "4"]);
    assert_eq!(
        (commits() - before, workspace.repo.file(DEFAULT_BRANCH, "list")),
        (3, "1\n2\n".into())
    );
    let state =
        |issue| gitea.call(Method::GET, &format!("/issues/{issue}"), json!({}))["state"].take();
    assert_eq!([1, 2, 3, 4].map(state), ["closed", "closed", "open", "closed"]);
    let [left] = &to_review(&workspace)[..] else { panic!("{:#?}", to_review(&workspace)) };
    assert_eq!((&left["taskKey"], &left["merge"]), (&json!("3"), &json!(null)));
    assert_eq!(workspace.starts().len(), 4);
}

#[test]
fn a_stack_is_rebased_and_what_is_behind_is_not_fast_forwarded() {
    let (gitea, workspace) = Gitea::as_tracker();
    workspace.agent("echo $NIGHTJAR_TASK > $NIGHTJAR_TASK.txt; [ $NIGHTJAR_TASK = 3 ] || echo $NIGHTJAR_TASK >> list");
    for title in ["One", "Two", "Three"] {
        gitea.open_issue(title, &["nightjar"]);
    }
    gitea.block("2", "1");
    workspace.work_once();
    let rows = to_review(&workspace);
    let [one, two, three] = ["1", "2", "3"]
        .map(|key| rows.iter().find(|it| it["taskKey"] == key).unwrap()["id"].to_string());

    workspace.nightjar(&["merge", &three, "--method", "fast-forward"]).ok();
    assert_has!(workspace.nightjar(&["merge", &one]).fails(), "cannot be fast-forwarded");
    workspace.nightjar(&["merge", &one, &two, "--method", "rebase"]).ok();
    assert_eq!(landed(&workspace), ["1", "2", "3"]);
    assert_eq!(workspace.repo.file(DEFAULT_BRANCH, "list"), "1\n2\n");
}
