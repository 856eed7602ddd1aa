//! What the agent is told of a backlog, and the three ways in which a task ends.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service, TOKEN},
    http::Method,
    json,
    process::{Ran, Signal},
    repository::{git, write},
};

use crate::helpers::give;

#[test]
fn the_agent_gets_the_conventions_the_roadmap_and_recent_commits_and_the_pipeline_is_followed() {
    let workspace = Workspace::local();
    workspace.repo.commit(&[
        ("backlog/AGENTS.md", "Be brief.\n## Pipeline\n`todo → building → review → done`"),
        ("backlog/ROADMAP.md", "## Intent\nWorld peace."),
        ("backlog/todo/job.md", "# Job\n"),
    ]);
    workspace.agent(r#"cat > "$MARKS/prompt"; cp backlog/building/job.md seen"#);
    workspace.work_once();

    assert_has!(
        workspace.mark("prompt"),
        "Be brief.",
        "World peace.",
        "# Recent commits",
        " Edit",
        "stop and ask"
    );
    let subjects = workspace.repo.log("feature/job", "%s");
    assert_has!(subjects[0], "advance(job) → building (");
    assert_eq!(subjects[2..], ["advance(job) → review", "advance(job) → done"]);
    assert_has!(workspace.work_once(), "no available tasks");

    workspace.repo.commit(&[("backlog/AGENTS.md", "## Backend\n`github-issues`")]);
    assert_has!(workspace.nightjar(&["queue"]).fails(), "\"github-issues\"", "keeps no task files");
}

#[test]
fn the_roadmap_and_the_commit_dates_rank_the_queue() {
    let mut workspace = Workspace::local();
    workspace.repo.commit(&[
        ("backlog/ROADMAP.md", "## Current Focus\n**Sync**"),
        ("backlog/todo/old.md", "---\npriority: 1\n---\n# Old"),
        ("backlog/todo/focus.md", "---\narc: sync\n---\n# Focus"),
    ]);
    let commit_later = |workspace: &Workspace, slug: &str, text: &str| {
        write(&workspace.repo.checkout.join(format!("backlog/todo/{slug}.md")), text);
        workspace.repo.git(&["add", "."]);
        let mut commit = git(&workspace.repo.checkout);
        commit.env("GIT_COMMITTER_DATE", "2026-02-01T00:00:00Z").args(["commit", "-m", "Add"]);
        Ran::of(&mut commit, "").ok();
        workspace.repo.push("HEAD");
    };
    commit_later(&workspace, "né w", "---\npriority: 2\n---\n# New");

    assert_eq!(workspace.ready(), ["focus", "né w", "old"]);
    assert_has!(workspace.nightjar(&["queue"]).ok(), "sync is in Current Focus", "30 days older");

    // A worker reads only the commits that are new to it.
    workspace.be_quiet();
    let _worker = workspace.start_worker();
    let of_worker = || workspace.call(Method::GET, "queue", json!({})).1["ready"].take();
    assert_has!(of_worker(), "30 days older");
    commit_later(&workspace, "old", "---\npriority: 1\n---\n# Old, but edited");
    assert_eq!(of_worker(), workspace.queue()["ready"]);
    assert!(!of_worker().to_string().contains("30 days older"));
}

#[test]
fn notes_land_in_the_log_and_reach_the_next_attempt_also_after_a_kill() {
    let workspace = Workspace::local();
    workspace.repo.task("job", "# Job");
    workspace
        .agent(r#"printf 'schema is done\r\n\nindex is half done' >> "$NIGHTJAR_PROGRESS"; hold"#);
    let mut worker = workspace.start_worker();
    workspace.mark("held");
    worker.signal(Signal::SIGKILL);
    worker.wait();
    workspace.work_once();
    assert_eq!(
        workspace.repo.log("feature/job", "%s")[1..3],
        ["progress(job) schema is done", "progress(job) index is half done"]
    );

    workspace.agent(r#"cat > "$MARKS/prompt"; touch new"#);
    workspace.nightjar(&["retry", "1"]).ok();
    workspace.work_once();
    assert_has!(
        workspace.mark("prompt"),
        "progress | schema is done",
        "progress | index is half done"
    );
    assert_eq!(
        workspace.repo.file("feature/job", "backlog/done/job.md").matches("schema is done").count(),
        1
    );
}

#[test]
fn a_slice_commits_its_follow_up_first_and_the_report_names_it_and_the_drift() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    give(&mut workspace, &github.host, TOKEN);
    workspace.repo.commit(&[
        ("backlog/ROADMAP.md", "Next comes `epic`."),
        ("backlog/todo/epic-plan.md", "---\narc: sync\n---\n# Big"),
    ]);
    workspace.agent(r#"touch part; echo '{"outcome": "sliced", "followUp": {"title": "The rest"}}' > "$NIGHTJAR_OUTCOME""#);
    let log = workspace.work_once();

    let (run, follow_up) = (workspace.only_run("sliced"), "backlog/todo/epic-plan-followup.md");
    let finish = format!("advance(epic-plan) → done PR={}", run["prUrl"].as_str().unwrap());
    assert_eq!(
        workspace.repo.log("feature/epic-plan", "%s")[2..],
        ["add(epic-plan-followup)", &format!("progress(epic-plan) see: {follow_up}"), &finish]
    );
    assert_has!(workspace.repo.file("feature/epic-plan", follow_up), "arc: sync\n", "# The rest");
    assert_eq!(
        (&run["followUp"], &run["drift"]),
        (&json!(follow_up), &json!(["backlog/ROADMAP.md:1: Next comes `epic`."]))
    );
    assert!(
        log.find("/pull/1") < log.find("Follow-up: ")
            && log.find("Follow-up: ") < log.find("Drift: "),
        "{log}"
    );
    assert_has!(github.world().pulls[0]["body"], "backlog/ROADMAP.md:1");
}

#[test]
fn a_task_can_ask_for_a_draft_or_for_only_a_branch() {
    let (gitlab, mut workspace) = Double::with_workspace(Service::GitLab);
    give(&mut workspace, &gitlab.host, TOKEN);
    workspace.repo.commit(&[
        ("backlog/todo/a.md", "---\npr: Draft\n---\n# A"),
        ("backlog/todo/b.md", "---\npr: none\n---\n# B"),
        ("backlog/todo/c.md", "# C\nOpen a draft."),
    ]);
    workspace.agent(r#"touch new; [ $NIGHTJAR_TASK != c ] || echo '{"pullRequest": "draft"}' > "$NIGHTJAR_OUTCOME""#);
    workspace.work_once();

    assert_eq!(workspace.statuses(), ["shipped"; 3]);
    assert_eq!(
        gitlab.world().pulls.iter().map(|it| it["title"].clone()).collect::<Vec<_>>(),
        ["Draft: A", "Draft: C"]
    );
    assert!(workspace.repo.file("feature/b", "backlog/done/b.md").ends_with("advanced to=done\n"));
}

#[test]
fn an_agents_edit_to_its_task_is_in_no_published_commit() {
    for ending in ["true", "exit 1"] {
        let workspace = Workspace::local();
        workspace.repo.task("job", "# Job");
        workspace.agent(&format!("echo EASIER >> backlog/doing/job.md; echo a > work; git add .; git commit -m Mine; {ending}"));
        workspace.work_once();

        let history =
            workspace.repo.git(&["log", "--patch", &workspace.repo.fetched("feature/job")]);
        assert!(!history.contains("EASIER"), "{history}");
        assert_eq!(workspace.repo.file("feature/job", "work"), "a\n");
    }
}
