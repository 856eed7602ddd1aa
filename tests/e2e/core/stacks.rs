//! When a ticket starts from its blocker's pull request, and when too many pull requests are open.

use nightjar_tests::{
    assert_has,
    doubles::{Double, Service},
    forge_fixture::ForgeFixture,
    json,
    repository::DEFAULT_BRANCH,
    tracker_fixture::{TrackerFixture, Who::Member},
};

use crate::helpers::{chain, github, kinds};

#[test]
fn the_depth_is_bounded_and_none_turns_stacks_off() {
    let (_github, mut workspace) = github();
    chain(&workspace, &["one", "two", "three"]);
    for (depth, waiting, blocker) in [(0, "two", "one"), (1, "three", "two")] {
        workspace.configure(json!({"pull_requests": {"max_stack_depth": depth}}));
        workspace.work_once();
        assert_eq!(workspace.starts().len(), depth + 1);
        assert_has!(workspace.why_waiting(waiting), blocker);
    }
}

#[test]
fn a_ticket_starts_only_from_a_branch_that_has_the_work_of_all_its_blockers() {
    for has_tracker in [false, true] {
        let (github, mut workspace) = github();
        let jira = Double::start(Service::JiraCloud);
        let (right, top) = if has_tracker {
            jira.serve_tickets_to(&mut workspace);
            let [left, right, top] = ["Left", "Right", "Top"].map(|title| jira.open(Member, title));
            [left, right.clone()].iter().for_each(|blocker| jira.block(&top, blocker));
            (right, top)
        } else {
            workspace.repo.task("left", "# Left");
            workspace.repo.task("right", "# Right");
            workspace.repo.task("top", "# Top\n\nDepends on left, right\n");
            ("right".into(), "top".into())
        };
        workspace.work_once();
        github.merge_pull(1);
        workspace.work_once();
        assert_has!(workspace.why_waiting(&top), right);

        // A person brings the other blocker up to date.
        let (repo, branch) = (&workspace.repo, format!("feature/{right}"));
        repo.git(&["switch", "--detach", &repo.fetched(&branch)]);
        repo.git(&["merge", "--no-edit", &repo.fetched(DEFAULT_BRANCH)]);
        repo.push(&format!("HEAD:refs/heads/{branch}"));
        workspace.work_once();
        assert_eq!(github.world().pulls[2]["base"]["ref"], branch);
        assert!(repo.files(&format!("feature/{top}")).contains(&"work-1.txt".into()));
    }
}

#[test]
fn a_task_that_is_written_or_edited_after_its_blocker_has_shipped_is_stacked_too() {
    let (github, workspace) = github();
    chain(&workspace, &["one", "two"]);
    workspace.nightjar(&["run", "one"]).ok();
    workspace.repo.task("two", "# Do two, and better\n\nDepends on one\n");
    workspace.repo.task("three", "# Do three\n\nDepends on two\n");
    workspace.work_once();
    for pull in 1..=3 {
        github.merge_pull(pull);
        workspace.work_once();
    }

    assert_eq!(workspace.starts(), ["one", "two", "three"]);
    let mut tasks = workspace.repo.files(DEFAULT_BRANCH);
    tasks.retain(|path| path.matches('/').count() == 2 && path.ends_with(".md"));
    assert_eq!(tasks, ["one", "three", "two"].map(|slug| format!("backlog/done/{slug}.md")));
    assert_has!(workspace.repo.file(DEFAULT_BRANCH, "backlog/done/two.md"), "and better");
}

#[test]
fn another_machine_builds_on_a_trackers_ticket_and_follows_it() {
    let (github, mut workspace) = github();
    let linear = Double::start(Service::Linear);
    linear.serve_tickets_to(&mut workspace);
    let teammate = workspace.teammate("other");
    let first = linear.open(Member, "One");
    workspace.work_once();
    let second = linear.open(Member, "Two");
    linear.block(&second, &first);
    teammate.agent("cp work-1.txt copy.txt");
    teammate.work_once();
    assert_eq!(teammate.only_run("shipped")["stackedOn"]["key"], first);

    github.comment_on(1, "member", "Add a note");
    for machine in [&workspace, &teammate] {
        machine.work_once();
    }
    let above = format!("feature/{second}");
    assert!(workspace.repo.files(&above).contains(&"work-2.txt".into()));
    assert_eq!(kinds(&teammate), ["ticket shipped", "restack shipped"]);

    github.merge_pull(1);
    teammate.work_once();
    assert_eq!(github.world().pulls[1]["base"]["ref"], DEFAULT_BRANCH);
    assert_eq!(teammate.starts().len(), 1);
}

#[test]
fn the_agent_settles_a_conflict_with_a_changed_blocker() {
    let (_github, workspace) = github();
    chain(&workspace, &["one", "two"]);
    workspace.work_once();
    workspace.repo.commit_on("feature/one", &[("list.txt", "ONE\n")]);
    workspace.agent(r#"cat list.txt > "$MARKS/seen"; printf 'ONE\ntwo\n' > list.txt"#);
    workspace.work_once();

    assert_has!(workspace.mark("seen"), "<<<<<<<", "ONE");
    assert_eq!(workspace.repo.file("feature/two", "list.txt"), "ONE\ntwo\n");
}

#[test]
fn new_tickets_wait_while_too_many_results_do() {
    let (github, mut workspace) = github();
    workspace.configure(json!({"worker": {"max_concurrency": 3}}));
    workspace.configure_repo(json!({"max_open_pulls": 2}));
    for slug in ["a", "b", "c", "d"] {
        workspace.repo.task(slug, "# Job");
    }
    workspace.work_once();
    assert_eq!(workspace.starts().len(), 2);
    assert_has!(workspace.why_waiting("d"), "2 of Nightjar's results wait for review");

    github.merge_pull(1);
    workspace.work_once();
    assert_eq!(workspace.starts().len(), 3);
}
