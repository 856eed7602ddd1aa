//! A vendor's outage or an outdated agent is never the ticket's failure.

use nightjar_tests::{assert_has, json, repository::write_script, simulation::Simulation};

use crate::helpers::{speak_as_claude, with_task};

#[test]
fn an_outage_is_tried_again_less_and_less_often_and_is_told_once() {
    let mut workspace = with_task();
    speak_as_claude(
        &mut workspace,
        r#"[ $NIGHTJAR_RUN = 4 ] || { echo '{"type":"result","is_error":true,"api_error_status":529}'; exit 1; }
touch new; result 1"#,
    );
    let night = Simulation::start(&workspace, "2027-01-04 22:00");
    night.finish_work();
    for (time, runs) in [("22:09", 1), ("22:11", 2), ("22:30", 2), ("22:32", 3), ("23:13", 4)] {
        night.jump_to(&format!("2027-01-04 {time}"));
        night.finish_work();
        assert_eq!(workspace.runs().len(), runs, "at {time}");
    }
    assert_eq!(workspace.statuses(), ["deferred", "deferred", "deferred", "shipped"]);
    assert_eq!(workspace.notices(), ["scripted cannot reach its service"]);
}

#[test]
fn an_agent_that_is_too_old_fails_the_doctor_and_hands_its_run_to_the_next() {
    let mut workspace = with_task();
    write_script(
        &workspace.path("bin/claude"),
        r#"[ "$1" != --version ] || { echo "2.1.258 (Claude Code)"; exit; }
echo "error: unknown option '--permission-prompts'" >&2; exit 1"#,
    );
    workspace.configure(json!({"defaults": {"agent": "claude"}}));
    let doctor = workspace.nightjar(&["doctor"]);
    assert_has!(doctor.stdout, "2.1.258 is too old", "2.1.259");
    doctor.fails();

    workspace.configure(json!({"defaults": {"agent": ["claude", "scripted"]}}));
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!(workspace.notices(), ["claude needs an update"]);
}
