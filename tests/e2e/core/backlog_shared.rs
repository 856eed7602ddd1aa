//! The shared backend: Nightjar and a person's worktrees in one clone.

use std::{fs, path::PathBuf, thread};

use nightjar_tests::{
    Workspace, assert_has, json,
    process::Signal,
    repository::{write, write_script},
    wait_until,
};

use crate::helpers::OLD_CLAIM;

fn shared(slugs: &[&str]) -> Workspace {
    let mut workspace = Workspace::local();
    workspace.backlog(&["init", "--backend", "maildir-shared"]).ok();
    slugs.iter().for_each(|slug| workspace.repo.task(slug, "# Job\n"));
    workspace.configure_repo(json!({"checkout": workspace.repo.checkout}));
    workspace
}

fn lock(workspace: &Workspace, slug: &str) -> PathBuf {
    workspace.repo.checkout.join(format!(".git/backlog/doing/{slug}.md"))
}

fn worktree(workspace: &Workspace, name: &str) -> PathBuf {
    workspace.repo.git(&["worktree", "add", "-b", name, workspace.path(name).to_str().unwrap()]);
    workspace.path(name)
}

#[test]
fn the_worker_claims_in_the_common_folder_and_leaves_the_checkout_alone() {
    let workspace = shared(&["job"]);
    workspace.repo.git(&[
        "remote",
        "add",
        "origin",
        workspace.path("remote.git").to_str().unwrap(),
    ]);
    write(&workspace.repo.checkout.join("backlog/todo/idea.md"), "# Idea");
    let state = || {
        (
            workspace.repo.git(&["--no-optional-locks", "status", "--porcelain"]),
            fs::read(workspace.repo.checkout.join(".git/index")).unwrap(),
        )
    };
    let before = state();
    workspace.agent(r#"touch new; echo halfway >> "$NIGHTJAR_PROGRESS"; hold"#);
    let _worker = workspace.start_worker();
    workspace.mark("held");

    wait_until("the note", || {
        fs::read_to_string(lock(&workspace, "job")).unwrap().contains("progress | halfway")
    });
    assert!(!workspace.repo.files("feature/job").join(" ").contains("job.md"));
    assert_has!(workspace.backlog(&["take", "job"]).fails(), "tester@", "has taken it");
    assert_has!(workspace.why_waiting("idea"), "not pushed yet");
    assert_eq!(workspace.queue()["chores"], json!([]));
    workspace.release();

    workspace.wait_for_run(1, "shipped");
    assert_has!(
        workspace.repo.file("feature/job", "backlog/done/job.md"),
        "claimer=tester@",
        "progress | halfway",
        "advanced to=done"
    );
    assert_eq!(workspace.repo.log("feature/job", "%s").len(), 3);
    assert!(!lock(&workspace, "job").exists() && state() == before);

    assert_has!(workspace.backlog(&["take", "job"]).fails(), "on feature/job");
}

#[test]
fn what_a_person_has_claimed_or_finished_in_any_worktree_is_left_to_them() {
    let workspace = shared(&["a", "b", "c"]);
    let theirs = worktree(&workspace, "theirs");
    for verb in [["take", "a"], ["take", "b"], ["advance", "b"]] {
        workspace.backlog_in(&theirs, &verb).ok();
    }
    workspace.work_once();

    assert_eq!(workspace.starts(), ["c"]);
    assert_has!(workspace.why_waiting("a"), "claimed on theirs by person@");
    assert_has!(workspace.why_waiting("b"), "not merged yet");
}

#[test]
fn the_worker_that_loses_a_race_takes_the_next() {
    let workspace = shared(&["a", "b"]);
    // The claim's trial commit comes between the worker's last look and its exclusive create.
    let rival = format!("[ -e '{0}' ] || echo '# Theirs' > '{0}'", lock(&workspace, "a").display());
    write_script(&workspace.path("user/hooks/pre-commit"), &rival);
    workspace.git_config("core.hooksPath", workspace.path("user/hooks"));

    assert_has!(workspace.work_once(), "a is passed over");
    assert_eq!(
        (workspace.starts(), fs::read_to_string(lock(&workspace, "a")).unwrap()),
        (vec!["b".into()], "# Theirs\n".into())
    );
}

#[test]
fn a_failure_a_kill_and_a_persons_cancel_each_give_the_claim_up() {
    let workspace = shared(&["job"]);
    workspace.agent("touch half; hold");
    let mut worker = workspace.start_worker();
    workspace.mark("held");
    worker.signal(Signal::SIGKILL);
    worker.wait();
    workspace.work_once();
    assert_has!(
        workspace.repo.file("feature/job", "backlog/failed/job.md"),
        "advanced to=doing",
        "failed |"
    );
    assert!(!lock(&workspace, "job").exists());

    fs::remove_file(workspace.path("marks/held")).unwrap();
    workspace.nightjar(&["retry", "1"]).ok();
    let _worker = workspace.start_worker();
    workspace.mark("held");
    workspace.backlog(&["cancel", "job", "not", "needed"]).ok();
    workspace.release();
    workspace.wait_for_run(2, "cancelled");
}

#[test]
fn an_orphaned_claim_is_shown_and_rescued_and_an_authors_time_out_frees_the_folder() {
    let workspace = shared(&["lost", "limited"]);
    let now = chrono::Utc::now().format("%Y-%m-%dT%H:%M:%SZ").to_string();
    workspace.repo.task("limited", "---\ntimeout: 1h\n---\n# Job");
    write(
        &lock(&workspace, "lost"),
        &format!("# Job{}", OLD_CLAIM.replace("2020-01-01T00:00:00Z", &now)),
    );
    write(&lock(&workspace, "limited"), &format!("---\ntimeout: 1h\n---\n# Job{OLD_CLAIM}"));
    assert_has!(
        workspace.backlog(&["maintain", "--dry-run"]).ok(),
        "ORPHANED SHARED IN-FLIGHT",
        "TIMED OUT"
    );
    workspace.work_once();

    assert_has!(
        workspace.queue()["chores"],
        "orphanedSharedInFlight",
        "the branch gone of dev@elm is gone"
    );
    assert!(workspace.starts().is_empty() && lock(&workspace, "limited").exists());
    let fixes: Vec<_> =
        workspace.repo.branches().into_iter().filter(|it| it.contains("maintain")).collect();
    workspace.repo.merge(&fixes[0]);
    workspace.work_once();
    assert!(!lock(&workspace, "limited").exists());
    workspace.nightjar(&["run", "lost"]).ok();
    assert_has!(
        workspace.repo.file("feature/lost", "backlog/done/lost.md"),
        "claimer=dev@elm",
        "rescued claimer=tester@"
    );
    assert!(!lock(&workspace, "lost").exists());
}

#[test]
fn eight_processes_race_and_each_task_has_one_owner() {
    let slugs: Vec<_> = (0..20).map(|number| format!("task-{number:02}")).collect();
    let workspace = shared(&slugs.iter().map(String::as_str).collect::<Vec<_>>());
    let take_all = |name: &str, folder: &PathBuf| {
        let taken = std::iter::from_fn(|| {
            workspace.backlog_in(folder, &["take", "--json"]).json()["key"]
                .as_str()
                .map(str::to_owned)
        });
        taken.map(|slug| (slug, name.to_owned())).collect::<Vec<_>>()
    };
    let folders: Vec<_> = (0..8)
        .map(|number| format!("tree-{number}"))
        .map(|name| (worktree(&workspace, &name), name))
        .collect();
    let mut owners: Vec<_> = thread::scope(|scope| {
        let racers: Vec<_> =
            folders.iter().map(|(folder, name)| scope.spawn(|| take_all(name, folder))).collect();
        racers.into_iter().flat_map(|racer| racer.join().unwrap()).collect()
    });

    owners.sort();
    assert_eq!(owners.iter().map(|(slug, _)| slug.clone()).collect::<Vec<_>>(), slugs);
    for (slug, name) in owners {
        let text = fs::read_to_string(lock(&workspace, &slug)).unwrap();
        assert!(
            text.matches("claimer=").count() == 1 && text.ends_with(&format!("branch={name}\n")),
            "{text}"
        );
    }
}

#[test]
fn a_claim_needs_a_branch_and_carries_the_log_of_another_worktrees_attempt() {
    let workspace = shared(&["job"]);
    let (first, second) = (worktree(&workspace, "first"), worktree(&workspace, "second"));
    for verb in [&["take", "job"][..], &["fail", "job", "too", "hard"], &["retry", "job", "again"]]
    {
        workspace.backlog_in(&first, verb).ok();
    }
    workspace.repo.git(&["switch", "--detach"]);
    assert_has!(workspace.backlog(&["take", "job"]).fails(), "HEAD is detached");

    for verb in [&["take", "job"][..], &["progress", "job", "easier"], &["advance", "job"]] {
        workspace.backlog_in(&second, verb).ok();
    }
    assert_has!(
        fs::read_to_string(second.join("backlog/done/job.md")).unwrap(),
        "failed | too hard",
        "easier"
    );
}

#[test]
fn the_link_to_a_stage_is_never_committed() {
    let workspace = shared(&[]);
    workspace.repo.commit(&[(
        "backlog/AGENTS.md",
        "## Backend: maildir-shared\n## Pipeline\ntodo, doing, review, done\n> Be brief",
    )]);
    workspace.backlog(&["list"]).ok();

    assert!(workspace.repo.checkout.join("backlog/review").is_symlink());
    assert_eq!(workspace.repo.git(&["status", "--porcelain"]), "");
}
