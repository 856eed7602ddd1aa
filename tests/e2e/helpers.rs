//! Set-up and queries that tests in several folders share.

use nightjar_tests::{
    Value, Workspace,
    doubles::{Double, Service, TOKEN},
    json,
    repository::{DEFAULT_BRANCH, write},
};

pub(crate) fn with_task() -> Workspace {
    let workspace = Workspace::local();
    workspace.repo.task("greet", "# Say hello\n");
    workspace
}

pub(crate) const OLD_CLAIM: &str =
    "\n\n---\n- 2020-01-01T00:00:00Z advanced to=doing claimer=dev@elm branch=gone\n";

/// Each file in `tests/` is a test. It counts its runs, and reports as TAP does.
pub(crate) const TEST_RUNNER: &str = r#"echo run >> "$MARKS/checks"; n=0
for test in tests/*; do n=$((n + 1)); if sh $test; then echo "ok $n - $test"; else echo "not ok $n - $test"; failed=1; fi; done
echo "1..$n"; [ -z "$failed" ]
"#;

/// Has the scripted agent speak as Claude Code does. It may call `result COST` and `limit EPOCH`.
pub(crate) fn speak_as_claude(workspace: &mut Workspace, script: &str) {
    workspace.configure(json!({"agents": {"scripted": {"protocol": "claude"}}}));
    workspace.agent(&format!(
        r#"result() {{ echo '{{"type":"result","subtype":"success","is_error":false,"total_cost_usd":'$1'}}'; }}
limit() {{ echo '{{"type":"rate_limit_event","rate_limit_info":{{"status":"rejected","resetsAt":'$1'}}}}'; exit 1; }}
{script}"#
    ));
    let agent = std::fs::read_to_string(workspace.path("agent")).unwrap();
    write(&workspace.path("agent"), &agent.replace("set -e\n", "set -e\n[ \"$1\" = -p ]\n"));
}

/// Opens pull request 1, and shuts the working hours: rounds must go on without them.
pub(crate) fn ship_job(workspace: &mut Workspace) {
    workspace.repo.task("job", "# Job\n");
    workspace.agent("echo a > a.txt; echo b > b.txt");
    workspace.work_once();
    workspace.be_quiet();
}

pub(crate) fn kinds(workspace: &Workspace) -> Vec<String> {
    workspace
        .runs()
        .iter()
        .map(|run| format!("{} {}", run["kind"], run["status"]).replace('"', ""))
        .collect()
}

pub(crate) fn finding_kinds(run: &Value) -> Vec<String> {
    let findings = run["findings"].as_array().unwrap().iter();
    findings.map(|it| it["kind"].as_str().unwrap().into()).collect()
}

pub(crate) fn github() -> (Double, Workspace) {
    let (github, mut workspace) = Double::with_workspace(Service::GitHub);
    give(&mut workspace, &github.host, TOKEN);
    (github, workspace)
}

/// As on a machine with no keychain.
pub(crate) fn give(workspace: &mut Workspace, host: &str, token: &str) {
    workspace.set_variable("FORGE_TOKEN", token);
    workspace.configure(json!({"tokens": {host: {"env": "FORGE_TOKEN"}}}));
}

/// Adds a channel of `kind` whose address is in the environment, as on a machine with no keychain.
pub(crate) fn alert_channel(workspace: &mut Workspace, kind: &str, address: &str) -> Value {
    let variable = format!("{}_URL", kind.to_uppercase());
    workspace.set_variable(&variable, address);
    json!({"kind": kind, "url_env": variable})
}

/// A part of an agent's script, with which it asks.
pub(crate) const ASK: &str =
    r#"echo '{"outcome": "question", "question": "Red or blue?"}' > "$NIGHTJAR_OUTCOME""#;

/// Tasks of which each depends on the one before it, and an agent that adds a line for each to one file.
pub(crate) fn chain(workspace: &Workspace, slugs: &[&str]) {
    let mut blocker = String::new();
    for slug in slugs {
        let path = workspace.repo.checkout.join(format!("backlog/todo/{slug}.md"));
        write(&path, &format!("# Do {slug}\n\n{blocker}"));
        blocker = format!("Depends on {slug}\n");
    }
    workspace.repo.commit(&[]);
    workspace.agent(r#"echo "$NIGHTJAR_TASK" >> list.txt"#);
}

/// Has `slugs` shipped, each with a file of its own name, and shuts the working hours.
pub(crate) fn ship(workspace: &mut Workspace, slugs: &[&str]) {
    for slug in slugs {
        write(
            &workspace.repo.checkout.join(format!("backlog/todo/{slug}.md")),
            &format!("# Do {slug}\n"),
        );
    }
    workspace.repo.commit(&[]);
    workspace.agent(r#"echo "$NIGHTJAR_TASK" > "$NIGHTJAR_TASK.txt""#);
    workspace.work_once();
    workspace.be_quiet();
}

/// The results of the morning report, in its order.
pub(crate) fn to_review(workspace: &Workspace) -> Vec<Value> {
    workspace.nightjar(&["report", "--json"]).json()["toReview"].as_array().unwrap().clone()
}

/// The names of the text files on the default branch, without their extension.
pub(crate) fn landed(workspace: &Workspace) -> Vec<String> {
    let files = workspace.repo.files(DEFAULT_BRANCH);
    files.iter().filter_map(|it| Some(it.strip_suffix(".txt")?.to_owned())).collect()
}

/// The tickets that have a claim on the remote.
pub(crate) fn claimed_keys(workspace: &Workspace) -> Vec<String> {
    let repo = &workspace.repo;
    let refs = repo.git(&["ls-remote", &repo.address, "refs/nightjar/claims/*"]);
    let key = |line: &str| Some(line.rsplit_once('/')?.1.rsplit_once('-')?.0.to_owned());
    refs.lines().filter_map(key).collect()
}

/// The branches of Nightjar's own clone.
pub(crate) fn local_branches(workspace: &Workspace) -> Vec<String> {
    let names = workspace.git_in_clone(&["branch", "--format=%(refname:short)"]);
    names.lines().map(Into::into).collect()
}
