//! The keychain's bad days, with the real GNOME Keyring.

use nightjar_tests::{
    Workspace, assert_has,
    desktop::Desktop,
    doubles::{Double, Service, TOKEN},
    json,
    process::Running,
    tray::Tray,
};

fn with_stored_token() -> (Double, Workspace, Desktop, Running) {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    let desktop = Desktop::start(&mut workspace, "keyring");
    let keyring = desktop.start_keyring(&workspace);
    workspace.nightjar_reading(TOKEN, &["auth", "set"]).ok();
    workspace.repo.task("job", "# Job");
    (github, workspace, desktop, keyring)
}

#[test]
fn each_trouble_has_its_own_message() {
    let (_github, mut workspace) = Double::with_workspace(Service::GitHub);
    let status = |workspace: &Workspace| workspace.nightjar(&["auth", "status"]).stdout;
    assert_has!(status(&workspace), "no keychain is available");
    let desktop = Desktop::start(&mut workspace, "keyring tray notifications");
    assert_has!(status(&workspace), "has not started yet");
    let _keyring = desktop.start_keyring(&workspace);
    assert_has!(status(&workspace), "no token is stored");
    desktop.lock_keyring();
    assert_has!(status(&workspace), "is locked");
}

#[test]
fn a_keyring_that_starts_late_is_waited_for() {
    let (_github, workspace, desktop, keyring) = with_stored_token();
    drop(keyring);
    let _app = desktop.start_app(&workspace, &["--hidden"]);
    Tray::of(&desktop).wait_for("the keychain has not started yet");
    let _keyring = desktop.start_keyring(&workspace);
    workspace.wait_for_run(1, "shipped");
}

#[test]
fn a_keyring_that_starts_locked_is_announced_and_waited_for() {
    let (_github, workspace, desktop, keyring) = with_stored_token();
    desktop.lock_keyring();
    let _app = desktop.start_app(&workspace, &["--hidden"]);
    desktop.wait_for_notification(&workspace, "The keychain is locked");
    assert!(workspace.runs().is_empty());
    drop(keyring);
    let _unlocked = desktop.start_keyring(&workspace);
    workspace.wait_for_run(1, "shipped");
}

#[test]
fn a_keyring_that_locks_with_the_screen_does_not_stop_the_night() {
    let (_github, mut workspace, desktop, _keyring) = with_stored_token();
    workspace.be_quiet();
    let _worker = workspace.start_worker();
    nightjar_tests::wait_until("the tokens to be read", || {
        workspace.call(reqwest::Method::GET, "overview", json!({})).1["looking"] == false
    });
    desktop.lock_keyring();
    workspace.configure(json!({"worker": {"schedule": {"blocked": []}}}));
    workspace.wait_for_run(1, "shipped");
}
