//! Workflows, started by a person, a manager and an automation.

use nightjar_tests::{Workspace, assert_has, http::Method, json, repository::write};

use super::team;

const RELEASE: &str = r#"description = "Prepare a release"
[[steps]]
id = "notes"
employee = "builder"
prompt = "Write the notes."
[[steps]]
id = "bump"
employee = "builder"
prompt = "Bump the version."
[[steps]]
id = "publish"
employee = "reviewer"
prompt = "Publish."
dependencies = ["notes", "bump"]
approval = true
"#;

const STEP: &str =
    r#"*) ls > "step-$NIGHTJAR_RUN"; outcome "\"summary\": \"Did $NIGHTJAR_RUN\"";;"#;

pub(crate) fn with_release(workspace: &Workspace) {
    write(&workspace.home().join("workflows/release.toml"), RELEASE);
}

#[test]
fn steps_go_in_order_wait_for_approval_and_go_on_after_a_restart() {
    for decision in ["approve", "deny"] {
        let mut workspace = team();
        workspace.be_quiet();
        with_release(&workspace);
        workspace.team_does(STEP);
        workspace.nightjar(&["workflows", "start", "Release", "1.2.0"]).ok();
        workspace.work_once();
        assert_eq!(workspace.turns(), ["builder implement"; 2]);
        assert_has!(workspace.approval()["question"], "the step publish");

        std::fs::remove_file(workspace.home().join("workflows/release.toml")).unwrap();
        workspace.nightjar(&["approvals", decision, "1"]).ok();
        workspace.work_once();
        if decision == "deny" {
            assert_has!(workspace.only_run("cancelled")["reason"], "denied its step publish");
        } else {
            assert_eq!(workspace.only_run("shipped")["title"], "release: 1.2.0");
            assert_has!(
                workspace.mark("prompt-4"),
                "Publish.",
                "1.2.0",
                "notes: Did 2",
                "bump: Did 3"
            );
            assert_has!(workspace.repo.file("feature/release", "step-4"), "step-2", "step-3");
        }
    }
}

#[test]
fn a_second_start_leaves_the_first_result_to_review() {
    let mut workspace = team();
    workspace.be_quiet();
    let one_step = "[[steps]]\nid = 'sweep'\nemployee = 'builder'\nprompt = 'Sweep.'";
    write(&workspace.home().join("workflows/tidy.toml"), one_step);
    workspace.team_does(STEP);
    let _worker = workspace.start_worker();
    for (input, run) in [("docs", 1), ("tests", 3)] {
        workspace.nightjar(&["workflows", "start", "tidy", input]).ok();
        workspace.wait_for_run(run, "shipped");
    }

    let get = |route| workspace.call(Method::GET, route, json!({})).1;
    assert_has!(get("report")["toReview"], "tidy: docs", "tidy: tests");
    let agent = &get("runs/1")["stages"][1];
    assert_eq!([&agent["stage"], &agent["state"]], ["implement", "passed"]);
}

#[test]
fn an_automation_starts_one_and_a_step_that_fails_ends_it() {
    let mut workspace = team();
    workspace.be_quiet();
    with_release(&workspace);
    workspace.configure(
        json!({"automations": [{"id": "weekly", "interval": "7d", "workflow": "release"}]}),
    );
    workspace.team_does("*) exit 3;;");
    workspace.work_once();

    assert_has!(workspace.only_run("failed")["reason"], "its step notes", "exit code 3");
    assert_eq!(workspace.notices(), ["app:weekly failed: release"]);
}

#[test]
fn a_manager_proposes_one_and_starts_it_once_that_is_approved() {
    let workspace = team();
    let propose = |definition: &str| {
        format!("tool propose_workflow '{}'", json!({"name": "tidy", "definition": definition}))
    };
    let definition = "[[steps]]\nid = \"sweep\"\nemployee = \"builder\"\nprompt = \"Sweep.\"";
    let start = r#"tool start_workflow '{"name": "tidy"}'"#;
    workspace.team_does(&format!(
        "lead?implement) {}; {}; {start};; lead?resume) once start && {start}; true;; {STEP}",
        propose(&definition.replace("builder", "nobody")),
        propose(definition)
    ));
    workspace.work_once();
    assert_has!(workspace.answers()[0]["message"], "line 3, steps[0].employee");
    assert_eq!(workspace.answers()[2]["code"], "not_found");
    assert_has!(workspace.nightjar(&["approvals"]).ok(), "Sweep.");

    workspace.nightjar(&["approvals", "approve", "1"]).ok();
    assert_has!(workspace.nightjar(&["workflows"]).ok(), "tidy", "sweep");
    workspace.work_once();
    workspace.only_run("shipped");
    assert!(workspace.repo.files("feature/job").contains(&"step-3".into()));
}
