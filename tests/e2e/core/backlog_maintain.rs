//! The worker's care of a backlog.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service, TOKEN},
    repository::DEFAULT_BRANCH,
};

use crate::helpers::{OLD_CLAIM, give};

fn chores(workspace: &Workspace) -> Vec<String> {
    workspace.queue()["chores"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["bucket"], it["key"]).replace('"', ""))
        .collect()
}

#[test]
fn fixes_travel_on_one_branch_once_and_the_rest_needs_a_person() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    give(&mut workspace, &github.host, TOKEN);
    workspace.repo.commit(&[
        (
            "backlog/doing/finished.md",
            &format!("# F{OLD_CLAIM}- 2020-01-02T00:00:00Z advanced to=done\n"),
        ),
        ("backlog/doing/limited.md", &format!("---\ntimeout: 6h\n---\n# L{OLD_CLAIM}")),
        ("backlog/doing/slow.md", &format!("# S{OLD_CLAIM}")),
        ("backlog/todo/a.md", "---\ndependencies: [b]\n---\n# A"),
        ("backlog/todo/b.md", "---\ndependencies: [a, typo]\n---\n# B"),
    ]);
    let before = workspace.repo.fetched(DEFAULT_BRANCH);
    assert_eq!(
        chores(&workspace),
        [
            "advancedButNotMoved finished",
            "timedOut limited",
            "timedOut slow",
            "unresolvableDeps b",
            "cycles a"
        ]
    );
    assert_eq!(workspace.repo.branches().len(), 1, "looking changes nothing");
    workspace.work_once();
    workspace.teammate("other").work_once();

    let [branch, _] = &workspace.repo.branches()[..] else { panic!("not one branch") };
    assert_eq!(
        workspace.repo.log(branch, "%s"),
        ["advance(finished) → done", "fail(limited) timeout"]
    );
    assert_eq!((workspace.repo.fetched(DEFAULT_BRANCH), github.world().pulls.len()), (before, 1));
    assert_eq!(
        chores(&workspace),
        [
            "timedOut slow",
            "unresolvableDeps b",
            "cycles a",
            "unmerged finished",
            "unmerged limited"
        ]
    );
    assert_has!(workspace.why_waiting("b"), "a → b → a");

    workspace.repo.push(&format!(":{branch}"));
    workspace.work_once();
    assert_eq!(workspace.repo.branches().len(), 1, "a fix that was turned down stays so");
}

#[test]
fn a_timed_out_task_is_rescued_by_name_with_its_notes() {
    let workspace = Workspace::local();
    let now = chrono::Utc::now().format("%Y-%m-%dT%H:%M:%SZ").to_string();
    workspace.repo.commit(&[
        (
            "backlog/doing/slow.md",
            &format!("# S{OLD_CLAIM}- 2020-01-02T00:00:00Z progress | parser is done\n"),
        ),
        (
            "backlog/doing/busy.md",
            &format!("# B{}", OLD_CLAIM.replace("2020-01-01T00:00:00Z", &now)),
        ),
    ]);
    workspace.agent(r#"cat > "$MARKS/prompt"; touch new"#);
    assert_has!(workspace.nightjar(&["run", "busy"]).fails(), "claimed on gone by dev@elm");
    workspace.nightjar(&["run", "slow"]).ok();

    assert_has!(workspace.mark("prompt"), "parser is done");
    assert_has!(
        workspace.repo.log("feature/slow", "%s")[0],
        "rescue(slow) tester@",
        " @ feature/slow"
    );
    assert_has!(
        workspace.repo.file("feature/slow", "backlog/done/slow.md"),
        "rescued claimer=tester@"
    );
    assert!(chores(&workspace).is_empty());
}

#[test]
fn a_claim_on_a_persons_branch_holds_whatever_its_name_and_their_move_on_the_default_branch_wins() {
    let workspace = Workspace::local();
    workspace.repo.task("job", "# Job");
    workspace.repo.git(&["switch", "--create", "my-idea"]);
    workspace.backlog(&["take", "job"]).ok();
    workspace.repo.push("HEAD");
    assert_has!(workspace.why_waiting("job"), "claimed on my-idea by person@");

    workspace.repo.git(&["switch", DEFAULT_BRANCH]);
    workspace.repo.git(&["rm", "backlog/todo/job.md"]);
    workspace.repo.commit(&[
        ("backlog/done/job.md", "# Job"),
        ("backlog/todo/next.md", "---\ndependencies: job\n---\n# Next"),
    ]);
    assert_eq!(workspace.ready(), ["next"]);
}

#[test]
fn an_older_backlogs_loose_tasks_are_named_and_then_moved() {
    let workspace = Workspace::local();
    let plan = "---\rstatus: pending\r---\r# Ship it\r";
    workspace.repo.commit(&[
        ("backlog/ship-plan.md", plan),
        ("backlog/ideas.md", "# Ideas"),
        ("backlog/done/old-plan.md", "# Old"),
    ]);
    assert_has!(workspace.why_waiting("ship-plan"), "backlog/ship-plan.md", "maintain");
    assert_eq!(chores(&workspace), ["misplaced ship-plan"]);
    assert_has!(workspace.backlog(&["list"]).ok(), "Ship it", "backlog/ship-plan.md");

    // The worker proposes the same move on a branch, and starts nothing.
    workspace.work_once();
    let branch = workspace.repo.branches().into_iter().find(|it| it != DEFAULT_BRANCH).unwrap();
    let plans = workspace.repo.files(&branch).into_iter().filter(|it| it.contains("ship-plan"));
    assert_eq!(plans.collect::<Vec<_>>(), ["backlog/todo/ship-plan.md"]);
    assert_has!(workspace.queue()["chores"], format!("Merge {branch}"));
    assert!(workspace.starts().is_empty());

    assert_has!(workspace.backlog(&["maintain"]).ok(), "move(ship-plan) → todo");
    workspace.repo.push("HEAD");
    assert_eq!((workspace.ready(), chores(&workspace)), (vec!["ship-plan".into()], vec![]));
    assert_eq!(workspace.repo.file(DEFAULT_BRANCH, "backlog/todo/ship-plan.md"), plan);
    assert!(workspace.repo.files(DEFAULT_BRANCH).contains(&"backlog/ideas.md".into()));
}
