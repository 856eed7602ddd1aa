//! How Nightjar runs a custom agent, and reads what it reports.

use nightjar_tests::{Workspace, assert_has, json};

use crate::helpers::with_task;

#[test]
fn a_custom_agent_gets_its_variables_and_a_megabyte_on_standard_input() {
    let workspace = Workspace::local();
    let text = format!("# Big\n\n{}the end\n", "A line of a very long ticket.\n".repeat(36_000));
    workspace.repo.task("big", &text);
    workspace.agent(
        r#"cat > "$MARKS/prompt"; echo "$NIGHTJAR_TASK $NIGHTJAR_RUN $NIGHTJAR_STAGE" > seen"#,
    );
    workspace.work_once();
    workspace.only_run("shipped");
    assert!(text.len() > 1 << 20 && workspace.mark("prompt").contains(&text));
    assert_eq!(workspace.repo.file("feature/big", "seen"), "big 1 implement\n");
}

#[test]
fn an_agent_may_leave_a_large_prompt_unread() {
    let workspace = Workspace::local();
    workspace.repo.task("big", &format!("# Big\n\n{}", "word ".repeat(300_000)));
    workspace.work_once();
    workspace.only_run("shipped");
}

#[test]
fn the_outcome_file_is_obeyed_and_a_broken_one_is_a_failure() {
    for (outcome, reason) in [
        (r#"{"outcome": "failed", "reason": "the premise is wrong"}"#, "the premise is wrong"),
        (r#"{"outcome": "sliced"}"#, "needs a followUp"),
        ("{not json", "outcome file is not valid"),
    ] {
        let workspace = with_task();
        workspace.agent(&format!(r#"touch partial; echo '{outcome}' > "$NIGHTJAR_OUTCOME""#));
        workspace.work_once();
        assert_has!(workspace.only_run("failed")["reason"], reason);
        assert!(workspace.repo.files("feature/greet").contains(&"partial".into()));
    }
}

#[test]
fn the_first_installed_agent_works_and_with_none_the_repository_is_held() {
    let mut workspace = with_task();
    workspace.configure(json!({"defaults": {"agent": ["claude", "codex"]}}));
    assert_has!(
        workspace.work_once(),
        "app is held: no agent is installed: looked for claude, codex"
    );
    assert!(workspace.runs().is_empty());
    workspace.configure(json!({"defaults": {"agent": ["claude", "scripted"]}}));
    workspace.work_once();
    workspace.only_run("shipped");
}

#[test]
fn reported_cost_counts_against_the_daily_cap() {
    let mut workspace = with_task();
    workspace.repo.task("more", "# More");
    workspace.agent(r#"touch new; echo '{"usage": {"costUsd": 3}}' > "$NIGHTJAR_OUTCOME""#);
    workspace.configure(json!({"worker": {"max_usd_per_day": 2.5}}));
    assert_has!(workspace.work_once(), "Leaving 1 ready ticket for later: the cap of $2.50");
    assert_eq!(workspace.starts(), ["greet"]);
    assert_has!(workspace.nightjar(&["worker", "run-now"]).fails(), "refused", "max_usd_per_day");
}

#[test]
fn failures_that_differ_do_not_stop_pickup() {
    let workspace = Workspace::local();
    ["a", "b", "c", "d"].iter().for_each(|slug| workspace.repo.task(slug, "# Task"));
    workspace.agent("exit $NIGHTJAR_RUN");
    workspace.work_once();
    assert_eq!(workspace.starts().len(), 4);
}

#[test]
fn a_mirror_reaches_set_up_and_the_agent_without_its_login_and_the_doctor_says_so() {
    let mut workspace = with_task();
    workspace.set_variable("PIP_INDEX_URL", "https://me:hunter2@mirror.test/simple");
    workspace.set_variable("NPM_CONFIG_REGISTRY", "https://mirror.test/npm");
    workspace.set_variable("UV_INDEX_CORP_PASSWORD", "hunter2");
    workspace.configure_repo(json!({"setup": [r#"env > "$MARKS/setup""#]}));
    workspace.agent(r#"touch new; env > "$MARKS/agent""#);
    workspace.work_once();
    for variables in ["setup", "agent"].map(|mark| workspace.mark(mark)) {
        assert_has!(variables, "=https://mirror.test/simple", "=https://mirror.test/npm");
        assert!(!variables.contains("hunter2"));
    }
    let doctor = workspace.nightjar(&["doctor"]).stdout;
    assert_has!(doctor, "the login in PIP_INDEX_URL, UV_INDEX_CORP_PASSWORD");
    assert!(!doctor.contains("hunter2"));
}
