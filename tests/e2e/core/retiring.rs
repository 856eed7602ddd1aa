//! Claims and branches go once their tickets are done, and nothing else does.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service},
    json,
    process::Signal,
    repository::DEFAULT_BRANCH,
    simulation::Simulation,
    tracker_fixture::{TrackerFixture, Who::Member},
    wait_until,
};

use crate::helpers::{claimed_keys, local_branches, with_task};

#[test]
fn a_merged_task_leaves_no_claim_and_no_branch_and_is_not_done_again() {
    let workspace = Workspace::local();
    let other = workspace.teammate("other");
    ["amended", "merged", "open"].iter().for_each(|slug| workspace.repo.task(slug, "# Job\n"));
    workspace.agent("touch $NIGHTJAR_TASK.txt");
    workspace.work_once();
    workspace.repo.merge("feature/merged");
    workspace.repo.merge("feature/amended");
    workspace.repo.commit_on("feature/amended", &[("afterthought.txt", "")]);

    other.work_once();
    assert_eq!(claimed_keys(&workspace), ["amended", "merged", "open"], "they are not its own");
    workspace.work_once();
    assert_eq!(claimed_keys(&workspace), ["amended", "open"]);
    assert_eq!(workspace.repo.branches(), ["feature/amended", "feature/open", DEFAULT_BRANCH]);
    assert_eq!(local_branches(&workspace), ["feature/amended", "feature/open"]);

    let newcomer = workspace.teammate("newcomer");
    [&other, &newcomer].iter().for_each(|it| drop(it.nightjar(&["run", "merged"]).fails()));
    other.work_once();
    assert!(other.runs().is_empty() && newcomer.runs().is_empty());
    assert_has!(workspace.nightjar(&["diff", "2"]).ok(), "merged.txt");
}

#[test]
fn a_remote_that_keeps_its_branches_still_loses_the_claims() {
    let workspace = with_task();
    workspace.work_once();
    workspace.repo.merge("feature/greet");
    let remote = format!("--git-dir={}", workspace.path("remote.git").display());
    workspace.repo.git(&[&remote, "config", "receive.denyDeletes", "true"]);

    assert_has!(workspace.work_once(), "does not let every merged branch be removed");
    assert_eq!((claimed_keys(&workspace).len(), workspace.repo.branches().len()), (0, 2));
}

#[test]
fn a_failure_keeps_its_claim_until_a_week_after_it_and_its_work_for_ever() {
    let (linear, workspace) = Double::as_tracker(Service::Linear);
    let [closed, open] = ["Closed", "Open"].map(|title| linear.open(Member, title));
    workspace.agent("echo half > half.txt; exit $((${NIGHTJAR_TASK#*-} + 1))");
    let worker = Simulation::start(&workspace, "2027-01-04 22:00");
    workspace.wait_for_run(2, "failed");
    worker.finish_work();
    let branches = (workspace.repo.branches(), local_branches(&workspace));
    linear.close(&closed);

    worker.jump_to("2027-01-10 22:00");
    assert_eq!(claimed_keys(&workspace).len(), 2);
    worker.jump_to("2027-01-12 22:00");
    wait_until("the claim to go", || claimed_keys(&workspace) == [open.as_str()]);
    assert_eq!(workspace.repo.branches(), branches.0);
    assert_has!(branches.0.join(" "), &closed);
}

#[test]
fn a_laptop_that_wakes_after_its_task_was_finished_and_retired_delivers_nothing() {
    let mut workspace = with_task();
    workspace.configure(json!({"worker": {"claim_lease": "4s"}}));
    let other = workspace.teammate("other");
    workspace.agent("echo half > half; hold");
    let worker = workspace.start_worker();
    workspace.mark("held");
    worker.signal(Signal::SIGSTOP);
    wait_until("the lease to run out", || other.ready() == ["greet"]);
    other.work_once();
    workspace.repo.merge("feature/greet");
    other.work_once();
    assert_eq!(claimed_keys(&workspace), [""; 0]);

    workspace.release();
    worker.signal(Signal::SIGCONT);
    workspace.wait_for_run(1, "cancelled");
    wait_until("its work to be kept", || {
        local_branches(&workspace).contains(&"local/run-1".into())
    });
    assert_eq!(workspace.repo.branches(), [DEFAULT_BRANCH]);
    assert_eq!(claimed_keys(&workspace), [""; 0]);
}
