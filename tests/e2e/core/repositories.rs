//! Several repositories in one workspace.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service},
    json,
    repository::write_script,
    simulation::Simulation,
    tracker_fixture::{TrackerFixture, Who::Member},
    wait_until,
};

#[test]
fn routes_choose_the_repository_and_none_or_several_wait() {
    let (jira, mut workspace) = Double::as_tracker(Service::JiraCloud);
    workspace.configure_repo(json!({"routes": [{"label": "WEB", "project": "app"}]}));
    workspace.add_repo("server", json!({"routes": [{"component": "back end"}]}));
    let [web, api, both, neither] = [(); 4].map(|()| jira.open(Member, "Job"));
    [(&web, "web"), (&api, "api"), (&both, "web"), (&both, "api")]
        .iter()
        .for_each(|(key, label)| jira.add_label(key, label));
    assert_has!(
        workspace.nightjar(&["run", "--dry-run", &api]).ok(),
        "server, because it matches the route component back end"
    );
    workspace.work_once();

    let repos: Vec<_> = workspace
        .runs()
        .iter()
        .map(|run| format!("{}:{}", run["repo"], run["taskKey"]).replace('"', ""))
        .collect();
    assert_eq!(repos, ["app:APP-1", "server:APP-2"]);
    assert_has!(workspace.why_waiting(&both), "several repositories: app, server");
    assert_has!(workspace.why_waiting(&neither), "no repository's routes match");
    assert_eq!(workspace.queue()["waiting"].as_array().unwrap().len(), 4);
    assert_eq!(workspace.queue()["waiting"][0]["title"], "Job");

    assert_has!(workspace.nightjar(&["run", &both]).fails(), "several repositories");
    workspace.nightjar(&["run", &format!("server:{both}")]).ok();
    workspace.add_repo("rest", json!({}));
    assert_eq!(workspace.queue()["ready"][0]["repo"], "rest");
}

#[test]
fn two_queries_that_match_one_ticket_make_it_wait() {
    let (linear, mut workspace) = Double::as_tracker(Service::Linear);
    workspace.configure_repo(json!({"task_query": "web"}));
    workspace.add_repo("server", json!({"task_query": "api"}));
    let [one, both] = [(); 2].map(|()| linear.open(Member, "Job"));
    [(&one, "api"), (&both, "web"), (&both, "api")]
        .iter()
        .for_each(|(key, label)| linear.add_label(key, label));

    assert_has!(workspace.nightjar(&["run", "--dry-run", &one]).ok(), "server, because no other");
    assert_eq!(workspace.ready(), [one]);
    assert_has!(workspace.why_waiting(&both), "several repositories");
}

#[test]
fn a_repository_has_its_own_agent_model_base_and_checks() {
    let mut workspace = Workspace::local();
    write_script(&workspace.path("bin/own"), "touch own");
    workspace.configure(
        json!({"agents": {"own": {"command": ["own"]}, "claude": {"command": ["own"]}}}),
    );
    let other = workspace
        .add_repo("other", json!({"agent": "own", "base_branch": "develop", "verify": "ls own"}));
    assert_has!(workspace.work_once(), "other is held", "no branch develop");
    other.git(&["switch", "--create", "develop"]);
    other.task("job", "# Job");
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["agent"], "own");
    assert_has!(other.files("feature/job").join(" "), "backlog/done/job.md", "own");

    workspace.repo.task("next", "# Next");
    workspace.configure_repo(json!({"agent": "claude", "model": "opus"}));
    assert_has!(workspace.nightjar(&["run", "--dry-run", "next"]).ok(), "claude, with opus");
}

#[test]
fn repositories_share_the_places_and_a_broken_one_stops_no_other() {
    let mut workspace = Workspace::local();
    workspace.configure(json!({"worker": {"max_concurrency": 2}}));
    workspace.add_repo("broken", json!({"remote": workspace.path("missing")}));
    let other = workspace.add_repo("other", json!({}));
    ["a1", "a2", "a3"]
        .iter()
        .for_each(|slug| workspace.repo.task(slug, "---\npriority: 1\n---\n# Slow"));
    ["b1", "b2", "b3"].iter().for_each(|slug| other.task(slug, "# Quick"));
    workspace.agent("touch new; case $NIGHTJAR_TASK in a*) hold; esac");
    let _worker = workspace.start_worker();

    wait_until("five starts", || workspace.runs().len() == 5);
    assert_eq!(
        workspace.runs().iter().map(|run| run["taskKey"].clone()).collect::<Vec<_>>(),
        ["a1", "b1", "b2", "b3", "a2"]
    );
    workspace.release();
    wait_until("all to ship", || workspace.statuses() == ["shipped"; 6]);
}

#[test]
fn like_failures_in_one_repository_hold_it_alone() {
    let mut workspace = Workspace::local();
    workspace.agent("[ $NIGHTJAR_TASK = b ]; touch work");
    let other = workspace.add_repo("other", json!({}));
    ["a1", "a2", "a3", "a4"].iter().for_each(|slug| workspace.repo.task(slug, "# Fails"));
    workspace.work_once();
    other.task("b", "# Ships");
    workspace.work_once();

    assert_eq!(workspace.statuses(), ["failed", "failed", "failed", "shipped"]);
    assert_has!(workspace.queue()["held"][0], "app", "failed in the same way");
}

#[test]
fn a_mistake_about_a_tracker_is_named_with_its_key() {
    for (keys, words) in [
        (json!({"tracker": "trello"}), ["repos[0].tracker:", "\"linear\""]),
        (json!({"tracker": "jira"}), ["tracker_url", "where Jira is"]),
        (
            json!({"tracker": "jira", "tracker_url": "https://acme.atlassian.net"}),
            ["tracker_user", "email"],
        ),
        (json!({"tracker": "github"}), ["tracker_project", "owner/name"]),
        (
            json!({"tracker": "github", "tracker_project": "a/b", "task_query": "label:a crash"}),
            ["task_query", "\"crash\""],
        ),
        (json!({"tracker": "linear", "task_query": "{a: 1}"}), ["task_query", "JSON"]),
        (json!({"trusted": "dev"}), ["trusted", "has no use"]),
        (json!({"model": "opus"}), ["model", "custom agent"]),
    ] {
        let mut workspace = Workspace::local();
        workspace.configure_repo(keys);
        assert_has!(workspace.nightjar(&["schedule"]).fails(), words[0], words[1]);
    }
}

#[test]
fn the_routes_of_a_held_repository_still_hold() {
    let (linear, mut workspace) = Double::as_tracker(Service::Linear);
    workspace.add_repo("server", json!({"task_query": "misspelt", "routes": [{"label": "api"}]}));
    linear.add_label(&linear.open(Member, "Job"), "api");

    assert_has!(workspace.work_once(), "server is held");
    assert!(workspace.runs().is_empty());
}

#[test]
fn a_ticket_that_comes_during_a_long_drain_gets_the_next_turn() {
    let mut workspace = Workspace::local();
    workspace.configure(json!({"defaults": {"poll_interval": 60}}));
    let other = workspace.add_repo("other", json!({}));
    ["a1", "a2"].iter().for_each(|slug| workspace.repo.task(slug, "# Job"));
    workspace.agent("touch new; hold");
    let simulation = Simulation::start(&workspace, "2027-01-04 22:00");
    workspace.mark("held");
    other.task("b", "# Job");
    simulation.jump_to("2027-01-04 22:05");
    workspace.release();

    wait_until("three starts", || workspace.starts().len() == 3);
    assert_eq!(workspace.starts(), ["a1", "b", "a2"]);
}
