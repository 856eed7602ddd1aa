//! Behaviour that only GitLab has, such as roles and merged-results pipelines.

use nightjar_tests::{
    assert_has,
    doubles::{Double, Service, TOKEN, merge_of},
    forge_fixture::ForgeFixture,
    json,
    tracker_fixture::{TrackerFixture, Who::Member},
};

use crate::helpers::{give, kinds, ship_job};

#[test]
fn a_remote_needs_no_git_at_its_end() {
    let (gitlab, mut workspace) = Double::as_tracker(Service::GitLab);
    workspace.configure_repo(json!({"remote": format!("http://{}/acme/web/app", gitlab.host)}));
    gitlab.open(Member, "Job");
    workspace.work_once();

    workspace.only_run("shipped");
}

#[test]
fn a_merged_results_pipeline_is_mended_once() {
    let (gitlab, mut workspace) = Double::with_workspace(Service::GitLab);
    give(&mut workspace, &gitlab.host, TOKEN);
    ship_job(&mut workspace);
    let merge = merge_of(&workspace.repo.fetched("feature/job"));
    gitlab.set_check(&merge, "test", false, "error: too quiet");
    workspace.agent(r#"cat > "$MARKS/prompt"; echo "$NIGHTJAR_RUN" > a.txt"#);
    workspace.work_once();
    // The head pipeline is now that of an earlier commit.
    workspace.work_once();

    assert_eq!(kinds(&workspace), ["ticket shipped", "ci shipped"]);
    assert_has!(workspace.mark("prompt"), "`test`", "too quiet");
}

#[test]
fn the_accounts_role_is_checked_as_well_as_the_tokens_scope() {
    let (gitlab, workspace) = Double::as_tracker(Service::GitLab);
    gitlab.open(Member, "Job");
    gitlab.world().role = 10;
    assert_has!(workspace.nightjar(&["doctor"]).stdout, "role may not label issues");

    gitlab.world().role = 20;
    assert_has!(workspace.work_once(), "app is held", "lacks the Developer role");
    assert!(workspace.starts().is_empty());
}
