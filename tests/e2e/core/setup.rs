//! `worker init` and `doctor`.

use std::{io::Write, panic::catch_unwind, process::Stdio};

use nightjar_tests::{
    Workspace, assert_has,
    doubles::{Double, Service},
    http::Method,
    json,
    process::{built, on_path},
    wait_until,
};

/// Runs `worker init` in a terminal, and answers each question as it comes. Returns the screen.
pub(crate) fn answer_init(workspace: &Workspace, answers: &[(&str, &str)]) -> String {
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
    let shown = || std::fs::read_to_string(&screen).unwrap_or_default();
    for (question, answer) in answers {
        let waited = catch_unwind(|| wait_until(question, || shown().contains(question)));
        assert!(waited.is_ok(), "the terminal shows:\n{}", shown());
        keys.write_all(answer.as_bytes()).unwrap();
    }
    terminal.wait().unwrap();
    shown()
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
    answer_init(
        &workspace,
        &[
            ("folder or address", "\r"),
            ("Where do tickets come from?", "\r"),
            ("must pass first", "true\r"),
            ("What branches are called", " x\r"),
            ("That will not do", "\r"),
            ("Sign off each commit", "y"),
            ("Which does the work?", "\r"),
            ("When may it take tickets?", "j\r"),
            ("closed lid", "n"),
            ("while you are awake", "y"),
            ("Save to", "y"),
            ("Run job now?", "y"),
            ("as a service", "n"),
            ("in this terminal?", "y"),
            ("shipped job", "\u{3}"),
        ],
    );
    assert_has!(
        workspace.settings_text(),
        "verify = [\"true\"]",
        "branch = \"feature/{key}-{title}\"",
        "sign_off = true",
        "Sat-Sun 00:00-24:00",
        "keep_awake = false",
        "ask_questions = true",
        "max_open_pulls = 10"
    );
}

#[test]
fn a_missing_label_is_made_on_each_tracker_that_needs_one() {
    for service in [Service::GitHub, Service::GitLab, Service::Linear] {
        let (_double, mut workspace) = Double::as_tracker(service);
        workspace.be_quiet();
        let _worker = workspace.start_worker();
        let mut settings = workspace.call(Method::GET, "settings", json!({})).1;
        let repo = settings["repos"][0].take();
        let query = repo["trackerInfo"]["queryForLabel"].as_str().unwrap().replace("{}", "fresh");
        let draft =
            json!({"name": "new", "remote": repo["remote"], "verify": [], "taskQuery": query});
        let missing = |plan| {
            let (status, mut findings) = workspace.call(Method::POST, "setup/examine", plan);
            assert_eq!(status, 200, "{findings}");
            findings["missingLabel"].take()
        };
        assert_eq!(missing(json!({"repo": draft})), "fresh", "{query}");
        assert_eq!(missing(json!({"repo": draft, "createLabel": "fresh"})), json!(null));
    }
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
    workspace.repo.git(&["rm", "-rq", "backlog"]);
    workspace.repo.commit(&[("README.md", "No backlog")]);
    workspace.be_new();
    let checkout = workspace.repo.checkout.to_str().unwrap();
    let said = workspace.nightjar(&["worker", "init", "--yes", "--repo", checkout]).ok();
    assert_has!(said, "No ticket will be taken until Claude Code can run");
    assert_has!(said, "\nnightjar backlog init\nnightjar backlog add 'Describe the project");
    assert!(!said.contains("Board"), "{said}");
}
