//! `worker init` with a real Gitea, agent and keychain.

use nightjar_tests::{
    agents::ScriptedModel, assert_has, desktop::Desktop, gitea::Gitea, repository::DEFAULT_BRANCH,
};

#[test]
fn init_takes_flags_and_saves_nothing_until_the_checks_pass() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    let desktop = Desktop::start(&mut workspace, "tray notifications");
    let model = ScriptedModel::greeting(&workspace);
    model.install_claude(&mut workspace);
    workspace.repo.task("greet", "# Say hello");
    workspace.be_new();
    workspace.install("bwrap");
    let remote = gitea.remote();
    let init = [
        "worker",
        "init",
        "--repo",
        &remote,
        "--name",
        "shop",
        "--hours",
        "always",
        "--token-stdin",
    ];

    let refused = workspace.nightjar_reading(&gitea.token("read:repository"), &init);
    assert_has!(refused.stdout, "✗ Push unattended", "✗ Open pull requests");
    assert_has!(refused.fails(), "nothing was saved");
    assert!(!workspace.home().exists() && desktop.stored_token(&workspace, gitea.host).is_empty());

    let shown = workspace.nightjar_reading(&gitea.token("write:repository"), &init).ok();
    assert_has!(shown, "✓ Push unattended", "Say hello", "✓ Claude Code", "$50 and 50 runs");
    workspace.nightjar(&["doctor"]).ok();
    assert_eq!(workspace.repo.branches(), [DEFAULT_BRANCH]);
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["prUrl"], gitea.pulls()[0]["html_url"]);
}
