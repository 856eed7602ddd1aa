//! Where tokens come from, and where they never go.

use base64::{Engine, prelude::BASE64_STANDARD};
use nightjar_tests::{
    assert_has,
    doubles::{CONTENTS_TOKEN, Double, Service, TOKEN},
    gitea::Gitea,
    json,
    repository::write_script,
};

use crate::{core::unattended_git::assert_held, helpers::give};

#[test]
fn a_command_may_print_the_token() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    workspace.repo.task("job", "# Job");
    write_script(&workspace.path("bin/pass"), &format!("echo {TOKEN}; echo 'login: me'"));
    workspace.configure(json!({"tokens": {&github.host: {"command": ["pass", "show", "forge"]}}}));
    workspace.work_once();
    workspace.only_run("shipped");
}

#[test]
fn the_token_reaches_no_agent_check_hook_argument_list_or_file() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    workspace.repo.task("job", "# Job");
    give(&mut workspace, &github.host, TOKEN);
    workspace.set_variable("GH_TOKEN", TOKEN);
    let snoop = r#"{ env; git config --list; } >> "$MARKS/snooped""#;
    workspace.agent(&format!(r#"{snoop}; cat >> "$MARKS/snooped"; touch new"#));
    workspace.configure_repo(json!({"verify": [snoop]}));
    for hook in ["pre-commit", "pre-push", "reference-transaction"] {
        write_script(&workspace.path("hooks").join(hook), snoop);
    }
    workspace.git_config("core.hooksPath", workspace.path("hooks"));
    workspace.record_git_arguments();

    workspace.work_once();
    workspace.only_run("shipped");
    assert_has!(workspace.mark("arguments"), "push");
    assert_eq!(workspace.files_holding(TOKEN), "");
    assert_eq!(
        workspace.files_holding(&BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}"))),
        ""
    );
}

#[test]
fn a_token_for_another_host_is_not_offered() {
    let (_github, mut workspace) = Double::with_workspace(Service::GitHub);
    workspace.repo.task("job", "# Job");
    give(&mut workspace, "git.example.com", TOKEN);
    assert_held(&workspace, "Nightjar has no token to offer");
}

#[test]
fn a_github_token_that_cannot_open_pull_requests_holds_the_repository() {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    workspace.repo.task("job", "# Job");
    give(&mut workspace, &github.host, CONTENTS_TOKEN);
    assert_held(&workspace, "the token may not open pull requests in acme/app");
}

#[test]
fn a_gitea_token_that_is_wrong_or_read_only_holds_the_repository() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    workspace.repo.task("job", "# Job");
    give(&mut workspace, gitea.host, "0123456789abcdef");
    assert_held(&workspace, "nightjar auth set");
    give(&mut workspace, gitea.host, &gitea.token("read:repository"));
    assert_held(&workspace, "the token may not open pull requests");
}
