//! `nightjar backlog`, in a person's checkout.

use std::{fs, os::unix::fs::symlink};

use nightjar_tests::{
    Workspace, assert_has, json,
    repository::{write, write_script},
};

use crate::helpers::OLD_CLAIM;

fn subjects(workspace: &Workspace) -> Vec<String> {
    let log = workspace.repo.git(&["log", "--reverse", "--format=%s"]);
    log.lines().skip(1).map(Into::into).collect()
}

fn entries(workspace: &Workspace, path: &str) -> Vec<String> {
    let text = fs::read_to_string(workspace.repo.checkout.join(path)).unwrap();
    text.lines().filter(|line| line.starts_with("- 20")).map(|line| line[23..].into()).collect()
}

#[test]
fn each_verb_writes_the_formats_entry_and_subject_with_either_backend() {
    for backend in ["maildir-git", "maildir-shared"] {
        let workspace = Workspace::local();
        write(&workspace.repo.checkout.join("staged"), "mine");
        workspace.repo.git(&["add", "staged"]);
        for verb in [
            &["init", "--backend", backend][..],
            &["add", "Café menu", "--arc", "food", "--priority", "2"],
            &["add", "Other", "--slug", "x", "--depends-on", "cafe-menu"],
            &["take"],
            &["progress", "cafe-menu", "half", "way"],
            &["fail", "cafe-menu", "no luck"],
            &["retry", "backlog/failed/cafe-menu.md", "again"],
            &["advance", "cafe-menu"],
            &["advance", "cafe-menu", "--pr", "https://example.com/1"],
            &["take", "X"],
            &["cancel", "x", "moot"],
        ] {
            workspace.backlog(&[verb, &["--claimer", "me@elm"]].concat()).ok();
        }

        let (setup, claim) =
            (format!("setup backlog ({backend})"), "advance(cafe-menu) → doing (me@elm @ trunk)");
        let mut expected = vec![
            &*setup,
            "add(cafe-menu)",
            "add(x)",
            claim,
            "progress(cafe-menu) half way",
            "fail(cafe-menu) no luck",
            "retry(cafe-menu) again",
            claim,
            "advance(cafe-menu) → done PR=https://example.com/1",
            "advance(x) → doing (me@elm @ trunk)",
            "cancel(x) moot",
        ];
        expected.retain(|subject| backend == "maildir-git" || !subject.starts_with("progress"));
        assert_eq!(subjects(&workspace), expected);
        let claim = "advanced to=doing claimer=me@elm branch=trunk";
        assert_eq!(
            entries(&workspace, "backlog/done/cafe-menu.md"),
            [
                claim,
                "progress | half way",
                "failed | no luck",
                "retried | again",
                claim,
                "advanced to=done | PR=https://example.com/1"
            ]
        );
        assert_eq!(entries(&workspace, "backlog/done/x.md"), [claim, "cancelled | moot"]);
        assert_eq!(workspace.repo.git(&["status", "--porcelain"]), "A  staged\n");
        assert_eq!(workspace.backlog(&["take"]).ok(), "no available tasks\n");
    }
}

#[test]
fn a_verb_that_the_format_forbids_says_why_and_changes_nothing() {
    let workspace = Workspace::local();
    workspace.repo.commit(&[
        ("backlog/todo/a.md", "# A"),
        ("backlog/todo/b.md", "# B"),
        ("backlog/done/2025/c.md", "# C"),
        ("backlog/todo/bad.md", "---\npriority: x\n---\n# Bad"),
    ]);
    workspace.backlog(&["take", "b", "--claimer", "other@elm"]).ok();
    workspace.repo.git(&["switch", "--create", "mine"]);
    write(&workspace.repo.checkout.join("backlog/todo/new.md"), "# New");
    write(&workspace.path("secret.md"), "# SECRET");
    symlink(workspace.path("secret.md"), workspace.repo.checkout.join("backlog/todo/link.md"))
        .unwrap();
    let before = (subjects(&workspace), workspace.repo.git(&["status", "--porcelain"]));

    for (verb, why) in [
        (&["fail", "a", "why"][..], "for a task in flight"),
        (&["retry", "a", "why"], "in failed/"),
        (&["advance", "c"], "in done/"),
        (&["take", "b"], "other@elm has taken it"),
        (&["progress", "b", "note"], "only the owner logs"),
        (&["rescue", "b"], "needs no rescue"),
        (&["cancel", "b", " "], "say why"),
        (&["take", "new"], "not committed"),
        (&["take", "bad"], "line 2: priority"),
        (&["take", "link"], "symbolic link"),
        (&["take", "nope"], "there is no task"),
        (&["add", " "], "a title"),
        (&["add", "T", "--timeout", "soon"], "such as 6h"),
    ] {
        assert_has!(workspace.backlog(verb).fails(), why);
    }
    write_script(&workspace.repo.checkout.join(".git/hooks/pre-commit"), "echo Refused; exit 1");
    assert_has!(workspace.backlog(&["take", "a"]).fails(), "nothing was changed", "Refused");
    assert_eq!((subjects(&workspace), workspace.repo.git(&["status", "--porcelain"])), before);
    assert!(!workspace.backlog(&["list", "--json"]).ok().contains("SECRET"));
}

#[test]
fn a_file_survives_byte_for_byte_and_maintain_mends_what_it_may() {
    let workspace = Workspace::local();
    let odd = "\u{feff}---\r\nPriority: '1' # why\r\ntopic: [x]\r\n---\r\n# Odd\r\n\r\n---\r\nkey: value\r\n";
    workspace.repo.commit(&[
        ("backlog/todo/é [1].md", odd),
        ("backlog/doing/slow.md", &format!("# S{OLD_CLAIM}")),
        ("backlog/doing/limited.md", &format!("---\ntimeout: 1w\n---\n# L{OLD_CLAIM}")),
    ]);
    assert_eq!(workspace.backlog(&["list", "--json"]).json()["columns"][0]["tasks"][0]["rank"], 1);
    assert_eq!(workspace.backlog(&["take", "--json"]).json()["path"], "backlog/doing/é [1].md");
    assert!(
        fs::read_to_string(workspace.repo.checkout.join("backlog/doing/é [1].md"))
            .unwrap()
            .starts_with(&format!("{odd}\r\n---\r\n- 20"))
    );

    let report = workspace.backlog(&["maintain", "--json"]).json();
    assert_eq!(
        [&report["findings"][0]["fixed"], &report["findings"][1]["fixed"], &report["ok"]],
        [&json!("fail(limited) timeout"), &json!(null), &json!(1)]
    );
    workspace.backlog(&["rescue", "slow", "--claimer", "me@elm"]).ok();
    assert_eq!(subjects(&workspace).pop().unwrap(), "rescue(slow) me@elm @ trunk");
    assert_has!(workspace.backlog(&["list"]).ok(), "doing (2)", "me@elm", "no available tasks");
}
