//! An agent's words in a backlog's commits close no ticket.

use nightjar_tests::assert_has;

#[test]
fn a_backlog_tasks_notes_close_nothing() {
    let workspace = nightjar_tests::Workspace::local();
    workspace.repo.task("job", "# Job");
    workspace
        .agent(r#"echo '{"outcome": "failed", "reason": "first fix #1"}' > "$NIGHTJAR_OUTCOME""#);
    workspace.work_once();

    assert_has!(workspace.repo.log("feature/job", "%s").pop().unwrap(), "first fix ticket #1");
}
