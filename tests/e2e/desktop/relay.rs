//! A GitHub App's key is kept in the keychain, and its tokens are renewed.

use std::fs;

use nightjar_tests::{
    assert_has,
    desktop::Desktop,
    doubles::{App, Double, Service},
    process::{Ran, on_path},
};

#[test]
fn a_github_apps_key_rests_in_the_keychain_and_its_tokens_are_renewed() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    let _desktop = Desktop::start(&mut workspace, "tray notifications");
    let new_key = |name: &str| {
        Ran::of(
            workspace
                .command(on_path("ssh-keygen"))
                .args(["-q", "-t", "rsa", "-b", "2048", "-m", "PEM", "-N", "", "-f", name]),
            "",
        )
        .ok();
        fs::read_to_string(workspace.path("user").join(name)).unwrap()
    };
    let (key, store) = (new_key("app"), |key: &str| {
        workspace.nightjar_reading(key, &["auth", "app", "--id", App::ID])
    });
    github.world().app = Some(App::with_key(&key));
    assert_has!(store("ghp_token").fails(), "not an App's private key");
    assert_has!(store(&new_key("other")).fails(), "Check the App's id and key");
    assert_has!(store(&format!("\u{feff}{}", key.replace('\n', "\r\n"))).ok(), "installation 77");

    let tokens_for = |minutes, slug: &str| {
        github.world().app = Some(App { minutes, ..App::with_key(&key) });
        workspace.repo.task(slug, "# Job");
        workspace.nightjar(&["run", slug]).ok();
        github.world().app.as_ref().unwrap().tokens_made
    };
    assert!(tokens_for(60, "a") < tokens_for(10, "b") / 2);
    assert_eq!(
        workspace.files_holding("ghs_") + &workspace.files_holding(key.lines().nth(1).unwrap()),
        ""
    );
    assert_has!(workspace.nightjar(&["auth", "status"]).ok(), "GitHub App 12345");
    workspace.nightjar(&["auth", "remove"]).ok();
    assert_has!(workspace.nightjar(&["auth", "status"]).stdout, "no token is stored");
}
