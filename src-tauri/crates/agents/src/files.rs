//! The files that agents keep in the user's home, and what a sandbox lets them do with those.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use nightjar_exec::{Environment, sandbox::Access};
use nightjar_model::config::Protocol;
use strum::VariantArray;

use crate::dialects;

const SCRIPTS: [&str; 5] = ["sh", "py", "js", "mjs", "ts"];

/// Where every kind of agent keeps its login and its sessions. A sandbox hides these.
pub fn private_files(user: &Environment) -> Vec<PathBuf> {
    Protocol::VARIANTS.iter().flat_map(|agent| dialects::of(*agent).files(user).own).collect()
}

/// Lets an agent have its own login and session files, but not its settings, which may name
/// commands that the user's own sessions would run.
pub(crate) fn with_files_of(
    environment: Environment,
    protocol: Protocol,
    arguments: &[String],
) -> Environment {
    if !environment.is_sandboxed() {
        return environment;
    }
    let files = dialects::of(protocol).files(&environment);
    files
        .own
        .iter()
        .filter(|it| it.extension().is_none())
        .for_each(|it| drop(fs::create_dir_all(it)));
    // One that did not exist could be made inside.
    files.settings.iter().for_each(|it| drop(create_empty(it)));
    let beside = files.own.iter().filter_map(|it| fs::read_dir(it).ok()).flatten().flatten();
    let beside = beside
        .map(|it| it.path())
        .filter(|it| SCRIPTS.iter().any(|kind| it.extension() == Some(kind.as_ref())));
    let scripts = arguments
        .iter()
        .map(PathBuf::from)
        .filter(|it| it.is_absolute() && it.is_file())
        .chain(beside);
    let read = files.settings.into_iter().chain(scripts).map(|path| (path, Access::Read));
    let access = |path: &PathBuf| if path.is_dir() { Access::Write } else { Access::Throwaway };
    let own = files.own.iter().map(|path| (path.clone(), access(path)));
    environment.with_rules(read.chain(own).collect())
}

fn create_empty(path: &Path) -> io::Result<()> {
    match path.extension().and_then(|it| it.to_str()) {
        None => fs::create_dir(path),
        Some("json" | "jsonc") => fs::File::create_new(path)?.write_all(b"{}\n"),
        Some(_) => fs::File::create_new(path).map(drop),
    }
}
