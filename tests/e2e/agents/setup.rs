//! What `doctor` says of a real agent that is not ready to work.

use nightjar_tests::{Workspace, agents::codex, assert_has, json, repository::write_script};

#[test]
fn the_doctor_gives_each_fault_its_remedy() {
    let mut workspace = Workspace::local();
    workspace.configure(json!({"defaults": {"agent": "codex"}}));
    write_script(&workspace.path("hooks/pre-commit"), "echo 'no tty' >&2; exit 1");
    workspace.git_config("core.hooksPath", workspace.path("hooks"));
    let doctor = workspace.nightjar(&["doctor"]);
    assert_has!(
        doctor.stdout,
        "npm install -g @openai/codex",
        "✗ Commit unattended",
        "Check your commit hooks"
    );
    assert_has!(doctor.fails(), "2 of the checks failed");

    write_script(&workspace.path("hooks/pre-commit"), "true");
    workspace.configure(json!({"agents": {"codex": {"command": [codex()]}}}));
    let agent = &workspace.nightjar(&["doctor", "--json"]).json()["sections"][0]["checks"][1];
    assert_eq!(agent["verdict"], "warn");
    assert_has!(agent["detail"], "codex login");
}
