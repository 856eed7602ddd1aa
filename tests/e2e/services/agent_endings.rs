//! A cost that is only partly known is reported as a minimum.

use nightjar_tests::{assert_has, gitea::Gitea, json};

#[test]
fn a_cost_that_lacks_a_session_is_shown_as_the_least() {
    let (gitea, mut workspace) = Gitea::as_tracker();
    gitea.open_issue("Two rounds", &["nightjar"]);
    workspace.agent(
        r#"touch $NIGHTJAR_STAGE
[ $NIGHTJAR_STAGE = fix ] || echo '{"usage": {"costUsd": 0.1}}' > "$NIGHTJAR_OUTCOME""#,
    );
    workspace.configure_repo(json!({"verify": ["[ ! -e implement ] || [ -e fix ]"]}));
    workspace.work_once();
    let run = workspace.only_run("shipped");
    assert_eq!((&run["costUsd"], &run["costIsPartial"]), (&json!(0.1), &json!(true)));
    assert_has!(gitea.pulls()[0]["body"], "at least $0.10");
    for command in [&["runs"][..], &["logs", "1"]] {
        assert_has!(workspace.nightjar(command).ok(), "at least $0.10");
    }
}
