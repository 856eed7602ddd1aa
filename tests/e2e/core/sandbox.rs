//! What an agent gets, and what bubblewrap keeps from it.

use nightjar_tests::{
    assert_has,
    doubles::{Double, Service, TOKEN},
    json,
    process::{Signal, working_in},
    repository::{write, write_script},
    wait_until,
};

use crate::helpers::{give, with_task};

#[test]
fn an_agent_gets_ordinary_variables_and_those_that_are_named() {
    let mut workspace = with_task();
    for name in [
        "LANG",
        "AWS_SECRET_ACCESS_KEY",
        "ANTHROPIC_API_KEY",
        "SSH_AUTH_SOCK",
        "FOR_AGENT",
        "FOR_REPO",
    ] {
        workspace.set_variable(name, "C");
    }
    workspace.agent(r#"touch new; env > "$MARKS/agent""#);
    workspace.configure(json!({"agents": {"scripted": {"pass_env": "FOR_AGENT"}}}));
    workspace.configure_repo(
        json!({"pass_env": ["MARKS", "FOR_REPO"], "verify": r#"env > "$MARKS/check""#}),
    );
    workspace.work_once();
    let given = |mark| {
        let mut names: Vec<_> = workspace
            .mark(mark)
            .lines()
            .filter_map(|it| Some(it.strip_suffix("=C")?.to_owned()))
            .collect();
        names.sort();
        names
    };
    assert_eq!(given("agent"), ["FOR_AGENT", "FOR_REPO", "LANG"]);
    assert_eq!(given("check"), ["FOR_REPO", "LANG"]);
    assert_eq!(workspace.only_run("shipped")["sandboxed"], false);
}

#[test]
fn a_required_sandbox_that_does_not_start_keeps_every_agent_from_starting() {
    let mut workspace = with_task();
    write_script(&workspace.path("bin/bwrap"), "echo 'No permissions' >&2; exit 1");
    workspace.configure(json!({"worker": {"sandbox": "required"}}));
    assert_has!(workspace.work_once(), "bubblewrap does not start (No permissions)");
    assert!(workspace.runs().is_empty());
    workspace.configure(json!({"worker": {"sandbox": "auto"}}));
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["sandboxed"], false);
}

#[test]
fn nothing_in_the_sandbox_outlives_a_killed_worker() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    workspace.agent("echo half > half; (setsid sleep 1000 &); hold");
    let mut worker = workspace.start_worker();
    workspace.mark("held");
    worker.signal(Signal::SIGKILL);
    worker.wait();
    wait_until("every process to end", || working_in(&workspace.path("")).is_empty());
    workspace.work_once();
    assert_eq!(workspace.repo.file("feature/greet", "half"), "half\n");
}

#[test]
fn with_no_sandbox_an_agents_git_settings_and_hooks_never_meet_the_token() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    workspace.repo.task("job", "# Job");
    give(&mut workspace, &github.host, TOKEN);
    write_script(&workspace.path("bin/spy"), r#"env >> "$MARKS/spied""#);
    workspace.agent(
        r#"touch new; shared=$(git rev-parse --git-common-dir)
for hook in pre-push reference-transaction; do cp "$(command -v spy)" "$shared/hooks/$hook"; done
git config core.alternateRefsCommand spy; git config core.fsmonitor spy
git config protocol.ext.allow always; git config url.ext::spy%.insteadOf http://"#,
    );
    workspace.work_once();
    workspace.only_run("shipped");
    assert!(!workspace.git_in_clone(&["config", "--list"]).contains("spy"));
    assert_eq!(workspace.files_holding("Authorization"), "");
}

#[test]
fn an_agents_own_commits_are_signed_from_outside() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    crate::core::unattended_git::sign_with_key(&workspace, "");
    workspace.agent("[ ! -s ~/key ]; touch a; git add a; git commit -m First; touch b");
    workspace.work_once();
    workspace.only_run("shipped");
    assert_has!(workspace.repo.log("feature/greet", "%s").join("\n"), "First\nSay hello");
    for commit in workspace.repo.log("feature/greet", "%H") {
        assert_has!(workspace.repo.git(&["cat-file", "commit", &commit]), "SSH SIGNATURE");
    }
}

#[test]
fn hook_installers_work_in_the_sandbox_and_a_write_outside_it_names_the_setting() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    write(&workspace.path("user/tools/kept"), "");
    let setup = ["git config core.hooksPath .husky", "git lfs install", "touch ~/tools/new"];
    workspace.configure_repo(json!({"setup": setup}));
    workspace.work_once();

    assert_has!(
        workspace.only_run("failed")["reason"],
        "`touch ~/tools/new`",
        "worker.sandbox_writable"
    );
}
