//! A home that each release has written opens whole. Nothing in `tests/homes/` is ever edited.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use nightjar_tests::{
    Value, Workspace, assert_has, json,
    process::{Ran, on_path},
    repository::{git, write, write_script},
};

const SUMMARY: &str = "Added a greeting in English.";

/// A later version may add fields.
#[track_caller]
fn assert_holds(now: &Value, then: &Value) {
    match then {
        Value::Object(fields) => fields.iter().for_each(|(name, it)| assert_holds(&now[name], it)),
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{now}");
            items.iter().enumerate().for_each(|(place, it)| assert_holds(&now[place], it));
        }
        _ => assert_eq!(now, then),
    }
}

fn releases() -> Vec<PathBuf> {
    let homes = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("homes")).unwrap();
    let releases: Vec<_> = homes.map(|it| it.unwrap().path()).collect();
    assert!(!releases.is_empty());
    releases
}

/// Each archive is a user's folder: a home with its clones, and their remotes.
fn unpack(archive: &Path) -> Workspace {
    let workspace = Workspace::local();
    workspace.be_new();
    ["tar", "gzip"].iter().for_each(|tool| workspace.install(tool));
    let mut tar = workspace.command(on_path("tar"));
    Ran::of(tar.args(["--no-same-owner", "-xzf"]).arg(archive), "").ok();
    workspace
}

/// Unpacks a home whose run of the task `greet` is under way, and supplies the agent and the check
/// that its settings name. Any agent that is started approves, and changes nothing.
fn unpack_with_worktree(archive: &Path) -> Workspace {
    let workspace = unpack(archive);
    // A worktree is tied to its clone by absolute paths, and the archive was made in `/srv/user`.
    for file in [
        "repos/app.git/worktrees/feature-greet/gitdir",
        "worktrees/app/feature-greet/.git",
        "worktrees/app/.feature-greet/gitconfig",
    ] {
        let file = workspace.home().join(file);
        let text = fs::read_to_string(&file).unwrap();
        write(&file, &text.replace("/srv/user", workspace.path("user").to_str().unwrap()));
    }
    workspace.team_does(r#"*) cat greeting.txt >> "$MARKS/reviewed"; verdict approve Fine;;"#);
    symlink(workspace.path("agent"), workspace.path("bin/scripted-agent")).unwrap();
    write_script(&workspace.path("bin/scripted-check"), r#"cat greeting.txt >> "$MARKS/checked""#);
    workspace
}

/// The agent of the old release wrote `greeting.txt`, gave a summary, and reported $0.25.
#[track_caller]
fn assert_shipped_with_the_old_agents_work(workspace: &Workspace) {
    let run = workspace.only_run("shipped");
    assert_eq!((&run["id"], &run["costUsd"]), (&json!(1), &json!(0.25)), "{run:#}");
    assert_eq!(run["summary"], SUMMARY);
    let remote =
        |args: &[&str]| Ran::of(git(&workspace.path("user/remote.git")).args(args), "").ok();
    assert_eq!(remote(&["show", "feature/greet:greeting.txt"]), "hello\n");
    let files = remote(&["ls-tree", "--name-only", "feature/greet"]);
    assert_eq!(files, "README.md\nbacklog\ngreeting.txt\n");
}

/// The worker got SIGKILL while the check ran, which had left `check-output.txt` in the worktree.
#[test]
fn a_run_that_a_release_was_checking_when_it_was_killed_ships() {
    for release in releases() {
        let workspace = unpack_with_worktree(&release.join("killed-during-checks.tar.gz"));
        workspace.work_once();

        assert_shipped_with_the_old_agents_work(&workspace);
        assert_eq!(workspace.mark("checked"), "hello\n");
        assert_eq!(workspace.turns(), [""; 0]);
    }
}

/// The home was paused during the check, so neither of the two reviewers had started.
#[test]
fn a_run_that_a_release_had_parked_for_review_is_reviewed_and_ships() {
    for release in releases() {
        let workspace = unpack_with_worktree(&release.join("parked-for-review.tar.gz"));
        workspace.only_run("waiting");
        workspace.nightjar(&["resume"]).ok();
        workspace.work_once();

        assert_shipped_with_the_old_agents_work(&workspace);
        assert_eq!(workspace.turns(), ["review", "review"]);
        assert_eq!(workspace.mark("reviewed"), "hello\nhello\n");
        for reviewer in [2, 3] {
            assert_has!(workspace.mark(&format!("prompt-{reviewer}")), "Add a greeting.", SUMMARY);
        }
    }
}

/// The home is paused, and the remote had refused the push of run 2.
#[test]
fn work_that_a_release_had_not_delivered_arrives() {
    for release in releases() {
        let workspace = unpack(&release.join("undelivered.tar.gz"));
        assert_eq!(workspace.statuses(), ["failed", "waiting", "deferred"]);
        assert_eq!(workspace.queue()["held"][0]["repo"], "locked");

        assert_has!(workspace.work_once(), "Run 2 shipped");
        assert_eq!(workspace.statuses(), ["failed", "shipped", "deferred"]);
        let show =
            |name| Ran::of(git(&workspace.path("user/remote.git")).args(["show", name]), "").ok();
        assert_eq!(show("feature/greet:greeting.txt"), "hello\n");
        assert_eq!(workspace.git_in_clone(&["show", "local/run-1:kept.txt"]), "kept\n");
    }
}

/// The system's SQLite is older than the one that is built in.
#[test]
fn the_systems_sqlite_reads_the_database() {
    let workspace = Workspace::local();
    workspace.repo.task("a", "# A");
    workspace.work_once();
    let mut sqlite = workspace.command(on_path("sqlite3"));
    sqlite.arg(workspace.home().join("state/nightjar.db"));
    let answer = Ran::of(&mut sqlite, "PRAGMA integrity_check; SELECT status FROM runs;").ok();
    assert_eq!(answer, "ok\nshipped\n");
}

#[test]
fn the_home_of_every_release_opens_whole() {
    for release in releases() {
        let workspace = Workspace::local();
        workspace.be_new();
        Ran::of(
            workspace
                .command(on_path("cp"))
                .arg("-r")
                .arg(release.join("home"))
                .arg(workspace.home()),
            "",
        )
        .ok();
        let answers: Value =
            serde_json::from_slice(&fs::read(release.join("answers.json")).unwrap()).unwrap();
        let ask_all = || {
            for (command, then) in answers.as_object().unwrap() {
                let now = workspace.nightjar(&command.split(' ').collect::<Vec<_>>()).ok();
                assert_holds(&serde_json::from_str(&now).unwrap_or(now.into()), then);
            }
        };
        ask_all();
        // It is paused, so a worker changes nothing that was asked about.
        assert!(workspace.work_once().contains("is paused"));
        ask_all();
        assert_has!(workspace.nightjar(&["report"]).ok(), "Nightjar has no record of its checks");
    }
}
