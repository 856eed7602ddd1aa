//! Review levels, and the cap on rounds.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service},
    json,
    tracker_fixture::{TrackerFixture, Who::Member},
};

use super::team;
use crate::helpers::finding_kinds;

fn count(workspace: &Workspace, turn: &str) -> usize {
    workspace.turns().iter().filter(|it| *it == turn).count()
}

#[test]
fn checks_come_first_a_missing_verdict_is_no_approval_and_a_reviewer_changes_nothing() {
    let mut workspace = team();
    workspace.configure_repo(json!({"verify": "[ ! -e part ] || [ -e checked ]"}));
    workspace.team_does(
        r#"lead?implement) give builder One '"acceptance": "It works", "stopCondition": "Stop at ten"';;
           builder?implement) touch part;; builder?fix) touch checked;;
           reviewer*) touch meddled; once silent || verdict approve;;"#,
    );
    workspace.work_once();

    assert_eq!(
        workspace.turns()[1..],
        [&["builder implement", "builder fix"][..], &["reviewer review"; 4], &["lead resume"]]
            .concat()
    );
    assert_has!(workspace.mark("prompt-3"), "It works", "Stop at ten", "The persona of reviewer");
    assert_eq!(workspace.only_run("shipped")["branch"], "feature/job");
    let files = workspace.repo.files("feature/job");
    assert!(files.contains(&"part".into()) && !files.contains(&"meddled".into()), "{files:?}");
}

#[test]
fn a_thorough_review_is_at_high_effort_on_two_engines() {
    let mut workspace = team();
    workspace.configure(json!({"agents": {"other": {"command": [workspace.path("agent")]}}}));
    workspace.hire("builder", json!({"engine": "other"}));
    workspace.team_does(r#"lead?implement) give builder One '"reviewLevel": "thorough"';; builder*) touch part;; *review) [ $NIGHTJAR_EFFORT = high ] && verdict approve;;"#);
    workspace.work_once();

    workspace.only_run("shipped");
    assert_eq!(
        [2, 3].map(|place| workspace.tree()["sessions"][place]["agent"].clone()),
        ["scripted", "other"]
    );
}

#[test]
fn at_the_cap_the_operator_allows_more_rounds_or_stops_it() {
    let mut workspace = team();
    workspace.configure_repo(json!({"verify": "true"}));
    workspace.team_does(
        r#"lead?implement) give builder One "$LOW, \"reviewLevel\": \"verify\"";; builder*) touch part;; lead?resume) touch own;;
           reviewer*) if [ $((NIGHTJAR_RUN % 2)) = 0 ]; then verdict approve; else verdict reject "No tests"; fi;;"#,
    );
    workspace.work_once();
    assert_eq!(count(&workspace, "builder resume"), 4);
    assert_has!(
        workspace.approval()["question"],
        "Todo 1, session 2",
        "4 rounds",
        "Passed: `true`, the review of session 12",
        "No tests",
        "Decision:"
    );
    assert_eq!(workspace.notices(), ["An approval for builder: Job (app:job)"]);

    workspace.nightjar(&["approvals", "approve", "1"]).ok();
    workspace.work_once();
    assert_eq!(count(&workspace, "builder resume"), 8);
    workspace.nightjar(&["approvals", "deny", "2", "Leave it"]).ok();
    workspace.work_once();
    assert_has!(workspace.mark("prompt-1"), "allows no more. Leave it", "No tests");
    assert_eq!(workspace.only_run("shipped")["branch"], "feature/job");
    let files = workspace.repo.files("feature/job");
    assert!(files.contains(&"own".into()) && !files.contains(&"part".into()), "{files:?}");
}

#[test]
fn a_plain_task_or_issue_asks_for_a_review_before_its_pull_request() {
    let (github, by_label) = Double::as_tracker(Service::GitHub);
    github.add_label(&github.open(Member, "Job"), "Review: Verify");
    let by_front_matter = Workspace::local();
    by_front_matter.repo.task("job", "---\nreview: verify\n---\n# Job");
    for workspace in [by_label, by_front_matter] {
        workspace.team_does(r#"?review) if once no; then verdict reject "Rename it"; else verdict approve; fi;; *) touch "$NIGHTJAR_STAGE";;"#);
        workspace.work_once();

        workspace.only_run("shipped");
        assert_eq!(
            workspace.turns(),
            ["implement", "review", "review", "resume", "review", "review"]
        );
        assert_has!(workspace.mark("prompt-1"), "Rename it");
    }
    assert_has!(
        github.world().pulls[0]["body"],
        "approved by `scripted` and `scripted` after 1 rejection"
    );
}

#[test]
fn an_objection_reaches_the_producer_however_it_is_worded() {
    let workspace = team();
    workspace.hire("alice", json!({"department": "Preview environments"}));
    workspace.team_does(
        r#"lead?implement) give builder One;; builder*) touch part;;
           reviewer*) case $NIGHTJAR_RUN in 3) verdict request_changes "Fix X";;
             4) outcome '"verdict": "reject", "outcome": "failed", "reason": "No tests"';; *) verdict approve;; esac;;"#,
    );
    workspace.work_once();

    assert_has!(workspace.mark("prompt-2"), "Fix X", "No tests");
    assert_eq!((count(&workspace, "builder resume"), count(&workspace, "reviewer review")), (1, 4));
}

#[test]
fn a_part_takes_no_message_while_the_whole_is_reviewed() {
    let mut workspace = team();
    workspace.configure(json!({"defaults": {"review": "verify"}}));
    workspace.team_does(
        r#"lead?implement) give builder One "$LOW";; builder*) touch part;; reviewer*) hold;;"#,
    );
    let _worker = workspace.start_worker();
    workspace.mark("held");
    assert_has!(workspace.nightjar(&["message", "2", "More"]).fails(), "Write to 1");
}

#[test]
fn delegated_work_is_proved_with_what_its_own_agent_has_explained() {
    let explanation = r#"outcome '"explanations": [{"path": "tests/a.sh", "why": "As asked"}]'"#;
    for (explain, is_blocking) in [(explanation, false), ("true", true)] {
        let mut workspace = team();
        workspace.repo.commit(&[("tests/a.sh", "[ ! -e part.py ]\n")]);
        workspace.configure_repo(json!({"verify": "sh tests/a.sh"}));
        workspace.team_does(&format!(
            r#"lead?implement) give builder One "$LOW";;
               builder?implement) touch part.py part.py.orig; echo '[ -e part.py ]' > tests/a.sh; {explain};;"#
        ));
        workspace.work_once();

        let run = workspace.only_run("shipped");
        assert_eq!(finding_kinds(&run), ["expectationChanged", "debrisLeftOut"]);
        assert_eq!(run["findings"][0]["blocking"], is_blocking);
        assert_eq!(count(&workspace, "lead fix"), usize::from(is_blocking));
    }
}
