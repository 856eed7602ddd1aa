//! An agent that never finishes its background work has failed.

use std::time::Duration;

use nightjar_tests::{assert_has, wait_until};

use crate::{
    agents::agent_endings::background::start_until_waiting,
    helpers::{speak_as_claude, with_task},
};

#[test]
fn an_agent_that_is_stopped_twice_over_its_background_work_has_failed() {
    let mut workspace = with_task();
    speak_as_claude(
        &mut workspace,
        r#"touch half
echo '{"type":"system","subtype":"init","session_id":"one"}'
echo '{"type":"system","subtype":"background_tasks_changed","tasks":[{"task_id":"a","description":"make test"}]}'
result 1; hold"#,
    );
    let night = start_until_waiting(&workspace);
    night.stay_awake_for(Duration::from_mins(20));
    wait_until("the second wait", || {
        workspace.nightjar(&["logs", "1"]).stdout.matches("Waiting for the agent's").count() == 2
    });
    night.stay_awake_for(Duration::ZERO);
    night.stay_awake_for(Duration::from_mins(20));
    night.finish_work();
    assert_has!(workspace.only_run("failed")["reason"], "in the background", "make test");
    assert!(workspace.repo.files("feature/greet").contains(&"half".into()));
}
