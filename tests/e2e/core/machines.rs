//! Several machines on one queue.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service, Trouble},
    json,
    process::{Ran, Running, Signal},
    repository::git,
    tracker_fixture::{TrackerFixture, Who::Member},
    wait_for, wait_until,
};

use crate::helpers::with_task;

fn short_lease(workspace: &mut Workspace) {
    workspace.configure(json!({"worker": {"claim_lease": "4s"}}));
}

fn holding(workspace: &Workspace) -> Running {
    workspace.agent("echo half > half; hold");
    let worker = workspace.start_worker();
    workspace.mark("held");
    worker
}

fn wait_for_expiry(workspace: &Workspace, key: &str) {
    wait_until("the lease to run out", || workspace.ready().contains(&key.into()));
}

/// The subjects of a claim's commits, oldest first.
fn claim_log(workspace: &Workspace) -> String {
    Ran::of(
        git(&workspace.path("remote.git")).args([
            "log",
            "--reverse",
            "--format=%s",
            "--glob=refs/nightjar/claims",
        ]),
        "",
    )
    .ok()
}

#[test]
fn three_workers_do_fifty_tickets_once_each_and_take_over_from_a_fourth() {
    let (linear, mut fourth) = Double::as_tracker(Service::Linear);
    fourth.configure(json!({"defaults": {"poll_interval": 1}, "worker": {"max_runs_per_day": 1000, "max_concurrency": 2}}));
    let team = ["a", "b", "c"].map(|name| fourth.teammate(name));
    let mut keys = vec![linear.open(Member, "Held")];
    short_lease(&mut fourth);
    holding(&fourth).signal(Signal::SIGKILL);
    keys.extend((1..50).map(|_| linear.open(Member, "Job")));

    let _workers = team.each_ref().map(Workspace::start_worker);
    keys.iter().for_each(|key| wait_until(key, || linear.remarks(key).len() == 1));

    let mut started: Vec<_> = team.iter().flat_map(Workspace::starts).collect();
    started.sort();
    keys.sort();
    assert_eq!(started, keys);
    assert!(team.iter().all(|it| !it.starts().is_empty() && it.notices().is_empty()));
    assert_eq!(fourth.repo.branches().len(), 51);
}

#[test]
fn workers_that_race_for_a_backlog_do_each_task_once() {
    let first = Workspace::local();
    let paths: Vec<_> = (0..12).map(|number| format!("backlog/todo/task-{number:02}.md")).collect();
    first.repo.commit(&paths.iter().map(|path| (path.as_str(), "# Job")).collect::<Vec<_>>());
    let team = [first.teammate("a"), first.teammate("b"), first];
    for mut worker in team.each_ref().map(|it| it.start(&["worker", "--once"])) {
        assert!(worker.wait().success() && !worker.log().contains("is held"), "{}", worker.log());
    }

    assert_eq!(team.iter().flat_map(Workspace::statuses).collect::<Vec<_>>(), ["shipped"; 12]);
    assert_eq!(team[2].repo.branches().len(), 13);
}

#[test]
fn a_claim_is_renewed_shown_to_others_and_ends_in_its_outcome() {
    let mut workspace = with_task();
    short_lease(&mut workspace);
    let (other, _worker) = (workspace.teammate("other"), holding(&workspace));
    wait_until("the first lease to be over", || claim_log(&workspace).lines().count() > 5);
    // On a busy machine, a lease this short may run out between a fetch and its reading.
    let shown = wait_for("the claim to be shown", || other.queue()["waiting"].get(0).cloned());
    assert_has!(shown["reason"], "claimed on feature/greet by tester@");
    assert_has!(shown["holder"], "tester@");

    workspace.release();
    workspace.wait_for_run(1, "shipped");
    let log = claim_log(&workspace);
    assert!(log.starts_with("chore: running\n") && log.ends_with("chore: shipped\n"), "{log}");
}

#[test]
fn a_laptop_that_slept_past_its_lease_renews_it_unless_it_was_taken_over() {
    for is_taken_over in [false, true] {
        let mut workspace = with_task();
        short_lease(&mut workspace);
        let (other, worker) = (workspace.teammate("other"), holding(&workspace));
        worker.signal(Signal::SIGSTOP);
        wait_for_expiry(&other, "greet");
        if is_taken_over {
            assert_eq!(
                (other.work_once().contains("shipped"), &other.only_run("shipped")["attempt"]),
                (true, &json!(2))
            );
        }
        workspace.release();
        worker.signal(Signal::SIGCONT);

        if is_taken_over {
            wait_until(
                "the notice",
                || matches!(&workspace.notices()[..], [only] if only.starts_with("app:greet was taken over: ")),
            );
            assert_has!(workspace.wait_for_run(1, "cancelled")["reason"], "other@", "local/run-1");
            assert_eq!(workspace.git_in_clone(&["show", "local/run-1:half"]), "half\n");
        } else {
            workspace.wait_for_run(1, "shipped");
        }
        assert_eq!(workspace.repo.files("feature/greet").contains(&"half".into()), !is_taken_over);
        assert_eq!(workspace.repo.branches().len(), 2);
    }
}

#[test]
fn a_ticket_that_its_query_no_longer_finds_is_taken_over_and_the_loser_says_nothing() {
    let (jira, mut workspace) = Double::as_tracker(Service::JiraDataCenter);
    workspace.configure(json!({"defaults": {"task_query": "status = \"To Do\""}}));
    let (other, key) = (workspace.teammate("other"), jira.open(Member, "Job"));
    short_lease(&mut workspace);
    holding(&workspace).signal(Signal::SIGKILL);
    wait_for_expiry(&other, &key);
    other.work_once();
    workspace.work_once();

    other.only_run("shipped");
    assert_has!(workspace.only_run("cancelled")["reason"], "local/run-1");
    assert_eq!((jira.column(&key), jira.remarks(&key).len()), ("In Review".into(), 1));
}

#[test]
fn claims_can_be_kept_among_the_branches() {
    let mut workspace = with_task();
    workspace.configure_repo(json!({"claim_refs": "refs/heads/claims/"}));
    workspace.work_once();

    assert_has!(workspace.repo.branches().join(" "), "claims/backlog/greet-");
    assert_has!(workspace.teammate("other").why_waiting("greet"), "not merged yet");
}

#[test]
fn a_tracker_that_stalls_after_the_result_lets_nobody_take_over() {
    let (linear, mut workspace) = Double::as_tracker(Service::Linear);
    short_lease(&mut workspace);
    linear.open(Member, "Job");
    let worker = holding(&workspace);
    linear.world().trouble = Some(Trouble::Outage);
    workspace.release();

    worker.wait_for_log("the ticket is not moved");
    assert!(claim_log(&workspace).ends_with("chore: shipped\n"));
}

#[test]
fn another_machine_goes_on_from_a_declined_pull_request() {
    let (github, workspace) = Double::as_tracker(Service::GitHub);
    let (other, key) = (workspace.teammate("other"), github.open(Member, "Job"));
    workspace.work_once();
    github.world().close_pull(1);
    assert_has!(other.why_waiting(&key), "closed unmerged");

    github.say(&key, Member, "Another way, please");
    other.work_once();
    assert_eq!(other.only_run("shipped")["branch"], "feature/1-2");
}

#[test]
fn a_failure_in_another_repository_keeps_the_gate() {
    let (linear, mut workspace) = Double::as_tracker(Service::Linear);
    workspace.add_repo("server", json!({"routes": [{"label": "api"}]}));
    let (other, key) = (workspace.teammate("other"), linear.open(Member, "Job"));
    workspace.agent("exit 1");
    workspace.work_once();
    linear.add_label(&key, "api");
    other.work_once();

    assert!(other.runs().is_empty());
    assert_has!(other.why_waiting(&key), "failed");
}
