//! A machine that joins a tracker's queue later does no ticket again, even once its claim is gone.

use nightjar_tests::{
    assert_has,
    forge_fixture::ForgeFixture,
    gitea::Gitea,
    json,
    repository::DEFAULT_BRANCH,
    tracker_fixture::{TrackerFixture, Who::Member},
};

use crate::helpers::{claimed_keys, local_branches};

#[test]
fn a_machine_that_joins_later_redoes_nothing_and_keeps_the_gate() {
    let (gitea, workspace) = Gitea::as_tracker();
    let [failed, shipped] = ["Fails", "Ships"].map(|title| gitea.open(Member, title));
    workspace.agent("echo half > half; [ $NIGHTJAR_TASK = 2 ]");
    workspace.work_once();
    gitea.set_labels(2, &["nightjar"]);

    let later = workspace.teammate("later");
    later.agent(r#"cat > "$MARKS/prompt"; touch new"#);
    later.work_once();
    assert_has!(later.why_waiting(&failed), "the run of tester@", "exit code 1");
    assert_has!(later.why_waiting(&shipped), "not merged yet");

    gitea.say(&failed, Member, "Again");
    later.work_once();
    let run = later.only_run("shipped");
    assert_eq!((&run["attempt"], &run["branch"]), (&json!(2), &json!("feature/1")));
    assert_has!(later.mark("prompt"), "Its work is on this branch", "exit code 1");
    assert_has!(workspace.why_waiting(&failed), "not merged yet");
}

#[test]
fn a_squashed_pull_request_is_retired_unless_its_branch_is_still_needed() {
    let (gitea, workspace) = Gitea::as_tracker();
    let other = workspace.teammate("other");
    workspace.agent("touch $NIGHTJAR_TASK.txt");
    for title in ["Merged", "Amended", "Built upon", "Reopened", "Open"] {
        gitea.open(Member, title);
    }
    workspace.work_once();
    (6..10).for_each(|pull| gitea.merge_pull(pull));
    workspace.repo.commit_on("feature/2", &[("afterthought.txt", "")]);
    workspace.repo.commit_on("mine", &[("mine.txt", "")]);
    gitea.open_pull("mine", "feature/3");
    // The first look learns of the merges, and closes the tickets.
    workspace.work_once();
    gitea.edit_issue(4, json!({"state": "open"}));
    gitea.set_labels(4, &[]);

    workspace.work_once();
    assert_eq!(claimed_keys(&workspace), ["3", "4", "5"]);
    let kept = ["feature/2", "feature/3", "feature/4", "feature/5"];
    assert_eq!(workspace.repo.branches(), [&kept[..], &["mine", DEFAULT_BRANCH]].concat());
    assert_eq!(local_branches(&workspace), ["feature/5"]);

    other.work_once();
    assert_eq!((other.runs().len(), workspace.runs().len()), (0, 5));
}
