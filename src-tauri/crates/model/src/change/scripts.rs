//! The scripts that the checks run, found by following their commands through the base's files.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

use super::{lines::ChangedLines, manifests, paths};
use crate::text::pattern;

/// More than any repository's checks call.
const MAX_SCRIPTS: usize = 100;
/// The file that each of these programs reads its commands from.
const TASK_FILES: [(&str, &str); 6] = [
    ("npm", "package.json"),
    ("pnpm", "package.json"),
    ("yarn", "package.json"),
    ("bun", "package.json"),
    ("make", "Makefile"),
    ("just", "justfile"),
];
const FOLDERS_OF_TOOLS: [&str; 6] = ["scripts/", "script/", "ci/", ".ci/", "tools/", "hack/"];

/// A file in the place of a command, or given to an interpreter. One that is only an argument may
/// well be the code that is checked.
static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xm)
          (?: ^ | [;&|(] ) [\s@]* (?:\w+=\S*\s+)* ["']? ([\w.-]+/[\w./-]+)
        | (?: ^ | [\s;&|(/] ) (?:sh|bash|zsh|source|\.|python[\d.]*|node|tsx|ruby|perl|php|uv\ run)
          (?:\ +-[a-bd-ln-zA-Z]+)* \ + ["']? ([\w.][\w./-]*)"#,
    )
});
static CHANGE_OF_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:\bcd|\s-C|--prefix|--cwd|--dir|--workspace|\s-w)[ =]+["']?(?:\./)?(\w[\w./-]*)"#)
});
static ABOUT_CHECKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)test|check|lint|verify|surefire|skip|exclude|ignore|SHELL|MAKEFLAGS")
});
static DEPENDENCY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)Implementation|RuntimeOnly|<(?:scope|artifactId|groupId)>|^\.PHONY")
});

#[derive(Default)]
pub struct Scripts {
    /// Those of the commands, and of the tasks that they lead to.
    words: BTreeSet<String>,
    files: BTreeSet<String>,
    unread: Vec<String>,
    task_files: BTreeSet<String>,
    /// Those that a command changes to, each with its last slash.
    folders: BTreeSet<String>,
}

impl Scripts {
    pub fn of(commands: &[String]) -> Self {
        let mut scripts = Self::default();
        commands.iter().for_each(|command| scripts.read_command(command, |_| true));
        scripts
    }

    /// The files that may lead to more scripts. Each that exists is to be given to `follow`.
    pub fn take_unread(&mut self) -> Vec<String> {
        std::mem::take(&mut self.unread)
    }

    pub fn follow(&mut self, path: &str, text: &str) {
        if paths::name_of(path) == "package.json" {
            let mut tasks = manifests::package_scripts(text);
            while let Some(name) = tasks.keys().find(|name| self.runs_task(name)).cloned() {
                self.read_command(&tasks.remove(&name).unwrap_or_default(), |_| true);
            }
            return;
        }
        // A test script also runs the program that it tests.
        let folder = paths::folder_of(path);
        self.read_command(text, |other| {
            FOLDERS_OF_TOOLS.iter().any(|it| other.starts_with(it))
                || (!folder.is_empty() && other.starts_with(folder))
        });
    }

    fn read_command(&mut self, command: &str, is_part_of_check: impl Fn(&str) -> bool) {
        let words = command.split(|c: char| !c.is_alphanumeric() && !"-_:".contains(c));
        self.words.extend(words.map(str::to_owned));
        let changes = CHANGE_OF_FOLDER.captures_iter(command).take(MAX_SCRIPTS);
        self.folders.extend(changes.map(|it| format!("{}/", it[1].trim_end_matches('/'))));
        // Which folder a name is meant in cannot be told, so each is tried.
        let folders: Vec<_> = [String::new()].into_iter().chain(self.folders.clone()).collect();
        let in_each = |name: &str| Vec::from_iter(folders.iter().map(|it| format!("{it}{name}")));
        for (_, name) in TASK_FILES.iter().filter(|(program, _)| self.words.contains(*program)) {
            self.unread
                .extend(in_each(name).into_iter().filter(|it| self.task_files.insert(it.clone())));
        }
        let named = SCRIPT.captures_iter(command).filter_map(|it| it.get(1).or(it.get(2)));
        let named = named.map(|it| it.as_str().trim_start_matches("./"));
        for path in
            named.filter(|it| is_part_of_check(it) && !it.starts_with("..")).flat_map(in_each)
        {
            if self.files.len() < MAX_SCRIPTS && self.files.insert(path.clone()) {
                self.unread.push(path);
            }
        }
    }

    pub(super) fn runs(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    /// Whether a check leads to the script of a `package.json` that is called `name`.
    pub(super) fn runs_task(&self, name: &str) -> bool {
        let around = name.strip_prefix("pre").or(name.strip_prefix("post"));
        // As in `run-s test:*`.
        let group = name.split_inclusive(':').next();
        [Some(name), around, group].into_iter().flatten().any(|it| self.words.contains(it))
    }

    /// Whether these lines of a build file have to do with the checks.
    pub(super) fn is_affected_by(&self, path: &str, changed: &ChangedLines<'_>) -> bool {
        let is_run = self.task_files.iter().any(|it| it.eq_ignore_ascii_case(path))
            || (path.ends_with(".mk") && self.words.contains("make"));
        if !is_run && TASK_FILES.iter().any(|(_, it)| it.eq_ignore_ascii_case(path)) {
            return false;
        }
        // A command that only gains source files is still there.
        let without_source = |line: &str| {
            Vec::from_iter(
                line.split_whitespace().filter(|it| !paths::is_source(it)).map(str::to_owned),
            )
        };
        let is_kept = |old: &str| {
            changed.added.iter().any(|new| {
                without_source(new) == without_source(old)
                    && old.split_whitespace().all(|it| new.contains(it))
            })
        };
        if !changed.removed.is_empty()
            && changed.removed.len() == changed.added.len()
            && changed.removed.iter().all(|it| is_kept(it))
        {
            return false;
        }
        let loses_a_command =
            is_run && changed.removed.iter().any(|it| it.starts_with([' ', '\t']));
        loses_a_command
            || changed.all().any(|line| ABOUT_CHECKS.is_match(line) && !DEPENDENCY.is_match(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(command: &str, files: &[(&str, &str)]) -> Vec<String> {
        let mut scripts = Scripts::of(&[command.into()]);
        while let Some(path) = scripts.unread.pop() {
            files
                .iter()
                .filter(|it| it.0 == path)
                .for_each(|(_, text)| scripts.follow(&path, text));
        }
        Vec::from_iter(scripts.files)
    }

    #[test]
    fn a_script_is_what_a_command_runs_and_not_what_it_looks_at() {
        assert_eq!(
            found("CI=1 ./dev test && bash -e ci/a.sh; python3 b.py", &[]),
            ["b.py", "ci/a.sh", "dev"]
        );
        assert_eq!(
            found("grep -q x src/a.txt; eslint src/b.js; python -m py_compile c.py", &[]),
            [""; 0]
        );
    }

    #[test]
    fn a_command_that_changes_folder_is_followed_there() {
        let files = [("web/package.json", r#"{"scripts": {"test": "node run.js"}}"#)];
        assert!(found("cd web && npm test", &files).contains(&"web/run.js".into()));
    }

    #[test]
    fn a_recipe_is_affected_unless_it_only_gains_source_files() {
        let scripts = Scripts::of(&["make test".into()]);
        let is_affected = |path, new| {
            scripts.is_affected_by(
                path,
                &ChangedLines::between("\tcc a.c test.c".lines(), str::lines(new)),
            )
        };
        assert!(!is_affected("Makefile", "\tcc a.c b.c test.c"));
        assert!(
            is_affected("Makefile", "\tcc a.c b.c")
                && is_affected("mk/rules.mk", "\t-cc a.c test.c")
        );
    }

    #[test]
    fn tasks_and_scripts_are_followed_as_far_as_the_code_that_they_test() {
        let package = r#"{"scripts": {"pretest": "node a.js", "test": "npm run lint", "lint": "sh ci/b.sh", "start": "node app.js"}}"#;
        let files = [("package.json", package), ("ci/b.sh", ". ci/c.sh\r\nsh greet.sh\r\n")];
        assert_eq!(found("npm test", &files), ["a.js", "ci/b.sh", "ci/c.sh"]);
    }
}
