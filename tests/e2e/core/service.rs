//! `nightjar service`. The real systemd reads the unit, and scripts stand in for its manager.

use std::fs;

use nightjar_tests::{
    Workspace, assert_has, json,
    process::{Ran, built, on_path},
    repository::write_script,
};

const SYSTEMCTL: &str = r#"[ "$1" = --user ]
case "$2 $3" in
  "daemon-reload ") ls "$HOME/.config/systemd/user" > "$MARKS/loaded";;
  "enable --now") [ "$(cat "$MARKS/loaded")" = "$4" ]; touch "$MARKS/active";;
  "disable --now") rm "$MARKS/active";;
  is-active*) [ -e "$MARKS/active" ]; echo active;;
  *) exit 1;;
esac"#;

fn with_systemd() -> Workspace {
    let workspace = Workspace::local();
    write_script(&workspace.path("bin/systemctl"), SYSTEMCTL);
    write_script(&workspace.path("bin/loginctl"), r#"echo "$2" > "$MARKS/login""#);
    workspace
}

#[test]
fn it_is_installed_with_lingering_and_any_path_and_is_removed_again() {
    let mut workspace = with_systemd();
    let (file, path) = (
        workspace.path("100% \"$HOME\"/workspace.toml"),
        format!("{}:/opt/50%", workspace.path("bin").display()),
    );
    fs::rename(workspace.home(), file.parent().unwrap()).unwrap();
    workspace.set_variable("PATH", &path);
    workspace.set_variable("NIGHTJAR_HOME", file.parent().unwrap());
    let status = || workspace.nightjar(&["service", "status", "--json"]).json();
    assert_eq!(status()["state"], "not-installed");
    for _ in 0..2 {
        assert_has!(workspace.nightjar(&["service", "install"]).ok(), "runs as a service");
    }
    assert_eq!(
        (&status()["state"], workspace.mark("login").trim()),
        (&"running".into(), "enable-linger")
    );

    let mut verify = workspace.command(on_path("systemd-analyze"));
    verify.env("SYSTEMD_LOG_LEVEL", "debug").env("XDG_RUNTIME_DIR", workspace.path("tmp"));
    let read =
        Ran::of(verify.args(["--user", "verify", status()["file"].as_str().unwrap()]), "").ok();
    assert_has!(
        read,
        &format!("Environment: PATH={path}\n"),
        r#"/100% \"\$HOME\"/workspace.toml""#,
        "KillMode: mixed"
    );

    fs::remove_file(workspace.path("marks/active")).unwrap();
    assert_has!(workspace.nightjar(&["service", "status"]).ok(), "is not running");
    workspace.nightjar(&["service", "uninstall"]).ok();
    assert_eq!(status()["state"], "not-installed");
}

#[test]
fn it_is_refused_beside_another_worker_and_says_when_it_cannot_linger() {
    let mut workspace = with_systemd();
    workspace.set_variable("LICENSE_KEY", "key");
    workspace.configure(json!({"agents": {"scripted": {"pass_env": ["AGENT_KEY"]}}}));
    let worker = workspace.start_worker();
    assert_has!(workspace.nightjar(&["service", "install"]).fails(), "Stop it first");
    drop(worker);
    write_script(&workspace.path("bin/loginctl"), "echo 'Access denied' >&2; exit 1");
    assert_has!(
        workspace.nightjar(&["service", "install"]).ok(),
        "Access denied",
        "sudo loginctl enable-linger",
        "lacks AGENT_KEY, LICENSE_KEY, MARKS",
        "systemctl --user edit nightjar-worker-"
    );
}

#[test]
fn it_is_found_by_any_spelling_and_stays_if_its_worker_cannot_be_stopped() {
    let workspace = with_systemd();
    workspace.nightjar(&["service", "install"]).ok();
    let respelled = ["service", "status", "--workspace", "../user/.nightjar/workspace.toml"];
    assert_has!(workspace.nightjar(&respelled).ok(), "The service is running");

    let _worker = workspace.start_worker();
    write_script(&workspace.path("bin/systemctl"), "echo 'Failed to connect to bus' >&2; exit 1");
    assert_has!(workspace.nightjar(&["service", "uninstall"]).fails(), "may still be running");
    assert_has!(workspace.nightjar(&respelled).ok(), "The service is installed");
}

#[test]
fn a_program_that_systemd_would_not_start_is_refused() {
    let workspace = with_systemd();
    let program = workspace.path("o'clock");
    // A file that this process wrote could still be open in another test's child.
    Ran::of(workspace.command(on_path("cp")).args([&built("nightjar"), &program]), "").ok();
    let install = Ran::of(workspace.command(program).args(["service", "install"]), "");
    assert_has!(install.fails(), "o'clock to another folder");
}

#[test]
fn init_says_that_a_worker_is_in_the_services_way() {
    let workspace = with_systemd();
    let _worker = workspace.start_worker();
    let remote = workspace.path("other.git");
    fs::rename(workspace.path("remote.git"), &remote).unwrap();
    let init = ["worker", "init", "--repo", remote.to_str().unwrap(), "--service", "--force"];
    assert_has!(workspace.nightjar(&init).fails(), "the settings are saved", "Stop it first");
}

#[test]
fn init_keeps_the_settings_and_prints_the_manual_steps_if_the_service_fails() {
    let workspace = Workspace::local();
    workspace.be_new();
    let remote = workspace.path("remote.git");
    let init =
        workspace.nightjar(&["worker", "init", "--repo", remote.to_str().unwrap(), "--service"]);
    assert_has!(
        init.fails(),
        "the settings are saved",
        "ExecStart=",
        "systemctl --user enable --now",
        "enable-linger"
    );
    assert_has!(workspace.settings_text(), "remote.git");
}
