//! Usage limits, logins and spending, with the real agents.

use chrono::Utc;
use nightjar_tests::{
    agents::{EVERY_AGENT, ScriptedModel},
    assert_has, json,
};

use crate::helpers::with_task;

#[test]
fn each_agents_usage_limit_defers_the_run_and_stops_pickup() {
    for serve in EVERY_AGENT {
        let mut workspace = with_task();
        workspace.repo.task("more", "# More");
        let model = ScriptedModel::start(&workspace, "usage-limit", &json!([]));
        serve(&model, &mut workspace);
        workspace.work_once();
        assert_has!(workspace.work_once(), "has reached its usage limit");
        assert_has!(workspace.only_run("deferred")["reason"], "usage limit");
        assert!(workspace.notices().is_empty());
    }
}

#[test]
fn the_reset_time_is_read_from_claude_code_and_codex() {
    for serve in [ScriptedModel::serve_claude_on_subscription, ScriptedModel::serve_codex] {
        let mut workspace = with_task();
        let model = ScriptedModel::start(&workspace, "usage-limit", &json!([]));
        serve(&model, &mut workspace);
        workspace.work_once();
        let database = workspace.database();
        let until: i64 =
            database.query_row("SELECT until FROM rests", [], |row| row.get(0)).unwrap();
        assert!((2 * 3600..=3 * 3600).contains(&(until / 1000 - Utc::now().timestamp())));
    }
}

#[test]
fn each_agents_rejected_login_stops_pickup_with_one_notification() {
    for serve in EVERY_AGENT {
        let mut workspace = with_task();
        workspace.repo.task("more", "# More");
        let model = ScriptedModel::start(&workspace, "401", &json!([]));
        serve(&model, &mut workspace);
        workspace.work_once();
        workspace.work_once();
        assert_has!(workspace.only_run("deferred")["reason"], "is logged out");
        assert_eq!(workspace.notices().len(), 1);
    }
}

#[test]
fn run_now_tries_an_agent_that_was_logged_out_again() {
    let mut workspace = with_task();
    let rejecting = ScriptedModel::start(&workspace, "401", &json!([]));
    rejecting.serve_claude(&mut workspace);
    workspace.work_once();
    let working = ScriptedModel::greeting(&workspace);
    working.serve_claude(&mut workspace);
    workspace.nightjar(&["worker", "run-now"]).ok();
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["deferred", "shipped"]);
}

#[test]
fn a_limit_hands_the_run_to_the_next_agent() {
    let mut workspace = with_task();
    workspace.repo.task("more", "# More");
    let model = ScriptedModel::start(&workspace, "usage-limit", &json!([]));
    model.serve_claude_on_subscription(&mut workspace);
    workspace.configure(json!({"defaults": {"agent": ["claude", "scripted"]}}));
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["shipped", "shipped"]);
    assert_has!(
        workspace.nightjar(&["logs", "1"]).ok(),
        "claude cannot go on",
        "Starting scripted"
    );
    assert!(!workspace.nightjar(&["logs", "2"]).ok().contains("claude"));
}

#[test]
fn a_stray_key_does_not_take_an_agent_off_its_subscription() {
    let mut workspace = with_task();
    let model = ScriptedModel::start(
        &workspace,
        "ok",
        &json!([{"shell": r#"touch new; env > "$MARKS/env""#}]),
    );
    model.serve_claude_on_subscription(&mut workspace);
    assert_has!(
        workspace.nightjar(&["doctor"]).stdout,
        "on a subscription",
        "ANTHROPIC_API_KEY is not passed on"
    );
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["billing"], "subscription");
    assert!(!workspace.mark("env").contains("ANTHROPIC_API_KEY"));

    workspace.configure(json!({"agents": {"claude": {"pass_env": "ANTHROPIC_API_KEY"}}}));
    assert_has!(workspace.nightjar(&["doctor"]).stdout, "on a metered key");
}
