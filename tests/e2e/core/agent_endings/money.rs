//! Reported cost always counts, and a partial figure says that it is one.

use nightjar_tests::{Workspace, assert_has, json, process::Signal};

use crate::helpers::with_task;

/// Has the agent run `script`, in which `spent USD` reports its running total.
fn with_spender(script: &str) -> Workspace {
    let workspace = with_task();
    workspace.agent(&format!(
        r#"spent() {{ echo '{{"usage": {{"inputTokens": 1200.0, "costUsd": '$1'}}}}' > "$NIGHTJAR_OUTCOME"; }}
echo $NIGHTJAR_STAGE >> new; {script}"#
    ));
    workspace
}

#[test]
fn a_custom_agents_cost_counts_when_it_is_cancelled_or_the_worker_is_killed() {
    for is_killed in [false, true] {
        // Its last report comes as it is stopped, when nobody is looking at the file any more.
        let workspace =
            with_spender("exec >/dev/null 2>&1; trap 'spent 6; exit' TERM; spent 5; hold || hold");
        let mut worker = workspace.start_worker();
        workspace.mark("held");
        let run = if is_killed {
            worker.signal(Signal::SIGKILL);
            worker.wait();
            workspace.work_once();
            workspace.only_run("failed")
        } else {
            workspace.nightjar(&["cancel", "1"]).ok();
            workspace.wait_for_run(1, "cancelled")
        };
        assert_eq!((&run["costUsd"], &run["inputTokens"]), (&json!(6.0), &json!(1200)));
        assert_eq!(run["costIsPartial"], true);
    }
}

#[test]
fn a_custom_agent_is_stopped_at_the_cap_and_the_day_counts_what_it_spent() {
    let mut workspace =
        with_spender(r#"echo $NIGHTJAR_BUDGET_USD > "$MARKS/budget"; spent 12; hold"#);
    workspace.repo.task("more", "# More");
    workspace.configure(json!({"worker": {"max_usd_per_day": 11}}));
    assert_has!(workspace.work_once(), "the cap of $11.00 in 24 hours is reached");
    let run = workspace.only_run("failed");
    assert_has!(run["reason"], "max_usd_per_run");
    assert_eq!((&run["costUsd"], workspace.mark("budget")), (&json!(12.0), "10\n".into()));
}

#[test]
fn runs_at_once_together_stay_within_the_day() {
    let mut workspace = with_spender(
        r#"echo $NIGHTJAR_BUDGET_USD >> "$MARKS/shares"
until [ $(wc -l < "$MARKS/shares") -ge 3 ]; do sleep 0.05; done; spent $NIGHTJAR_BUDGET_USD"#,
    );
    ["two", "three", "four"].iter().for_each(|task| workspace.repo.task(task, "# Task"));
    workspace.configure(json!({"worker": {"max_usd_per_day": 9, "max_concurrency": 3}}));
    workspace.work_once();
    assert_eq!(workspace.mark("shares"), "3\n".repeat(3));
    assert_eq!(workspace.statuses()[..3], ["shipped"; 3]);
}

#[test]
fn an_agent_that_has_spent_its_share_gets_what_the_others_have_left() {
    let mut workspace = with_spender(
        r#"echo $NIGHTJAR_BUDGET_USD >> "$MARKS/shares"; [ $NIGHTJAR_BUDGET_USD != 2 ] || { spent 2; hold; }"#,
    );
    workspace.configure(json!({"worker": {"max_usd_per_day": 8, "max_concurrency": 4}}));
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!(workspace.mark("shares"), "2\n6\n");
}

#[test]
fn a_metered_agent_that_reports_no_cost_is_charged_an_estimate_and_stopped_by_it() {
    let mut workspace = with_task();
    workspace.repo.task("more", "# More");
    workspace.set_variable("CODEX_API_KEY", "dummy");
    let prices = json!({"input": 10, "cached_input": 1, "output": 100});
    workspace.configure(json!({"agents": {"scripted": {"protocol": "codex", "prices": prices}}}));
    workspace.agent(
        r#"[ "$1" = exec ]; touch new; echo '{"type":"thread.started","thread_id":"one"}'
while [ $NIGHTJAR_RUN = 2 ]; do echo '{"type":"item.started","item":{"type":"mcp_tool_call"}}'; sleep 0.01; done
echo '{"type":"turn.completed","usage":{"input_tokens":1100000,"cached_input_tokens":1000000,"output_tokens":10000}}'"#,
    );
    workspace.work_once();
    let runs = workspace.runs();
    assert_eq!((&runs[0]["costUsd"], &runs[0]["costIsEstimate"]), (&json!(3.0), &json!(true)));
    assert_has!(runs[1]["reason"], "max_usd_per_run");
    assert!(runs[1]["costUsd"].as_f64() >= Some(10.0), "{}", runs[1]);
    assert_has!(workspace.nightjar(&["runs"]).ok(), "$3.00 (estimated)");
}
