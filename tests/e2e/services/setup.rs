//! `worker init` against a real Gitea.

use nightjar_tests::{assert_has, gitea::Gitea, repository::write_script};

use crate::core::setup::answer_init;

#[test]
fn init_finishes_with_no_keychain_no_label_and_no_known_agent() {
    let (gitea, workspace) = Gitea::with_workspace();
    let package = ("package.json", r#"{"scripts": {"test": "true"}}"#);
    workspace.repo.commit(&[package, ("package-lock.json", "{}")]);
    workspace.repo.git(&["remote", "add", "origin", &gitea.remote()]);
    let token = gitea.token("all");
    write_script(&workspace.path("bin/print-token"), &format!("echo {token}"));
    workspace.be_new();
    let screen = answer_init(
        &workspace,
        &[
            ("folder or address", "\r"),
            ("A command that prints it", "\r"),
            ("The command, such as", "print-token 'for gitea'\r"),
            ("Where do tickets come from?", "j\r"),
            ("What makes a ticket ready", "\r"),
            ("Make the label", "y"),
            ("installs dependencies", "\r"),
            ("must pass first", "\r"),
            ("What branches are called", "\r"),
            ("Labels for each pull request", "\r"),
            ("Who is asked to review", "member\r"),
            ("Sign off each commit", "n"),
            ("Which does the work?", "k\r"),
            ("Its command", "cat -u\r"),
            ("When may it take tickets?", "\r"),
            ("closed lid", "n"),
            ("while you are awake", "n"),
            ("Run without a sandbox?", "y"),
            ("nightjar-relay", "\r"),
            ("Save to", "y"),
            ("A title for the first", "\r"),
            ("What should be done?", "\r"),
            ("as a service", "n"),
            ("in this terminal?", "n"),
        ],
    );
    assert!(!screen.contains("in Settings") && !screen.contains(&token), "{screen}");
    assert_has!(
        workspace.settings_text(),
        "setup = [\"npm ci\"]\nverify = [\"npm test\"]",
        format!("[tokens.\"{}\"]\ncommand = [\"print-token\", \"for gitea\"]", gitea.host),
        "caches = [\"node_modules\"]",
        "labels = [\"from-nightjar\"]\nreviewers = [\"member\"]",
        "sandbox = \"off\"",
        "[agents.custom]\ncommand = [\"cat\", \"-u\"]"
    );
    workspace.nightjar(&["doctor"]).ok();
}

#[test]
fn init_with_nobody_to_ask_takes_a_variable_and_makes_only_its_own_label() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    workspace.set_variable("MY_TOKEN", gitea.token("all"));
    workspace.be_new();
    let remote = gitea.remote();
    let init = |more: &[&str]| {
        let usual = ["worker", "init", "--yes", "--repo", &remote, "--tracker", "gitea"];
        workspace.nightjar(&[&usual, more].concat())
    };
    assert_has!(init(&[]).fails(), "--token-env or --token-command");
    assert_has!(init(&["--token-env", "UNSET"]).stdout, "$UNSET, which is not set");
    for flag in ["--token-env", "--token-command"] {
        let refusal = init(&[flag, "ghp_canary"]).fails();
        assert!(refusal.contains(flag) && !refusal.contains("ghp_canary"), "{refusal}");
    }
    let mistyped = init(&["--token-env", "MY_TOKEN", "--query", "redy"]);
    assert_has!(mistyped.stdout, "has no label \"redy\"");
    mistyped.fails();
    assert_has!(init(&["--token-env", "MY_TOKEN"]).ok(), "Made the label \"nightjar\"");
    assert_has!(workspace.settings_text(), "env = \"MY_TOKEN\"");
}
