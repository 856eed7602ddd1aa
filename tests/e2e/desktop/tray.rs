//! The built app in a real panel, with a real keyring.

use nightjar_tests::{
    Workspace, assert_has,
    desktop::{Desktop, set_login_profile},
    json,
    process::{Ran, built, is_alive},
    repository::write_script,
    tray::Tray,
    wait_until,
};

#[test]
fn the_icon_and_the_menu_follow_the_worker() {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, "");
    workspace.agent("hold; echo 'out of R&D_ideas' >&2; exit 3");
    let _app = desktop.start_app(&workspace, &["--hidden"]);
    let tray = Tray::of(&desktop);
    tray.wait_for("Watching for tickets");
    tray.wait_for_icon("idle");
    let rows = tray.rows();

    tray.click("Pause");
    tray.wait_for_icon("paused");
    tray.click("Run now");
    tray.wait_for("Run now is refused");
    wait_until("Run now to be where it was", || tray.rows()[4..] == rows[4..]);
    workspace.repo.commit(&[("backlog/todo/a_1.md", "# A"), ("backlog/todo/b.md", "# B")]);
    workspace.nightjar(&["resume"]).ok();
    tray.wait_for("Working on a_1 · 1 more");
    tray.wait_for_icon("working");
    wait_until("the pause to be forgotten", || !tray.text().contains("is paused"));
    assert!(!tray.entry("Pause").is_ticked);

    workspace.release();
    tray.wait_for_icon("attention");
    tray.wait_for("app:a_1 failed: A · the agent ended with exit code 3: out of R&D_ideas");
    tray.wait_for("b failed");
    wait_until("Run now to be where it was", || tray.rows()[4..] == rows[4..]);
    tray.click("Dismiss failures");
    tray.wait_for_icon("idle");
}

#[test]
fn quit_stops_the_agent_and_keeps_its_work() {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, "");
    workspace.repo.task("slow", "# Slow");
    workspace.agent("echo half > half.txt; hold");
    let mut app = desktop.start_app(&workspace, &["--hidden"]);
    let agent = workspace.mark("held");
    Tray::of(&desktop).click("Stop the run, keep its work and quit");
    assert!(app.wait().success());
    wait_until("the agent to end", || !is_alive(&agent));
    assert_eq!(workspace.repo.file("feature/slow", "half.txt"), "half\n");
}

#[test]
fn the_login_shell_gives_its_path_and_ssh_agent_and_nothing_else() {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, "");
    let installed = workspace.path("user/.nvm/bin/my-agent");
    write_script(&installed, r#"touch done; echo "$SSH_AUTH_SOCK|${SECRET:-}" > "$MARKS/seen""#);
    let profile =
        r#"echo Welcome; export PATH="$HOME/.nvm/bin:$PATH" SSH_AUTH_SOCK=/run/agent SECRET=1"#;
    set_login_profile(&mut workspace, profile);
    workspace.configure(
        json!({"agents": {"scripted": {"command": ["my-agent"], "pass_env": "SSH_AUTH_SOCK"}}}),
    );
    workspace.repo.task("any", "# Any");
    let _app = desktop.start_app(&workspace, &["--hidden"]);
    assert_eq!(workspace.mark("seen"), "/run/agent|\n");
}

#[test]
fn with_no_display_the_app_points_to_the_terminal_worker() {
    let workspace = Workspace::local();
    assert_has!(
        Ran::of(&mut workspace.command(built("nightjar-app")), "").fails(),
        "nightjar worker"
    );
}

#[test]
fn quit_can_wait_for_the_run_and_takes_no_more() {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, "");
    workspace.repo.commit(&[("backlog/todo/a.md", "# First"), ("backlog/todo/b.md", "# Second")]);
    workspace.agent("touch new; hold");
    let mut app = desktop.start_app(&workspace, &["--hidden"]);
    let tray = Tray::of(&desktop);
    tray.wait_for("First");
    tray.click("Finish the run, then quit");
    tray.wait_for("then quitting");
    workspace.release();
    assert!(app.wait().success());
    workspace.only_run("shipped");
}

#[test]
fn a_pause_may_have_an_end() {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, "");
    let _app = desktop.start_app(&workspace, &["--hidden"]);
    let tray = Tray::of(&desktop);
    tray.click("Pause for an hour");
    tray.wait_for("Paused until");
    wait_until("the tick", || tray.entry("Pause").is_ticked);
    tray.click("Pause");
    tray.click("Pause until tomorrow");
    tray.wait_for("08:00");
}

#[test]
fn an_agent_that_is_installed_while_the_app_runs_is_found() {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, "");
    workspace.configure(json!({"agents": {"scripted": {"command": ["my-agent"]}}}));
    let _app = desktop.start_app(&workspace, &["--hidden"]);
    workspace.api();
    write_script(&workspace.path("user/new/my-agent"), "touch done");
    set_login_profile(&mut workspace, r#"export PATH="$HOME/new:$PATH""#);
    assert_eq!(
        workspace.call(reqwest::Method::GET, "setup/agents", json!({})).1[0]["check"]["verdict"],
        "pass"
    );
}
