//! The tutorial's commands, run as they are written, on a real Gitea and with a real agent.

use nightjar_tests::{
    agents::ScriptedModel,
    assert_has,
    gitea::Gitea,
    http::Method,
    json,
    manual::{Page, root},
    repository::DEFAULT_BRANCH,
};
use regex::Regex;

use crate::core::setup::{answer_init, entry};

const PROJECT: [(&str, &str); 3] = [
    ("package.json", r#"{"scripts": {"lint": "true", "test": "true"}}"#),
    ("package-lock.json", r#"{"lockfileVersion": 3}"#),
    (
        ".gitea/workflows/ci.yml",
        "on: pull_request\njobs: {test: {steps: [{run: npm ci}, {run: npm run lint}, {run: npm test}]}}",
    ),
];

/// Each command of the tutorial, with the lines that it shows below it.
fn steps() -> Vec<(String, Vec<String>)> {
    let page = Page::read(root().join("docs/start/first-pull-request.md"));
    let mut steps: Vec<(String, Vec<String>)> = Vec::new();
    for line in page.blocks.iter().flat_map(|(_, text)| text.lines()) {
        match line.strip_prefix("$ nightjar ") {
            Some(command) => steps.push((command.into(), Vec::new())),
            None => steps.last_mut().unwrap().1.push(line.into()),
        }
    }
    steps
}

/// Without colours, and with one space for any number.
fn plain(text: &str) -> String {
    let text = Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").unwrap().replace_all(text, "");
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn the_tutorial_leads_to_a_merged_pull_request_and_prints_what_it_shows() {
    let (gitea, mut workspace) = Gitea::with_workspace();
    // It has no runner, so a merge would wait for the workflow for ever.
    gitea.call(Method::PATCH, "", json!({"has_actions": false}));
    let model = ScriptedModel::greeting(&workspace);
    model.install_claude(&mut workspace);
    ["bwrap", "node", "npm"].into_iter().for_each(|tool| workspace.install(tool));
    workspace.repo.git(&["rm", "-rq", "backlog"]);
    workspace.repo.commit(&PROJECT);
    workspace.repo.git(&["remote", "add", "origin", &gitea.remote()]);
    workspace.set_variable("NIGHTJAR_TOKEN", gitea.token("write:repository,write:issue,read:user"));
    workspace.be_new();
    let address = gitea.remote().trim_end_matches(".git").to_owned();
    let name = address.rsplit('/').next().unwrap();

    for (command, shown) in steps() {
        let printed = if command == "worker init" {
            let enter =
                ["folder or address", "is set. Is it", "Is this right?"].map(|it| (it, "\r"));
            let screen =
                answer_init(&workspace, &[&enter[..], &[("keep running?", &entry(2))]].concat());
            gitea.open_issue("Add a greeting", &["nightjar"]);
            screen
        } else {
            workspace.nightjar(&Vec::from_iter(command.split(' '))).ok()
        };
        let printed = plain(&printed)
            .replace(&address, "https://git.example.com/acme/app")
            .replace(gitea.host, "git.example.com")
            .replace(name, "app")
            .replace(DEFAULT_BRANCH, "main");
        eprintln!("$ nightjar {command}\n{printed}");
        let mut rest = printed.as_str();
        for piece in shown.iter().flat_map(|line| line.split('…')).map(plain) {
            rest =
                rest.split_once(&piece).unwrap_or_else(|| panic!("`{command}` lacks {piece:?}")).1;
        }
    }
    assert_has!(workspace.repo.file(DEFAULT_BRANCH, "hello.txt"), "hello");
}
