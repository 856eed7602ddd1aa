//! The real agents work inside the sandbox, and cannot write outside it.

use std::fs;

use nightjar_tests::{
    agents::{EVERY_AGENT, ScriptedModel},
    assert_has, json,
    repository::write,
};

use crate::helpers::with_task;

#[test]
fn each_agent_edits_and_commits_inside_the_sandbox() {
    for serve in EVERY_AGENT {
        let mut workspace = with_task();
        workspace.allow_sandbox();
        let steps =
            json!([{"shell": "echo hello > hello.txt; git add .; git commit -m 'By the agent'"}]);
        let model = ScriptedModel::start(&workspace, "ok", &steps);
        serve(&model, &mut workspace);
        workspace.work_once();
        assert_eq!(workspace.only_run("shipped")["sandboxed"], true);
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
