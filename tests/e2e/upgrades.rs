//! A home that each release has written opens whole. Nothing in `tests/homes/` is ever edited.

use std::{
    fs,
    path::{Path, PathBuf},
};

use nightjar_tests::{
    Value, Workspace, assert_has,
    process::{Ran, on_path},
    repository::git,
};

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

/// The archive is a user's folder: a paused home, with its clones, and their remotes.
#[test]
fn work_that_a_release_had_not_delivered_arrives() {
    for release in releases() {
        let workspace = Workspace::local();
        workspace.be_new();
        ["tar", "gzip"].iter().for_each(|tool| workspace.install(tool));
        let mut tar = workspace.command(on_path("tar"));
        Ran::of(tar.args(["--no-same-owner", "-xzf"]).arg(release.join("undelivered.tar.gz")), "")
            .ok();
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
    }
}
