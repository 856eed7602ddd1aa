//! Rounds on a pull request, beyond what each forge is tested for.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service},
    forge_fixture::{ForgeFixture, OWN, Verdict},
    gitea::Gitea,
    http::Method,
    json,
    process::Signal,
    repository::DEFAULT_BRANCH,
    tracker_fixture::{TrackerFixture, Who::Member},
    wait_until,
};

use crate::helpers::{github, give, kinds, ship_job};

fn with_pull() -> (Double, Workspace) {
    let (github, mut workspace) = github();
    ship_job(&mut workspace);
    (github, workspace)
}

#[test]
fn ones_own_comments_and_listed_bots_start_rounds_up_to_a_cap_that_a_mention_passes() {
    let (github, mut workspace) = with_pull();
    workspace.configure(json!({"pull_requests": {"max_review_rounds": 2, "trusted": "lint-bot", "mention": "@Owl"}}));
    for (by, text) in [
        (OWN, "One"),
        ("lint-bot", "Two"),
        (OWN, "Three"),
        ("lint-bot", "@owl four"),
        (OWN, "@owl five"),
    ] {
        workspace.agent(r#"cat > "$MARKS/prompt""#);
        github.comment_on(1, by, text);
        workspace.work_once();
    }

    assert_eq!(kinds(&workspace)[1..], ["review reported", "review reported", "mention reported"]);
    assert_eq!(github.answers(1).len(), 4);
    assert_has!(workspace.mark("prompt"), "Three", "five");
    assert_has!(github.answers(1)[2].1, "limit of 2 rounds for reviews", "`@Owl`");
    assert_eq!(workspace.notices(), ["app:job has a pull request that needs you: Job"]);
}

#[test]
fn a_round_waits_at_the_gate_and_keeps_what_a_person_pushes_during_it() {
    let (github, workspace) = with_pull();
    github.comment_on(1, "member", "Add c");
    workspace.nightjar(&["pause"]).ok();
    workspace.work_once();
    assert_eq!(kinds(&workspace).len(), 1);

    workspace.agent("touch c; echo Edited > backlog/done/job.md; hold");
    let _worker = workspace.start_worker();
    workspace.nightjar(&["resume"]).ok();
    workspace.mark("held");
    workspace.repo.commit_on("feature/job", &[("d", "")]);
    workspace.release();
    workspace.wait_for_run(2, "shipped");
    assert_has!(workspace.repo.files("feature/job").join(" "), " c d");
    assert_has!(workspace.repo.file("feature/job", "backlog/done/job.md"), "# Job");
}

#[test]
fn a_round_that_is_killed_or_fails_pushes_nothing_says_so_once_and_can_be_retried() {
    let (github, workspace) = with_pull();
    let before = workspace.repo.fetched("feature/job");
    github.comment_on(1, "member", "Add c");
    workspace.agent("touch half; hold");
    let mut worker = workspace.start_worker();
    workspace.mark("held");
    worker.signal(Signal::SIGKILL);
    worker.wait();
    workspace.work_once();
    workspace.work_once();

    assert_eq!((kinds(&workspace).len(), workspace.repo.fetched("feature/job")), (2, before));
    assert_has!(workspace.git_in_clone(&["ls-tree", "local/run-2"]), "half");
    assert_eq!(github.answers(1).len(), 1);
    assert_has!(github.answers(1)[0].1, "Nothing was pushed", "local/run-2");
    assert!(!github.answers(1)[0].1.contains("app.git"));

    workspace.agent("touch c");
    let _worker = workspace.start_worker();
    workspace.nightjar(&["retry", "2"]).ok();
    workspace.wait_for_run(3, "shipped");
}

#[test]
fn a_comment_takes_up_what_failed_rounds_left() {
    let (github, workspace) = with_pull();
    github.review(1, "member", Verdict::RequestChanges, "", &[("a.txt", "Rename this")]);
    github.set_check(&workspace.repo.fetched("feature/job"), "test", false, "");
    workspace.agent("exit 1");
    workspace.work_once();
    workspace.work_once();
    assert_eq!(kinds(&workspace)[1..], ["review failed", "ci failed"]);

    github.comment_on(1, "member", "Again");
    workspace.agent(r#"cat > "$MARKS/$NIGHTJAR_STAGE""#);
    workspace.work_once();
    workspace.work_once();
    assert_eq!(kinds(&workspace)[3..], ["review reported", "ci reported"]);
    assert_has!(workspace.mark("revise"), "Rename this", "Again");
}

#[test]
fn a_commit_that_a_person_takes_back_during_a_round_stays_away() {
    let (github, mut workspace) = with_pull();
    workspace.configure(json!({"worker": {"claim_lease": "4s"}}));
    let before = workspace.repo.fetched("feature/job");
    workspace.repo.commit_on("feature/job", &[("secret", "")]);
    github.comment_on(1, "member", "Add c");
    workspace.agent("touch c; hold");
    let _worker = workspace.start_worker();
    workspace.mark("held");
    workspace.repo.push(&format!("+{before}:refs/heads/feature/job"));
    workspace.release();

    workspace.wait_for_run(2, "failed");
    assert_eq!(workspace.repo.fetched("feature/job"), before);
}

#[test]
fn a_pull_request_that_is_reopened_is_followed_again() {
    let (gitlab, workspace) = Double::as_tracker(Service::GitLab);
    let key = gitlab.open(Member, "Job");
    workspace.work_once();
    gitlab.world().close_pull(1);
    workspace.work_once();
    assert_eq!(gitlab.column(&key), "To Do");

    gitlab.world().reopen_pull(1);
    gitlab.comment_on(1, "member", "One thing");
    workspace.work_once();
    assert_eq!(gitlab.column(&key), "In Review");
    // A round waits for the look after the ticket's move.
    workspace.work_once();
    assert_eq!(kinds(&workspace), ["ticket shipped", "review shipped"]);
}

#[test]
fn conflict_markers_and_an_abandoned_merge_are_never_pushed() {
    for (script, reason) in
        [("true", "conflict markers in a.txt"), ("git merge --abort", "gave the merge of trunk up")]
    {
        let (_github, workspace) = with_pull();
        workspace.repo.commit(&[("a.txt", "theirs\n")]);
        workspace.agent(script);
        workspace.work_once();

        assert_eq!(kinds(&workspace), ["ticket shipped", "conflict failed"]);
        assert_has!(workspace.runs()[1]["reason"], reason);
        assert_eq!(workspace.repo.file("feature/job", "a.txt"), "a\n");
    }
}

#[test]
fn a_forks_code_is_read_and_never_run() {
    let (gitea, mut workspace) = Gitea::as_tracker();
    workspace.configure_repo(json!({"setup": r#"echo ran > "$MARKS/setup""#}));
    workspace.work_once();
    let fork = gitea.fork();
    workspace.repo.commit_on("theirs", &[("evil.sh", "echo FORKED\n")]);
    workspace.repo.git(&["push", &fork, "theirs:patch"]);
    let new = json!({"title": "From outside", "head": "guest:patch", "base": DEFAULT_BRANCH});
    wait_until("Gitea to see the branch", || {
        gitea.try_call(Method::POST, "/pulls?sudo=guest", new.clone()) < 300
    });
    gitea.comment_on(1, "member", "@nightjar is this safe?");
    workspace.agent(r#"cat > "$MARKS/prompt"; ls > "$MARKS/files"; touch new"#);
    workspace.work_once();

    assert_eq!(kinds(&workspace), ["mention reported"]);
    assert_has!(workspace.mark("prompt"), "+echo FORKED", "Do not apply or run");
    assert!(
        !workspace.mark("files").contains("evil.sh") && !workspace.path("marks/setup").exists()
    );
    assert_has!(gitea.answers(1)[0].1, "can only answer");
}

#[test]
fn a_token_that_may_not_read_comments_is_a_problem_that_says_so() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    give(&mut workspace, gitea.host, &gitea.token("write:repository"));
    ship_job(&mut workspace);
    let _worker = workspace.start_worker();

    wait_until("the problem", || {
        workspace.call(Method::GET, "overview", json!({})).1["problems"]
            .to_string()
            .contains("may not read and write the comments")
    });
}
