//! What is reported as checked is what was pushed, and a failure explains itself.

use std::fs;

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service},
    json,
    process::{Signal, on_path},
    repository::write_script,
    tracker_fixture::{TrackerFixture, Who::Member},
};

use crate::helpers::{github, with_task};

#[test]
fn what_a_check_changes_is_committed_and_checked_in_its_turn() {
    let mut workspace = with_task();
    workspace.agent("echo messy > code");
    let test = r#"cat code >> "$MARKS/tested""#;
    let format = "echo tidy > code; echo >> backlog/doing/greet.md; touch generated";
    workspace.configure_repo(json!({"verify": [test, format]}));
    workspace.work_once();

    workspace.only_run("shipped");
    assert_eq!(workspace.repo.file("feature/greet", "code"), "tidy\n");
    assert_eq!(workspace.mark("tested"), "messy\ntidy\n");
    assert!(!workspace.repo.files("feature/greet").contains(&"generated".into()));
}

#[test]
fn a_file_that_a_check_renames_is_not_lost() {
    let mut workspace = with_task();
    workspace.agent("echo expected > old.snap");
    workspace.configure_repo(
        json!({"verify": "[ ! -e old.snap ] || mv old.snap new.snap; touch report.xml"}),
    );
    workspace.work_once();

    workspace.only_run("shipped");
    assert_eq!(workspace.repo.file("feature/greet", "new.snap"), "expected\n");
    assert!(!workspace.repo.files("feature/greet").contains(&"report.xml".into()));
}

#[test]
fn checks_that_never_settle_pass_nothing() {
    let mut workspace = with_task();
    workspace.agent("echo work > code");
    workspace.configure_repo(json!({"verify": "echo stamp >> README.md"}));
    workspace.work_once();

    assert_has!(workspace.only_run("failed")["reason"], "change README.md each time");
    assert_eq!(workspace.repo.file("feature/greet", "README.md"), "# App\n");
    assert_eq!(workspace.repo.file("feature/greet", "code"), "work\n");
}

#[test]
fn turns_add_to_one_report_which_names_only_the_checks_that_ran() {
    let (github, mut workspace) = github();
    workspace.repo.task("job", "---\nreview: verify\n---\n# Job");
    workspace.configure_repo(json!({"verify": ["true"]}));
    workspace.team_does(
        r#"?implement) touch part; outcome '"outcome": "sliced", "summary": "Did half.", "pullRequest": "draft", "followUp": {"title": "The rest"}';;
           ?resume) touch renamed; outcome '"summary": "Renamed it."';;
           ?review) if once no; then verdict reject "Rename it"; else [ $NIGHTJAR_RUN != 5 ] || hold; verdict approve; fi;;"#,
    );
    let worker = workspace.start_worker();
    workspace.mark("held");
    workspace.configure_repo(json!({"verify": ["true", "never-ran"]}));
    worker.wait_for_log("Reloaded");
    workspace.release();

    assert_has!(workspace.wait_for_run(1, "sliced")["followUp"], "backlog/todo/");
    let pull = github.world().pulls[0].clone();
    assert_has!(pull["body"], "Did half.", "Renamed it.", "`true` passed");
    assert!(pull["draft"] == true && !pull["body"].to_string().contains("never-ran"), "{pull}");
}

#[test]
fn commits_that_are_merged_in_after_the_checks_make_a_draft_that_says_so() {
    let (github, mut workspace) = github();
    workspace.repo.task("job", "# Job");
    workspace.configure_repo(json!({"verify": "test ! -e theirs"}));
    workspace.agent("touch ours; hold");
    let _worker = workspace.start_worker();
    workspace.mark("held");
    workspace.repo.commit_on("feature/job", &[("theirs", "")]);
    workspace.release();

    workspace.wait_for_run(1, "shipped");
    let pull = github.world().pulls[0].clone();
    assert!(pull["body"].as_str().unwrap().starts_with("**This has not been checked"), "{pull}");
    assert_eq!(pull["draft"], true);
}

#[test]
fn a_folder_that_git_cannot_read_fails_the_run_and_is_kept() {
    let workspace = with_task();
    if nix::unistd::geteuid().is_root() {
        // Root reads everything, unless it gives that right up.
        let (setpriv, git) = (on_path("setpriv"), on_path("git"));
        let script = format!(
            r#"exec {setpriv:?} --bounding-set=-dac_override,-dac_read_search {git:?} "$@""#
        );
        fs::remove_file(workspace.path("bin/git")).unwrap();
        write_script(&workspace.path("bin/git"), &script);
    }
    workspace.install("chmod");
    workspace.agent("touch other; mkdir lib; echo new > lib/new.txt; chmod 000 lib");
    workspace.work_once();

    assert_has!(workspace.only_run("failed")["reason"], "cannot read", "lib/", "kept in");
    let kept = workspace.home().join("worktrees/app/feature-greet+kept/lib");
    fs::set_permissions(&kept, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
    assert_eq!(fs::read_to_string(kept.join("new.txt")).unwrap(), "new\n");
}

#[test]
fn the_ticket_shows_the_failing_test_and_the_agents_last_words_without_secrets() {
    let (github, mut workspace) = Double::as_tracker(Service::GitHub);
    let key = github.open(Member, "Job");
    workspace.set_variable("API_TOKEN", "a-secret-of-some-length");
    let check = r#"[ -e new ] || exit 0; echo "FAILED $PWD/test_sum.py::test_carry with $API_TOKEN"; exit 1"#;
    workspace.configure_repo(json!({"verify": check, "pass_env": ["MARKS", "API_TOKEN"]}));
    workspace.agent(r#"touch new; echo "I cannot find the carry, even with $API_TOKEN""#);
    workspace.work_once();

    let comment = github.remarks(&key).concat();
    assert_has!(comment, "FAILED test_sum.py::test_carry", "I cannot find the carry");
    assert!(!comment.contains("a-secret") && !comment.contains("nightjar logs"), "{comment}");
}

/// The check leaves the mark `walls`, and then waits. Returns once it does.
fn stop_during_the_check(workspace: &mut Workspace, signal: Signal) {
    let check = r#"! git diff --quiet origin/trunk || exit 0 # It runs on the base too.
        [ -e "$HOME/.nightjar/state/nightjar.db" ] && w=outside || w=inside; echo $w >> "$MARKS/walls"
        until [ -e "$MARKS/released" ]; do sleep 0.05; done"#;
    workspace.configure_repo(json!({"verify": [check, "test ! -e broken"]}));
    let mut worker = workspace.start_worker();
    workspace.mark("walls");
    worker.signal(signal);
    worker.wait();
}

#[test]
fn a_clean_stop_during_the_checks_costs_nothing_however_often_it_comes() {
    let mut workspace = with_task();
    workspace
        .agent("touch work; if [ $NIGHTJAR_STAGE = fix ]; then rm broken; else touch broken; fi");
    for _ in 0..3 {
        stop_during_the_check(&mut workspace, Signal::SIGTERM);
        assert_has!(workspace.only_run("waiting")["reason"], "goes on at its next start");
        fs::remove_file(workspace.path("marks/walls")).unwrap();
    }
    workspace.release();
    workspace.work_once();

    workspace.only_run("shipped");
    assert_eq!(workspace.starts(), ["greet", "greet"], "its first turn, and the fix");
}

#[test]
fn a_run_that_goes_on_with_the_sandbox_turned_off_is_not_called_sandboxed() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    stop_during_the_check(&mut workspace, Signal::SIGTERM);
    workspace.configure(json!({"worker": {"sandbox": "off"}}));
    workspace.release();
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["sandboxed"], false);
}

#[test]
fn a_run_that_began_in_a_sandbox_waits_for_one() {
    for setting in ["required", "auto"] {
        let mut workspace = with_task();
        workspace.allow_sandbox();
        workspace.configure(json!({"worker": {"sandbox": setting}}));
        stop_during_the_check(&mut workspace, Signal::SIGKILL);
        fs::remove_file(workspace.path("bin/bwrap")).unwrap();
        workspace.release();
        workspace.work_once();
        assert_has!(workspace.only_run("waiting")["reason"], "sandbox");

        let worker = workspace.start_worker();
        worker.wait_for_log("Run 1 waits");
        workspace.install("bwrap");
        workspace.nightjar(&["worker", "run-now"]).ok();
        workspace.wait_for_run(1, "shipped");
        assert_eq!(workspace.mark("walls"), "inside\ninside\n");
    }
}
