//! What the next start makes of a worker that was killed, of a full disk and of a damaged database.

use std::fs;

use nightjar_tests::{
    Workspace, assert_has, json,
    process::{Ran, Signal, built, on_path},
    repository::write,
};

use crate::helpers::with_task;

pub(crate) fn kill_when_held(workspace: &Workspace) {
    let mut worker = workspace.start_worker();
    workspace.mark("held");
    worker.signal(Signal::SIGKILL);
    worker.wait();
}

#[test]
fn a_run_that_died_after_its_agent_had_finished_is_completed() {
    let mut workspace = with_task();
    let check = r#"[ -e "$MARKS/held" ] || { echo $$ > "$MARKS/held"; sleep 1000; }"#;
    workspace.configure_repo(json!({"verify": check}));
    kill_when_held(&workspace);
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!(workspace.starts().len(), 1);
}

#[test]
fn a_kill_while_the_checks_run_on_other_files_loses_none_of_the_work() {
    let mut workspace = with_task();
    let hold_on_old_code = r#"[ -e code.py ] || [ ! -e tests/new.sh ] || [ -e "$MARKS/held" ] || { echo $$ > "$MARKS/held"; sleep 1000; }"#;
    workspace.configure_repo(json!({"verify": hold_on_old_code}));
    workspace.agent("mkdir tests; echo new > code.py; echo '[ -e code.py ]' > tests/new.sh");
    kill_when_held(&workspace);
    workspace.work_once();

    assert_eq!(workspace.only_run("shipped")["evidence"][2]["on"], "oldCode");
    assert_eq!(workspace.repo.file("feature/greet", "code.py"), "new\n");
    assert_eq!(workspace.starts().len(), 1);
}

#[test]
fn stale_locks_go_and_a_folder_that_no_run_owns_is_kept_aside() {
    let workspace = with_task();
    workspace.agent("echo half > half; hold");
    kill_when_held(&workspace);
    for lock in
        ["packed-refs", "config", "refs/heads/feature/greet", "worktrees/feature-greet/index"]
    {
        write(&workspace.home().join(format!("repos/app.git/{lock}.lock")), "");
    }
    write(&workspace.home().join("worktrees/app/feature-lost/notes"), "mine");
    workspace.work_once();
    assert_eq!(workspace.repo.file("feature/greet", "half"), "half\n");
    assert!(workspace.home().join("worktrees/app/feature-lost+kept/notes").exists());
}

#[test]
fn a_damaged_database_is_kept_aside_and_the_worker_waits_for_a_person() {
    // The header, then every page but the first.
    for damaged in [0..100, 4096..usize::MAX] {
        let workspace = with_task();
        workspace.work_once();
        let state = workspace.home().join("state");
        // A write-ahead log that the worker has left would hide the damage.
        workspace.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        let mut bytes = fs::read(state.join("nightjar.db")).unwrap();
        let end = damaged.end.min(bytes.len());
        bytes[damaged.start..end].fill(0xAB);
        fs::write(state.join("nightjar.db"), &bytes).unwrap();
        assert_has!(workspace.nightjar(&["runs"]).fails(), "the database is damaged");

        workspace.repo.task("next", "# Next");
        assert_has!(workspace.work_once(), "the database was damaged, and is kept as", "paused");
        let files = fs::read_dir(&state).unwrap().flatten().map(|file| file.path());
        let copy = files.filter(|it| it.to_string_lossy().contains("damaged")).min().unwrap();
        assert!(fs::read(copy).unwrap() == bytes && workspace.runs().is_empty());

        workspace.nightjar(&["resume"]).ok();
        workspace.work_once();
        let run = workspace.only_run("shipped");
        assert_eq!((&run["id"], &run["taskKey"]), (&json!(2), &json!("next")));
    }
}

#[test]
fn a_full_disk_ends_the_run_with_that_cause_and_its_work_is_saved() {
    let workspace = with_task();
    workspace.agent(r#"echo half > half; cat /dev/zero > "$HOME/small/filler""#);
    let small = workspace.path("user/small");
    fs::create_dir(&small).unwrap();
    let script =
        r#"cp "$HOME/.nightjar/workspace.toml" "$NIGHTJAR_HOME"; "$0" worker --once; "$0" runs"#;
    let mut bwrap = workspace.command(on_path("bwrap"));
    bwrap.args(["--dev-bind", "/", "/", "--size", "67108864", "--tmpfs"]).arg(&small);
    bwrap.args(["sh", "-ec", script]).arg(built("nightjar")).env("NIGHTJAR_HOME", &small);
    assert_has!(Ran::of(&mut bwrap, "").ok(), "failed", "the disk is full");
    assert_eq!(workspace.repo.file("feature/greet", "half"), "half\n");
}

#[test]
fn an_agent_that_prints_a_gigabyte_takes_little_memory_and_disk() {
    let mut workspace = with_task();
    ["head", "yes"].iter().for_each(|tool| workspace.install(tool));
    workspace.configure(json!({"worker": {"max_logs_mb": 4}}));
    workspace.agent(
        r#"touch new; yes "$(printf %08000d 0)" | head -c 600M; yes x | head -c 50K; head -c 424M /dev/zero >&2"#,
    );
    let mut limited = workspace.command(on_path("prlimit"));
    limited.arg(format!("--data={}", 256 << 20)).arg(built("nightjar")).args(["worker", "--once"]);
    Ran::of(&mut limited, "").ok();
    workspace.only_run("shipped");
    let transcript = workspace.nightjar(&["logs", "1"]).ok();
    assert!(transcript.len() < 3 << 20 && transcript.contains("has reached 2 MiB"));
}
