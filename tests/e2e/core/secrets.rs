//! Secrets stay out of transcripts, comments and pushed commits.

use nightjar_tests::{Workspace, assert_has, json, repository::write};

use crate::helpers::with_task;

pub(crate) const CANARY: &str = "canary-7f3a9c1e5b2d8046";

fn with_secret() -> Workspace {
    let mut workspace = with_task();
    workspace.set_variable("API_TOKEN", CANARY);
    workspace.configure(json!({"agents": {"scripted": {"pass_env": "API_TOKEN"}}}));
    workspace
}

#[test]
fn the_agent_gets_its_ticket_as_it_was_written() {
    let workspace = with_secret();
    workspace.repo.task("greet", &format!("# Say hello\n\nRemove {CANARY} from the code."));
    workspace.agent(r#"(cat; echo) > "$MARKS/prompt"; touch new"#);
    workspace.work_once();
    assert_has!(workspace.mark("prompt"), &format!("Remove {CANARY} from the code."));
}

#[test]
fn a_secret_a_new_env_file_or_an_absurd_size_stays_on_a_local_branch() {
    for (edit, why) in [
        ("echo $API_TOKEN > bad", "holds a secret (API_TOKEN)"),
        ("echo $API_TOKEN > bad; exit 1", "holds a secret (API_TOKEN)"),
        ("echo $API_TOKEN > bad; git add .; git commit -m Oops; git rm bad", "holds a secret"),
        ("echo me:$API_TOKEN | base64 -w 12 > bad", "holds a secret (API_TOKEN)"),
        ("git commit --allow-empty -m $API_TOKEN", "holds a secret"),
        ("mkdir web; echo A=1 > web/.ENV.local", "adds web/.ENV.local"),
        ("head -c 2M /dev/zero > big", "larger than 1 MiB"),
        ("git lfs track '*.bin'; echo $API_TOKEN > a.bin", "holds a secret"),
        ("git lfs track '*.bin'; head -c 2M /dev/zero > a.bin", "larger than 1 MiB"),
    ] {
        let mut workspace = with_secret();
        ["base64", "head"].iter().for_each(|tool| workspace.install(tool));
        workspace.git_config("filter.lfs.process", "git-lfs filter-process");
        workspace.configure(json!({"worker": {"max_diff_mb": 1}}));
        workspace.agent(&format!("echo good > good; {edit}"));
        workspace.work_once();
        let run = workspace.only_run("failed");
        assert_has!(run["reason"], why, "not pushed", "local/run-1");
        assert_eq!(workspace.git_in_clone(&["show", "local/run-1:good"]), "good\n");

        workspace.agent("touch other");
        workspace.nightjar(&["retry", "1"]).ok();
        workspace.work_once();
        workspace.wait_for_run(2, "shipped");
        let history =
            workspace.repo.git(&["log", "--patch", &workspace.repo.fetched("feature/greet")]);
        assert!(!history.contains(CANARY) && !history.contains("+good"), "{history}");
        assert_eq!(workspace.repo.branches().len(), 2);
    }
}

#[test]
fn what_the_repository_has_already_and_an_example_file_are_no_obstacle() {
    let workspace = with_secret();
    workspace.repo.commit(&[("fixture", CANARY)]);
    workspace.agent("echo >> fixture; echo A= > .env.example");
    workspace.work_once();
    workspace.only_run("shipped");
}

#[test]
fn a_copied_file_is_there_for_the_run_and_is_neither_committed_nor_shown() {
    let mut workspace = with_task();
    workspace.configure_repo(
        json!({"checkout": workspace.repo.checkout, "copy": "web/.env", "verify": "cat web/.env"}),
    );
    assert_has!(workspace.work_once(), "app is held", "web/.env cannot be copied");
    write(
        &workspace.repo.checkout.join("web/.env"),
        &format!("\u{feff}DB_PASSWORD=\"{CANARY}\"\r\n"),
    );
    workspace.work_once();
    workspace.only_run("shipped");
    assert_has!(workspace.nightjar(&["logs", "1"]).ok(), "DB_PASSWORD=\"[secret]\"");
    assert!(!workspace.repo.files("feature/greet").contains(&"web/.env".into()));
    assert_eq!(workspace.files_holding(CANARY), "");
}

#[test]
fn a_copied_file_is_not_pushed_though_the_agent_stops_ignoring_it_or_adds_it() {
    for (edit, status) in
        [("echo > .gitignore", "shipped"), ("git add --force settings.ini", "failed")]
    {
        let mut workspace = with_task();
        workspace.repo.commit(&[(".gitignore", "settings.ini")]);
        write(&workspace.repo.checkout.join("settings.ini"), "a = b");
        workspace
            .configure_repo(json!({"checkout": workspace.repo.checkout, "copy": "settings.ini"}));
        workspace.agent(edit);
        workspace.work_once();

        workspace.only_run(status);
        assert!(!workspace.repo.files("feature/greet").contains(&"settings.ini".into()));
    }
}
