//! What a click in the window does, and what the page then says.

use nightjar_tests::{
    Value, Workspace, assert_has, desktop::Desktop, http::Method, json, wait_until, window::Window,
};

fn get(workspace: &Workspace, route: &str) -> Value {
    workspace.call(Method::GET, route, json!({})).1
}

fn failures_on_report(workspace: &Workspace) -> Vec<Value> {
    let overview = get(workspace, "overview");
    let problems = overview["problems"].as_array().unwrap().iter();
    problems.filter(|it| it["kind"] == "failed").map(|it| it["title"].clone()).collect()
}

#[test]
fn a_double_click_on_resume_dismiss_approve_or_run_this_one_does_one_thing() {
    let mut workspace = Workspace::local().with_team();
    workspace.team_does(
        r#"*) [ $NIGHTJAR_TASK = job ] || exit $NIGHTJAR_RUN
              for thing in fonts icons; do tool request_approval "{\"question\": \"May I buy $thing?\", \"category\": \"money\"}"; done;;"#,
    );
    workspace.repo.commit(&[("backlog/todo/a.md", "# Apples"), ("backlog/todo/b.md", "# Beans")]);
    workspace.work_once();
    workspace.team_does("*) [ $NIGHTJAR_TASK = job ] || exit $NIGHTJAR_RUN;;");
    workspace.be_quiet();
    workspace.repo.commit(&[
        ("backlog/todo/c.md", "# Carrots"),
        ("backlog/todo/d.md", "# Dates"),
        ("backlog/todo/e.md", "# Endives"),
    ]);
    workspace.nightjar(&["pause"]).ok();
    let _desktop = Desktop::start(&mut workspace, "");
    let window = Window::open(&workspace);

    window.wait_for("app:b failed: Beans");
    window.double_click("Resume");
    window.wait_for("Quiet");
    assert!(!window.text().contains("Until tomorrow"), "the second click opened Pause");

    window.double_click("Dismiss");
    window.wait_for("Dismissed “app:b failed: Beans”");
    window.audit("dismissed");
    assert_eq!(failures_on_report(&workspace), ["app:a failed: Apples"]);
    window.click("Undo");
    wait_until("both failures", || failures_on_report(&workspace).len() == 2);

    window.click("Team");
    window.click("Edit lead");
    window.click("Remove");
    window.wait_for("It is at work on “Job”");
    window.click("Keep it");
    window.click("Cancel");
    window.fill("A note for lead", "Only one family");
    window.double_click("Approve");
    window.wait_for("Approved by you: Only one family");
    window.audit("approved");
    assert_eq!(get(&workspace, "approvals").as_array().unwrap().len(), 1);
    window.click("lead");
    window.wait_for("Run 3 · app · job");
    window.wait_for("Approved by you: Only one family");
    window.audit("run-approvals");
    window.click("Deny");
    window.wait_for("Denied by you");
    workspace.wait_for_run(3, "failed");

    window.click("Queue");
    window.wait_for("Carrots");
    window.double_click("Run this one");
    workspace.wait_for_run(4, "failed");
    // Requests are served in order, so whatever else a click had asked for would come before this.
    workspace.nightjar(&["run", "e"]).fails();
    let keys: Vec<_> = workspace.runs().iter().map(|run| run["taskKey"].clone()).collect();
    assert_eq!(keys, ["a", "b", "job", "c", "e"]);
    assert_has!(workspace.mark("prompt-3"), "has denied");
}
