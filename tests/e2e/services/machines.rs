//! A machine that joins a tracker's queue later does no ticket again.

use nightjar_tests::{
    assert_has,
    gitea::Gitea,
    json,
    tracker_fixture::{TrackerFixture, Who::Member},
};

#[test]
fn a_machine_that_joins_later_redoes_nothing_and_keeps_the_gate() {
    let (gitea, workspace) = Gitea::as_tracker();
    let [failed, shipped] = ["Fails", "Ships"].map(|title| gitea.open(Member, title));
    workspace.agent("echo half > half; [ $NIGHTJAR_TASK = 2 ]");
    workspace.work_once();
    gitea.set_labels(2, &["nightjar"]);

    let later = workspace.teammate("later");
    later.agent(r#"cat > "$MARKS/prompt"; touch new"#);
    later.work_once();
    assert_has!(later.why_waiting(&failed), "the run of tester@", "exit code 1");
    assert_has!(later.why_waiting(&shipped), "not merged yet");

    gitea.say(&failed, Member, "Again");
    later.work_once();
    let run = later.only_run("shipped");
    assert_eq!((&run["attempt"], &run["branch"]), (&json!(2), &json!("feature/1")));
    assert_has!(later.mark("prompt"), "Its work is on this branch", "exit code 1");
    assert_has!(workspace.why_waiting(&failed), "not merged yet");
}
