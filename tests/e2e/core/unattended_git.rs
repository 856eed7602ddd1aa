//! Git never waits for a person, and what would stop a run is found before an agent starts.

use std::fs;

use nightjar_tests::{
    Workspace, assert_has, json,
    process::{Ran, on_path},
    repository::{DEFAULT_BRANCH, write_script},
};

fn with_task() -> Workspace {
    let workspace = Workspace::local();
    workspace.repo.task("job", "# Job");
    workspace
}

/// Works once, and expects a hold that has cost nothing and left nothing.
#[track_caller]
pub(crate) fn assert_held(workspace: &Workspace, cause: &str) {
    assert_has!(workspace.work_once(), "app is held", cause);
    assert!(workspace.starts().is_empty() && workspace.runs().is_empty());
    assert_eq!(workspace.repo.branches(), [DEFAULT_BRANCH]);
    assert_has!(workspace.nightjar(&["queue"]).stdout, "Held", cause);
}

fn install_hook(workspace: &Workspace, name: &str, script: &str) {
    write_script(&workspace.path("hooks").join(name), script);
    workspace.git_config("core.hooksPath", workspace.path("hooks"));
}

pub(crate) fn make_key(workspace: &Workspace, passphrase: &str) -> String {
    let mut keygen = workspace.command(on_path("ssh-keygen"));
    Ran::of(keygen.args(["-t", "ed25519", "-N", passphrase, "-f", "key"]), "").ok();
    fs::read_to_string(workspace.path("user/key.pub")).unwrap()
}

pub(crate) fn sign_with_key(workspace: &Workspace, passphrase: &str) {
    make_key(workspace, passphrase);
    workspace.git_config("commit.gpgSign", "true");
    workspace.git_config("gpg.format", "ssh");
    workspace.git_config("user.signingKey", workspace.path("user/key"));
}

#[test]
fn a_hook_that_fails_holds_the_repository_until_it_is_mended() {
    let workspace = with_task();
    install_hook(&workspace, "pre-commit", "echo 'Really? [y/n]'; read answer < /dev/tty");
    assert_held(&workspace, "Check your commit hooks");
    install_hook(&workspace, "pre-commit", "true");
    assert_has!(workspace.work_once(), "app is no longer held");
    assert_eq!(workspace.only_run("shipped")["branch"], "feature/job");
}

#[test]
fn a_hook_that_hangs_is_timed_out() {
    let mut workspace = with_task();
    install_hook(&workspace, "commit-msg", "sleep 1000");
    workspace.configure(json!({"worker": {"commit_timeout": "1s"}}));
    assert_held(&workspace, "may be waiting for a person");
}

#[test]
fn a_signing_key_with_a_passphrase_holds_the_repository() {
    let workspace = with_task();
    sign_with_key(&workspace, "ask me");
    assert_held(&workspace, "cannot sign a commit unattended");
}

#[test]
fn a_remote_that_refuses_pushes_holds_the_repository() {
    let workspace = with_task();
    write_script(
        &workspace.path("remote.git/hooks/update"),
        r#"echo "branches are frozen"; exit 1"#,
    );
    assert_held(&workspace, "branches are frozen");
}

#[test]
fn the_commit_that_rescues_work_skips_hooks_and_signing() {
    let workspace = with_task();
    sign_with_key(&workspace, "");
    install_hook(
        &workspace,
        "pre-commit",
        "[ ! -e untidy.txt ] || { echo 'lint failed' >&2; exit 1; }",
    );
    workspace.agent(r#"echo kept > untidy.txt; rm "$HOME/key""#);
    workspace.work_once();
    assert_has!(workspace.only_run("failed")["reason"], "lint failed");
    assert_eq!(workspace.repo.file("feature/job", "untidy.txt"), "kept\n");
}

#[test]
fn commits_carry_the_users_identity_and_signature() {
    let workspace = with_task();
    workspace.git_config("user.name", "Test Üser");
    workspace.git_config("user.email", "user@example.com");
    sign_with_key(&workspace, "");
    workspace.work_once();
    assert_eq!(
        workspace.repo.log("feature/job", "%an %ae %cn"),
        ["Test Üser user@example.com Test Üser"; 3]
    );
    for commit in workspace.repo.log("feature/job", "%H") {
        assert_has!(workspace.repo.git(&["cat-file", "commit", &commit]), "BEGIN SSH SIGNATURE");
    }
}

#[test]
fn with_no_identity_the_fallback_is_stated() {
    let workspace = with_task();
    assert_has!(workspace.work_once(), "Commits are by Nightjar <nightjar@localhost>");
    assert_eq!(workspace.repo.log("feature/job", "%ae"), ["nightjar@localhost"; 3]);
}

#[test]
fn a_title_that_a_hook_refuses_gives_way_to_a_plain_subject() {
    let workspace = with_task();
    install_hook(&workspace, "commit-msg", r#"read -r type _ < "$1"; [ "$type" = chore: ]"#);
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!(workspace.repo.log("feature/job", "%s")[1], "chore: work on a task");
}
