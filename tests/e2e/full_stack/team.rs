//! Real agents delegate and review, and one pull request opens in Gitea.

use nightjar_tests::{agents::ScriptedModel, assert_has, gitea::Gitea, http::Method, json};

use crate::helpers::give;

#[test]
fn claude_delegates_to_codex_a_reviewer_rejects_once_and_one_pull_request_opens() {
    let (gitea, workspace) = Gitea::with_workspace();
    let mut workspace = workspace.with_team();
    give(&mut workspace, gitea.host, &gitea.token("all"));
    let brief = json!({"employee": "builder", "title": "Greet", "task": "Write the greeting.", "acceptance": "It is polite.", "effortLevel": "high"});
    let judge = r#"if [ "$(cat hello.txt)" = please ]; then v=approve; else v=reject; fi; echo "{\"verdict\": \"$v\", \"summary\": \"Say please\"}" > "$NIGHTJAR_OUTCOME""#;
    let steps = json!([
        {"when": "You are lead", "steps": [{"tool": "mcp__nightjar__delegate_task", "input": brief}, {"text": "The builder has it."}]},
        {"when": "You are reviewer", "steps": [{"shell": judge}]},
        {"when": "rejects your work", "steps": [{}, {"shell": "echo please > hello.txt"}]},
        {"when": "You are builder", "steps": [{"shell": "echo hello > hello.txt"}]},
    ]);
    let model = ScriptedModel::start(&workspace, "ok", &steps);
    model.serve_claude(&mut workspace);
    model.serve_codex(&mut workspace);
    workspace.allow_sandbox();
    workspace.hire("lead", json!({"engine": "claude"}));
    workspace.hire("builder", json!({"engine": "codex", "reports_to": "lead"}));
    workspace.hire("reviewer", json!({"engine": "claude"}));
    workspace.work_once();

    let (run, tree) = (workspace.only_run("shipped"), workspace.tree());
    assert_eq!(workspace.repo.file("feature/job", "hello.txt"), "please\n");
    let pulls = gitea.call(Method::GET, "/pulls", json!({}));
    assert_eq!(pulls.as_array().unwrap().len(), 1);
    assert_has!(
        pulls[0]["body"],
        "`lead` on `claude`",
        "`Greet`: `builder` on `codex`, approved by `reviewer` on `claude`",
        "after 2 rejections"
    );
    let costs = tree["sessions"].as_array().unwrap().iter().filter_map(|it| it["costUsd"].as_f64());
    assert!((costs.sum::<f64>() - run["costUsd"].as_f64().unwrap()).abs() < 1e-9);
    assert_has!(model.requests(), r#""effort":"high""#, "It is polite.");
    assert!(
        !model.requests().contains("create_goal")
            && !workspace.nightjar(&["logs", "1"]).ok().contains("cannot be resumed")
    );
}
