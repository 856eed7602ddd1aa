//! `worker init` and `doctor`.

use std::{io::Write, process::Stdio};

use nightjar_tests::{
    Workspace,
    agents::{ScriptedModel, codex},
    assert_has,
    desktop::Desktop,
    gitea::Gitea,
    json,
    process::{built, on_path},
    repository::{DEFAULT_BRANCH, write_script},
    wait_until,
};

#[test]
fn init_takes_flags_and_saves_nothing_until_the_checks_pass() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    let desktop = Desktop::start(&mut workspace, "tray notifications");
    let model = ScriptedModel::greeting(&workspace);
    model.install_claude(&mut workspace);
    workspace.repo.task("greet", "# Say hello");
    workspace.be_new();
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

#[test]
fn init_asks_in_a_terminal_and_ends_with_a_run() {
    let workspace = Workspace::local();
    workspace.repo.task("job", "# Job");
    let settings = workspace
        .settings_text()
        .replace("[[repos]]", "")
        .replace("name = \"app\"", "")
        .replace("pass_env =", "# ")
        .replace("remote =", "# ");
    std::fs::write(workspace.settings_file(), settings).unwrap();
    let screen = workspace.path("screen");
    let mut script = workspace.command(on_path("script"));
    script
        .args(["--quiet", "--flush", "--command", &format!("{:?} worker init", built("nightjar"))])
        .arg(&screen);
    script
        .env("TERM", "xterm")
        .current_dir(&workspace.repo.checkout)
        .stdin(Stdio::piped())
        .stdout(Stdio::null());
    let mut terminal = script.spawn().unwrap();
    let mut keys = terminal.stdin.take().unwrap();
    for (question, answer) in [
        ("folder or address", "\r"),
        ("Where do tickets come from?", "\r"),
        ("must pass first", "true\r"),
        ("Which does the work?", "\r"),
        ("When may it take tickets?", "j\r"),
        ("closed lid", "n"),
        ("Save to", "y"),
        ("Run job now?", "y"),
        ("as a service", "n"),
        ("in this terminal?", "y"),
        ("Run 1 shipped", "\u{3}"),
    ] {
        wait_until(question, || {
            std::fs::read_to_string(&screen).unwrap_or_default().contains(question)
        });
        keys.write_all(answer.as_bytes()).unwrap();
    }
    terminal.wait().unwrap();
    assert_has!(
        workspace.settings_text(),
        "verify = [\"true\"]",
        "Sat-Sun 00:00-24:00",
        "keep_awake = false"
    );
}

#[test]
fn the_doctor_gives_each_fault_its_remedy() {
    let mut workspace = Workspace::local();
    workspace.configure(json!({"defaults": {"agent": "codex"}}));
    write_script(&workspace.path("hooks/pre-commit"), "echo 'no tty' >&2; exit 1");
    workspace.git_config("core.hooksPath", workspace.path("hooks"));
    let doctor = workspace.nightjar(&["doctor"]);
    assert_has!(
        doctor.stdout,
        "npm install -g @openai/codex",
        "✗ Commit unattended",
        "Check your commit hooks"
    );
    assert_has!(doctor.fails(), "2 of the checks failed");

    write_script(&workspace.path("hooks/pre-commit"), "true");
    workspace.configure(json!({"agents": {"codex": {"command": [codex()]}}}));
    let agent = &workspace.nightjar(&["doctor", "--json"]).json()["sections"][0]["checks"][1];
    assert_eq!(agent["verdict"], "warn");
    assert_has!(agent["detail"], "codex login");
}

#[test]
fn a_support_bundle_holds_no_secret_and_no_ticket_text() {
    let mut workspace = Workspace::local();
    workspace.set_variable("API_KEY", "canary-key-0123456789");
    workspace.configure_repo(
        json!({"pass_env": ["MARKS", "API_KEY"], "setup": ["PASSWORD=canary true"]}),
    );
    workspace.configure(json!({"automations": [{"id": "canary", "interval": "1d", "enabled": false, "prompt": "Canary"}]}));
    workspace.repo.task("canary-task", "# Canary title\n\nCanary text");
    workspace.agent(r#"cat; echo "$API_KEY canary" >&2; exit 3"#);
    workspace.work_once();
    assert_has!(workspace.only_run("failed")["reason"], "canary");
    workspace.nightjar(&["doctor", "--report"]).ok();

    let text = std::fs::read_to_string(workspace.path("user/nightjar-report.json")).unwrap();
    assert!(!text.to_lowercase().contains("canary"), "{text}");
    assert_has!(
        text,
        "git version",
        "Push unattended",
        r#""interval": "1d""#,
        r#""status": "failed""#,
        "~/.nightjar"
    );
}

#[test]
fn a_support_bundle_is_written_for_broken_settings_and_a_damaged_database() {
    let workspace = Workspace::local();
    workspace.work_once();
    for (file, text, expected) in [
        ("workspace.toml", "[tokens.'https://u:canary@host']\ncanary = 1", "Settings"),
        ("state/nightjar.db", "Not a database, and long enough to tell", "database is damaged"),
    ] {
        std::fs::write(workspace.home().join(file), text).unwrap();
        workspace.nightjar(&["doctor", "--report"]).fails();
        let report = std::fs::read_to_string(workspace.path("user/nightjar-report.json")).unwrap();
        assert!(report.contains(expected) && !report.contains("canary"), "{report}");
    }
}

#[test]
fn init_says_when_no_agent_is_there_to_do_the_work() {
    let workspace = Workspace::local();
    workspace.repo.task("greet", "# Say hello");
    workspace.be_new();
    let checkout = workspace.repo.checkout.to_str().unwrap();
    let said = workspace.nightjar(&["worker", "init", "--yes", "--repo", checkout]).ok();
    assert_has!(said, "No ticket will be taken until Claude Code can run");
}
