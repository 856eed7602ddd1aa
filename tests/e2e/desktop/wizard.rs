//! The first launch, in the real window.

use std::fs;

use nightjar_tests::{
    Workspace, assert_has,
    desktop::Desktop,
    doubles::{Double, Service, TOKEN},
    json,
    process::{Ran, on_path, working_in},
    repository::{DEFAULT_BRANCH, write, write_script},
    tracker_fixture::{TrackerFixture, Who},
    wait_until,
    window::{ENTER, Window},
};

pub(crate) fn first_launch(workspace: &mut Workspace) -> (Desktop, Window) {
    workspace.install("bwrap");
    first_launch_as_it_is(workspace)
}

/// With settings that name no repository, and never open: only the wizard's offer can start a run.
fn first_launch_as_it_is(workspace: &mut Workspace) -> (Desktop, Window) {
    let desktop = Desktop::start(workspace, "");
    let settings =
        "[workspace]\ndashboard_port = 0\n\n[worker.schedule]\nblocked = ['00:00-24:00']\n";
    fs::write(workspace.settings_file(), settings).unwrap();
    let window = Window::open(workspace);
    window.wait_for("Wake up to pull requests");
    (desktop, window)
}

#[test]
fn cancelling_leaves_nothing_behind_and_nor_does_the_demo() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    let desktop = Desktop::start(&mut workspace, "");
    workspace.be_new();
    let window = Window::open(&workspace);
    window.click("Set up Nightjar");
    window.fill("Folder or address", &format!("http://{}/acme/app.git{ENTER}", github.host));
    window.fill(&format!("Token for {}", github.host), &format!("{TOKEN}{ENTER}"));
    window.wait_for("Is this right?");
    window.click("Cancel");

    window.click("Try the demo");
    window.wait_for("6 of 50 runs");
    window.wait_for("A test is removed");
    window.wait_for("its new tests fail without it");
    window.audit("demo-report");
    window.click("Greet people by name");
    window.wait_for("name=\"${1:-world}\"");
    window.audit("demo");
    let as_demo =
        workspace.request(reqwest::Method::PUT, "login-item").header("x-nightjar-demo", "1");
    assert_eq!(as_demo.json(&json!({"on": true})).send().unwrap().status(), 409);
    window.click("Leave the demo");
    window.wait_for("Wake up to pull requests");

    let is_empty = |path| fs::read_dir(path).map_or(0, Iterator::count) == 0;
    wait_until("the demo's files to go", || is_empty(workspace.path("tmp")));
    assert!(
        ["repos", "state/trials", "../.config/autostart"]
            .iter()
            .all(|it| is_empty(workspace.home().join(it)))
    );
    assert!(!workspace.settings_file().exists());
    assert_eq!(desktop.stored_token(&workspace, &github.host), "");
    assert_eq!(workspace.repo.branches(), [DEFAULT_BRANCH]);
}

#[test]
fn a_further_repository_with_no_ticket_gets_help_with_the_first() {
    let (mut workspace, other) = (Workspace::local(), Workspace::local());
    workspace.be_quiet();
    let _desktop = Desktop::start(&mut workspace, "");
    let window = Window::open(&workspace);
    window.click("Settings");
    window.click("Add a repository");
    window.fill("Folder or address", &format!("{}{ENTER}", other.repo.checkout.display()));
    window.wait_for_all(&["There is no forge", "None is ready yet", "runs in 24 hours"]);
    window.audit("wizard-further");
    window.click("Finish");
    window.fill("Title", "Don't $(panic)");
    window.wait_for("don-t-panic.md");
    window.audit("wizard-first-task");

    let commands = window.run("return document.querySelector('pre').textContent", json!([]));
    other.git_config("user.name", "Author");
    other.git_config("user.email", "author@example.com");
    Ran::of(
        other.command(on_path("sh")).current_dir(&other.repo.checkout),
        commands.as_str().unwrap(),
    )
    .ok();
    window.click("Look for it");
    window.click("Run it now");
    assert_eq!(workspace.wait_for_run(1, "shipped")["title"], "Don't $(panic)");
}

#[test]
fn the_wizard_connects_jira_with_its_own_projects_and_statuses() {
    let (jira, mut workspace) = (Double::start(Service::JiraCloud), Workspace::local());
    jira.open(Who::Member, "Say hello");
    let (_desktop, window) = first_launch_as_it_is(&mut workspace);
    window.click("Set up Nightjar");
    window.fill("Folder or address", &format!("{}{ENTER}", workspace.path("remote.git").display()));
    window.click("Change tickets");
    window.audit("wizard-trackers");

    window.click("Jira");
    window.wait_for("once the fields above are filled in");
    window.fill("Account", "bot@example.com");
    window.fill("The address of Jira", &format!("http://{}/browse/APP-1{ENTER}", jira.host));
    window.wait_for("Create a token");
    window.fill(&format!("Token for {}", jira.host), &format!("mistyped{ENTER}"));
    window.wait_for("rejects the token");
    window.audit("wizard-jira-token");
    window.fill(&format!("Token for {}", jira.host), &format!("{TOKEN}\u{E004}"));
    window.wait_for("Say hello");
    let offered = window.run(
        "return [...document.querySelectorAll('option')].map((it) => it.value).join()",
        json!([]),
    );
    assert_has!(offered, "APP", "labels = \\\"web\\\"", "Doing");
    window.fill("Project", "APP");
    window.fill("While an agent works", "Doing");
    window.audit("wizard-jira");

    window.click("Change tickets");
    window.wait_for_all(&["Not all is ready", "Not installed", "bubblewrap is not installed"]);
    window.click("Check again");
    window.audit("wizard-unmended");
    window.click("Run without a sandbox");
    window.click("Finish");
    window.wait_for("Try one ticket now?");
    assert_has!(
        workspace.settings_text(),
        format!("tracker_url = \"http://{}\"", jira.host),
        "tracker_project = \"APP\"",
        "in_progress = \"Doing\"",
        "sandbox = \"off\""
    );
    assert_eq!(workspace.files_holding(TOKEN), "");
}

#[test]
fn the_trial_shows_a_check_that_would_fail_at_night_and_ends_with_the_wizard() {
    let mut workspace = Workspace::local();
    let workflow = "on: push\njobs: {all: {steps: [{run: ci/lint}, {run: ci/test}]}}";
    write_script(&workspace.repo.checkout.join("ci/lint"), "echo 'Looking <b>closely'; shellcheck");
    write_script(&workspace.repo.checkout.join("ci/test"), "true");
    workspace.repo.commit(&[(".github/workflows/ci.yml", workflow)]);
    workspace.set_variable("GTK_THEME", "Adwaita:dark");
    let (_desktop, window) = first_launch(&mut workspace);
    window.click("Set up Nightjar");
    window.fill("Folder or address", &format!("{}{ENTER}", workspace.path("remote.git").display()));
    window.wait_for_all(&["ci/lint", ".github/workflows/ci.yml", "Nights"]);
    window.audit("wizard-confirm-dark");

    window.click("Change checks");
    window.fill("Set-up", "echo Fetching the world; sleep 1000");
    window.audit("wizard-commands");
    window.double_click("Yes, try the checks");
    window.wait_for("Finish without waiting");
    wait_until("its output", || window.text().matches("Fetching the world").count() == 2);
    window.audit("wizard-trial-running");
    let trials = workspace.home().join("state/trials");
    window.click("Back");
    wait_until("the trial to go", || fs::read_dir(&trials).unwrap().count() == 0);
    assert_eq!(working_in(&trials), [""; 0]);

    window.click("Change checks");
    window.click("Remove command 1");
    window.click("Yes, try the checks");
    window.wait_for_all(&["That would fail at night too", "Looking <b>closely", "shellcheck"]);
    window.audit("wizard-trial-failed");
    window.double_click("Leave it out");
    window.wait_for("It works");
    window.double_click("Finish");
    window.wait_for("Nightjar is running");
    assert_has!(workspace.settings_text(), "verify = [\"ci/test\"]");
}

#[test]
fn the_token_of_a_logged_in_gh_is_taken_with_one_click() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    workspace.install("gh");
    let login = format!("\"{}\":\n  oauth_token: {TOKEN}\n  user: someone\n", github.host);
    write(&workspace.path("user/.config/gh/hosts.yml"), &login);
    let (desktop, window) = first_launch(&mut workspace);
    window.click("Set up Nightjar");
    window.fill("Folder or address", &format!("http://{}/acme/app.git{ENTER}", github.host));
    window.wait_for("is logged in to");
    window.audit("wizard-gh");
    window.double_click("Use its token");
    window.wait_for_all(&["Is this right?", "Every night", "runs in 24 hours"]);
    window.click("Finish");
    window.wait_for("Nightjar is running");

    assert_has!(workspace.settings_text(), r#"command = ["gh", "auth", "token""#);
    assert_eq!(desktop.stored_token(&workspace, &github.host), "");
}
