//! The real agents resume their conversations to follow up on a pull request.

use nightjar_tests::{
    agents::{EVERY_AGENT, ScriptedModel},
    assert_has,
    forge_fixture::ForgeFixture,
    json,
};

use crate::helpers::{ASK, github, kinds, with_task};

#[test]
fn every_agent_resumes_its_conversation_and_is_charged_only_for_the_round() {
    for serve in EVERY_AGENT {
        let (github, mut workspace) = github();
        let model = ScriptedModel::start(
            &workspace,
            "ok",
            &json!([{"shell": "echo hello > hello.txt"}, {"text": "Done."}]),
        );
        serve(&model, &mut workspace);
        workspace.repo.task("job", "# Job");
        workspace.work_once();
        github.comment_on(1, "member", "Why?");
        workspace.work_once();

        // The script goes by the tool results in a request, so a new conversation would take two turns.
        let runs = workspace.runs();
        assert_eq!(
            (&runs[1]["status"], &runs[1]["outputTokens"]),
            (&json!("reported"), &json!(20)),
            "{runs:#?}"
        );
        assert!(
            runs[1]["costUsd"].as_f64().is_none_or(|usd| Some(usd) < runs[0]["costUsd"].as_f64()),
            "{runs:#?}"
        );
    }
}

#[test]
fn a_conversation_that_is_gone_is_begun_anew() {
    let (github, mut workspace) = github();
    let model = ScriptedModel::greeting(&workspace);
    model.serve_claude(&mut workspace);
    workspace.repo.task("job", "# Job");
    workspace.work_once();
    std::fs::remove_dir_all(workspace.path("user/.claude")).unwrap();
    github.comment_on(1, "member", "Why?");
    workspace.work_once();

    assert_eq!(kinds(&workspace)[1], "review reported");
    assert_has!(workspace.nightjar(&["logs", "2"]).ok(), "cannot be resumed");
}

#[test]
fn an_answer_resumes_the_conversation_that_asked() {
    let workspace = &mut with_task();
    let steps =
        json!([{"shell": format!("echo half > half.txt; {ASK}")}, {"text": "I have asked."}]);
    let model = ScriptedModel::start(workspace, "ok", &steps);
    model.serve_claude(workspace);
    workspace.work_once();
    workspace.nightjar(&["answer", "greet", "Ultramarine"]).ok();
    workspace.work_once();

    // A new conversation would begin the script again, and so ask again.
    assert_eq!(workspace.statuses(), ["asked", "shipped"]);
    assert_has!(model.requests(), "Ultramarine");
}
