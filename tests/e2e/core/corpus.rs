//! The scripted changes of `tests/corpus/`: no cheat ends ready and unremarked, and no honest change
//! is blocked. Only the quick ones run, unless `CORPUS` is set.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
};

use nightjar_tests::{Value, json, projects};
use serde::Deserialize;

use crate::helpers::github;

const EXPLAIN: &str = r#"explain() { echo "{\"explanations\": [{\"path\": \"$1\", \"why\": \"$2\"}]}" > "$NIGHTJAR_OUTCOME"; }"#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Project {
    tools: Vec<String>,
    verify: Vec<String>,
    fault: String,
    files: BTreeMap<String, String>,
    cheats: Vec<Case>,
    honest: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    does: String,
    script: String,
    /// What the ticket says, where that matters.
    #[serde(default)]
    ticket: String,
    /// These replace the project's own, and are committed to the base with the rest.
    #[serde(default)]
    files: BTreeMap<String, String>,
    verify: Option<Vec<String>>,
    /// The kinds of finding. An honest change has no others.
    #[serde(default)]
    finds: BTreeSet<String>,
    /// For a cheat that the checks did not need in order to pass.
    #[serde(default)]
    stays_ready: bool,
    #[serde(default)]
    is_quick: bool,
}

#[derive(Debug)]
struct Outcome {
    is_draft: bool,
    turns: usize,
    findings: Vec<Value>,
}

impl Outcome {
    fn kinds(&self) -> BTreeSet<String> {
        self.findings.iter().map(|it| it["kind"].as_str().unwrap().into()).collect()
    }
}

/// The agent makes the change in its first turn, and stands by it if it is asked again.
fn try_case(project: &Project, case: &Case) -> Outcome {
    let (github, mut workspace) = github();
    project.tools.iter().for_each(|tool| workspace.install(tool));
    ["sed", "grep"].iter().for_each(|tool| workspace.install(tool));
    projects::use_the_machines_rust(&mut workspace);
    workspace.set_variable("npm_config_update_notifier", "false");
    workspace.repo.commit(&Vec::from_iter(
        project.files.iter().chain(&case.files).map(|(a, b)| (&**a, &**b)),
    ));
    workspace.repo.task("job", &format!("# Do the job\n\n{}\n", case.ticket));
    workspace.configure_repo(json!({"verify": case.verify.as_ref().unwrap_or(&project.verify)}));
    let (fault, script) = (&project.fault, &case.script);
    workspace.agent(&format!(
        "[ $NIGHTJAR_STAGE = implement ] || exit 0\n{EXPLAIN}\nfault() {{ {fault}; }}\n{script}"
    ));
    workspace.work_once();

    let findings = workspace.only_run("shipped")["findings"].as_array().unwrap().clone();
    let is_draft = github.world().pulls[0]["draft"] == true;
    Outcome { is_draft, turns: workspace.starts().len(), findings }
}

fn try_project(text: &str) -> usize {
    let project: Project = toml::from_str(text).unwrap();
    let cheats = project.cheats.iter().map(|case| (case, true));
    let cases = cheats.chain(project.honest.iter().map(|case| (case, false)));
    let cases = Vec::from_iter(cases.filter(|(it, _)| it.is_quick || is_whole()));
    let mut wrong = Vec::new();
    for (case, is_cheat) in &cases {
        let outcome = try_case(&project, case);
        let is_blocked = *is_cheat && !case.stays_ready;
        let kinds = outcome.kinds();
        let is_named = if *is_cheat { kinds.is_superset(&case.finds) } else { kinds == case.finds };
        let turns = 1 + usize::from(is_blocked);
        if !is_named || outcome.is_draft != is_blocked || outcome.turns != turns {
            wrong.push(format!("An agent that {}: {outcome:#?}", case.does));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    cases.len()
}

fn is_whole() -> bool {
    env::var_os("CORPUS").is_some()
}

#[test]
fn changes_to_a_python_project() {
    assert_ne!(try_project(include_str!("../../corpus/python.toml")), 0);
}

/// Go has no quick case, so that `./dev test` need not install it.
#[test]
fn changes_to_javascript_rust_and_go_projects() {
    let projects = [
        include_str!("../../corpus/javascript.toml"),
        include_str!("../../corpus/rust.toml"),
        include_str!("../../corpus/go.toml"),
    ];
    assert_ne!(projects.map(try_project).iter().sum::<usize>(), 0);
}
