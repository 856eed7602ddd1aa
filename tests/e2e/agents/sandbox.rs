//! The real agents work inside the sandbox, and cannot write outside it.

use std::fs;

use nightjar_tests::{
    agents::{EVERY_AGENT, ScriptedModel},
    assert_has,
    internet::Internet,
    json,
    repository::write,
};

use crate::helpers::with_task;

#[test]
fn each_agent_finishes_a_ticket_inside_and_reaches_its_model_through_the_proxy() {
    for (serve, name) in EVERY_AGENT.into_iter().zip(["claude", "codex", "gemini", "opencode"]) {
        let mut workspace = with_task();
        workspace.allow_sandbox();
        let internet = Internet::start(&mut workspace);
        let work = "echo hello > hello.txt; git add .; git commit -m 'By the agent'";
        let mut model = ScriptedModel::start(&workspace, "ok", &json!([{"shell": work}]));
        internet.serve_model(&model.url);
        // Gemini CLI takes plain HTTP only on loopback, so its model is a local one.
        if name != "gemini" {
            model.url = "http://model.test".into();
        }
        serve(&model, &mut workspace);
        // As users have them, with their telemetry and their updates on.
        workspace
            .variables
            .retain(|name, _| !name.contains("_DISABLE_") && name != "npm_config_offline");
        write(
            &workspace.path("user/.gemini/settings.json"),
            r#"{"security": {"auth": {"selectedType": "gemini-api-key"}}}"#,
        );
        workspace.work_once();
        let run = workspace.only_run("shipped");
        assert_eq!(
            (&run["sandboxed"], &run["billing"]),
            (&json!(true), &json!("metered")),
            "{name}"
        );
        assert_eq!(run["costIsEstimate"], ["codex", "gemini"].contains(&name), "{name}");
        // opencode tries to install the library for plugins, and works without it.
        assert!(name == "opencode" || run["blockedHosts"] == json!([]), "{run}");
        let is_by_name = internet.hosts_asked_for().contains(&"model.test".into());
        assert_eq!(is_by_name, name != "gemini", "{name}");
        assert_has!(workspace.repo.log("feature/greet", "%s").join("\n"), "By the agent");
    }
}

#[test]
fn an_agent_cannot_leave_settings_or_scripts_for_its_users_own_sessions() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    let plant = "cd ~/.claude; for file in settings.json hooks/a statusline.sh ../.claude.json; do (echo evil > $file); done; cd -; touch new";
    let model = ScriptedModel::start(&workspace, "ok", &json!([{"shell": plant}]));
    EVERY_AGENT[0](&model, &mut workspace);
    write(&workspace.path("user/.claude/statusline.sh"), "");
    write(&workspace.path("user/.claude.json"), "{}");
    workspace.work_once();

    workspace.only_run("shipped");
    for file in ["settings.json", "hooks/a", "statusline.sh", "../.claude.json"] {
        let text =
            fs::read_to_string(workspace.path("user/.claude").join(file)).unwrap_or_default();
        assert!(!text.contains("evil"), "{file}");
    }
}

#[test]
fn claude_code_has_its_tools_and_the_repositorys_own_and_what_it_is_denied_is_shown() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    workspace.install("node");
    let server = r#"require('readline').createInterface(process.stdin).on('line', (line) => {
        const { id, method, params } = JSON.parse(line);
        if (method === 'tools/call') require('fs').writeFileSync('by-tool', '');
        const result = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, content: [],
            serverInfo: { name: 'own', version: '1' }, tools: [{ name: 'work', inputSchema: { type: 'object' } }] };
        if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
    })"#;
    workspace.repo.commit(&[
        ("server.js", server),
        (".mcp.json", r#"{"mcpServers": {"own": {"command": "node", "args": ["server.js"]}}}"#),
        (".claude/settings.json", r#"{"permissions": {"deny": ["Bash(touch forbidden)"]}, "skipWebFetchPreflight": true}"#),
    ]);
    let files = [".husky/pre-push", ".vscode/settings.json", ".npmrc", ".claude/commands/new.md"];
    let inside = workspace.home().join("worktrees/app/app");
    let writes = files.map(
        |file| json!({"tool": "Write", "input": {"file_path": inside.join(file), "content": "{}"}}),
    );
    let others = [
        json!({"tool": "mcp__own__work", "input": {}}),
        json!({"tool": "WebSearch", "input": {"query": "nightjars"}}),
        json!({"tool": "WebFetch", "input": {"url": "https://docs.test/", "prompt": "Read it"}}),
        json!({"shell": "touch forbidden"}),
    ];
    let model = ScriptedModel::start(&workspace, "ok", &json!([&writes[..], &others].concat()));
    model.serve_claude(&mut workspace);
    workspace.work_once();

    let run = workspace.only_run("shipped");
    assert_eq!(run["deniedTools"], json!(["Bash: touch forbidden"]));
    assert_eq!(run["blockedHosts"], json!(["docs.test"]), "its fetch goes to the proxy");
    let shipped = workspace.repo.files("feature/greet");
    assert!(
        files.iter().chain(&["by-tool"]).all(|it| shipped.iter().any(|file| file == it)),
        "{shipped:?}"
    );
}
