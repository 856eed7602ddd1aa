//! Git reaches a real SSH server without asking a person anything.

use nightjar_tests::{gitea::Gitea, json};

use crate::core::unattended_git::{assert_held, make_key};

#[test]
fn ssh_uses_the_users_own_set_up_and_never_asks() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    workspace.repo.task("job", "# Job");
    crate::helpers::give(&mut workspace, gitea.host, &gitea.token("write:repository"));
    workspace.configure_repo(
        json!({"remote": gitea.ssh_remote(), "forge_url": format!("http://{}", gitea.host)}),
    );
    // ssh finds ~ in the password file, so it is pointed at the throwaway one.
    let ssh_with = |option: &str| {
        let own = r#"ssh -F none -i "$HOME/key" -o IdentitiesOnly=yes -o "UserKnownHostsFile=\"$HOME/known\"""#;
        workspace.git_config("core.sshCommand", format!("{own} -o {option}"));
    };
    let public_key = make_key(&workspace, "");

    ssh_with("StrictHostKeyChecking=ask");
    assert_held(&workspace, "does not trust the server's host key");
    ssh_with("StrictHostKeyChecking=accept-new");
    assert_held(&workspace, "accepts none of your SSH keys");
    gitea.allow_ssh_key(&public_key);
    workspace.work_once();
    assert_eq!(workspace.only_run("shipped")["prUrl"], gitea.pulls()[0]["html_url"]);
}
