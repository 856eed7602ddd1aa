//! A token that is stored in the keychain reaches a running worker.

use nightjar_tests::{
    assert_has,
    desktop::Desktop,
    doubles::{Double, Service, TOKEN},
};

#[test]
fn storing_a_token_releases_a_running_workers_hold() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    let desktop = Desktop::start(&mut workspace, "tray notifications");
    workspace.repo.task("job", "# Job");
    assert_has!(workspace.nightjar(&["auth", "status"]).stdout, "no token is stored");
    let worker = workspace.start_worker();
    worker.wait_for_log(&format!("`nightjar auth set {}`", github.host));

    workspace.nightjar_reading(&format!(" {TOKEN}\r\n"), &["auth", "set"]).ok();
    workspace.wait_for_run(1, "shipped");
    let status = workspace.nightjar(&["auth", "status", "app"]).ok();
    assert!(status.contains("stored in the keychain") && !status.contains(TOKEN));

    assert_has!(workspace.nightjar(&["auth", "remove", &github.host]).ok(), "is removed");
    assert_eq!(desktop.stored_token(&workspace, &github.host), "");
}
