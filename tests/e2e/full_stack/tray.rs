//! From **Run now** in the tray, through a real agent, to a pull request.

use nightjar_tests::{
    Workspace,
    agents::ScriptedModel,
    assert_has,
    desktop::Desktop,
    doubles::{self, Double, Service},
    gitea::Gitea,
    json,
    repository::DEFAULT_BRANCH,
    tray::Tray,
    wait_until,
};

/// From quiet hours, through a click on Run now, to a shipped run.
fn click_to_ship(workspace: &mut Workspace, host: &str, token: &str) -> serde_json::Value {
    let desktop = Desktop::start(workspace, "");
    let in_hours =
        |hours| (chrono::Utc::now() + chrono::TimeDelta::hours(hours)).format("%H:%M").to_string();
    let opens = in_hours(3);
    workspace.configure(json!({
        "defaults": {"poll_interval": 1},
        "worker": {"schedule": {"active": [format!("{opens}-{}", in_hours(4))]}},
    }));
    workspace.repo.task("greet", "# Say hello\n\nWrite a greeting.\n");
    workspace.nightjar_reading(token, &["auth", "set", host]).ok();
    assert_eq!(desktop.stored_token(workspace, host), token);

    let mut app = desktop.start_app(workspace, &["--hidden"]);
    let tray = Tray::of(&desktop);
    tray.wait_for(&format!("Quiet until {opens}"));
    tray.wait_for_icon("quiet");
    assert_has!(tray.text(), "without a sandbox");
    assert!(workspace.runs().is_empty());
    // Watching for mentions makes the clone, and leaves it empty.
    wait_until("the clone", || workspace.home().join("repos/app.config").exists());
    assert_eq!(workspace.git_in_clone(&["for-each-ref"]), "", "nothing is even fetched");

    tray.click("Run now");
    let run = workspace.wait_for_run(1, "shipped");
    assert_eq!(workspace.repo.file("feature/greet", "hello.txt"), "hello\n");
    tray.wait_for("Quiet until");
    tray.click("Say hello (app:greet)");
    assert_eq!(workspace.mark("browsed").trim(), run["prUrl"]);
    tray.click("Quit");
    assert!(app.wait().success());
    assert_eq!(workspace.files_holding(token), "");
    run
}

fn ships_to_gitea(serve: fn(&ScriptedModel, &mut Workspace)) {
    let (gitea, mut workspace) = Gitea::with_workspace();
    let model = ScriptedModel::greeting(&workspace);
    serve(&model, &mut workspace);
    let run = click_to_ship(&mut workspace, gitea.host, &gitea.token("write:repository"));

    let [pull] = &gitea.pulls()[..] else { panic!("not one pull request") };
    assert_eq!(pull["html_url"], run["prUrl"]);
    assert_eq!([&pull["title"], &pull["state"]], ["Say hello", "open"]);
    assert_eq!([&pull["head"]["ref"], &pull["base"]["ref"]], ["feature/greet", DEFAULT_BRANCH]);
    assert_eq!(pull["draft"], false);
    assert_has!(pull["body"], "Added a greeting.", "hello.txt", "Closes the backlog task `greet`");
    assert_has!(model.requests(), "Write a greeting.");
}

#[test]
fn run_now_has_claude_code_open_a_pull_request_in_gitea() {
    ships_to_gitea(ScriptedModel::serve_claude);
}

#[test]
fn run_now_has_codex_open_a_pull_request_in_gitea() {
    ships_to_gitea(ScriptedModel::serve_codex);
}

#[test]
fn run_now_has_claude_code_open_a_pull_request_in_github() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    let model = ScriptedModel::greeting(&workspace);
    model.serve_claude(&mut workspace);
    let run = click_to_ship(&mut workspace, &github.host, doubles::TOKEN);
    let [pull] = &github.world().pulls[..] else { panic!("not one pull request") };
    assert_eq!(pull["html_url"], run["prUrl"]);
    assert_eq!(pull["draft"], false);
}
