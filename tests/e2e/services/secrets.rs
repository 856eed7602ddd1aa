//! A secret that an agent prints is masked in all that reaches a tracker.

use nightjar_tests::{assert_has, gitea::Gitea, json};

use crate::core::secrets::CANARY;

#[test]
fn a_secret_that_an_agent_prints_is_masked_everywhere() {
    let (gitea, mut workspace) = Gitea::as_tracker();
    gitea.open_issue("Fails", &["nightjar"]);
    gitea.open_issue("Ships", &["nightjar"]);
    workspace.set_variable("API_TOKEN", CANARY);
    workspace.configure(json!({"agents": {"scripted": {"pass_env": "API_TOKEN"}}}));
    workspace.agent(
        r#"touch new; echo "with $API_TOKEN" >&2; [ $NIGHTJAR_TASK = 2 ]
echo "{\"summary\": \"used $API_TOKEN\"}" > "$NIGHTJAR_OUTCOME""#,
    );
    let log = workspace.work_once();
    assert_has!(gitea.comments(1)[0], "with [secret]");
    assert_has!(gitea.pulls()[0]["body"], "used [secret]");
    assert_eq!((workspace.files_holding(CANARY).as_str(), log.contains(CANARY)), ("", false));
    assert_eq!(workspace.files_holding(workspace.variables["FORGE_TOKEN"].to_str().unwrap()), "");
}
