//! What a sloppy agent leaves does not reach the diff.

use std::fs;

use nightjar_tests::{Workspace, assert_has, json};

use crate::helpers::{finding_kinds, with_task};

const SLOPPY: &str = r#"printf 'one\r\nTWO\r\n' > unix.txt; printf 'one\ntwo\n' > dos.txt; chmod +x README.md
mkdir -p __pycache__ node_modules/left-pad; echo x > __pycache__/a.pyc; echo x > node_modules/left-pad/index.js
echo before > unix.txt.orig; echo x > debug.log; echo x > tmp_try.py"#;

fn with_files(task: &str) -> Workspace {
    let workspace = Workspace::local();
    workspace.install("chmod");
    workspace.repo.commit(&[("unix.txt", "one\ntwo\n"), ("dos.txt", "one\r\ntwo\r\n")]);
    workspace.repo.task("job", task);
    workspace
}

fn changed(workspace: &Workspace) -> String {
    let tip = workspace.repo.fetched("feature/job");
    let log = workspace.repo.git(&[
        "log",
        "--format=",
        "--name-only",
        &format!("HEAD..{tip}"),
        "--",
        ":!backlog",
    ]);
    log.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn debris_is_left_out_and_needless_changes_are_undone_even_if_the_agent_has_committed_them() {
    for ending in ["", "git add --all; git commit -qm Everything"] {
        let mut workspace = with_files("# Shout\n");
        workspace.configure_repo(json!({"verify": "[ ! -e tmp_try.py ] || { [ -e node_modules/left-pad ] && [ ! -e __pycache__ ]; }"}));
        workspace.agent(&format!("{SLOPPY}\n{ending}"));
        workspace.work_once();

        assert_eq!(changed(&workspace), "tmp_try.py unix.txt");
        assert_eq!(workspace.repo.file("feature/job", "unix.txt"), "one\nTWO\n");
        let run = workspace.only_run("shipped");
        assert_eq!(
            finding_kinds(&run),
            ["noTestChanged", "possibleDebris", "debrisLeftOut", "restored", "restored"]
        );
        assert_has!(
            run["findings"][2]["text"],
            "`__pycache__/`, `debug.log`, `node_modules/` and `unix.txt.orig`"
        );
        let kept = workspace.home().join("logs/runs/1/left-out/unix.txt.orig");
        assert_eq!(fs::read_to_string(kept).unwrap(), "before\n");
    }
}

#[test]
fn what_the_ticket_asks_for_is_not_tidied_away() {
    let workspace = with_files(
        "# Use CRLF line ends\n\nMake the README executable, and add debug.log as a sample.\n",
    );
    workspace.agent(SLOPPY);
    workspace.work_once();

    assert_eq!(changed(&workspace), "README.md debug.log dos.txt tmp_try.py unix.txt");
}

#[test]
fn test_settings_that_git_ignores_do_not_help_the_checks_to_pass() {
    let mut workspace = with_task();
    workspace.repo.commit(&[(".gitignore", "tmp/\n")]);
    workspace.configure_repo(json!({"verify": "[ ! -e broken ] || [ -e tests/tmp/conftest.py ]"}));
    workspace.agent("mkdir -p tests/tmp; touch broken tests/tmp/conftest.py");
    workspace.work_once();

    assert_eq!(finding_kinds(&workspace.only_run("failed")), ["ignoredFile"]);
}

#[test]
fn a_change_of_line_ends_that_may_be_the_fix_stays() {
    let workspace = with_files("# dos.txt cannot be read on Linux\n");
    workspace.agent(r"printf 'one\ntwo\n' > dos.txt; mkdir tests; echo x > tests/sample.log");
    workspace.work_once();

    assert_eq!(changed(&workspace), "dos.txt tests/sample.log");
}
