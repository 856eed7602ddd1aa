//! The sandbox hides the secrets of a real desktop.

use std::fs;

use nightjar_tests::{
    desktop::Desktop,
    json,
    repository::{write, write_script},
};

use crate::helpers::with_task;

#[test]
fn set_up_agent_hook_and_check_see_no_secret_and_write_nothing_shared() {
    let mut workspace = with_task();
    let _desktop = Desktop::start(&mut workspace, "tray notifications");
    let bus = workspace.variables["DBUS_SESSION_BUS_ADDRESS"].to_string_lossy().into_owned();
    workspace.allow_sandbox();
    workspace.install("dbus-send");
    let secrets = [
        ".ssh/id_ed25519",
        ".config/gh/hosts.yml",
        ".git-credentials",
        ".netrc",
        ".codex/auth.json",
        "diary",
        ".bashrc",
    ];
    secrets.iter().for_each(|file| {
        write(&workspace.path("user").join(file), "export GH_TOKEN=LEAK-LEAK-LEAK")
    });
    write(&workspace.path("user/.profile"), "mine");
    workspace.git_config("http.extraHeader", "Authorization: LEAK");
    workspace.configure(json!({"worker": {"sandbox_hidden": "~/diary"}}));
    let pry = format!(
        r#"exec >> "$MARKS/seen" 2>/dev/null; set +e; echo tried
shared=$(git rev-parse --git-common-dir)
(cd; cat {} .gitconfig .nightjar/workspace.toml; ls .nightjar/state)
git config --list | while read -r line; do case $line in *LEAK*) echo "$line"; esac; done
dbus-send --bus={bus} --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetId && echo bus
git config core.sshCommand; git config core.sshCommand evil || echo unset
        cat "$shared/hooks/pre-push"; echo evil > "$shared/hooks/pre-push"
        for file in .git ~/.profile; do (echo evil >> "$file") && echo "$file"; done
        echo cached > ~/.cache/kept"#,
        secrets.join(" "),
    );
    write_script(&workspace.path("user/hooks/pre-commit"), &pry);
    workspace.git_config("core.hooksPath", workspace.path("user/hooks"));
    workspace.agent(&format!("touch new\n{pry}"));
    workspace.configure_repo(json!({"setup": pry, "verify": pry}));
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!(workspace.mark("seen"), "tried\n".repeat(5));
    assert_eq!(fs::read_to_string(workspace.path("user/.cache/kept")).unwrap(), "cached\n");
}
