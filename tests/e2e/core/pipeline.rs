//! From claim to pushed branch.

use std::fs;

use nightjar_tests::{
    Workspace, assert_has, json,
    repository::{DEFAULT_BRANCH, write_script},
    wait_until,
};

#[test]
fn titles_and_slugs_stay_text() {
    let workspace = Workspace::local();
    let tasks = [
        ("quotes", r#"Say "hi" and 'bye'"#),
        ("$(touch pwned) `id`", r#"$(touch "$MARKS/pwned") `touch pwned`"#),
        ("--force", "--amend everything"),
        ("夜鷹 の..歌", "Исправить 夜鷹 🌙"),
    ];
    tasks.iter().for_each(|(slug, title)| workspace.repo.task(slug, &format!("# {title}\n")));
    workspace.work_once();
    let runs = workspace.runs();
    for (slug, title) in tasks {
        let run = runs.iter().find(|run| run["taskKey"] == slug).unwrap();
        assert_eq!([&run["status"], &run["title"]], ["shipped", title]);
        let branch = run["branch"].as_str().unwrap();
        assert_eq!(workspace.repo.log(branch, "%s")[1], title);
        assert_eq!(
            workspace.repo.file(branch, &format!("work-{}.txt", run["id"])),
            format!("{slug}\n")
        );
        assert!(!workspace.repo.files(branch).contains(&"pwned".into()));
    }
    assert!(!workspace.path("marks/pwned").exists());
}

#[test]
fn no_change_is_a_failure_even_if_the_agent_moves_its_own_task() {
    let workspace = Workspace::local();
    workspace.repo.task("lazy", "# Lazy");
    workspace.agent("mkdir backlog/done; mv backlog/doing/lazy.md backlog/done/");
    workspace.work_once();
    assert_has!(workspace.only_run("failed")["reason"], "made no change");
}

#[test]
fn work_is_found_wherever_the_agent_committed_it_and_its_own_push_fails() {
    let workspace = Workspace::local();
    workspace.repo.task("roam", "# Roam");
    workspace.agent(&format!(
        "git switch -c elsewhere; touch committed; git add .; git commit -m Mine; touch loose
         git push origin HEAD:{DEFAULT_BRANCH} || true"
    ));
    let before = workspace.repo.fetched(DEFAULT_BRANCH);
    workspace.work_once();
    workspace.only_run("shipped");
    assert_has!(workspace.repo.files("feature/roam").join(" "), "committed", "loose");
    assert_eq!(workspace.repo.fetched(DEFAULT_BRANCH), before);
    assert_eq!(fs::read_dir(workspace.home().join("worktrees/app")).unwrap().count(), 0);
}

#[test]
fn a_failing_check_fails_the_run_and_keeps_the_work_but_not_the_files_that_it_made() {
    let mut workspace = Workspace::local();
    workspace.repo.task("red", "# Red");
    workspace.configure_repo(
        json!({"verify": ["true", "[ -e work-1.txt ] || exit 0; touch generated; echo 2 tests failed; exit 4"]}),
    );
    workspace.work_once();
    assert_has!(workspace.only_run("failed")["reason"], "the check", "exit code 4");
    assert_has!(workspace.nightjar(&["logs", "1"]).ok(), "│ 2 tests failed");
    let files = workspace.repo.files("feature/red");
    assert!(files.contains(&"work-1.txt".into()) && !files.contains(&"generated".into()));
}

#[test]
fn a_branch_of_someone_elses_is_left_alone() {
    let workspace = Workspace::local();
    workspace.repo.push("HEAD:refs/heads/feature/taken");
    let theirs = workspace.repo.fetched("feature/taken");
    workspace.repo.task("taken", "# Taken");
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["branch"], "feature/taken-2");
    assert_eq!(workspace.repo.fetched("feature/taken"), theirs);
}

#[test]
fn a_new_default_branch_is_followed() {
    let workspace = Workspace::local();
    workspace.work_once();
    workspace.repo.git(&["switch", "--create", "next"]);
    workspace.repo.task("moved", "# Moved");
    fs::write(workspace.path("remote.git/HEAD"), "ref: refs/heads/next\n").unwrap();
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["taskKey"], "moved");
}

#[test]
fn a_checkout_as_the_remote_keeps_its_files_and_index() {
    let mut workspace = Workspace::local();
    workspace.repo.task("local", "# Local");
    fs::write(workspace.repo.checkout.join("README.md"), "unsaved thoughts").unwrap();
    workspace.configure_repo(json!({"remote": "~/../checkout"}));
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!(workspace.repo.git(&["status", "--porcelain"]), " M README.md\n");
    assert_eq!(workspace.repo.git(&["show", "feature/local:work-1.txt"]), "local\n");
}

#[test]
fn a_push_to_a_folder_starts_no_housekeeping_there() {
    let workspace = Workspace::local();
    let (remote, begun) = (workspace.path("remote.git"), workspace.path("housekeeping"));
    let eager = "[receive]\nunpackLimit = 1\n[gc]\nautoPackLimit = 1\nautoDetach = false\n";
    fs::write(remote.join("config"), fs::read_to_string(remote.join("config")).unwrap() + eager)
        .unwrap();
    write_script(&remote.join("hooks/pre-auto-gc"), &format!("touch {begun:?}; false"));
    ["a", "b"].iter().for_each(|slug| workspace.repo.task(slug, "# Task"));
    fs::remove_file(&begun).expect("a person's push starts it");
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["shipped"; 2]);
    assert!(!begun.exists());
}

#[test]
fn a_push_that_failed_is_not_shipped_until_it_arrives() {
    let workspace = Workspace::local();
    workspace.repo.task("stuck", "# Stuck");
    let hook = workspace.path("remote.git/hooks/pre-receive");
    write_script(&hook, r#"[ ! -e "$MARKS/starts" ] || { echo "disk quota exceeded"; exit 1; }"#);
    workspace.work_once();
    assert_has!(workspace.only_run("waiting")["reason"], "not pushed", "disk quota exceeded");
    fs::remove_file(hook).unwrap();
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!(workspace.starts(), ["stuck"]);
    assert_eq!(workspace.repo.file("feature/stuck", "work-1.txt"), "stuck\n");
}

#[test]
fn a_drain_does_not_fetch_what_it_has_pushed() {
    let workspace = Workspace::local();
    ["a", "b"].iter().for_each(|slug| workspace.repo.task(slug, "# Task"));
    workspace.record_git_arguments();
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["shipped"; 2]);
    assert_eq!(workspace.mark("arguments").matches(" fetch ").count(), 1);
}

#[test]
fn a_push_that_the_clone_cannot_note_has_still_arrived() {
    let workspace = Workspace::local();
    workspace.repo.task("a", "# Task");
    workspace.agent(
        r#"touch work "$(git rev-parse --git-common-dir)/refs/remotes/origin/feature/a.lock""#,
    );
    assert_has!(workspace.work_once(), "could not note it", "Run 1 shipped");
}

#[test]
fn a_claim_that_the_clone_cannot_note_is_still_released() {
    let workspace = Workspace::local();
    workspace.repo.task("a", "# Task");
    workspace.agent(
        r#"claim=$(git for-each-ref --format='%(refname)' refs/remotes/claims)
        touch work "$(git rev-parse --git-common-dir)/$claim.lock""#,
    );
    assert_has!(workspace.work_once(), "could not note it", "Run 1 shipped");
}

#[test]
fn max_concurrency_runs_that_many_at_once() {
    let mut workspace = Workspace::local();
    ["a", "b", "c"].iter().for_each(|slug| workspace.repo.task(slug, "# Task"));
    workspace.configure(json!({"worker": {"max_concurrency": 2}}));
    workspace.agent("touch new; hold");
    let _worker = workspace.start_worker();
    wait_until("two agents", || workspace.starts().len() == 2);
    assert_eq!(workspace.runs().len(), 2);
    workspace.release();
    (1..=3).for_each(|id| drop(workspace.wait_for_run(id, "shipped")));
}

#[test]
fn work_in_a_nested_repository_is_kept_on_disk_and_not_called_shipped() {
    let workspace = Workspace::local();
    workspace.repo.task("app", "# Scaffold an app");
    workspace
        .agent("mkdir web; cd web; git init; echo code > index.js; git add .; git commit -m New");
    workspace.work_once();
    assert_has!(workspace.only_run("failed")["reason"], "web is a git repository of its own");
    let kept = workspace.home().join("worktrees/app/feature-app+kept/web/index.js");
    assert_eq!(fs::read_to_string(kept).unwrap(), "code\n");
}

#[test]
fn a_commit_that_a_person_pushes_meanwhile_is_kept() {
    let workspace = Workspace::local();
    workspace.repo.task("shared", "# Shared");
    workspace.agent("touch ours; hold");
    let _worker = workspace.start_worker();
    workspace.mark("held");
    workspace.repo.git(&[
        "switch",
        "--create",
        "feature/shared",
        &workspace.repo.fetched("feature/shared"),
    ]);
    workspace.repo.commit(&[("theirs", "")]);
    workspace.release();
    workspace.wait_for_run(1, "shipped");
    assert_has!(workspace.repo.files("feature/shared").join(" "), "ours", "theirs");
}

#[test]
fn the_branch_that_a_checkout_is_on_is_not_taken_for_its_default() {
    let mut workspace = Workspace::local();
    workspace.repo.task("job", "# Job");
    workspace.repo.git(&["branch", "main"]);
    workspace.repo.commit(&[("unfinished", "")]);
    workspace.configure_repo(json!({"remote": workspace.repo.checkout}));
    workspace.work_once();
    assert!(!workspace.repo.git(&["ls-tree", "feature/job"]).contains("unfinished"));
}
