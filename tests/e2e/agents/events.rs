//! What the real agents print becomes a transcript, tokens and a cost.

use nightjar_tests::{
    Workspace,
    agents::{ScriptedModel, Serve},
    assert_has, json,
};

use crate::helpers::with_task;

#[test]
fn claude_codes_events_become_a_transcript_tokens_and_cost() {
    let mut workspace = with_task();
    let model = ScriptedModel::greeting(&workspace);
    model.serve_claude(&mut workspace);
    workspace.configure(json!({"agents": {"claude": {"model": "claude-haiku-4-5"}}}));
    workspace.work_once();
    let run = workspace.only_run("shipped");
    assert_eq!([&run["inputTokens"], &run["outputTokens"]], [200, 40]);
    assert!(run["costUsd"].as_f64().unwrap() > 0.0);
    let transcript = workspace.nightjar(&["logs", "1"]).ok();
    assert_has!(transcript, "$ Bash: echo hello > hello.txt", "» Added a greeting.");
    assert_has!(model.requests(), r#""model":"claude-haiku-4-5""#);
}

#[test]
fn codexs_events_become_a_transcript_and_tokens_and_an_estimate() {
    let mut workspace = with_task();
    let model = ScriptedModel::greeting(&workspace);
    model.serve_codex(&mut workspace);
    workspace.work_once();
    let run = workspace.only_run("shipped");
    assert_eq!([&run["inputTokens"], &run["outputTokens"]], [200, 40]);
    assert_eq!((&run["costUsd"], &run["costIsEstimate"]), (&json!(0.0032), &json!(true)));
    let transcript = workspace.nightjar(&["logs", "1"]).ok();
    assert_has!(transcript, "$ Shell:", "echo hello > hello.txt", "» Added a greeting.");
}

#[test]
fn the_events_of_gemini_cli_and_opencode_become_a_transcript_and_tokens() {
    for (serve, reports_cost) in
        [(ScriptedModel::serve_gemini as Serve, false), (ScriptedModel::serve_opencode, true)]
    {
        let mut workspace = with_task();
        let model = ScriptedModel::greeting(&workspace);
        serve(&model, &mut workspace);
        workspace.work_once();
        let run = workspace.only_run("shipped");
        assert_eq!([&run["inputTokens"], &run["outputTokens"]], [200, 40]);
        assert_eq!(
            (run["costIsEstimate"] == false, &run["billing"]),
            (reports_cost, &json!("metered"))
        );
        let transcript = workspace.nightjar(&["logs", "1"]).ok();
        assert_has!(transcript, "echo hello > hello.txt", "» Added a greeting.");
    }
}

#[test]
fn prose_decides_nothing() {
    let boast = json!([{"text": "Done! All tests pass, and the pull request is open."}]);
    let lament = json!([{"shell": "echo fix > fix.txt"}, {"text": "Error: I failed."}]);
    for (steps, status) in [(boast, "failed"), (lament, "shipped")] {
        let mut workspace = with_task();
        let model = ScriptedModel::start(&workspace, "ok", &steps);
        model.serve_claude(&mut workspace);
        workspace.work_once();
        workspace.only_run(status);
    }
}

#[test]
fn claude_code_is_held_to_the_cap_for_one_run() {
    let mut workspace = with_task();
    let model = ScriptedModel::greeting(&workspace);
    model.serve_claude(&mut workspace);
    workspace.configure(json!({"worker": {"max_usd_per_run": 0.0001}}));
    workspace.work_once();
    assert_has!(workspace.only_run("failed")["reason"], "max_usd_per_run");
}

#[test]
fn three_like_failures_stop_pickup_until_a_person_acts() {
    let mut workspace = Workspace::local();
    ["a", "b", "c", "d", "e"].iter().for_each(|slug| workspace.repo.task(slug, "# Task"));
    let model = ScriptedModel::start(&workspace, "400", &json!([]));
    model.serve_claude(&mut workspace);
    assert_has!(workspace.work_once(), "Leaving 2 ready tickets for later: the last 3 runs failed");
    workspace.work_once();
    assert_eq!(workspace.runs().len(), 3);

    workspace.configure(json!({"defaults": {"agent": "scripted"}}));
    workspace.nightjar(&["retry", "1"]).ok();
    workspace.work_once();
    assert_eq!(workspace.starts(), ["a", "d", "e"]);
}
