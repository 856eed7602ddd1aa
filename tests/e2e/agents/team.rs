//! The real agents, and the official client, at the MCP server.

use nightjar_tests::{
    Value,
    agents::{EVERY_AGENT, ScriptedModel},
    assert_has, json,
    process::{on_path, tool},
};

use crate::core::team::team;

#[test]
fn every_agent_reaches_the_tools_and_keeps_its_conversation() {
    let calls = [
        ("claude", json!({"tool": "mcp__nightjar__spawn_session"})),
        ("codex", json!({"tool": "spawn_session", "namespace": "mcp__nightjar"})),
        ("gemini", json!({"tool": "mcp_nightjar_spawn_session"})),
        ("opencode", json!({"tool": "nightjar_spawn_session"})),
    ];
    for (serve, (engine, mut call)) in EVERY_AGENT.into_iter().zip(calls) {
        let mut workspace = team();
        workspace.allow_sandbox();
        call["input"] = json!({"employee": "builder", "prompt": "Through MCP"});
        let model = ScriptedModel::start(&workspace, "ok", &json!([call, {"shell": "touch done"}]));
        serve(&model, &mut workspace);
        workspace.hire("lead", json!({"engine": engine}));
        workspace.work_once();

        let log = workspace.nightjar(&["logs", "1"]).ok();
        assert_has!(log, "Asked builder: Through MCP");
        assert!(!log.contains("cannot be resumed"), "{log}");
        assert_eq!(workspace.only_run("shipped")["agent"], engine);
        assert_eq!(workspace.tree()["sessions"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn the_official_client_lists_and_calls_the_tools() {
    let workspace = team();
    workspace.agent(&format!(
        r#"'{}' '{}' "$MARKS/seen""#,
        on_path("node").display(),
        tool("mcp-client.mjs").display()
    ));
    workspace.work_once();

    let seen: Value = serde_json::from_str(&workspace.mark("seen")).unwrap();
    let tools = seen["tools"].as_array().unwrap();
    assert!(
        tools.len() == 18 && tools.iter().all(|it| it["description"].as_str().unwrap().len() > 20)
    );
    let delegate = &tools.iter().find(|it| it["name"] == "delegate_task").unwrap()["inputSchema"];
    assert_eq!(delegate["required"], json!(["employee", "task"]));
    assert_has!(delegate.to_string(), "idempotencyKey", "workItemId", "stopCondition", "thorough");
    assert_eq!(seen["found"]["structuredContent"]["employees"][0]["name"], "builder");
    assert_eq!(
        (&seen["refused"]["isError"], &seen["refused"]["structuredContent"]["code"]),
        (&json!(true), &json!("not_found"))
    );
}
