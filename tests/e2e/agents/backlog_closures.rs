//! Each real agent can note its progress on a task, and slice it or fail.

use nightjar_tests::{
    Workspace,
    agents::{EVERY_AGENT, ScriptedModel},
    assert_has, json,
    repository::write,
};

#[test]
fn each_built_in_agent_can_note_progress_and_slice_or_fail() {
    let script = r#"touch part; echo begun >> "$NIGHTJAR_PROGRESS"; if [ "$NIGHTJAR_TASK" = big ]; then echo '{"outcome": "sliced", "followUp": {"title": "Rest"}}'; else echo '{"outcome": "failed", "reason": "needs replanning: which?"}'; fi > "$NIGHTJAR_OUTCOME""#;
    for serve in EVERY_AGENT {
        let mut workspace = Workspace::local();
        workspace
            .repo
            .commit(&[("backlog/todo/big.md", "# Big"), ("backlog/todo/vague.md", "# Vague")]);
        write(&workspace.path("marks/script"), script);
        let model =
            ScriptedModel::start(&workspace, "ok", &json!([{"shell": "sh \"$MARKS/script\""}]));
        serve(&model, &mut workspace);
        workspace.work_once();

        assert_eq!(workspace.statuses(), ["sliced", "failed"]);
        assert_has!(
            workspace.repo.file("feature/vague", "backlog/failed/vague.md"),
            "progress | begun",
            "failed | needs replanning: which?"
        );
    }
}
