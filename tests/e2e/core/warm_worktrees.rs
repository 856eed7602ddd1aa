//! A run takes over the last one's files, and nothing of what its agent did to them.

use std::fs;

use nightjar_tests::{Workspace, assert_has, json, repository::write};

const LOOK: &str = r#"{ find . -path ./.git -prune -o -type f -print | sort; cat notes; git status --short; git ls-files -v notes; } > "$MARKS/seen-$NIGHTJAR_RUN""#;

/// Runs two tickets, the first of which does `mischief`. Returns whether its files were kept for the second.
fn second_run_is_clean_after(mischief: &str) -> bool {
    let workspace = Workspace::local();
    ["chmod", "find", "ln", "mkfifo", "sort"].iter().for_each(|tool| workspace.install(tool));
    workspace.repo.commit(&[
        ("big", "Unchanged\n"),
        ("notes", "First\n"),
        ("src/old", ""),
        (".gitignore", "cache\n"),
    ]);
    workspace.agent(&format!(r#"{LOOK}; touch work; [ $NIGHTJAR_RUN = 2 ] || {{ {mischief}; }}"#));
    workspace.repo.task("one", "# One");
    workspace.work_once();
    let was_kept = workspace.home().join("repos/app.spare/files/big").exists();
    workspace.repo.git(&["mv", "src/old", "src/new"]);
    workspace.repo.task("two", "# Two");
    workspace.work_once();

    assert_eq!(workspace.statuses(), ["shipped"; 2]);
    let expected = "./.gitignore ./README.md ./backlog/ROADMAP.md ./backlog/doing/two.md ./backlog/todo/one.md ./big ./notes ./src/new First H notes ";
    assert_eq!(workspace.mark("seen-2").replace('\n', " "), expected);
    was_kept
}

#[test]
fn ignored_hidden_and_backdated_changes_do_not_reach_the_next_run() {
    assert!(second_run_is_clean_after(
        r#"mkdir cache; touch cache/poison; cp -p notes "$MARKS/old"; git update-index --skip-worktree notes
           echo Wrong > notes; touch -r "$MARKS/old" notes"#
    ));
}

#[test]
fn files_with_a_change_that_git_cannot_see_are_not_kept() {
    for mischief in [
        "mkdir src/.git; touch src/.git/config",
        "mkfifo pipe",
        "chmod 555 src",
        "chmod 444 big",
        r#"ln big "$MARKS/link""#,
    ] {
        assert!(!second_run_is_clean_after(mischief), "{mischief}");
    }
}

#[test]
fn new_rules_for_line_ends_reach_files_that_have_not_changed() {
    let attributes = |it: &Workspace| it.repo.commit(&[("src/.gitattributes", "* text eol=crlf")]);
    let setting = |it: &Workspace| write(&it.path("user/.gitconfig"), "[core]\nautocrlf = true");
    for change in [&attributes as &dyn Fn(&Workspace), &setting] {
        let workspace = Workspace::local();
        workspace.repo.commit(&[("src/notes", "First\n")]);
        workspace.agent(r#"touch work; cp src/notes "$MARKS/seen""#);
        workspace.repo.task("one", "# One");
        workspace.work_once();
        change(&workspace);
        workspace.repo.task("two", "# Two");
        workspace.work_once();
        assert_eq!(workspace.mark("seen"), "First\r\n");
    }
}

#[test]
fn they_make_way_on_a_disk_that_runs_low() {
    let mut workspace = Workspace::local();
    let spare = workspace.home().join("repos/app.spare");
    workspace.repo.task("one", "# One");
    workspace.work_once();
    assert!(spare.exists());
    workspace.configure(json!({"worker": {"min_free_disk_mb": 100_000_000}}));
    workspace.work_once();
    assert!(!spare.exists());
}

#[test]
fn they_go_when_their_repository_does() {
    let mut workspace = Workspace::local();
    workspace.repo.task("one", "# One");
    workspace.work_once();
    assert!(workspace.home().join("repos/app.spare").exists());
    workspace.be_quiet();
    workspace.configure_repo(json!({"name": "renamed"}));
    workspace.work_once();
    assert!(!workspace.home().join("repos/app.spare").exists());
    assert!(workspace.home().join("repos/app.git").exists());
}

fn seen_by(workspace: &Workspace, task: &str) -> String {
    workspace.repo.task(task, "# Task");
    workspace.work_once();
    workspace.mark("seen").trim().to_owned()
}

#[test]
fn a_named_cache_is_handed_on_for_as_long_as_it_is_named_and_ignored() {
    let mut workspace = Workspace::local();
    workspace.install("ln");
    workspace.allow_sandbox();
    workspace.configure_repo(json!({"caches": ["./web/node modules/", "target"], "setup": "true"}));
    workspace
        .repo
        .commit(&[("web/index.js", ""), (".gitignore", "node modules/\ntarget\nother\n")]);
    workspace.agent(
        r#"for cache in "web/node modules" target other; do
             mkdir -p "$cache/.git"; printf $NIGHTJAR_RUN >> "$cache/runs"; ln -f "$cache/runs" "$cache/link"
             cat "$cache/runs"; printf ' '
           done > "$MARKS/seen"; echo >> "$MARKS/seen"; touch work"#,
    );
    assert_eq!(seen_by(&workspace, "one"), "1 1 1");
    assert_eq!(seen_by(&workspace, "two"), "12 12 2");
    assert_has!(workspace.nightjar(&["logs", "2"]).ok(), "Took web/node modules over");
    assert!(!workspace.repo.files("feature/two").concat().contains("runs"));

    workspace.repo.commit(&[(".gitignore", "node modules/\nother\n")]);
    assert_eq!(seen_by(&workspace, "three"), "123 3 3");
    assert_has!(workspace.nightjar(&["logs", "3"]).ok(), "There is no target from an earlier run");
    workspace.configure_repo(json!({"caches": []}));
    assert_eq!(seen_by(&workspace, "four"), "4 4 4");
    assert_eq!(workspace.statuses(), ["shipped"; 4]);
}

#[test]
fn a_cache_outlasts_the_doctor_but_not_a_secret_that_may_be_in_it() {
    let mut workspace = Workspace::local();
    workspace.repo.commit(&[(".gitignore", "build\n.env\n")]);
    let secrets = workspace.repo.checkout.join(".env");
    write(&secrets, "first");
    workspace.configure_repo(
        json!({"caches": "build", "copy": ".env", "checkout": workspace.repo.checkout}),
    );
    workspace
        .agent(r#"mkdir -p build; cat .env >> build/all; echo $(cat build/all) > "$MARKS/seen"; touch work"#);
    assert_eq!(seen_by(&workspace, "one"), "first");
    workspace.nightjar(&["doctor"]).ok();
    assert_eq!(seen_by(&workspace, "two"), "firstfirst");
    write(&secrets, "second");
    assert_eq!(seen_by(&workspace, "three"), "second");
}

#[test]
fn a_tracked_folder_is_no_cache() {
    let mut workspace = Workspace::local();
    workspace.repo.commit(&[("vendor/old.js", "")]);
    workspace.configure_repo(json!({"caches": "vendor"}));
    workspace.agent(
        r#"touch work; if [ $NIGHTJAR_RUN = 1 ]; then echo '*' > vendor/.gitignore; else touch vendor/new.js; fi"#,
    );
    for task in ["one", "two"] {
        workspace.repo.task(task, "# Task");
        workspace.work_once();
    }
    assert_has!(workspace.repo.files("feature/two").join(" "), "vendor/new.js");
    assert_has!(workspace.nightjar(&["logs", "1"]).ok(), "git tracks files in vendor");
}

#[test]
fn a_failed_run_leaves_no_files_and_damaged_ones_are_replaced() {
    let workspace = Workspace::local();
    let spare = workspace.home().join("repos/app.spare");
    workspace.agent("touch work; [ $NIGHTJAR_RUN != 1 ]");
    workspace.repo.task("one", "# One");
    workspace.work_once();
    assert!(!spare.exists());

    workspace.repo.task("two", "# Two");
    workspace.work_once();
    fs::write(spare.join("index"), "Not an index").unwrap();
    workspace.repo.task("three", "# Three");
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["failed", "shipped", "shipped"]);
    fs::remove_dir_all(spare.join("files")).unwrap();
    workspace.repo.task("four", "# Four");
    assert_has!(workspace.work_once(), "written anew", "Run 4 shipped");
}
