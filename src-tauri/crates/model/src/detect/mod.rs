//! Working out how a project is set up and checked, from its package files and its CI files.

mod ci;
mod purpose;
mod tools;

use std::collections::{BTreeMap, BTreeSet};

use ci::CiCommand;
use purpose::Purpose;

/// Of tests, and again of other checks, so that linters cannot crowd the tests out. Every ticket
/// pays for each of them.
const MAX_OF_A_KIND: usize = 6;

/// The text of each file that `is_read`, by its path.
pub type Texts = BTreeMap<String, String>;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct LikelyCommands {
    /// They install dependencies before the agent starts, because a worktree has none.
    pub setup: Vec<String>,
    /// In the order in which the project's CI runs them.
    pub checks: Vec<String>,
    /// The first of the checks that runs tests.
    pub tests: Option<String>,
    /// The folders that set-up fills, and that are worth keeping for the next run.
    pub caches: Vec<String>,
    /// The CI files that commands were taken from.
    pub ci_files: Vec<String>,
}

/// Whether `likely_commands` needs the text of the file at `path`.
pub fn is_read(path: &str) -> bool {
    tools::READ_FILES.contains(&path) || ci::is_ci_file(path)
}

/// `has` says whether the repository has a file at a path.
pub fn likely_commands(has: impl Fn(&str) -> bool, texts: &Texts) -> LikelyCommands {
    let usual = tools::usual_commands(&has, texts);
    let from_ci = distinct(ci::commands(&has, texts));
    let has_pip = |folder: &str| {
        from_ci.iter().any(|(it, purpose)| it.folder == folder && *purpose == Purpose::PipInstall)
    };

    // At the top, the lock file tells the installer better than CI does. Only CI knows what pip is to install.
    let installs = usual.installs.iter().filter(|it| !has_pip("") || **it != tools::PIP_INSTALL);
    let mut setup = Vec::from_iter(installs.map(|line| CiCommand::at_top(line)));
    let (mut checks, mut tests, mut ci_files) = (Vec::new(), None, BTreeSet::new());
    for (command, purpose) in &from_ci {
        let makes_venv = |it: &CiCommand| it.folder == command.folder && it.line.contains(VENV);
        let has_venv = setup.iter().any(makes_venv);
        let is_known = |it: &CiCommand| it.folder == command.folder && it.tool() == command.tool();
        match purpose {
            Purpose::Install => match setup.iter_mut().find(|it| is_known(it)) {
                None => setup.push(command.clone()),
                // Their options choose the extras that the tests need.
                Some(usual)
                    if usual.file.is_empty() && ["uv", "poetry"].contains(&usual.tool()) =>
                {
                    *usual = command.clone();
                }
                Some(_) => continue,
            },
            Purpose::PipInstall if has_venv => setup.push(command.in_venv()),
            Purpose::PipInstall => setup.push(command.in_venv().after("python3 -m venv .venv")),
            Purpose::Test | Purpose::Lint => {
                let check = if has_venv { command.in_venv() } else { command.clone() }.to_string();
                tests = tests.or((*purpose == Purpose::Test).then(|| check.clone()));
                checks.push(check);
            }
        }
        ci_files.insert(command.file.clone());
    }
    if tests.is_none() {
        tests = usual.tests.map(Into::into);
        checks.extend(tests.clone());
    }

    let mut caches = Vec::new();
    for folder in setup.iter().filter_map(|it| Some(it.path_to(tools::filled_by(&it.line)?))) {
        if !caches.contains(&folder) {
            caches.push(folder);
        }
    }
    let setup = setup.iter().map(ToString::to_string).collect();
    LikelyCommands { setup, checks, tests, caches, ci_files: ci_files.into_iter().collect() }
}

/// The sandbox's Python is read-only, so what CI installs with pip goes here.
const VENV: &str = ".venv/bin/";

/// The commands that have a use here, each once.
fn distinct(commands: Vec<CiCommand>) -> Vec<(CiCommand, Purpose)> {
    let mut kept: Vec<(CiCommand, Purpose)> = Vec::new();
    for command in commands {
        let Some(purpose) = Purpose::of(&command.line) else { continue };
        let alike = Vec::from_iter(kept.iter().filter(|(_, other)| *other == purpose));
        if alike.len() < MAX_OF_A_KIND
            && alike.iter().all(|(it, _)| it.to_string() != command.to_string())
        {
            kept.push((command, purpose));
        }
    }
    kept
}

#[cfg(test)]
mod tests;
