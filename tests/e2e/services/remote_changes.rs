//! The forge's default branch is renamed while a run is under way.

use nightjar_tests::{gitea::Gitea, http::Method, json, repository::DEFAULT_BRANCH};

use crate::helpers::give;

#[test]
fn a_pull_request_opens_against_the_new_name_of_the_default_branch() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    give(&mut workspace, gitea.host, &gitea.token("write:repository"));
    workspace.repo.task("job", "# Job");
    workspace.agent("touch work; hold");
    let _worker = workspace.start_worker();
    workspace.mark("held");
    gitea.call(Method::PATCH, &format!("/branches/{DEFAULT_BRANCH}"), json!({"name": "main"}));
    workspace.release();

    workspace.wait_for_run(1, "shipped");
    assert_eq!(gitea.call(Method::GET, "/pulls/1", json!({}))["base"]["ref"], "main");
}
