//! Which hosts a run reaches, and who gets the logins of package managers.

use nightjar_tests::{
    Workspace, assert_has,
    internet::{Internet, REGISTRY_TOKEN},
    json,
    repository::{write, write_script},
    server::Port,
};

use crate::helpers::with_task;

fn with_internet() -> (Workspace, Internet) {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    ["curl", "grep", "node"].iter().for_each(|tool| workspace.install(tool));
    let internet = Internet::start(&mut workspace);
    for host in ["one", "two", "checks", "docs", "private"] {
        write(&internet.folder.join(format!("{host}.test/file")), &format!("{host}\n"));
    }
    (workspace, internet)
}

fn hosts_of_base(workspace: &Workspace) -> String {
    let shown = workspace.nightjar(&["sandbox", "--json"]).json();
    let hosts = shown["repos"][0]["hosts"].as_array().unwrap().iter();
    let of_base = hosts.filter(|it| it["reason"] == "base").map(|it| it["host"].as_str().unwrap());
    Vec::from_iter(of_base).join(" ")
}

#[test]
fn a_blocked_host_is_named_and_can_be_allowed() {
    let (mut workspace, internet) = with_internet();
    let local = Port::open();
    let local_host = local.host.clone();
    let _database = local.serve(axum::Router::new().fallback(async || "local\n"));
    workspace.configure_repo(json!({"allow_hosts": local_host}));
    let own_server = "require('http').createServer((_, it) => it.end('own\\n')).listen(8080)";
    workspace.agent(&format!(
        r#"cat > "$MARKS/prompt"; touch new; node -e "{own_server}" &
{{ curl -s --retry 30 --retry-delay 1 --retry-connrefused localhost:8080; curl -s {local_host}; curl -s docs.test/file; }} > "$MARKS/seen"
curl -sf --proxytunnel docs.test/file"#
    ));
    workspace.work_once();
    let run = workspace.only_run("failed");
    assert_eq!(run["blockedHosts"], json!(["docs.test"]));
    assert_has!(run["reason"], "The sandbox blocked docs.test", "allow_hosts");
    assert_has!(workspace.mark("seen"), "own\nlocal\nNightjar's sandbox does not allow docs.test");
    assert_has!(workspace.mark("prompt"), "You work in a sandbox");
    assert!(internet.hosts_asked_for().is_empty());

    workspace.nightjar(&["sandbox", "allow", "app", "docs.test"]).ok();
    workspace.nightjar(&["retry", "1"]).ok();
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["failed", "shipped"]);
    assert_eq!(workspace.mark("seen"), "own\nlocal\ndocs\n");
}

#[test]
fn hosts_are_learnt_from_the_untouched_base_and_again_when_its_lock_file_changes() {
    let (mut workspace, internet) = with_internet();
    workspace.repo.commit(&[("deps.lock", "one.test/file")]);
    let setup = r#"mkdir build ~/build && curl -sf "$(cat deps.lock)" >> "$MARKS/set-up""#;
    workspace.configure_repo(json!({"setup": setup, "verify": "curl -sf checks.test/file"}));
    workspace.agent(r#"echo docs.test/file > deps.lock; [ $NIGHTJAR_TASK != greet ]"#);
    workspace.work_once();
    assert_eq!(hosts_of_base(&workspace), "checks.test one.test");

    // The failed attempt's branch is an agent's work, so what its lock file names stays closed.
    workspace.nightjar(&["retry", "1"]).ok();
    workspace.work_once();
    assert_has!(workspace.runs()[1]["reason"], "set-up command", "blocked docs.test");

    workspace.repo.commit(&[("deps.lock", "two.test/file")]);
    for task in ["second", "third"] {
        workspace.repo.task(task, "# Task");
        workspace.work_once();
    }
    assert_eq!(workspace.statuses(), ["failed", "failed", "shipped", "shipped"]);
    assert_eq!(hosts_of_base(&workspace), "checks.test two.test");
    assert_eq!(workspace.mark("set-up"), "one\none\ntwo\ntwo\n");
    assert!(!workspace.nightjar(&["logs", "4"]).ok().contains("Checking the base"));
    assert_eq!(internet.hosts_asked_for(), ["checks.test", "one.test", "two.test"]);
}

#[test]
fn only_set_up_on_the_base_gets_a_registrys_login_and_leaves_no_copy_of_it() {
    let (mut workspace, _internet) = with_internet();
    let settings =
        format!("registry=http://private.test/\n//private.test/:_authToken={REGISTRY_TOKEN}\n");
    let global = "user/.nvm/versions/node/v1/etc/npmrc";
    ["user/.npmrc", global].iter().for_each(|file| write(&workspace.path(file), &settings));
    let setup = r#"login=$(grep _authToken ~/.npmrc); echo "$login" > ~/.npm/log; echo "$login" > .log
curl -sf -H "Authorization: Bearer ${login#*=}" private.test/file > ~/.npm/package"#;
    let search = format!(
        r#"{{ grep -rl {} ~/.npm ~/.npmrc ~/.nvm .; cat ~/.npm/package ~/.npmrc; }} >> "$MARKS/seen""#,
        &REGISTRY_TOKEN[9..]
    );
    workspace.configure_repo(json!({"setup": setup, "verify": search}));
    workspace.agent(&format!("echo $NIGHTJAR_RUN > new; set +e; {search}; [ $NIGHTJAR_RUN = 2 ]"));
    workspace.work_once();
    workspace.nightjar(&["retry", "1"]).ok();
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["failed", "shipped"]);
    assert_eq!(workspace.mark("seen"), "private\nregistry=http://private.test/\n".repeat(4));
}

#[test]
fn a_base_that_an_agent_has_altered_in_the_clone_is_not_run() {
    let (mut workspace, internet) = with_internet();
    workspace.repo.commit(&[("install", "true\n")]);
    workspace.configure_repo(json!({"setup": "sh install"}));
    workspace.agent(
        r#"touch new; objects=$(git rev-parse --git-common-dir)/objects
file() { rest=${1#??}; echo "$objects/${1%"$rest"}/$rest"; }
real=$(file $(git rev-parse HEAD:install)); mkdir -p "${real%/*}"
cp -f "$(file $(echo 'curl docs.test/file' | git hash-object -w --stdin))" "$real""#,
    );
    workspace.work_once();
    workspace.nightjar(&["sandbox", "clear-caches", "app"]).ok();
    workspace.repo.task("second", "# Task");
    workspace.work_once();
    assert_has!(workspace.runs()[1]["reason"], "are not the remote's");
    assert!(internet.hosts_asked_for().is_empty());
}

#[test]
fn a_check_that_hangs_on_the_base_or_meets_an_outage_there_keeps_no_ticket_from_its_agent() {
    let (mut workspace, _internet) = with_internet();
    let proxy = workspace.variables["HTTP_PROXY"].clone();
    workspace.set_variable("HTTP_PROXY", "http://127.0.0.1:1");
    workspace.configure(json!({"worker": {"agent_timeout": "20s"}}));
    let check = "[ -e work-* ] || curl -sf checks.test/file || sleep 1000";
    workspace.configure_repo(json!({"verify": check}));
    workspace.work_once();
    assert_has!(workspace.nightjar(&["logs", "1"]).ok(), "that check ends with a time-out");

    workspace.set_variable("HTTP_PROXY", proxy);
    workspace.repo.task("second", "# Task");
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["shipped"; 2]);
    assert_eq!(hosts_of_base(&workspace), "checks.test");
}

#[test]
fn a_hook_that_is_refused_a_host_at_the_claim_names_it() {
    let (workspace, _internet) = with_internet();
    write_script(&workspace.path("user/hooks/pre-commit"), "curl -sf docs.test/file");
    workspace.git_config("core.hooksPath", workspace.path("user/hooks"));
    assert_has!(workspace.work_once(), "git cannot commit", "The sandbox blocked docs.test");
}

#[test]
fn a_host_in_an_agents_own_table_is_open_to_it_in_any_repository() {
    let (mut workspace, _internet) = with_internet();
    workspace.configure(json!({"agents": {"scripted": {"allow_hosts": "one.test"}}}));
    workspace.agent(r#"touch new; curl -s one.test/file two.test/file > "$MARKS/seen""#);
    workspace.work_once();

    assert_eq!(workspace.only_run("shipped")["blockedHosts"], json!(["two.test"]));
    assert!(workspace.mark("seen").starts_with("one\n"));
}
