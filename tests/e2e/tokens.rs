//! Where tokens come from, and where they never go.

use base64::{Engine, prelude::BASE64_STANDARD};
use nightjar_tests::{
    Workspace, assert_has,
    desktop::Desktop,
    doubles::{CONTENTS_TOKEN, Double, Service, TOKEN},
    gitea::Gitea,
    json,
    repository::write_script,
};

use crate::unattended_git::assert_held;

/// As on a machine with no keychain.
pub(crate) fn give(workspace: &mut Workspace, host: &str, token: &str) {
    workspace.set_variable("FORGE_TOKEN", token);
    workspace.configure(json!({"tokens": {host: {"env": "FORGE_TOKEN"}}}));
}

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

#[test]
fn with_no_keychain_a_token_is_refused_rather_than_written_down() {
    let workspace = Workspace::local();
    let refusal = workspace.nightjar_reading(TOKEN, &["auth", "set", "github.com"]).fails();
    assert_has!(refusal, "no keychain is available", "[tokens]");
    assert_eq!(workspace.files_holding(TOKEN), "");
}

#[test]
fn a_command_may_print_the_token() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    workspace.repo.task("job", "# Job");
    write_script(&workspace.path("bin/pass"), &format!("echo {TOKEN}; echo 'login: me'"));
    workspace.configure(json!({"tokens": {&github.host: {"command": ["pass", "show", "forge"]}}}));
    workspace.work_once();
    workspace.only_run("shipped");
}

#[test]
fn the_token_reaches_no_agent_check_hook_argument_list_or_file() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    workspace.repo.task("job", "# Job");
    give(&mut workspace, &github.host, TOKEN);
    workspace.set_variable("GH_TOKEN", TOKEN);
    let snoop = r#"{ env; git config --list; } >> "$MARKS/snooped""#;
    workspace.agent(&format!(r#"{snoop}; cat >> "$MARKS/snooped"; touch new"#));
    workspace.configure_repo(json!({"verify": [snoop]}));
    for hook in ["pre-commit", "pre-push", "reference-transaction"] {
        write_script(&workspace.path("hooks").join(hook), snoop);
    }
    workspace.git_config("core.hooksPath", workspace.path("hooks"));
    workspace.record_git_arguments();

    workspace.work_once();
    workspace.only_run("shipped");
    assert_has!(workspace.mark("arguments"), "push");
    assert_eq!(workspace.files_holding(TOKEN), "");
    assert_eq!(
        workspace.files_holding(&BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}"))),
        ""
    );
}

#[test]
fn a_token_for_another_host_is_not_offered() {
    let (_github, mut workspace) = Double::with_workspace(Service::GitHub);
    workspace.repo.task("job", "# Job");
    give(&mut workspace, "git.example.com", TOKEN);
    assert_held(&workspace, "Nightjar has no token to offer");
}

#[test]
fn a_github_token_that_cannot_open_pull_requests_holds_the_repository() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    workspace.repo.task("job", "# Job");
    give(&mut workspace, &github.host, CONTENTS_TOKEN);
    assert_held(&workspace, "the token may not open pull requests in acme/app");
}

#[test]
fn a_gitea_token_that_is_wrong_or_read_only_holds_the_repository() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    workspace.repo.task("job", "# Job");
    give(&mut workspace, gitea.host, "0123456789abcdef");
    assert_held(&workspace, "nightjar auth set");
    give(&mut workspace, gitea.host, &gitea.token("read:repository"));
    assert_held(&workspace, "the token may not open pull requests");
}
