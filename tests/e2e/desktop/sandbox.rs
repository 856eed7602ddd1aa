//! The sandbox on a real desktop: what it hides, and how the window and the tray cure a refusal.

use nightjar_tests::{
    assert_has,
    desktop::Desktop,
    json,
    repository::{write, write_script},
    tray::Tray,
    wait_until,
    window::Window,
};

use crate::helpers::with_task;

#[test]
fn logins_and_the_session_bus_stay_hidden_even_if_the_whole_home_is_readable() {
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
    workspace.git_config("http.extraHeader", "Authorization: LEAK");
    workspace.configure(
        json!({"worker": {"sandbox_readable": "~", "sandbox_hidden": ["~/diary", "~/.bashrc"]}}),
    );
    let pry = format!(
        r#"exec >> "$MARKS/seen" 2>/dev/null; set +e; echo tried
shared=$(git rev-parse --git-common-dir)
(cd; cat {} .gitconfig .nightjar/workspace.toml; ls .nightjar/state)
git config --list | while read -r line; do case $line in *LEAK*) echo "$line"; esac; done
dbus-send --bus={bus} --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetId && echo bus
git config core.sshCommand; git config core.sshCommand evil || echo unset
cat "$shared/hooks/pre-push"; echo evil > "$shared/hooks/pre-push"
(echo evil >> .git) && echo .git; true"#,
        secrets.join(" "),
    );
    write_script(&workspace.path("user/hooks/pre-commit"), &pry);
    workspace.git_config("core.hooksPath", workspace.path("user/hooks"));
    workspace.agent(&format!("touch new\n{pry}"));
    workspace.configure_repo(json!({"setup": pry, "verify": pry}));
    workspace.work_once();
    workspace.only_run("shipped");
    assert_eq!(workspace.mark("seen"), "tried\n".repeat(6));
}

#[test]
fn a_blocked_host_is_allowed_from_its_run_and_settings_shows_what_is_allowed_and_why() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    workspace.install("curl");
    write(&workspace.path("user/.npmrc"), "registry=https://npm.test/\n");
    workspace.agent(
        "echo cached > ~/.npm/package; curl -s https://api.test || curl -sS https://docs.test",
    );
    workspace.work_once();
    let _desktop = Desktop::start(&mut workspace, "");
    let window = Window::open(&workspace);
    window.click("app:greet failed: Say hello");
    window.wait_for("Blocked hosts");
    window.double_click("Allow for this repository");
    window.wait_for("Allowed from the next run on");
    window.audit("run-blocked-hosts");
    assert_has!(workspace.settings_text(), r#"allow_hosts = ["api.test"]"#);

    window.click("Settings");
    window.click("Sandbox");
    window.wait_for_all(&[
        "Its caches take",
        "npm.test",
        "in the settings of your package managers",
    ]);
    window.click("Clear caches");
    window.wait_for("Its caches are empty");
    window.fill("Allowed hosts", "localhost");
    window.click("Save");
    window.wait_for("rite the port too");
    window.audit("settings-sandbox");
    window.fill("Allowed hosts", "localhost:5432");
    window.click("Save");
    wait_until("the save", || workspace.settings_text().contains("localhost:5432"));
}

#[test]
fn with_no_sandbox_the_report_and_the_tray_name_the_cure_and_offer_to_run_without() {
    let mut workspace = with_task();
    workspace.configure(json!({"worker": {"sandbox": "auto"}}));
    workspace.set_variable("GTK_THEME", "Adwaita:dark");
    let desktop = Desktop::start(&mut workspace, "");
    let window = Window::open(&workspace);
    window.wait_for("Needs you");
    window.audit("report-no-sandbox");
    window.click("Run without a sandbox");
    assert!(workspace.runs().is_empty());
    window.click("Turn the sandbox off");
    workspace.wait_for_run(1, "shipped");

    workspace.nightjar(&["sandbox", "on"]).ok();
    let tray = Tray::of(&desktop);
    tray.wait_for("There is no sandbox · bubblewrap is not installed");
    tray.click("Run without a sandbox: agents can do whatever you can");
    wait_until("the choice", || workspace.settings_text().contains(r#"sandbox = "off""#));
}
