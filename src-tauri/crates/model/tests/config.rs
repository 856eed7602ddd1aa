//! Reading `workspace.toml`, and what its errors say.

#![cfg(test)]

use std::time::Duration;

use nightjar_model::config::{Config, Protocol, Sandbox};

const FULL: &str = r#"
[workspace]
dashboard_port = 4400

[defaults]
tracker = "backlog"
task_query = ""
poll_interval = 60
agent = "claude"

[worker]
max_concurrency = 1
agent_timeout = "60m"
max_runs_per_day = 50
max_usd_per_run = 10
max_usd_per_day = 50
sandbox = "auto"
"#;

#[test]
fn the_documented_defaults_are_the_defaults() {
    assert_eq!(Config::parse(FULL).unwrap(), Config::default());
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let saved = format!("\u{feff}{}", FULL.replace('\n', "\r\n"));
    assert_eq!(Config::parse(&saved).unwrap(), Config::default());
}

#[test]
fn values_may_be_typed_in_any_letter_case() {
    let config = Config::parse(
        "defaults.agent = ['Codex', 'claude']\n[worker]\nsandbox = ' OFF'\nagent_timeout = '90M'\n\
         schedule.timezone = 'america/new york'\n[[repos]]\nname = 'a'\nremote = 'b'",
    )
    .unwrap();
    assert_eq!(config.worker.sandbox, Sandbox::Off);
    assert_eq!(config.worker.agent_timeout, Duration::from_mins(90));
    assert_eq!(config.worker.schedule.timezone, Some(chrono_tz::America::New_York));
    let protocols: Vec<_> =
        config.agents_for(&config.repos[0]).into_iter().map(|agent| agent.protocol).collect();
    assert_eq!(protocols, [Protocol::Codex, Protocol::Claude]);
}

#[test]
fn a_mistake_is_named_by_line_and_key() {
    const REPO: &str = "[[repos]]\nname = 'a'\nremote = '/a'\n";
    const RUNNER: &str = "[runners.far]\nkind = ' Docker'\n";
    for (text, line, key, says) in [
        (
            "[worker.schedule]\nactive = [\n '01:00-02:00',\n '09:00-09:00',\n]",
            4,
            "worker.schedule.active[1]",
            "starts when it ends",
        ),
        ("[worker.schedule]\n\ntimezone = 'Mars/Base'", 3, "worker.schedule.timezone", "IANA"),
        ("[worker]\nmax_concurency = 2", 2, "worker.max_concurency", "unknown key"),
        ("[worker]\nmax_concurrency = 0", 2, "worker.max_concurrency", "a whole number above 0"),
        ("[worker]\nagent_timeout = 60", 2, "worker.agent_timeout", "such as"),
        ("[worker]\nmax_usd_per_day = nan", 2, "worker.max_usd_per_day", "above 0"),
        ("[worker]\nsandbox = auto", 2, "sandbox", "quoted"),
        ("[worker.schedule]\nactive = ['01:00-02:00'\n", 2, "active", "unclosed"),
        ("[defaults]\npoll_interval = 0", 2, "defaults.poll_interval", "from 1"),
        ("[defaults]\n\ntask_query = 'x'", 3, "defaults.task_query", "blank"),
        ("\n[defaults]\nagent = 'mine'", 3, "defaults.agent", "no agent is called"),
        ("\n[agents.mine]\n", 2, "agents.mine", "needs a command"),
        ("[agents.mine]\ncommand = ['a']\nmodel = 'b'", 3, "agents.mine.model", "its own model"),
        ("\n[[repos]]\nname = 'a'", 2, "repos[0]", "remote"),
        ("[[repos]]\nname = '../a'\nremote = '/a'", 2, "repos[0].name", "letters"),
        (
            &format!("{REPO}[[repos]]\nname = 'A'\nremote = '/b'"),
            5,
            "repos[1].name",
            "two repositories",
        ),
        (&format!("{REPO}forge = 'gitea'"), 3, "repos[0].remote", "forge_url"),
        (&format!("{REPO}caches = ['../x']"), 4, "repos[0].caches", "from the top"),
        (&format!("{REPO}caches = ['**/x']"), 4, "repos[0].caches", "no *"),
        (
            &format!("{REPO}copy = 'web/.env'\ncaches = 'web/'"),
            5,
            "repos[0].caches",
            "would be kept",
        ),
        (&format!("{REPO}runner = 'far'"), 4, "repos[0].runner", "no [runners.far]"),
        (&format!("{REPO}runner = 'far'\ncaches = 'x'\n{RUNNER}"), 5, "repos[0].caches", "runner"),
        ("[runners.far]\nkind = 'lxc'", 2, "runners.far.kind", "kubernetes"),
        (&format!("{RUNNER}image = '--privileged'"), 3, "runners.far.image", "an image's name"),
        (&format!("{RUNNER}user = 0"), 3, "runners.far.user", "above 0"),
        (&format!("{RUNNER}memory_mb = 4"), 1, "runners.far", "in MiB"),
        (&format!("{RUNNER}cpus = nan"), 1, "runners.far", "from 0.01"),
        (&format!("{RUNNER}namespace = 'a'"), 1, "runners.far", "for Kubernetes"),
        ("[runners.far]\nkind = 'kubernetes'\nmax_processes = 9", 1, "runners.far", "podPidsLimit"),
    ] {
        let error = Config::parse(text).unwrap_err();
        assert_eq!((error.line, error.key.as_deref()), (line, Some(key)), "{text}\n{error}");
        assert!(error.message.contains(says), "{text}\n{error}");
    }
}

#[test]
fn a_token_pasted_into_the_file_is_refused_and_not_repeated() {
    for text in [
        "[tokens.'github.com']\nenv = 'ghp_canary'",
        "[tokens.'github.com']\ntoken = 'ghp_canary'",
        "[tokens]\n'github.com' = 'ghp_canary'",
        "[[repos]]\nname = 'a'\nremote = 'https://me:ghp_canary@github.com/a/b'",
    ] {
        let error = Config::parse(text).unwrap_err().to_string();
        assert!(!error.contains("ghp_canary"), "{error}");
    }
}

#[test]
fn an_accent_in_a_name_may_be_a_character_of_its_own() {
    let config = Config::parse("[[repos]]\nname = 'cafe\u{301}'\nremote = '/srv/app'").unwrap();
    assert_eq!(config.repos[0].name.as_str(), "café");
}

#[test]
fn a_stray_line_is_not_blamed_on_the_key_above_it() {
    let error = Config::parse("[worker]\nmax_concurrency = 1\nstray\n").unwrap_err();
    assert_eq!((error.line, error.key), (3, None));
}
