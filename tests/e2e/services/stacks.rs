//! Stacks of Gitea's issues: a worker that is killed at each step, and merges in the wrong order.

use nightjar_tests::{
    assert_has,
    forge_fixture::ForgeFixture,
    gitea::Gitea,
    http::Method,
    json,
    kills::{self, Kills},
    repository::DEFAULT_BRANCH,
    tracker_fixture::TrackerFixture,
    wait_until,
};

#[test]
fn a_kill_at_any_step_of_a_stack_doubles_nothing_and_loses_nothing() {
    let (gitea, mut workspace) = Gitea::as_tracker();
    gitea.remove_hook("pre-receive");
    let kills = Kills::prepare(&gitea, &mut workspace);
    workspace.configure(json!({"worker": {"max_runs_per_day": 200}}));
    workspace.agent(r#"echo "$NIGHTJAR_TASK" >> list.txt"#);
    for title in ["One", "Two", "Three"] {
        gitea.open_issue(title, &["nightjar"]);
    }
    gitea.block("2", "1");
    gitea.block("3", "2");
    let base_of = |place: usize| gitea.pulls()[place]["base"]["ref"].take();

    let openings = std::iter::from_fn(|| kills.work_until(&workspace, "POST*/pulls")).count();
    assert_eq!((openings, gitea.pulls().len()), (3, 3));
    assert_eq!([0, 1, 2].map(base_of), [DEFAULT_BRANCH, "feature/1", "feature/2"]);

    gitea.merge_pull(4);
    assert!(kills.work_until(&workspace, "PATCH*/pulls/5").is_some());
    workspace.work_once();
    assert_eq!([1, 2].map(base_of), [DEFAULT_BRANCH, "feature/2"]);

    // Each time, a person changes the blocker, and the worker dies at another step of following it.
    kills::at_each_step(&["git push", "git merge", "git commit"], |fatal| {
        workspace.repo.commit_on("feature/2", &[("theirs.txt", fatal)]);
        let step = kills.work_until(&workspace, fatal)?;
        workspace.work_once();
        assert_eq!(workspace.repo.file("feature/3", "theirs.txt"), fatal);
        Some(step)
    });
    assert!(workspace.notices().is_empty(), "{:?}", workspace.notices());

    for pull in [5, 6] {
        gitea.merge_pull(pull);
        workspace.work_once();
    }
    assert_eq!(workspace.repo.file(DEFAULT_BRANCH, "list.txt"), "1\n2\n3\n");
    assert_eq!((workspace.starts().len(), gitea.pulls().len()), (3, 3));
    for issue in 1..=3 {
        assert_eq!(gitea.comments(issue).len(), 1, "{:#?}", gitea.comments(issue));
    }
}

#[test]
fn a_kill_while_a_clash_is_found_or_named_leaves_one_comment_on_each() {
    let (gitea, mut workspace) = Gitea::as_tracker();
    let kills = Kills::prepare(&gitea, &mut workspace);
    workspace.agent(r#"touch "007-$NIGHTJAR_TASK.sql""#);
    workspace.configure_repo(
        json!({"verify": r#"[ "$(ls 007-* | wc -l)" -lt 2 ] || { step together; exit 1; }"#}),
    );
    for title in ["One", "Two"] {
        gitea.open_issue(title, &["nightjar"]);
    }
    for fatal in ["together", "POST*/[34]/comments"] {
        assert!(kills.work_until(&workspace, fatal).is_some());
    }
    workspace.work_once();

    for (pull, other) in [(3, "/pulls/4"), (4, "/pulls/3")] {
        let [(_, said)] = &gitea.answers(pull)[..] else { panic!("{:#?}", gitea.answers(pull)) };
        assert_has!(said, other);
    }
    assert_eq!(std::fs::read_dir(workspace.home().join("worktrees/app")).unwrap().count(), 0);
}

#[test]
fn a_ticket_is_closed_only_when_its_work_has_landed() {
    let (gitea, workspace) = Gitea::as_tracker();
    for title in ["One", "Two", "Three"] {
        gitea.open_issue(title, &["nightjar"]);
    }
    gitea.block("2", "1");
    gitea.block("3", "2");
    workspace.work_once();
    // Without the links, Gitea would itself refuse to close a blocked issue.
    for (issue, blocker) in [(2, 1), (3, 2)] {
        let (owner, repo) = gitea.project.split_once('/').unwrap();
        let link = json!({"owner": owner, "repo": repo, "index": blocker});
        gitea.call(Method::DELETE, &format!("/issues/{issue}/dependencies"), link);
    }
    let merge = |pull: u8| {
        let path = format!("/pulls/{pull}/merge");
        wait_until("the merge", || {
            gitea.try_call(Method::POST, &path, json!({"Do": "merge"})) < 300
        });
    };
    let states = || {
        [1, 2, 3]
            .map(|it| gitea.call(Method::GET, &format!("/issues/{it}"), json!({}))["state"].take())
    };

    merge(5);
    workspace.work_once();
    assert_eq!(states(), ["open"; 3]);
    assert_eq!(gitea.pulls()[2]["base"]["ref"], "feature/1");

    // The third goes into the first one's branch after that has been merged.
    merge(4);
    merge(6);
    workspace.work_once();
    workspace.work_once();
    assert_eq!(states(), ["closed", "closed", "open"]);
    assert_has!(gitea.comments(3)[1], "has not landed", "`feature/1`");
    assert_eq!(workspace.notices(), ["app#3 has not landed: Three"]);
    assert_eq!(workspace.starts().len(), 3);
}
