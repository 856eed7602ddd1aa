//! What the tools refuse.

use nightjar_tests::{
    Workspace, assert_has,
    http::{self, Method},
    json,
    process::Running,
    team::Seat,
};

use super::team;

/// The lead, in its first turn.
fn lead_of(workspace: &Workspace) -> (Running, Seat) {
    workspace.team_does(r#"lead?implement) echo Plan > plan.md; ln -s "$MARKS/turns" link; hold;; builder*) cat "${NIGHTJAR_PROGRESS%/*}"/files*/* > "$MARKS/attached"; true;;"#);
    workspace.install("ln");
    let worker = workspace.start_worker();
    workspace.mark("held");
    (worker, workspace.seat(1))
}

#[test]
fn a_bad_call_creates_nothing_and_a_key_replays_only_the_same_call() {
    let workspace = team();
    workspace.hire("absent", json!({"engine": "codex"}));
    let (_worker, lead) = lead_of(&workspace);
    for (key, value, words) in [
        ("attachments", json!(["plan.md"]), "no id from `list_files`"),
        ("attachments", json!(["file-000000000000"]), "no id from `list_files`"),
        ("employee", json!("nobody"), "not_found"),
        ("workItemId", json!(9), "not_found"),
        ("task", json!(" "), "task is empty"),
        ("task", json!("x".repeat(300_000)), "256 KiB"),
        ("deadline", json!("2001-01-01T00:00:00Z"), "still ahead"),
        ("budget", json!(0), "above 0"),
        ("effortLevel", json!("extreme"), "effortLevel"),
        ("readonly", json!(true), "unknown field"),
    ] {
        let mut call = json!({"employee": "builder", "task": "One"});
        call[key] = value;
        assert_has!(lead.refusal("delegate_task", call), words);
    }
    for path in ["link", "../../../workspace.toml", "/etc/hostname", "backlog"] {
        assert_has!(
            lead.refusal("publish_file", json!({"path": path})),
            "no file in your worktree"
        );
    }
    assert_eq!(lead.call("list_sessions", json!({})), json!({"sessions": [], "todos": []}));

    let unstartable = json!({"employee": "absent", "task": "One", "idempotencyKey": "first"});
    for _ in 0..2 {
        let failure = lead.try_call("delegate_task", unstartable.clone()).1;
        assert_eq!((&failure["code"], &failure["workItemId"]), (&json!("start_failed"), &json!(1)));
    }
    let file = lead.call("publish_file", json!({"path": "plan.md"}));
    assert_eq!(lead.call("list_files", json!({}))["files"], json!([file]));
    let mut call = json!({"employee": "Builder", "task": "One", "workItemId": 1, "idempotencyKey": "k", "attachments": [file["id"]], "effortLevel": "low"});
    for replayed in [false, true] {
        assert_eq!(
            lead.call("delegate_task", call.clone()),
            json!({"workItemId": 1, "sessionId": 2, "replayed": replayed})
        );
    }
    call["task"] = "Two".into();
    assert_has!(lead.refusal("delegate_task", call.clone()), "idempotency_conflict");
    call["idempotencyKey"] = "other".into();
    assert_has!(lead.refusal("delegate_task", call), "is working on that Todo");

    workspace.release();
    workspace.wait_for_run(1, "shipped");
    assert_eq!(workspace.mark("attached"), "Plan\n");
    assert_eq!(lead.try_call("list_employees", json!({})).0, 401);
}

#[test]
fn a_session_reaches_only_its_descendants_and_no_route_of_the_owners() {
    let mut workspace = team();
    workspace.configure(json!({"worker": {"max_concurrency": 4}}));
    workspace.team_does(r#"lead*) give builder One; give builder Two; hold;; *) i=0; while [ $((i += 1)) -lt 99 ]; do echo "Line $i"; done; hold;;"#);
    let _worker = workspace.start_worker();
    let [lead, child, sibling] = [1, 2, 3].map(|id| workspace.seat(id));
    let secret = sibling.call("publish_file", json!({"content": "Mine"}));
    for id in [1, 2, 3, 99] {
        for (tool, call) in [
            ("read_session", json!({"sessionId": id})),
            ("stop_session", json!({"sessionId": id})),
            ("send_to_session", json!({"sessionId": id, "message": "Hi"})),
        ] {
            assert_has!(child.refusal(tool, call), "forbidden");
        }
    }
    assert_has!(
        child.refusal(
            "delegate_task",
            json!({"employee": "reviewer", "task": "A", "attachments": [secret["id"]]})
        ),
        "no id"
    );
    assert_has!(
        child.refusal(
            "delegate_task",
            json!({"employee": "reviewer", "task": "A", "workItemId": 2})
        ),
        "not_found"
    );
    assert_has!(child.refusal("start_workflow", json!({"name": "any"})), "only a manager");
    assert_eq!(child.call("list_sessions", json!({"scope": "descendants"}))["sessions"], json!([]));
    let as_owner = http::request(Method::GET, &format!("{}/api/approvals", workspace.api()))
        .bearer_auth(&child.token);
    assert_eq!(http::answer(as_owner).0, 401);

    nightjar_tests::wait_until("the output", || {
        lead.call("read_session", json!({"sessionId": 2})).to_string().contains("Line 98")
    });
    let slice = lead.call("read_session", json!({"sessionId": 2, "limit": 1000}));
    assert_eq!(
        (slice["entries"].as_array().unwrap().len(), &slice["truncated"]),
        (50, &json!(true))
    );
}

#[test]
fn depth_fan_out_and_the_size_of_a_tree_are_capped() {
    let mut workspace = team();
    workspace
        .configure(json!({"delegation": {"max_depth": 1, "max_children": 2, "max_sessions": 3}}));
    workspace.team_does(
        r#"lead?implement) for n in 1 2 3; do give builder $n "$LOW"; done;; builder*) touch part; once deep && give reviewer Deeper; true;;
           lead?resume) once more && for n in 4 5; do give builder $n "$LOW"; done; true;;"#,
    );
    workspace.work_once();

    let refusals: Vec<_> =
        workspace.answers().into_iter().filter(|it| it["code"] == "cap_reached").collect();
    assert_eq!(refusals.len(), 3);
    ["max_children is 2", "max_depth is 1", "max_sessions is 3"]
        .iter()
        .zip(refusals)
        .for_each(|(cap, it)| assert_has!(it["message"], *cap));
}

#[test]
fn feedback_is_capped_at_4_8_and_12_rounds_however_it_is_given() {
    let workspace = team();
    let (_worker, lead) = lead_of(&workspace);
    for (effort, cap) in [("low", 4), ("medium", 8), ("high", 12)] {
        let started = lead.call(
            "delegate_task",
            json!({"employee": "builder", "task": "One", "effortLevel": effort}),
        );
        let feedback = json!({"sessionId": started["sessionId"], "message": "Again"});
        (0..cap).for_each(|_| drop(lead.call("send_to_session", feedback.clone())));
        assert_has!(
            lead.refusal("send_to_session", feedback),
            &format!("has had its {cap} rounds")
        );
    }
    lead.call("stop_session", json!({"sessionId": 2}));
    nightjar_tests::wait_until("the stop", || workspace.tree()["todos"][0]["state"] == "stopped");
    let anew = json!({"employee": "builder", "task": "One", "workItemId": 1});
    assert_has!(lead.refusal("delegate_task", anew.clone()), "cap_reached");
    assert_has!(
        workspace.approval()["question"],
        "Todo 1, session 2",
        "Passed",
        "Failed",
        "Decision"
    );
    assert_eq!(workspace.notices().len(), 3);

    workspace.nightjar(&["approvals", "approve", "1"]).ok();
    lead.call("delegate_task", anew);
    assert_has!(
        lead.refusal("send_to_session", json!({"sessionId": 2, "message": "Again"})),
        "session 5 has taken its Todo over"
    );
}

#[test]
fn a_manager_who_is_gone_past_is_told_at_its_next_turn() {
    let workspace = team();
    workspace.hire("builder", json!({"reports_to": "middle"}));
    workspace.hire("middle", json!({"reports_to": "lead"}));
    workspace.team_does(r#"lead?implement) give builder "The parser" "$LOW"; give middle Other "$LOW";; builder*) touch part;;"#);
    workspace.work_once();

    assert_has!(
        workspace.mark("prompt-3"),
        "lead has given work directly to builder",
        "The parser"
    );
    assert!(!workspace.mark("prompt-1").contains("directly"));
}

#[test]
fn without_an_organisation_there_is_no_team_and_no_delegation() {
    let workspace = Workspace::local();
    workspace.install("curl");
    workspace.repo.task("job", "# Job");
    workspace.team_does(r#"*) touch new; tool list_employees '{}'; give builder One;;"#);
    workspace.work_once();

    workspace.only_run("shipped");
    assert_eq!(
        (&workspace.answers()[0], &workspace.answers()[1]["code"]),
        (&json!({"employees": []}), &json!("forbidden"))
    );
    assert!(workspace.tree().is_null() && !workspace.mark("prompt-1").contains("delegate"));
}
