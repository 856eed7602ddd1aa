//! Parking, waking and merging.

use nightjar_tests::{
    assert_has,
    doubles::{Double, Service},
    json,
    process::{Signal, is_alive},
    tracker_fixture::{TrackerFixture, Who::Member},
    wait_until,
};

use super::team;

#[test]
fn replies_that_arrive_together_share_a_wake_and_their_work_is_merged() {
    let mut workspace = team();
    workspace.configure(json!({"worker": {"max_runs_per_day": 1}}));
    workspace.team_does(
        r#"lead?implement) touch plan; give builder One "$LOW"; give builder Two "$LOW, \"readOnly\": true"
                           tool spawn_session '{"employee": "reviewer", "prompt": "Risks?"}';;
           lead?resume) ls > "$MARKS/merged";;
           *) ls > "seen-$NIGHTJAR_RUN"; outcome "\"summary\": \"Reply $NIGHTJAR_RUN, $NIGHTJAR_EFFORT\"";;"#,
    );
    workspace.work_once();

    workspace.only_run("shipped");
    assert_eq!(
        workspace.turns(),
        [
            "lead implement",
            "builder implement",
            "builder implement",
            "reviewer implement",
            "lead resume"
        ]
    );
    assert_has!(
        workspace.mark("prompt-1"),
        "The persona of lead",
        "- builder:",
        "Never poll",
        "# Job",
        "Reply 2, low",
        "Reply 3",
        "Reply 4"
    );
    assert_has!(workspace.mark("prompt-2"), "Your manager is lead", "One");
    assert!(
        workspace.mark("merged").contains("seen-2")
            && !workspace.mark("merged").contains("seen-3")
            && !workspace.mark("merged").contains("seen-4")
    );
    assert_has!(workspace.repo.file("feature/job", "seen-2"), "plan");
    assert_eq!(
        (workspace.repo.branches().len(), workspace.tree()["todos"].as_array().unwrap().len()),
        (2, 2)
    );
    assert_eq!(std::fs::read_dir(workspace.home().join("worktrees/app")).unwrap().count(), 0);
}

#[test]
fn a_kill_between_a_reply_and_the_wake_makes_one_wake_and_no_second_child() {
    let workspace = team();
    workspace.team_does(r#"lead*) give builder One "$LOW, \"idempotencyKey\": \"one\"";; builder*) hold; touch part;;"#);
    let mut worker = workspace.start_worker();
    workspace.mark("held");
    assert_eq!(workspace.only_run("waiting")["reason"], "waiting for its team");
    workspace.nightjar(&["pause"]).ok();
    workspace.release();
    wait_until("the reply", || workspace.tree()["todos"][0]["state"] == "done");
    worker.signal(Signal::SIGKILL);
    worker.wait();
    workspace.nightjar(&["resume"]).ok();
    workspace.work_once();
    workspace.work_once();

    workspace.only_run("shipped");
    assert_eq!(workspace.turns(), ["lead implement", "builder implement", "lead resume"]);
    assert_eq!(
        workspace.answers(),
        [false, true]
            .map(|replayed| json!({"workItemId": 1, "sessionId": 2, "replayed": replayed}))
    );
}

#[test]
fn a_session_that_a_kill_cuts_off_goes_on_with_its_work() {
    let workspace = team();
    workspace.team_does(r#"lead?implement) give builder One "$LOW";; builder?implement) touch half; hold;; builder?resume) touch rest;;"#);
    let mut worker = workspace.start_worker();
    workspace.mark("held");
    worker.signal(Signal::SIGKILL);
    worker.wait();
    workspace.work_once();

    assert_eq!(workspace.turns()[2..], ["builder resume", "lead resume"]);
    assert_has!(workspace.repo.files("feature/job").join(" "), "half", "rest");
}

#[test]
fn each_conflict_is_handed_to_the_parent_and_no_marker_is_shipped() {
    for (resolution, status) in
        [(r#"echo both > same"#, "shipped"), ("true", "failed"), ("git merge --abort", "failed")]
    {
        let workspace = team();
        workspace.team_does(&format!(
            r#"lead?implement) for n in 1 2 3; do give builder "Part $n" "$LOW"; done;;
               builder*) echo $NIGHTJAR_RUN > same; touch "own-$NIGHTJAR_RUN";; lead?resume) {resolution};;"#
        ));
        workspace.work_once();

        let run = workspace.only_run(status);
        if status == "shipped" {
            assert_has!(workspace.mark("prompt-1"), "conflicts with yours");
            assert_has!(workspace.repo.files("feature/job").join(" "), "own-2 own-3 own-4");
            assert_eq!(workspace.repo.file("feature/job", "same"), "both\n");
        } else {
            assert_has!(
                run["reason"],
                if resolution == "true" { "conflict markers in same" } else { "gave up merging" }
            );
        }
    }
}

#[test]
fn a_failure_a_time_out_and_a_deadline_each_wake_the_parent() {
    let mut workspace = team();
    workspace.configure(json!({"worker": {"silence_timeout": "5s"}}));
    workspace.team_does(
        r#"lead?implement) give builder Fail; give builder Stall; give builder Late '"deadline": "1s"';;
           builder*) touch unwanted; [ $NIGHTJAR_RUN = 2 ] && exit 7; hold;; lead?resume) touch own;;"#,
    );
    workspace.work_once();

    workspace.only_run("shipped");
    assert_has!(
        workspace.mark("prompt-1"),
        "exit code 7",
        "printed nothing",
        "missed its deadline"
    );
    assert!(!workspace.repo.files("feature/job").contains(&"unwanted".into()));
    assert_has!(workspace.git_in_clone(&["ls-tree", "local/session-2"]), "unwanted");
    assert_eq!(workspace.notices(), [""; 0]);
}

#[test]
fn a_stopped_session_keeps_its_work_and_resumes_on_a_follow_up() {
    let mut workspace = team();
    workspace.configure(json!({"worker": {"max_concurrency": 2}}));
    workspace.team_does(
        r#"lead?implement) give builder One "$LOW"; until [ -e "$MARKS/held" ]; do sleep 0.05; done
                           tool stop_session '{"sessionId": 2}'; tool send_to_session '{"sessionId": "2", "message": "Another way"}';;
           builder?implement) touch half; hold;; builder?resume) touch rest;;"#,
    );
    workspace.work_once();

    assert_eq!(
        workspace.turns(),
        ["lead implement", "builder implement", "builder resume", "lead resume"]
    );
    assert_has!(workspace.mark("prompt-2"), "One", "Another way");
    assert_has!(workspace.repo.files("feature/job").join(" "), "half", "rest");
}

#[test]
fn cancelling_a_run_or_closing_its_ticket_stops_the_whole_tree() {
    for is_closed in [false, true] {
        let (linear, workspace) = Double::as_tracker(Service::Linear);
        let (key, mut workspace) = (linear.open(Member, "Job"), workspace.with_team());
        workspace.configure(json!({"defaults": {"poll_interval": 1}}));
        workspace.team_does(r#"lead*) give builder One;; builder*) give reviewer Two; give reviewer Three;; reviewer*) hold;;"#);
        let _worker = workspace.start_worker();
        let agent = workspace.mark("held");
        if is_closed {
            linear.close(&key)
        } else {
            drop(workspace.nightjar(&["cancel", "1"]).ok())
        }

        let statuses = || {
            workspace.tree()["sessions"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["status"].clone())
                .collect::<Vec<_>>()
        };
        wait_until("the tree to stop", || statuses() == ["cancelled"; 4]);
        assert!(!is_alive(&agent) && workspace.turns().len() == 3);
    }
}

#[test]
fn the_operator_writes_to_any_session() {
    let workspace = team();
    workspace.team_does(
        r#"lead?implement) give builder One "$LOW";; builder?implement) touch part; hold;;"#,
    );
    let _worker = workspace.start_worker();
    workspace.mark("held");
    for session in ["1", "2"] {
        workspace.nightjar(&["message", session, &format!("For {session}")]).ok();
    }
    workspace.release();
    workspace.wait_for_run(1, "shipped");

    assert_eq!(workspace.turns()[2..], ["builder resume", "lead resume"]);
    assert_has!(workspace.mark("prompt-2"), "The operator writes", "For 2");
    assert_has!(workspace.mark("prompt-1"), "For 1");
    assert_has!(workspace.nightjar(&["message", "1", "More"]).fails(), "its work is over");
    assert_has!(workspace.nightjar(&["message", "2", "More"]).fails(), "has ended");
    assert_has!(workspace.nightjar(&["sessions"]).ok(), "2 builder", "Todo 1", "done");
}

#[test]
fn a_budget_and_the_runs_cap_bind_all_below_them() {
    let mut workspace = team();
    workspace.configure(json!({"worker": {"max_usd_per_run": 5}}));
    workspace.team_does(
        r#"lead?implement) give builder One '"budget": 2';; builder*) touch part; outcome '"usage": {"costUsd": 3}';;
           lead?resume) cp "$MARKS/prompt-1" "$MARKS/woken"; give builder Two "$LOW";;"#,
    );
    workspace.work_once();

    assert_has!(workspace.mark("woken"), "the budget of $2.00 for session 2 is spent");
    assert_eq!(
        workspace.turns(),
        ["lead implement", "builder implement", "lead resume", "builder implement"]
    );
    let run = workspace.only_run("failed");
    assert_has!(run["reason"], "max_usd_per_run");
    assert_eq!(run["costUsd"], 6.0);
}

#[test]
fn a_conflict_that_a_stop_cuts_off_is_handed_over_again_and_a_marker_goes_back() {
    let workspace = team();
    workspace.team_does(
        r#"lead?implement) give builder One "$LOW"; give builder Two "$LOW";; builder*) echo $NIGHTJAR_RUN > same;;
           lead?resume) once cut && hold; cp "$MARKS/prompt-1" "$MARKS/woken";; lead?fix) echo both > same;;"#,
    );
    let worker = workspace.start_worker();
    workspace.mark("held");
    drop(worker);
    workspace.work_once();

    workspace.only_run("shipped");
    assert_has!(workspace.mark("woken"), "session 3 conflicts with yours");
    assert_has!(workspace.mark("prompt-1"), "conflict markers in same", "Session 3 (builder)");
    workspace.git_in_clone(&["merge-base", "--is-ancestor", "local/session-3", "feature/job"]);
}

#[test]
fn a_cancelled_tree_keeps_its_finished_parts_on_its_branch() {
    let workspace = team();
    workspace.team_does(r#"lead*) give builder One "$LOW"; give reviewer Two;; builder*) touch part;; reviewer*) hold;;"#);
    let _worker = workspace.start_worker();
    workspace.mark("held");
    workspace.nightjar(&["cancel", "1"]).ok();
    wait_until("the part", || workspace.repo.files("feature/job").contains(&"part".into()));
}

#[test]
fn a_follow_up_sees_what_has_been_merged_since_and_a_printed_line_is_a_reply() {
    let workspace = team();
    workspace.team_does(
        r#"lead?implement) give builder One "$LOW"; give builder Two "$LOW";; builder?implement) touch "part-$NIGHTJAR_RUN";;
           lead?resume) once more && tool send_to_session '{"sessionId": 2, "message": "More"}'; true;;
           builder?resume) ls > seen; echo "I have looked";;"#,
    );
    workspace.work_once();

    assert_has!(workspace.repo.file("feature/job", "seen"), "part-2", "part-3");
    assert_has!(workspace.mark("prompt-1"), "I have looked");
}
