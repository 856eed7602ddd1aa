//! What the next start makes of a worker that was killed while it worked on a Gitea issue.

use std::fs;

use nightjar_tests::{
    Workspace, assert_has,
    gitea::Gitea,
    json,
    kills::{self, Kills},
    process::working_in,
    wait_until,
};

use crate::core::crashes::kill_when_held;

/// Returns the step, unless the run has no such step.
fn kill_at(fatal: &str, agent_ends_with: &str) -> Option<String> {
    let (gitea, mut workspace) = Gitea::as_tracker();
    gitea.remove_hook("pre-receive");
    ["in-progress", "in-review"].iter().for_each(|label| gitea.add_label(label));
    let kills = Kills::prepare(&gitea, &mut workspace);
    workspace.agent(&format!(r#"echo edit > edit.txt; step agent; {agent_ends_with}"#));
    workspace.configure_repo(
        json!({"setup": "touch tools; step set-up", "verify": "touch litter; step check"}),
    );

    let issue = gitea.open_issue("Edit", &["nightjar"]);
    let step = kills.work_until(&workspace, fatal)?;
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
    let chief =
        ["git push", "set-up", "agent", "check", "POST*/pulls", "POST*/comments", "DELETE*"];
    kills::at_each_step(&chief, |step| kill_at(step, "true"));
}

#[test]
fn a_kill_at_any_step_of_a_failure_leaves_one_outcome() {
    kills::at_each_step(&["git add", "POST*/comments", "DELETE*"], |step| kill_at(step, "exit 1"));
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
