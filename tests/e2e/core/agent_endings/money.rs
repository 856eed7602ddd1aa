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
