//! Behaviour that only GitHub has, such as fine-grained tokens and private attachments.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, FINE_GRAINED_TOKEN, Service},
    forge_fixture::ForgeFixture,
    tracker_fixture::{TrackerFixture, Who::Member},
};

use crate::helpers::{github, give, kinds, ship_job};

fn with_fine_grained_token() -> (Double, Workspace) {
    let (github, mut workspace) = Double::as_tracker(Service::GitHub);
    workspace.set_variable("FORGE_TOKEN", FINE_GRAINED_TOKEN);
    (github, workspace)
}

#[test]
fn a_refused_workflow_file_names_the_scope_and_what_granting_it_means() {
    let (github, workspace) = github();
    workspace.repo.task("job", "# Job");
    github.refuse_workflow_changes();
    workspace.agent("mkdir -p .github/workflows; touch .github/workflows/ci.yml");

    let log = workspace.work_once();
    assert_has!(log, "lacks the `workflow` scope", "the repository's secrets");
    assert!(!log.contains("branch rules"));
}

#[test]
fn a_fine_grained_token_sees_failing_actions_or_says_that_it_cannot() {
    let (github, mut workspace) = github();
    give(&mut workspace, &github.host, FINE_GRAINED_TOKEN);
    ship_job(&mut workspace);
    let tip = workspace.repo.fetched("feature/job");
    (0..100).for_each(|number| github.set_check(&tip, &format!("part {number}"), true, ""));
    github.set_check(&tip, "test", false, "error: too quiet");
    workspace.agent(r#"cat > "$MARKS/prompt"; echo A > a.txt"#);

    github.world().withheld = vec!["Actions"];
    workspace.work_once();
    assert_has!(workspace.runs()[0]["pull"]["stuck"], "the token may not read Actions");

    github.world().withheld = vec!["Commit statuses"];
    // The first look has the job run again.
    workspace.work_once();
    workspace.work_once();
    assert_eq!(kinds(&workspace), ["ticket shipped", "ci shipped"]);
    assert_has!(workspace.mark("prompt"), "`test`", "too quiet");
}

#[test]
fn a_token_without_issues_is_no_empty_queue() {
    let (github, workspace) = with_fine_grained_token();
    assert_eq!(workspace.ready(), [""; 0]);
    github.open(Member, "Job");
    github.world().withheld = vec!["Issues"];

    assert_has!(workspace.nightjar(&["doctor"]).stdout, "may not work on the tickets");
    assert_has!(workspace.nightjar(&["queue"]).fails(), "may not work on the tickets");
}

#[test]
fn a_private_picture_reaches_the_agent_and_files_past_the_limit_are_told_of() {
    let (github, workspace) = with_fine_grained_token();
    let key = github.open(Member, "Job");
    github.world().files.insert("0a1b".into(), "pixels\n".into());
    let uploads = format!("http://{}/user-attachments", github.host);
    let files: String = (0..20).map(|it| format!(" {uploads}/files/{it}/log.txt")).collect();
    github.edit(&key, Member, &format!("![]({uploads}/assets/0a1b){files}"));
    workspace
        .agent(r#"cat > "$MARKS/prompt"; cat "${NIGHTJAR_OUTCOME%/*/*}"/attachment-1-* > copy"#);
    workspace.work_once();

    assert_eq!(workspace.repo.file("feature/1", "copy"), "pixels\n");
    assert_has!(
        workspace.mark("prompt"),
        "`log.txt` could not be fetched",
        "first 20 of its 21 files"
    );
}

#[test]
fn far_down_the_queue_a_ticket_is_blocked_or_said_to_be_unchecked() {
    let [on_github, on_gitlab] = [Service::GitHub, Service::GitLab].map(|service| {
        let (double, workspace) = Double::as_tracker(service);
        let keys: Vec<_> = (0..26).map(|_| double.open(Member, "Job")).collect();
        double.block(&keys[25], &keys[0]);
        workspace.queue()
    });
    assert_eq!(on_github["waiting"][0]["reason"], "blocked by #1");
    assert!(on_gitlab["ready"][24]["reason"].is_null());
    assert_eq!(on_gitlab["ready"][25]["reason"], "not checked for blockers yet");
}
