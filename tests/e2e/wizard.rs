//! The first launch, in the real window.

use std::fs;

use nightjar_tests::{
    Workspace,
    agents::ScriptedModel,
    assert_has,
    desktop::Desktop,
    doubles::{Double, Service, TOKEN},
    gitea::Gitea,
    json,
    process::{Ran, on_path},
    repository::DEFAULT_BRANCH,
    tracker_fixture::{TrackerFixture, Who},
    wait_until,
    window::{ENTER, Window},
};

/// With settings that name no repository, and never open: only the wizard's offer can start a run.
fn first_launch(workspace: &mut Workspace) -> (Desktop, Window) {
    let desktop = Desktop::start(workspace, "");
    let settings =
        "[workspace]\ndashboard_port = 0\n\n[worker.schedule]\nblocked = ['00:00-24:00']\n";
    fs::write(workspace.settings_file(), settings).unwrap();
    let window = Window::open(workspace);
    window.wait_for("Wake up to pull requests");
    (desktop, window)
}

fn continue_to(window: &Window, title: &str, picture: &str) {
    window.click("Continue");
    window.wait_for(title);
    window.audit(picture);
}

#[test]
fn the_wizard_leads_from_first_launch_to_a_pull_request_in_gitea() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    let model = ScriptedModel::greeting(&workspace);
    model.install_claude(&mut workspace);
    workspace.repo.commit(&[
        ("backlog/todo/greet.md", "---\npriority: 1\n---\n# Say hello"),
        ("backlog/todo/wave.md", "# Wave goodbye"),
        ("Makefile", "test:\n"),
    ]);
    let with_login = gitea.remote().replace("://", "://me:old-secret@");
    workspace.repo.git(&["remote", "add", "origin", &with_login]);
    let (desktop, window) = first_launch(&mut workspace);
    window.audit("welcome");

    window.click("Set up Nightjar");
    window.fill("Folder or address", &format!("/{ENTER}"));
    window.wait_for("is not a git repository");
    window.audit("wizard-repository");
    window.fill("Folder or address", &format!("{}{ENTER}", workspace.repo.checkout.display()));
    window.click("Create a token");
    assert_has!(workspace.mark("browsed"), gitea.host, "/user/settings/applications");
    window.audit("wizard-token");

    let (field, token) = (format!("Token for {}", gitea.host), gitea.token("all"));
    window.fill(&field, &format!("{}{ENTER}", gitea.token("read:repository")));
    window.wait_for("may not open pull requests");
    window.audit("wizard-token-refused");
    window.fill(&field, &format!("{token}{ENTER}"));
    window.wait_for("The token may open them");
    assert_has!(window.text(), "Gitea", DEFAULT_BRANCH, "Push unattended");
    window.audit("wizard-access");

    continue_to(&window, "Say hello", "wizard-tickets");
    assert_eq!(
        window.run("return document.querySelector('input:not([type])').value", json!([])),
        "make test"
    );
    window.fill("A command that must pass before a pull request opens", "test -e hello.txt");
    continue_to(&window, "Logged in", "wizard-agent");
    assert_has!(window.text(), "Not installed");
    window.click("Back");
    continue_to(&window, "Logged in", "wizard-agent");
    continue_to(&window, "Every night", "wizard-hours");
    window.click("Nights and weekends");
    continue_to(&window, "Hear of reviews at once?", "wizard-events");
    window.fill("The relay’s address", "http://127.0.0.1:1");
    continue_to(&window, "Dollars in 24 hours", "wizard-review");
    assert_eq!(desktop.stored_token(&workspace, gitea.host), "");
    window.fill("Dollars in 24 hours", "12.50");
    window.click("Start at login");
    window.click("Finish");
    window.wait_for("Try one ticket now?");
    assert_has!(window.text(), "Pairing failed", "polled instead");
    window.audit("wizard-done");

    window.click("Run it now");
    window.click("Open pull request");
    let url = workspace.only_run("shipped")["prUrl"].as_str().unwrap().to_owned();
    assert_eq!(gitea.pulls()[0]["html_url"], url);
    wait_until("the browser", || workspace.mark("browsed").contains(&url));
    assert_has!(
        workspace.settings_text(),
        "Sat-Sun 00:00-24:00",
        "max_usd_per_day = 12.5",
        "test -e hello.txt"
    );
    assert_eq!(desktop.stored_token(&workspace, gitea.host), token);
    assert_eq!(workspace.files_holding(&token) + &workspace.files_holding("old-secret"), "");
    assert_eq!(fs::read_dir(workspace.path("user/.config/autostart")).unwrap().count(), 1);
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
    window.wait_for("The token may open them");
    window.click("Cancel");

    window.click("Try the demo");
    window.wait_for("3 of 50 runs");
    window.click("Greet people by name");
    window.wait_for("+echo \"Hello, ${1:-world}!\"");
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
    window.wait_for("There is no forge");
    continue_to(&window, "No ticket is ready yet", "wizard-no-tickets");
    continue_to(&window, "Spending caps", "wizard-review-further");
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
fn the_wizard_offers_giteas_issues_and_previews_their_query() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    gitea.add_label("ready");
    gitea.open_issue("Say hello", &["ready"]);
    let model = ScriptedModel::start(&workspace, "usage-limit", &json!([]));
    model.install_claude(&mut workspace);
    workspace.install("bwrap");
    let (_desktop, window) = first_launch(&mut workspace);
    window.click("Set up Nightjar");
    window.fill("Folder or address", &format!("{}{ENTER}", gitea.remote()));
    window.fill(&format!("Token for {}", gitea.host), &format!("{}{ENTER}", gitea.token("all")));
    window.wait_for("The token may open them");
    window.click("Continue");
    window.click("Gitea issues");
    window.wait_for("has no label \"nightjar\"");
    window.audit("wizard-no-label");
    window.fill("What makes a ticket ready", "ready");
    window.click("Look again");
    window.wait_for("Say hello");
    window.audit("wizard-issues");
    continue_to(&window, "on a metered key", "wizard-billing");
    continue_to(&window, "A closed lid", "wizard-awake");
    window.click("Keep this machine awake");
    continue_to(&window, "Leave it empty to only poll", "wizard-no-relay");
    continue_to(&window, "Ready to go", "wizard-sandboxed");
    window.click("Finish");
    window.click("Run it now");
    window.wait_for("Deferred");
    window.audit("report-deferred");
    window.click("Say hello");
    window.wait_for("Open ticket");
    window.audit("run-deferred");
    assert_has!(window.text(), "claude, on a metered key", "in a sandbox", "usage limit");
    assert_has!(workspace.settings_text(), "tracker = \"gitea\"", "keep_awake = false");
}

#[test]
fn the_wizard_finishes_with_no_keychain_and_no_label_and_outlasts_a_reload() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    let package = ("package.json", r#"{"scripts": {"test": "true"}}"#);
    workspace.repo.commit(&[package, ("package-lock.json", "{}")]);
    workspace.set_variable("MY_TOKEN", gitea.token("all"));
    workspace.set_variable("GTK_THEME", "Adwaita:dark");
    let _desktop = Desktop::start(&mut workspace, "keyring");
    fs::write(workspace.settings_file(), "workspace.dashboard_port = 0\n").unwrap();
    let window = Window::open(&workspace);
    window.click("Set up Nightjar");
    window.fill("Folder or address", &format!("{}{ENTER}", gitea.remote()));
    window.wait_for("This machine has no keychain");
    window.fill("The command that prints the token", &format!("ghp_canary{ENTER}"));
    window.wait_for("That program is not installed");
    window.audit("wizard-token-command");
    window.click("A variable");
    window.fill("The variable that holds the token", &format!("MY_TOKEN{ENTER}"));
    window.wait_for("The token may open them");
    window.audit("wizard-token-variable");

    window.click("Continue");
    window.click("Gitea issues");
    window.wait_for("has no label");
    window.run("setTimeout(() => location.reload()); window.isOld = true", json!([]));
    wait_until("the reload", || {
        window.text().contains("has no label")
            && window.run("return !window.isOld", json!([])) == true
    });
    window.audit("wizard-label-offered");
    window.click("Make the label");
    window.wait_for("No ticket is ready yet");
    window.audit("wizard-label-made");
    window.click("Continue");
    window.click("A custom agent");
    window.fill("Its command", &format!("missing{ENTER}"));
    window.wait_for("was not found");
    window.audit("wizard-custom-agent");
    window.fill("Its command", &format!("cat -u{ENTER}"));
    for next in ["Every night", "Hear of reviews at once?"] {
        window.wait_for(next);
        window.click("Continue");
    }
    window.fill("Dollars for one run", &format!("$5{ENTER}"));
    window.wait_for("Write a number");
    window.audit("wizard-cap-refused");
    window.fill("Dollars for one run", &format!("5{ENTER}"));
    window.wait_for("Write the first ticket");
    assert_has!(
        workspace.settings_text(),
        "setup = [\"npm ci\"]\nverify = [\"npm test\"]",
        "env = \"MY_TOKEN\"",
        "command = [\"cat\", \"-u\"]"
    );
    assert_eq!(workspace.files_holding("ghp_canary"), "");
    workspace.nightjar(&["doctor"]).ok();
}

#[test]
fn the_wizard_connects_jira_with_its_own_projects_and_statuses() {
    let (jira, mut workspace) = (Double::start(Service::JiraCloud), Workspace::local());
    jira.open(Who::Member, "Say hello");
    let (_desktop, window) = first_launch(&mut workspace);
    window.click("Set up Nightjar");
    window.fill("Folder or address", &format!("{}{ENTER}", workspace.path("remote.git").display()));
    window.wait_for("Push unattended");
    continue_to(&window, "Where do tickets come from?", "wizard-trackers");

    window.click("Jira");
    window.wait_for("once the fields above are filled in");
    window.fill("Account", "bot@example.com");
    window.fill("The address of Jira", &format!("http://{}/browse/APP-1{ENTER}", jira.host));
    window.wait_for("Create a token");
    window.fill(&format!("Token for {}", jira.host), &format!("mistyped{ENTER}"));
    window.wait_for("rejects the token");
    window.audit("wizard-jira-token");
    let unmended = "return [...document.querySelectorAll('[aria-label=\"Not mended yet\"]')]
        .map(mark => mark.closest('li').textContent.trim())";
    window.click("Continue anyway");
    window.wait_for("Not installed");
    assert_eq!(window.run(unmended, json!([])), json!(["Tickets"]));
    window.click("Back");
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

    for (button, next) in
        [("Continue", "Not installed"), ("Continue anyway", "Keep"), ("Continue", "Spending caps")]
    {
        window.click(button);
        window.wait_for(next);
    }
    assert_eq!(window.run(unmended, json!([])), json!(["Agent"]));
    window.audit("wizard-unmended");
    window.click("Finish");
    window.wait_for("Try one ticket now?");
    assert_has!(
        workspace.settings_text(),
        format!("tracker_url = \"http://{}\"", jira.host),
        "tracker_project = \"APP\"",
        "in_progress = \"Doing\""
    );
    assert_eq!(workspace.files_holding(TOKEN), "");
}
