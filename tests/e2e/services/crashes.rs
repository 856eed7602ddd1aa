//! What the next start makes of a worker that was killed while it worked on a Gitea issue.

use std::{fs, io::Write, path::Path};

use nightjar_tests::{
    Workspace, assert_has,
    gitea::Gitea,
    json,
    process::{Signal, on_path, working_in},
    repository::{write, write_script},
    wait_until,
};

use crate::core::crashes::kill_when_held;

/// Notes a step. At the one that `$MARKS/fatal` numbers, it waits for the kill.
const STEP: &str = r#"echo "$1" >> "$MARKS/steps"
if [ "$(wc -l < "$MARKS/steps")" = "$(cat "$MARKS/fatal")" ]; then
    echo "$1" > "$MARKS/reached"
    until [ -e "$MARKS/killed" ]; do sleep 0.02; done
fi"#;

fn api_step(marks: &Path, request: &str) {
    let mut steps =
        fs::File::options().append(true).create(true).open(marks.join("steps")).unwrap();
    writeln!(steps, "{request}").unwrap();
    let read = |name| fs::read_to_string(marks.join(name)).unwrap();
    if read("steps").lines().count().to_string() == read("fatal") {
        write(&marks.join("reached"), &format!("{request}\n"));
        wait_until("the kill", || marks.join("killed").exists());
    }
}

/// Kills the worker after each git command that writes, each change that Gitea has made but not yet
/// confirmed, and inside the set-up, the agent and the check. Returns the steps.
fn kill_at_every_step(agent_ends_with: &str) -> Vec<String> {
    (1..).map_while(|fatal| kill_at(fatal, agent_ends_with)).collect()
}

/// Returns the step, unless the run has fewer.
fn kill_at(fatal: usize, agent_ends_with: &str) -> Option<String> {
    let (gitea, mut workspace) = Gitea::as_tracker();
    gitea.remove_hook("pre-receive");
    ["in-progress", "in-review"].iter().for_each(|label| gitea.add_label(label));
    let marks = workspace.path("marks");
    let _proxy = gitea.proxied(&mut workspace, {
        let marks = marks.clone();
        move |request| api_step(&marks, request)
    });
    write_script(&workspace.path("bin/step"), STEP);
    fs::remove_file(workspace.path("bin/git")).unwrap();
    let git = format!(
        r#"{:?} "$@"
for word; do case $word in worktree|add|commit|commit-tree|update-ref|reset|push) step "git $word"; break; esac; done"#,
        on_path("git"),
    );
    write_script(&workspace.path("bin/git"), &git);
    workspace.agent(&format!(r#"echo edit > edit.txt; step agent; {agent_ends_with}"#));
    workspace.configure_repo(
        json!({"setup": "touch tools; step set-up", "verify": "touch litter; step check"}),
    );
    write(&marks.join("fatal"), &fatal.to_string());

    let issue = gitea.open_issue("Edit", &["nightjar"]);
    let mut worker = workspace.start(&["worker", "--once"]);
    wait_until("the step or the end", || marks.join("reached").exists() || worker.has_ended());
    if worker.has_ended() {
        return None;
    }
    worker.signal(Signal::SIGKILL);
    worker.wait();
    let step = workspace.mark("reached").trim().to_owned();
    eprintln!("--- killed at {fatal}: {step}\n{}", worker.log());
    write(&marks.join("killed"), "");
    workspace.work_once();
    assert_one_outcome(&gitea, &workspace, issue);
    Some(step)
}

#[track_caller]
fn assert_one_outcome(gitea: &Gitea, workspace: &Workspace, issue: u64) {
    let (branch, key) = (format!("feature/{issue}"), issue.to_string());
    let runs: Vec<_> = workspace.runs().into_iter().filter(|run| run["taskKey"] == key).collect();
    let pulls = gitea.pulls().into_iter().filter(|pull| pull["head"]["ref"] == branch).count();
    let ([run], [comment]) = (&runs[..], &gitea.comments(issue)[..]) else {
        panic!("{runs:#?} {:#?}", gitea.comments(issue))
    };
    if run["status"] == "shipped" {
        assert_eq!((pulls, gitea.labels(issue).join(" ")), (1, "in-review nightjar".into()));
    } else {
        assert_eq!((pulls, gitea.labels(issue).join(" ")), (0, "nightjar".into()));
        assert_has!(comment, "No pull request was opened");
    }
    let files = workspace.repo.files(&branch);
    assert_eq!(files.contains(&"edit.txt".into()), workspace.starts() == [key], "{files:?}");
    assert!(!files.contains(&"litter".into()));
    assert_eq!(fs::read_dir(workspace.home().join("worktrees/app")).unwrap().count(), 0);
    wait_until("every process to end", || working_in(&workspace.path("")).is_empty());
}

#[test]
fn a_kill_at_any_step_of_a_success_leaves_one_outcome() {
    assert_has!(
        kill_at_every_step("true").join("\n"),
        "agent",
        "check",
        "git push",
        "/pulls",
        "/comments",
        "DELETE"
    );
}

#[test]
fn a_kill_at_any_step_of_a_failure_leaves_one_outcome() {
    assert_has!(
        kill_at_every_step("exit 1").join("\n"),
        "set-up",
        "agent",
        "git push",
        "/comments",
        "DELETE"
    );
}

#[test]
fn a_ticket_that_has_moved_on_or_an_old_orphan_is_left_alone() {
    for is_old in [false, true] {
        let (gitea, mut workspace) = Gitea::as_tracker();
        gitea.add_label("in-review");
        gitea.open_issue("Job", &["nightjar"]);
        workspace.agent("echo half > half; hold");
        kill_when_held(&workspace);
        if is_old {
            workspace.set_variable("WORKER_ORPHAN_MAX_AGE_HOURS", "0");
        } else {
            gitea.set_labels(1, &["nightjar", "in-review"]);
        }
        let before = gitea.labels(1);
        workspace.work_once();
        workspace.only_run("failed");
        assert_eq!((gitea.labels(1), gitea.comments(1)), (before, vec![]));
        assert_eq!(workspace.git_in_clone(&["show", "feature/1:half"]), "half\n");
    }
}

#[test]
fn a_run_is_not_completed_for_a_ticket_that_has_moved_on() {
    let (gitea, mut workspace) = Gitea::as_tracker();
    gitea.open_issue("Job", &["nightjar"]);
    workspace.configure_repo(json!({"verify": r#"echo $$ > "$MARKS/held"; sleep 1000"#}));
    kill_when_held(&workspace);
    gitea.set_labels(1, &[]);
    workspace.work_once();

    workspace.only_run("failed");
    assert!(gitea.pulls().is_empty() && gitea.comments(1).is_empty());
    assert_eq!(workspace.repo.file("feature/1", "work-1.txt"), "1\n");
}
