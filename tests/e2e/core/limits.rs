//! Agents that stall, and the limits on spending.

use nightjar_tests::{assert_has, json, process::is_alive};

use crate::helpers::{speak_as_claude, with_task};

#[test]
fn a_silent_agent_is_stopped() {
    let mut workspace = with_task();
    workspace.configure(json!({"worker": {"silence_timeout": "2s"}}));
    workspace.agent("echo thinking; hold");
    workspace.work_once();
    assert_has!(workspace.only_run("failed")["reason"], "printed nothing for 2s");
    assert!(!is_alive(&workspace.mark("held")));
}

#[test]
fn an_agent_that_never_exits_after_its_result_is_stopped_and_its_work_ships() {
    let mut workspace = with_task();
    speak_as_claude(&mut workspace, "touch new; result 1; hold");
    workspace.work_once();
    workspace.only_run("shipped");
    assert!(!is_alive(&workspace.mark("held")));
}

#[test]
fn fix_rounds_share_the_runs_budget_and_the_day_bounds_the_run() {
    let mut workspace = with_task();
    workspace.repo.task("more", "# More");
    speak_as_claude(
        &mut workspace,
        r#"touch new; eval echo "\${$#}" >> "$MARKS/budgets"; result 4"#,
    );
    workspace.configure(
        json!({"worker": {"max_usd_per_run": 7, "max_usd_per_day": 10, "max_fix_rounds": 5}}),
    );
    workspace.configure_repo(json!({"verify": "[ ! -e new ]"}));
    workspace.work_once();
    assert_eq!(workspace.mark("budgets"), "7\n3\n2\n");
    assert_eq!(workspace.statuses(), ["failed", "deferred"]);
    assert_has!(workspace.work_once(), "the cap of $10.00 in 24 hours is reached");
}
