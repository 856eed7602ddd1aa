//! The public surface of `nightjar`.

use std::fs;

use nightjar_tests::{Workspace, assert_has, json};

#[test]
fn the_demo_ships_with_no_account_whatever_the_users_git_demands() {
    let workspace = Workspace::local();
    workspace.be_new();
    workspace.git_config("commit.gpgSign", "true");
    let shown = workspace.nightjar(&["demo"]).ok();
    assert_has!(
        shown,
        "stand-in",
        "1 to answer · 3 ready · 1 blocked · 1 failed",
        "└ Say good night"
    );
    assert!(!workspace.home().exists());
    assert_eq!(fs::read_dir(workspace.path("tmp")).unwrap().count(), 0);

    workspace.nightjar(&["demo", "--keep"]).ok();
    let kept = fs::read_dir(workspace.path("tmp")).unwrap().next().unwrap().unwrap().path();
    workspace.git_config("commit.gpgSign", "false");
    let file = kept.join("home/workspace.toml");
    let act = |args: &[&str]| {
        workspace.nightjar(&[&["--workspace", file.to_str().unwrap()], args].concat()).ok()
    };
    act(&["merge", "1", "2", "3"]);
    act(&["review", "4", "Keep the test"]);
    act(&["retry", "5"]);
    act(&["answer", "say-goodbye", "A script"]);
    act(&["worker", "--once"]);
    assert_has!(act(&["status"]), "2 ready · 1 to look at closely. ");
    act(&["merge", "4"]);
    assert_has!(act(&["lessons"]), "behind a flag");
    let merged = workspace.repo.git(&[
        "--git-dir",
        kept.join("greeter.git").to_str().unwrap(),
        "show",
        "main:greet.sh",
    ]);
    assert_has!(merged, "${1:-world}", "Good night", "--french");
}

#[test]
fn schedule_answers_for_any_moment() {
    let mut workspace = Workspace::local();
    let schedule = json!({"active": ["22:00-06:00"], "blocked": ["Sat 12:00-13:00"], "timezone": "Asia/Kathmandu"});
    workspace.configure(json!({"worker": {"schedule": schedule}}));
    assert_eq!(
        workspace.nightjar(&["schedule", "--at", "2027-01-04T12:00:00+05:45", "--json"]).json(),
        json!({
            "enabled": true, "pickupAllowed": false, "active": ["22:00-06:00"],
            "blocked": ["Sat 12:00-13:00"], "timezone": "Asia/Kathmandu", "catchUpMissed": true,
            "manualRequested": false, "nextChange": {"at": 1_799_079_300_000_i64, "kind": "open"},
        })
    );
    assert_has!(
        workspace.nightjar(&["schedule", "--at", "2027-01-04T17:00:00Z"]).ok(),
        "open until 06:00"
    );
}

#[test]
fn runs_are_listed_newest_first_with_their_total() {
    let workspace = Workspace::local();
    assert_eq!(workspace.nightjar(&["runs", "--json"]).json(), json!({"runs": [], "total": 0}));
    workspace.repo.commit(&[("backlog/todo/a.md", "# A"), ("backlog/todo/b.md", "# B")]);
    workspace.work_once();
    let listing = workspace.nightjar(&["runs", "--json", "--limit", "1"]).json();
    assert_eq!((listing["runs"].as_array().unwrap().len(), &listing["total"]), (1, &json!(2)));
    let fixed = json!({
        "id": 2, "repo": "app", "taskKey": "b", "status": "shipped", "attempt": 1,
        "branch": "feature/b", "prUrl": null, "reason": null,
    });
    for (key, value) in fixed.as_object().unwrap() {
        assert_eq!(listing["runs"][0].get(key), Some(value), "{key}");
    }
    assert_has!(workspace.nightjar(&["runs"]).ok(), "shipped", "branch feature/a");
    assert_eq!(workspace.nightjar(&["runs", "--json", "--search", "Á APP"]).json()["total"], 1);
    assert_has!(workspace.nightjar(&["runs", "--search", "100%"]).ok(), "No run matches");
    assert_has!(workspace.nightjar(&["logs", "3"]).fails(), "there is no run 3");
}

#[test]
fn the_home_is_named_by_flag_before_variable_before_default() {
    let mut workspace = Workspace::local();
    let (file, home) = (workspace.settings_file(), workspace.home());
    workspace.set_variable("NIGHTJAR_HOME", workspace.path("nowhere"));
    assert_has!(workspace.nightjar(&["runs"]).fails(), "there is no workspace", "nowhere");
    assert!(!workspace.path("nowhere").exists());
    workspace.nightjar(&["--workspace", file.to_str().unwrap(), "queue"]).ok();
    workspace.nightjar(&["worker", "run-now", "--workspace", file.to_str().unwrap()]).ok();
    assert!(home.join(".run-now").exists());
}

#[test]
fn a_second_worker_says_who_holds_the_home() {
    let workspace = Workspace::local();
    let first = workspace.start_worker();
    let refusal = workspace.nightjar(&["worker", "--once"]).fails();
    assert_has!(refusal, format!("nightjar worker (pid {})", first.pid()));
}

#[test]
fn a_worker_does_not_start_on_bad_settings() {
    let mut workspace = Workspace::local();
    workspace.configure(json!({"worker": {"max_concurency": 2}}));
    assert_has!(workspace.nightjar(&["worker"]).fails(), "workspace.toml, line", "max_concurency");
}

#[test]
fn a_pause_survives_a_restart_and_refuses_run_now() {
    let workspace = Workspace::local();
    workspace.repo.task("a", "# A");
    workspace.nightjar(&["pause"]).ok();
    assert_has!(workspace.work_once(), "Nightjar is paused");
    let _worker = workspace.start_worker();
    assert_has!(workspace.nightjar(&["worker", "run-now"]).fails(), "refused", "paused");
    assert!(workspace.runs().is_empty());
    workspace.nightjar(&["resume"]).ok();
    workspace.wait_for_run(1, "shipped");
}

#[test]
fn nothing_that_a_ticket_or_agent_writes_controls_the_terminal() {
    let workspace = Workspace::local();
    workspace.repo.task("escape", "# Title \u{1b}[2J");
    workspace.agent(r"printf '\033]0;owned\007\n' >&2; exit 1");
    let mut shown = workspace.nightjar(&["queue"]).ok() + &workspace.work_once();
    for command in [&["queue"][..], &["runs"], &["logs", "1"], &["retry", "1"]] {
        shown += &workspace.nightjar(command).ok();
    }
    assert!(shown.contains("owned") && !shown.contains(['\u{1b}', '\u{7}']), "{shown:?}");
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has!(
            Workspace::local().nightjar(&["completions", shell]).ok(),
            "run-now",
            "skip-comments"
        );
    }
}
