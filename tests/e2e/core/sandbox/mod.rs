//! What an agent gets, and what bubblewrap keeps from it.

mod canaries;
mod hosts;
mod projects;

use nightjar_tests::{
    assert_has,
    doubles::{Double, Service, TOKEN},
    json,
    process::{Signal, working_in},
    repository::{write, write_script},
    wait_until,
};

use crate::helpers::{give, speak_as_claude, with_task};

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
fn with_no_sandbox_that_confines_nothing_runs_until_the_user_turns_it_off() {
    let mut workspace = with_task();
    write_script(&workspace.path("user/hooks/pre-commit"), r#"echo hook >> "$MARKS/starts""#);
    workspace.git_config("core.hooksPath", workspace.path("user/hooks"));
    workspace.configure(json!({"worker": {"sandbox": "auto"}}));
    assert_has!(workspace.work_once(), "bubblewrap is not installed", "nightjar sandbox off");
    let only_runs = r#"until [ "$1" = -- ]; do shift; done; shift 5; exec "$@""#;
    for (bwrap, cause) in [
        ("echo 'No permissions' >&2; exit 1", "does not start (No permissions)"),
        (only_runs, "a file outside it could be read"),
    ] {
        write_script(&workspace.path("bin/bwrap"), bwrap);
        assert_has!(workspace.work_once(), cause);
        assert_has!(workspace.nightjar(&["doctor"]).stdout, cause, "nightjar sandbox off");
    }
    assert!(workspace.runs().is_empty() && workspace.starts().is_empty());

    workspace.nightjar(&["sandbox", "off"]).ok();
    assert_has!(workspace.settings_text(), r#"sandbox = "off""#);
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["sandboxed"], false);
}

#[test]
fn the_doctor_names_what_a_workspace_would_miss_in_the_sandbox() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    write_script(&workspace.path("user/sdk/build"), "");
    workspace.set_variable("DATABASE", "postgres://localhost:5432/app");
    workspace.configure_repo(
        json!({"setup": "~/sdk/build >/dev/null", "pass_env": ["MARKS", "DATABASE"]}),
    );
    let needs = ["it lacks ~/sdk/build.", "\"localhost:5432\"", "cannot tell what scripted needs"];
    assert_has!(workspace.nightjar(&["doctor"]).ok(), needs[0], needs[1], needs[2]);
    workspace.work_once();
    assert_has!(workspace.only_run("deferred")["reason"], "lacks ~/sdk/build", "sandbox_readable");

    workspace.configure(json!({"worker": {"sandbox_readable": "~/sdk"}}));
    workspace.configure_repo(json!({"allow_hosts": "localhost:5432"}));
    let said = workspace.nightjar(&["doctor"]).ok();
    assert!(!needs.iter().any(|need| said.contains(need)), "{said}");
}

#[test]
fn all_in_the_sandbox_gets_a_moment_to_end_and_nothing_outlives_a_killed_worker() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    let tidy = r#"trap 'sleep 0.3; echo tidied > "$MARKS/tidied"; exit' TERM"#;
    workspace.agent(&format!(
        "exec >/dev/null 2>&1; {tidy}; echo half > half; (setsid sleep 1000 &); hold || hold"
    ));
    let mut worker = workspace.start_worker();
    workspace.mark("held");
    worker.signal(Signal::SIGKILL);
    worker.wait();
    wait_until("every process to end", || working_in(&workspace.path("")).is_empty());
    workspace.mark("tidied");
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
fn claude_code_alone_gets_the_token_that_stands_in_for_its_keychain() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    let look = r#"echo "[$CLAUDE_CODE_OAUTH_TOKEN$FORGE_TOKEN]" >> "$MARKS/seen""#;
    speak_as_claude(&mut workspace, &format!("{look}; touch new; result 0"));
    workspace.configure_repo(json!({"setup": look}));
    give(&mut workspace, "claude.ai", "token-of-claude");
    workspace.work_once();
    assert_eq!(workspace.mark("seen"), "[]\n[token-of-claude]\n");
    assert_has!(workspace.nightjar(&["auth", "status"]).ok(), "claude.ai");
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
    workspace.configure(json!({"worker": {"sandbox_readable": "~/tools"}}));
    let setup = ["git config core.hooksPath .husky", "git lfs install", "touch ~/tools/new"];
    workspace.configure_repo(json!({"setup": setup}));
    workspace.work_once();

    assert_has!(
        workspace.only_run("deferred")["reason"],
        "`touch ~/tools/new`",
        "worker.sandbox_writable"
    );
}
