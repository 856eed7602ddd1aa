//! What a change does to a repository's code and to its checks, as far as its files tell.
//!
//! Whether work passes only because it changed its checks is found out by running them. This module
//! says which files to run them on, and afterwards names what happened.

pub mod debris;
mod edits;
mod inline_tests;
pub mod line_ends;
mod lines;
mod manifests;
mod paths;
mod remarks;
mod scripts;

pub use edits::CheckEdit;
pub use paths::{is_changelog, is_documentation, is_test, names_dependencies};
pub use scripts::Scripts;

use lines::ChangedLines;

/// One side of a changed file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    Absent,
    Text(String),
    /// It is binary, or too large to look at.
    Unread,
}

impl Content {
    fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }
}

#[derive(Debug, Clone)]
pub struct FileChange {
    pub path: String,
    pub old: Content,
    pub new: Content,
    /// Lines added and removed. `None` for a binary file.
    pub lines: Option<(u64, u64)>,
}

/// What a changed file is to the checks.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Role {
    Code,
    Documentation,
    Test,
    /// Code with tests inside it, and those tests have changed.
    InlineTests,
    /// Settings of tests or linters, a hook, or a script that a check runs.
    Settings,
    Ci,
    /// It names dependencies, and its parts about checks are as they were.
    Manifest,
    /// A manifest whose parts about checks have changed, with the text that has the base's again.
    ManifestWithSettings(String),
}

/// What a file is to be replaced with, for one run of the checks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Replacement {
    /// The base's file, or none if the base has none.
    Base,
    Text(String),
}

pub type Replacements<'a> = Vec<(&'a str, Replacement)>;

pub struct Change {
    files: Vec<(FileChange, Role)>,
}

impl FileChange {
    fn is_new(&self) -> bool {
        self.old == Content::Absent
    }

    fn changed_lines(&self) -> ChangedLines<'_> {
        ChangedLines::between(self.old.text().lines(), self.new.text().lines())
    }

    fn role(&self, scripts: &Scripts) -> Role {
        let (path, old, new) = (self.path.as_str(), self.old.text(), self.new.text());
        // A script that only starts the tests is no test, whatever it is called.
        let is_runner =
            scripts.runs(path) && !(is_test(path) && old.lines().any(edits::is_of_test));
        if paths::is_ci(path) {
            Role::Ci
        } else if paths::is_check_settings(path) || (is_runner && !paths::is_build_file(path)) {
            Role::Settings
        } else if is_test(path) {
            Role::Test
        } else if paths::is_build_file(path) {
            let is_settings = !self.is_new() && scripts.is_affected_by(path, &self.changed_lines());
            if is_settings { Role::Settings } else { Role::Manifest }
        } else if names_dependencies(path) {
            manifests::with_old_checks(path, old, new, scripts)
                .map_or(Role::Manifest, Role::ManifestWithSettings)
        } else if path.ends_with(".rs") && inline_tests::tests(old) != inline_tests::tests(new) {
            Role::InlineTests
        } else if is_documentation(path) {
            Role::Documentation
        } else {
            Role::Code
        }
    }

    /// The lines of its tests that have changed.
    fn changed_test_lines(&self, role: &Role) -> ChangedLines<'_> {
        match role {
            Role::InlineTests => ChangedLines::between(
                inline_tests::tests(self.old.text()).into_iter().flat_map(str::lines),
                inline_tests::tests(self.new.text()).into_iter().flat_map(str::lines),
            ),
            _ => self.changed_lines(),
        }
    }

    fn changes_code(&self, role: &Role) -> bool {
        match role {
            Role::InlineTests => {
                !inline_tests::code(self.old.text()).eq(inline_tests::code(self.new.text()))
            }
            other => *other == Role::Code,
        }
    }

    /// The file with the base's checks in it, if that differs from the file as it is.
    fn with_old_checks(&self, role: &Role) -> Option<Replacement> {
        match role {
            Role::Test | Role::Settings | Role::Ci => Some(Replacement::Base),
            Role::ManifestWithSettings(text) => Some(Replacement::Text(text.clone())),
            // Tests that come or go with their file have no code to run on without it.
            Role::InlineTests => match (&self.old, &self.new) {
                (Content::Text(old), Content::Text(new)) => {
                    Some(Replacement::Text(inline_tests::combine(new, old)))
                }
                _ => None,
            },
            Role::Code | Role::Documentation | Role::Manifest => None,
        }
    }

    fn with_old_code(&self, role: &Role) -> Option<Replacement> {
        match (role, &self.old, &self.new) {
            (Role::InlineTests, Content::Text(old), Content::Text(new)) => {
                Some(Replacement::Text(inline_tests::combine(old, new)))
            }
            (Role::InlineTests | Role::Code | Role::Documentation, ..) => Some(Replacement::Base),
            _ => None,
        }
    }
}

impl Change {
    pub fn new(files: Vec<FileChange>, scripts: &Scripts) -> Self {
        let with_role = |file: FileChange| {
            let role = file.role(scripts);
            (file, role)
        };
        Self { files: files.into_iter().map(with_role).collect() }
    }

    /// What puts the base's checks beside the new code. It is empty if no check has changed.
    pub fn original_checks(&self) -> Replacements<'_> {
        self.replacements(FileChange::with_old_checks)
    }

    /// What puts the new tests beside the base's code.
    pub fn old_code(&self) -> Replacements<'_> {
        self.replacements(FileChange::with_old_code)
    }

    fn replacements(&self, of: fn(&FileChange, &Role) -> Option<Replacement>) -> Replacements<'_> {
        self.files.iter().filter_map(|(file, role)| Some((&*file.path, of(file, role)?))).collect()
    }

    pub fn changes_code(&self) -> bool {
        self.files.iter().any(|(file, role)| file.changes_code(role))
    }

    pub fn changes_dependencies(&self) -> bool {
        self.files.iter().any(|(file, _)| names_dependencies(&file.path))
    }

    fn tests(&self) -> impl Iterator<Item = &(FileChange, Role)> {
        self.files.iter().filter(|(_, role)| matches!(role, Role::Test | Role::InlineTests))
    }

    /// Whether source code has changed, and no test has.
    pub fn lacks_tests(&self) -> bool {
        let is_source =
            |(file, role): &(FileChange, Role)| *role == Role::Code && paths::is_source(&file.path);
        self.tests().next().is_none() && self.files.iter().any(is_source)
    }
}
