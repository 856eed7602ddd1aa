//! One pull request for a ticket, whatever goes wrong on the way.

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Fault, Service, TOKEN},
    gitea::Gitea,
    http::Method,
    json,
};

use crate::helpers::give;

fn on_github(fault: Option<Fault>) -> (Double, Workspace) {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    give(&mut workspace, &github.host, TOKEN);
    workspace.repo.task("job", "# Do the job");
    github.world().fault = fault;
    (github, workspace)
}

fn on_gitea() -> (Gitea, Workspace) {
    let (gitea, mut workspace) = Gitea::with_workspace();
    give(&mut workspace, gitea.host, &gitea.token("write:repository"));
    (gitea, workspace)
}

#[test]
fn the_pull_request_says_what_changed_how_it_was_checked_and_what_it_closes() {
    let (github, mut workspace) = on_github(None);
    workspace.configure_repo(json!({"verify": ["test -e new.txt"]}));
    let outcome = json!({"summary": format!("Adds a file, @everyone. {}", "long ".repeat(20_000))});
    workspace.agent(&format!(r#"echo new > new.txt; echo '{outcome}' > "$NIGHTJAR_OUTCOME""#));
    workspace.work_once();
    let (url, pull) =
        (workspace.only_run("shipped")["prUrl"].clone(), github.world().pulls[0].clone());
    assert_has!(
        pull["body"],
        "Adds a file, `@everyone`.",
        "`new.txt` (+1 −0)",
        "`test -e new.txt` passed",
        "task `job`"
    );
    let task = workspace.repo.file("feature/job", "backlog/done/job.md");
    assert_has!(task, format!("advanced to=done | PR={}", url.as_str().unwrap()));
}

#[test]
fn an_outage_is_waited_out_and_is_not_shipped_meanwhile() {
    let (github, workspace) = on_github(Some(Fault::Outage));
    workspace.work_once();
    let run = workspace.only_run("waiting");
    assert_has!(run["reason"], "the pull request is not open", "503");
    assert_eq!(run["prUrl"], json!(null));
    github.world().fault = None;
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!((github.world().pulls.len(), workspace.starts().len()), (1, 1));
}

#[test]
fn a_pull_request_whose_answer_was_lost_is_adopted() {
    let (github, workspace) = on_github(Some(Fault::LostAnswer));
    workspace.work_once();
    let [pull] = &github.world().pulls[..] else { panic!("not one pull request") };
    assert_eq!(workspace.only_run("shipped")["prUrl"], pull["html_url"]);
}

#[test]
fn a_forge_that_keeps_refusing_fails_the_run() {
    let (_github, workspace) = on_github(Some(Fault::Refusal));
    (0..5).for_each(|_| drop(workspace.work_once()));
    assert_has!(workspace.only_run("failed")["reason"], "must be a collaborator");
    assert_eq!(workspace.repo.file("feature/job", "work-1.txt"), "job\n");
}

#[test]
fn a_branch_name_whose_pull_request_has_ended_is_not_used_again() {
    let (github, workspace) = on_github(None);
    github.world().add_pull("feature/job", "closed", &json!({}));
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["branch"], "feature/job-2");
}

#[test]
fn odd_titles_arrive_in_gitea_as_they_are_and_ready_for_review() {
    let (gitea, workspace) = on_gitea();
    let title = r#"-x "quoted" $(reboot) 夜鷹"#;
    workspace.repo.commit(&[
        ("backlog/todo/夜 #1%.md", &format!("# {title}")),
        ("backlog/todo/a.md", "# WIP: a"),
    ]);
    workspace.work_once();
    let pulls = gitea.pulls();
    assert_eq!(pulls[1]["title"], title);
    assert!(pulls.iter().all(|pull| pull["draft"] == false));
}

#[test]
fn large_files_are_pushed_with_the_branch() {
    let (gitea, workspace) = on_gitea();
    workspace.git_config("filter.lfs.process", "git-lfs filter-process");
    workspace.git_config("filter.lfs.required", "true");
    workspace.repo.commit(&[
        (".gitattributes", "*.png filter=lfs -text"),
        ("backlog/todo/logo.md", "# Logo"),
    ]);
    workspace.agent("echo 42 > logo.png");
    workspace.work_once();
    workspace.only_run("shipped");
    assert_has!(workspace.repo.file("feature/logo", "logo.png"), "oid sha256:");
    assert_eq!(gitea.call(Method::GET, "/media/logo.png?ref=feature/logo", json!({})), 42);
}
