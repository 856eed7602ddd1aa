//! The files that agents keep in the user's home, and what a sandbox lets them do with those.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use nightjar_exec::{Access, PathRule};

const SCRIPT_EXTENSIONS: [&str; 5] = ["sh", "py", "js", "mjs", "ts"];

#[derive(Default)]
pub struct AgentFiles {
    /// Where it keeps its login and its conversations. A sandbox hides these from all others.
    pub private: Vec<PathBuf>,
    pub settings: Vec<PathBuf>,
    /// The file that holds its tokens.
    pub login: Option<PathBuf>,
}

impl AgentFiles {
    /// Creates those that are missing, and returns the rules for an agent with these `arguments`.
    /// It may write its private files. It may only read its settings and scripts, which name
    /// commands that the user's own sessions would run.
    pub(crate) fn prepare_for_sandbox(self, arguments: &[String]) -> Vec<PathRule> {
        for folder in self.private.iter().filter(|it| it.extension().is_none()) {
            fs::create_dir_all(folder).ok();
        }
        // One that did not exist could be made inside.
        for path in &self.settings {
            create_empty(path).ok();
        }
        let named_scripts =
            arguments.iter().map(PathBuf::from).filter(|it| it.is_absolute() && it.is_file());
        let entries =
            self.private.iter().filter_map(|it| fs::read_dir(it).ok()).flatten().flatten();
        let own_scripts = entries.map(|it| it.path()).filter(|it| is_script(it));
        let read_only = self.settings.into_iter().chain(named_scripts).chain(own_scripts);
        let mut rules: Vec<_> = read_only.map(|path| (path, Access::Read)).collect();
        for path in self.private {
            let access = if path.is_dir() { Access::Write } else { Access::Throwaway };
            rules.push((path, access));
        }
        rules
    }
}

fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|found| SCRIPT_EXTENSIONS.iter().any(|it| found == *it))
}

fn create_empty(path: &Path) -> io::Result<()> {
    match path.extension().and_then(|it| it.to_str()) {
        None => fs::create_dir(path),
        Some("json" | "jsonc") => fs::File::create_new(path)?.write_all(b"{}\n"),
        Some(_) => fs::File::create_new(path).map(drop),
    }
}
