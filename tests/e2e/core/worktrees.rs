//! Setting a worktree up, checking the work, and clearing up after it.

use nightjar_tests::{
    assert_has, json,
    process::{Ran, built, on_path},
    repository::{write, write_script},
};

use crate::helpers::with_task;

#[test]
fn set_up_comes_before_the_agent_and_what_it_leaves_is_not_committed() {
    let mut workspace = with_task();
    workspace.configure_repo(
        json!({"setup": ["mkdir 'de[p]s'; touch 'de[p]s/a'", "echo x >> README.md"]}),
    );
    workspace.agent("ls 'de[p]s' > seen");
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!(workspace.repo.file("feature/greet", "seen"), "a\n");
    assert_eq!(workspace.repo.file("feature/greet", "README.md"), "# App\n");
    assert!(!workspace.repo.files("feature/greet").join(" ").contains("de[p]s"));
}

#[test]
fn a_failed_check_goes_back_to_the_agent_a_bounded_number_of_times() {
    for (fix, status, starts) in [("touch mended", "shipped", 2), ("true", "failed", 3)] {
        let mut workspace = with_task();
        workspace.configure_repo(json!({"verify": "[ ! -e new ] || ls mended"}));
        workspace.agent(&format!(
            r#"touch new; [ $NIGHTJAR_STAGE = implement ] || {{ cat > "$MARKS/prompt"; {fix}; }}"#
        ));
        workspace.work_once();
        workspace.only_run(status);
        assert_eq!(workspace.starts().len(), starts);
        assert_has!(workspace.mark("prompt"), "# Say hello", "ls mended`", "No such file");
    }
}

/// Keeps its projects as files, each holding the path of its Compose file.
const DOCKER: &str = r#"projects=$MARKS/projects
case "$2 $4" in
"up "*) echo "${5:-$PWD/compose.yaml}" > "$projects/${4:-$COMPOSE_PROJECT_NAME}" ;;
*" down") rm "$projects/$3" ;;
"ls --format") comma=; printf '['
    for file in "$projects"/*; do
        printf '%s{"Name":"%s","Status":"running(1)","ConfigFiles":"%s"}' "$comma" "${file##*/}" "$(cat "$file")"; comma=,
    done; echo ']' ;;
esac"#;

#[test]
fn the_compose_projects_of_a_run_are_stopped_and_no_others() {
    let workspace = with_task();
    write_script(&workspace.path("bin/docker"), DOCKER);
    write(&workspace.path("marks/projects/theirs"), "/srv/compose.yaml");
    workspace.agent("docker compose up -d '' /elsewhere.yaml; docker compose up -p named; exit 1");
    workspace.work_once();
    assert_has!(
        workspace.nightjar(&["logs", "1"]).ok(),
        "Compose project named",
        "Compose project nightjar-"
    );
    assert_eq!(std::fs::read_dir(workspace.path("marks/projects")).unwrap().count(), 1);
}

#[test]
fn old_transcripts_make_room_and_oversized_worktrees_hold_new_work() {
    let mut workspace = with_task();
    ["head", "yes"].iter().for_each(|tool| workspace.install(tool));
    ["b", "c"].iter().for_each(|slug| workspace.repo.task(slug, "# More"));
    workspace.configure(json!({"worker": {"max_logs_mb": 2, "max_worktrees_mb": 1}}));
    workspace.agent(r#"touch new; yes "$(printf %999s x)" | head -c 800K"#);
    workspace.work_once();
    let is_kept = |run| workspace.home().join(format!("logs/runs/{run}.jsonl")).exists();
    assert_eq!([1, 2, 3].map(is_kept), [false, true, true]);

    workspace.repo.task("d", "# More");
    write(&workspace.home().join("worktrees/app/old+kept/big"), &"x".repeat(2 << 20));
    assert_has!(workspace.work_once(), "app is held", "max_worktrees_mb");
}

#[test]
fn work_among_the_files_of_the_set_up_is_committed() {
    let mut workspace = with_task();
    workspace.configure_repo(json!({"setup": "mkdir web; touch web/left web/edited", "verify": "touch web/generated; ls mended"}));
    workspace.agent(
        "echo a > web/edited; echo b > web/new; [ $NIGHTJAR_STAGE = implement ] || touch mended",
    );
    workspace.work_once();

    let mut files = workspace.repo.files("feature/greet");
    files.retain(|file| file.starts_with("web/"));
    assert_eq!(files, ["web/edited", "web/new"]);
}

#[test]
fn a_stash_and_a_side_branch_are_kept_and_do_not_reach_the_next_ticket() {
    let workspace = with_task();
    workspace.repo.task("later", "# Later");
    workspace.agent(
        r#"[ $NIGHTJAR_RUN = 1 ] || { (git stash list; git branch --list side) > seen; exit; }
        git switch -c side; touch a; git add a; git commit -m Side; git switch -
        for name in b c; do touch $name; git stash -u; done; touch d"#,
    );
    workspace.work_once();

    assert_eq!(workspace.repo.file("feature/later", "seen"), "");
    assert_eq!(workspace.git_in_clone(&["branch", "--list", "local/run-1-*"]).lines().count(), 3);
    assert_has!(workspace.nightjar(&["logs", "1"]).ok(), "is kept on local/run-1-");
}

#[test]
fn the_work_around_a_new_repository_is_still_pushed() {
    let workspace = with_task();
    workspace.agent("echo a > outer; git init inner; git -C inner commit --allow-empty -m First");
    workspace.work_once();

    assert_has!(workspace.only_run("failed")["reason"], "inner is a git repository of its own");
    assert_eq!(workspace.repo.file("feature/greet", "outer"), "a\n");
    assert!(!workspace.repo.files("feature/greet").contains(&"inner".into()));
}

#[test]
fn a_read_only_folder_goes_with_its_worktree() {
    let workspace = with_task();
    workspace.install("chmod");
    workspace.agent("mkdir -p a/b; touch a/b/c; chmod -R a-w a");
    // Root may remove anything, so it gives that up.
    let mut worker = workspace.command(on_path("bwrap"));
    worker.args(["--dev-bind", "/", "/", "--cap-drop", "ALL"]).arg(built("nightjar"));
    Ran::of(worker.args(["worker", "--once"]), "").ok();

    workspace.only_run("shipped");
    assert_eq!(std::fs::read_dir(workspace.home().join("worktrees/app")).unwrap().count(), 0);
}

#[test]
fn a_retry_is_shown_what_the_failed_check_printed() {
    let mut workspace = with_task();
    workspace.configure(json!({"worker": {"max_fix_rounds": 0}}));
    workspace.configure_repo(json!({"verify": "[ ! -e new ] || ls mended"}));
    workspace.agent(r#"touch new; cat > "$MARKS/prompt""#);
    workspace.work_once();
    workspace.nightjar(&["retry", "1"]).ok();
    workspace.work_once();

    assert_has!(workspace.mark("prompt"), "No such file");
}
