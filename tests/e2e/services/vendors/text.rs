//! Other people's words in titles, commits and descriptions.

use nightjar_tests::{
    assert_has,
    doubles::{Double, Service, TOKEN},
    forge_fixture::ForgeFixture,
    gitea::Gitea,
    http::Method,
    json,
    repository::DEFAULT_BRANCH,
    tracker_fixture::{TrackerFixture, Who::Member},
    wait_until,
};

#[test]
fn a_merge_closes_only_its_own_ticket_and_mentions_nobody() {
    let (gitea, workspace) = Gitea::as_tracker();
    gitea.admit("member", "write");
    for _ in 1..=4 {
        gitea.open_issue("Unrelated", &[]);
    }
    gitea.open_issue("Bump @types/node, @member, so that we can fix #1 later", &["nightjar"]);
    // The first attempt fails, and its commit is pushed all the same.
    workspace.agent(r#"touch a; git add a; git commit -qm 'Begin' -m 'Resolves #2'; exit 3"#);
    workspace.work_once();
    workspace.nightjar(&["retry", "1"]).ok();
    workspace.agent(
        r#"touch b c; git add b; git commit -qm 'Closes #3' -m 'Fixes #5'
        echo '{"summary": "Bumped `@types/node` for @member. Fixes #4"}' > "$NIGHTJAR_OUTCOME""#,
    );
    workspace.work_once();

    let (pull, messages) =
        (gitea.pulls().remove(0), workspace.repo.log("feature/5", "%B").join("\n"));
    let title = "Bump @types/node, @member, so that we can fix ticket #1 later";
    assert_eq!(pull["title"], title);
    assert_has!(pull["body"], "Bumped `@types/node` for `@member`. Fixes ticket #4", "Closes #5");
    assert_has!(messages, title, "Resolves ticket #2", "Closes ticket #3", "Fixes #5");
    let mentioning = gitea.call(Method::GET, "/issues?state=all&mentioned_by=member", json!({}));
    // The ticket itself mentions them, and the pull request does not.
    let mentioning: Vec<_> =
        mentioning.as_array().unwrap().iter().map(|it| &it["number"]).collect();
    assert_eq!(mentioning, [5]);

    // As in the web form, the description goes into the merge commit.
    let merge = json!({"Do": "merge", "MergeMessageField": pull["body"]});
    wait_until("the merge", || gitea.try_call(Method::POST, "/pulls/6/merge", merge.clone()) < 300);
    let tip = workspace.repo.fetched(DEFAULT_BRANCH);
    // Gitea reads the commits later, from the oldest to the merge itself.
    wait_until("Gitea to read the commits", || {
        let timeline = gitea.call(Method::GET, "/issues/4/timeline", json!({}));
        timeline.as_array().into_iter().flatten().any(|it| it["ref_commit_sha"] == tip)
    });
    let state =
        |number| gitea.call(Method::GET, &format!("/issues/{number}"), json!({}))["state"].take();
    assert_eq!([1, 2, 3, 4, 5].map(state), ["open", "open", "open", "open", "closed"]);
    assert!(!workspace.repo.log(DEFAULT_BRANCH, "%B").concat().contains('\u{2060}'));
}

#[test]
fn a_ticket_may_depend_on_a_pull_request_of_another_repository() {
    let ((gitea, workspace), (other, others)) = (Gitea::as_tracker(), Gitea::with_workspace());
    others.repo.commit_on("topic", &[("new", "")]);
    other.open_pull("topic", DEFAULT_BRANCH);
    let number = gitea.open_issue("Job", &["nightjar"]);
    let body = format!("- Blocked by {}", other.pulls()[0]["html_url"].as_str().unwrap());
    gitea.edit_issue(number, json!({"body": body}));
    assert_eq!(workspace.why_waiting("1"), format!("blocked by {}#1", other.project));

    other.edit_issue(1, json!({"state": "closed"}));
    assert_eq!(workspace.ready(), ["1"]);
}

#[test]
fn a_title_on_gitlab_notifies_nobody_and_linear_is_told_to_ignore_the_tickets_in_it() {
    let ((gitlab, mut workspace), linear) =
        (Double::with_workspace(Service::GitLab), Double::start(Service::Linear));
    linear.serve_tickets_to(&mut workspace);
    crate::helpers::give(&mut workspace, &gitlab.host, TOKEN);
    linear.open(Member, "Tell @all and @member of @types/node, as APP-7 did for UTF-8");
    workspace.work_once();

    let pull = gitlab.world().pulls[0].clone();
    assert_eq!(pull["title"], "Tell @ all and @ member of @types/node, as APP-7 did for UTF-8");
    assert_has!(pull["body"], "Closes APP-1 (", "Ignore APP-7");
    assert_eq!(pull["body"].to_string().matches("Ignore").count(), 1);
}
