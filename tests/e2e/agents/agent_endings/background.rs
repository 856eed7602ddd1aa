//! An agent has finished only when its background work has.

use std::time::Duration;

use nightjar_tests::{
    Workspace,
    agents::{ScriptedModel, Serve},
    assert_has, json,
    process::is_alive,
    simulation::Simulation,
    wait_until,
};

use crate::helpers::with_task;

/// Part of the prompt that tells an agent of the work that it left running.
const REMINDER: &str = "without waiting for this background work";

const SLOW_COMMAND: &str = r#"until [ -e "$MARKS/released" ]; do sleep 0.05; done"#;

/// Starts the worker, and returns when the agent has ended a turn with work in the background.
pub(crate) fn start_until_waiting(workspace: &Workspace) -> Simulation {
    let night = Simulation::start(workspace, "2027-01-04 22:00");
    wait_until("the agent to end its turn", || {
        workspace.nightjar(&["logs", "1"]).stdout.contains("Waiting for the agent's background")
    });
    // The worker has set its timer once it has seen the time.
    night.stay_awake_for(Duration::ZERO);
    night
}

#[test]
fn claude_code_ships_both_halves_when_a_slow_command_goes_to_the_background() {
    // It asks for the background, or is moved there by its time-out. That is waited for longer.
    for (input, minutes) in [
        (json!({"command": SLOW_COMMAND, "run_in_background": true}), 1),
        (json!({"command": SLOW_COMMAND, "timeout": 200}), 15),
    ] {
        let mut workspace = with_task();
        let steps = json!([
            {"shell": "echo one > first.txt"},
            {"tool": "Bash", "input": input},
            {"text": "Wrote the first half, and the tests are running."},
            {"when": "completed (exit code 0)", "steps": [
                {}, {}, {"shell": "echo two > second.txt"}, {"text": "Both are done."},
            ]},
        ]);
        let model = ScriptedModel::start(&workspace, "ok", &steps);
        model.serve_claude(&mut workspace);
        let night = start_until_waiting(&workspace);
        night.stay_awake_for(Duration::from_mins(minutes));
        workspace.release();
        night.finish_work();

        let run = workspace.only_run("shipped");
        assert_has!(workspace.repo.files("feature/greet").join(" "), "first.txt", "second.txt");
        assert_has!(run["summary"], "Wrote the first half", "Both are done.");
        assert_eq!([&run["inputTokens"], &run["outputTokens"]], [500, 100], "five requests");
        assert_eq!(run["costIsPartial"], false);
        assert!(!model.requests().contains(REMINDER));
    }
}

#[test]
fn a_server_that_claude_code_forgot_holds_the_run_for_two_minutes() {
    let mut workspace = with_task();
    let sliced = r#"{"outcome": "sliced", "followUp": {"title": "The rest"}}"#;
    let server = r#"echo $$ > "$MARKS/server"; exec sleep 1000"#;
    let steps = json!([
        {"shell": format!(r#"touch new; echo '{sliced}' > "$NIGHTJAR_OUTCOME""#)},
        {"tool": "Bash", "input": {"command": server, "run_in_background": true}},
        {"text": "Added a file."},
    ]);
    let model = ScriptedModel::start(&workspace, "ok", &steps);
    model.serve_claude(&mut workspace);
    workspace.configure(json!({"agents": {"claude": {"model": "claude-haiku-4-5"}}}));
    let night = start_until_waiting(&workspace);
    let server = workspace.mark("server");
    night.stay_awake_for(Duration::from_mins(2));
    night.finish_work();

    let run = workspace.only_run("sliced");
    assert!(!is_alive(&server));
    assert_has!(model.requests(), REMINDER);
    assert_eq!([&run["inputTokens"], &run["outputTokens"]], [400, 80], "four requests");
    // The model's list price is $1 for a million tokens in, and $5 for a million out.
    assert!((run["costUsd"].as_f64().unwrap() - 0.0008).abs() < 1e-9, "{run}");
}

#[test]
fn codex_and_gemini_cli_are_asked_to_finish_what_they_left_running() {
    for (serve, tool, input) in [
        (
            ScriptedModel::serve_codex as Serve,
            "exec_command",
            json!({"cmd": SLOW_COMMAND, "yield_time_ms": 250}),
        ),
        (
            ScriptedModel::serve_gemini,
            "run_shell_command",
            json!({"command": "sleep 1000", "is_background": true}),
        ),
    ] {
        let mut workspace = with_task();
        let second = json!({"shell": "echo two > second.txt"});
        let steps = json!([
            {"shell": "echo one > first.txt"},
            {"tool": tool, "input": input},
            {"text": "The tests are running."},
            {"when": REMINDER, "steps": [{}, {}, second, {"text": "Both are done."}]},
        ]);
        let model = ScriptedModel::start(&workspace, "ok", &steps);
        serve(&model, &mut workspace);
        workspace.work_once();
        let run = workspace.only_run("shipped");
        assert_has!(workspace.repo.files("feature/greet").join(" "), "first.txt", "second.txt");
        assert_eq!([&run["inputTokens"], &run["outputTokens"]], [500, 100], "five requests");
    }
}
