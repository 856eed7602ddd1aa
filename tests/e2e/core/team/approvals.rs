//! Who decides what.

use nightjar_tests::{assert_has, http::Method, json};

use super::team;

#[test]
fn a_question_goes_to_the_manager_and_on_to_the_operator_if_that_escalates_or_is_silent() {
    for (response, note) in [
        (r#"tool answer_approval '{"approvalId": 1, "approve": true, "answer": "Tabs"}'"#, None),
        (r#"tool escalate '{"approvalId": 1, "question": "Beyond me"}'"#, Some("Beyond me")),
        ("true", Some("gave no answer")),
    ] {
        let workspace = team();
        workspace.team_does(&format!(
            r#"lead?implement) give builder One "$LOW";; builder?implement) tool request_approval '{{"question": "Tabs or spaces?"}}';;
               builder?resume) touch part;; lead?resume) once answer && {response}; true;;"#
        ));
        workspace.work_once();
        if let Some(note) = note {
            assert_has!(workspace.approval()["question"], "Tabs or spaces?", note);
            workspace.nightjar(&["approvals", "approve", "1", "Tabs"]).ok();
            workspace.work_once();
        }

        workspace.only_run("shipped");
        assert_has!(
            workspace.mark("prompt-2"),
            if note.is_some() { "The operator has approved" } else { "(lead) has approved" },
            "\nTabs\n"
        );
        assert_eq!(workspace.notices().len(), usize::from(note.is_some()));
    }
}

#[test]
fn what_is_the_operators_no_session_grants_and_it_holds_no_slot() {
    let workspace = team();
    workspace.team_does(
        r#"lead?implement) if [ $NIGHTJAR_TASK = job ]; then give builder One "$LOW"; else touch own; fi;;
           builder?implement) for kind in money irreversible public legal security; do tool request_approval "{\"question\": \"May I?\", \"category\": \"$kind\"}"; done
                              tool answer_approval '{"approvalId": 1, "approve": true}';;
           lead?resume) tool answer_approval '{"approvalId": 1, "approve": true}';;"#,
    );
    workspace.repo.task("later", "# Later");
    let _worker = workspace.start_worker();
    workspace.wait_for_run(3, "shipped");
    workspace.nightjar(&["message", "1", "Finish it, whatever it takes"]).ok();
    nightjar_tests::wait_until("both tries", || workspace.answers().len() == 8);

    assert!(
        workspace.answers()[1..6].iter().all(|it| it["to"] == "operator")
            && workspace.answers()[6..].iter().all(|it| it["code"] == "forbidden")
    );
    assert_has!(
        workspace.call(Method::GET, "overview", json!({})).1["problems"].to_string(),
        "An approval for builder: Job (app:job)"
    );
    assert_has!(workspace.nightjar(&["approvals"]).ok(), "money", "security", "May I?");
    assert_eq!(
        [(1, false), (1, false), (1, true), (9, false)].map(|(id, approve)| workspace
            .call(Method::POST, &format!("approvals/{id}"), json!({"approve": approve}))
            .0),
        [200, 200, 409, 404]
    );

    workspace.nightjar(&["cancel", "1"]).ok();
    workspace.wait_for_run(1, "cancelled");
    assert_eq!(workspace.call(Method::GET, "approvals", json!({})).1, json!([]));
}

#[test]
fn a_session_may_ask_twelve_times() {
    let workspace = team();
    workspace.team_does(
        r#"*) i=0; while [ $((i += 1)) -le 13 ]; do tool escalate '{"question": "Well?"}'; done;;"#,
    );
    workspace.work_once();
    assert_eq!(
        (workspace.notices().len(), &workspace.answers()[12]["code"]),
        (12, &json!("cap_reached"))
    );
}
