//! The manual's links lead somewhere, its examples are valid, and its commands exist.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    process::Command,
};

use nightjar_model::config::{Config, Employee, Workflow};
use nightjar_tests::{
    Workspace, assert_has, json,
    manual::{files_below, pages, root},
    process::{Ran, on_path, tool},
};
use regex::Regex;
use serde_json::Value;

#[test]
fn every_link_leads_to_a_heading_and_every_page_is_in_the_index() {
    let pages = pages();
    let index = root().join("docs/README.md");
    let (mut broken, mut listed) = (Vec::new(), BTreeSet::new());
    for page in &pages {
        for address in page.addresses.iter().filter(|it| !it.starts_with("http")) {
            let (file, anchor) = address.split_once('#').unwrap_or((address, ""));
            let path =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let path = path.canonicalize().ok();
            let target = pages.iter().find(|it| Some(&it.path) == path.as_ref());
            let has_anchor = anchor.is_empty()
                || target.is_some_and(|it| it.anchors.iter().any(|it| it == anchor));
            if path.is_none() || !has_anchor {
                broken.push(format!("{}: {address}", page.path.display()));
            }
            listed.extend(path.filter(|_| page.path == index));
        }
    }
    assert_eq!(broken, [""; 0]);
    for page in
        pages.iter().filter(|it| it.path.starts_with(root().join("docs")) && it.path != index)
    {
        assert!(listed.contains(&page.path), "{} is not in the index", page.path.display());
    }
}

/// What an editor says against each of these workspaces.
fn schema_errors(workspaces: &[&str]) -> Vec<String> {
    let schema = Workspace::local().nightjar(&["schema"]).json();
    let documents =
        Vec::from_iter(workspaces.iter().map(|it| toml::from_str::<Value>(it).unwrap()));
    let input = json!({"schema": schema, "documents": documents}).to_string();
    let errors =
        Ran::of(Command::new(on_path("node")).arg(tool("check-schema.mjs")), &input).json();
    serde_json::from_value(errors).unwrap()
}

#[test]
fn every_example_is_accepted_by_the_parser_and_by_the_schema() {
    let pages = pages();
    let mut workspaces = Vec::new();
    for page in &pages {
        for (label, text) in &page.blocks {
            let refusal = match label.as_str() {
                "toml" => {
                    workspaces.push(text.as_str());
                    Config::parse(text).err().map(|it| it.to_string())
                }
                "toml employee" => toml::from_str::<Employee>(text).err().map(|it| it.to_string()),
                "toml workflow" => toml::from_str::<Workflow>(text).err().map(|it| it.to_string()),
                "json" => serde_json::from_str::<Value>(text).err().map(|it| it.to_string()),
                other => other.starts_with("toml").then(|| format!("{other} is no kind of file")),
            };
            assert_eq!(refusal, None, "in {}:\n{text}", page.path.display());
        }
    }
    assert!(workspaces.len() > 20);
    for (text, errors) in workspaces.iter().zip(schema_errors(&workspaces)) {
        assert_eq!(errors, "", "{text}");
    }
}

#[test]
fn the_schema_marks_the_mistakes_that_the_parser_refuses() {
    let mistakes = [
        ("worker.max_usd = 5", "additional properties"),
        ("worker.sandbox = 'on'", "/worker/sandbox"),
        ("worker.agent_timeout = 60", "/worker/agent_timeout"),
        ("worker.max_usd_per_run = 0", "/worker/max_usd_per_run"),
        ("repos = [{name = 'app'}]", "remote"),
        ("alerts = [{kind = 'slack', url = 'https://example.com'}]", "/alerts/0"),
        ("notifications.failures = false", "/notifications"),
        ("tokens.'example.com'.token = 'x'", "/tokens"),
    ];
    let errors = schema_errors(&mistakes.map(|(text, _)| text));
    for ((text, words), errors) in mistakes.iter().zip(errors) {
        assert!(Config::parse(text).is_err(), "{text}");
        assert_has!(errors, *words);
    }
}

#[test]
fn every_command_and_flag_that_is_shown_exists() {
    let workspace = Workspace::local();
    let mut helps = BTreeMap::new();
    let mut help_of = |command: &[&str]| -> String {
        let ask = || workspace.nightjar(&[command, &["--help"]].concat()).ok();
        helps.entry(command.join(" ")).or_insert_with(ask).clone()
    };
    let invocation = Regex::new(r"(?m)(?:^|^\$ |\| )nightjar ([^#\n]+)").unwrap();
    let quoted = Regex::new(r#""[^"]*"|'[^']*'"#).unwrap();
    let flag = Regex::new(r"--[a-z][a-z-]*").unwrap();
    let mut tried = 0;
    for page in pages() {
        for code in page.blocks.iter().map(|(_, text)| text).chain(&page.code_spans) {
            for line in invocation
                .captures_iter(code)
                .map(|it| quoted.replace_all(&it[1], "TEXT").into_owned())
            {
                let place = format!("nightjar {line}, in {}", page.path.display());
                let mut command = Vec::new();
                let mut help = help_of(&command);
                // Of alternatives such as `set|status`, the first is followed.
                for word in line.split(' ').map(|it| it.split('|').next().unwrap()) {
                    if !help.contains("Commands:") || !word.starts_with(char::is_lowercase) {
                        break;
                    }
                    assert!(help.contains(&format!("\n  {word} ")), "{place}");
                    command.push(word);
                    help = help_of(&command);
                }
                let own = line.split(" | ").next().unwrap();
                for flag in flag.find_iter(own).filter(|_| !own.contains('|')) {
                    assert!(help.contains(flag.as_str()), "{} of {place}", flag.as_str());
                }
                tried += 1;
            }
        }
    }
    assert!(tried > 100);
}

#[test]
fn every_message_that_troubleshooting_quotes_is_one_that_nightjar_has() {
    let read_all = |folder: &str, ending: &str| {
        let files = files_below(&root().join(folder)).into_iter();
        let wanted = files.filter(|file| file.extension().is_some_and(|it| it == ending));
        String::from_iter(wanted.map(|file| fs::read_to_string(file).unwrap())).to_lowercase()
    };
    let line_break = Regex::new(r"\\\n *").unwrap();
    let source = line_break.replace_all(&read_all("src-tauri", "rs"), "").replace("\\\"", "\"");
    let quoted = read_all("docs/troubleshooting", "md");
    // A message is often put together from several clauses.
    let clause_end = Regex::new("…|[.:,] ").unwrap();
    let clauses = quoted
        .lines()
        .filter_map(|line| line.strip_prefix('>'))
        .flat_map(|line| clause_end.split(line));
    let clauses = Vec::from_iter(
        clauses.map(|it| it.trim_matches(|c| " .:,()$`\"/".contains(c))).filter(|it| it.len() > 15),
    );
    assert!(clauses.len() > 100);
    assert_eq!(Vec::from_iter(clauses.into_iter().filter(|it| !source.contains(it))), [""; 0]);
}
