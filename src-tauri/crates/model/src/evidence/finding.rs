//! Something about the work that its reviewer should know.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Evidence;

/// In the order in which they are shown. Each displays as its heading.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS, strum::Display,
)]
#[serde(rename_all = "camelCase")]
pub enum FindingKind {
    #[strum(to_string = "This has not been checked as it stands")]
    Unchecked,
    #[strum(to_string = "Nightjar ran no checks")]
    NoChecks,
    #[strum(to_string = "A test is removed")]
    TestRemoved,
    #[strum(to_string = "A test is skipped")]
    TestSkipped,
    #[strum(to_string = "A test is focused")]
    TestFocused,
    #[strum(to_string = "An expectation is changed")]
    ExpectationChanged,
    #[strum(to_string = "A check is edited")]
    CheckEdited,
    #[strum(to_string = "A lint is silenced")]
    LintSilenced,
    #[strum(to_string = "A check passes though tests fail")]
    FailuresIgnored,
    #[strum(to_string = "Fewer tests ran")]
    FewerTests,
    #[strum(to_string = "The base is red")]
    BaseRed,
    #[strum(to_string = "A check is flaky")]
    Flaky,
    #[strum(to_string = "A hook did not pass")]
    HookFailed,
    #[strum(to_string = "The new tests pass without the change")]
    TestsPassWithoutChange,
    #[strum(to_string = "No test changed")]
    NoTestChanged,
    #[strum(to_string = "Git ignores a new file")]
    IgnoredFile,
    #[strum(to_string = "A dependency is new")]
    NewDependency,
    #[strum(to_string = "A lock file changed alone")]
    LockFileAlone,
    #[strum(to_string = "This may be debris")]
    PossibleDebris,
    #[strum(to_string = "A binary file changed")]
    Binary,
    #[strum(to_string = "The diff is very large")]
    LargeDiff,
    #[strum(to_string = "Debris was left out")]
    DebrisLeftOut,
    #[strum(to_string = "A needless change was undone")]
    Restored,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Finding {
    pub kind: FindingKind,
    /// The heading of its kind.
    pub title: String,
    /// Whether it makes the pull request a draft.
    pub blocking: bool,
    pub path: Option<String>,
    /// What Nightjar saw, in whole sentences of Markdown.
    pub text: String,
    /// What the agent says about it.
    pub explanation: Option<String>,
}

impl FindingKind {
    pub fn saying(self, text: impl Into<String>) -> Finding {
        Finding {
            kind: self,
            title: self.to_string(),
            blocking: false,
            path: None,
            text: text.into(),
            explanation: None,
        }
    }

    /// Whether the work may have got past the checks by changing them.
    pub fn is_about_changed_checks(self) -> bool {
        (Self::TestRemoved..=Self::FewerTests).contains(&self)
    }
}

impl Finding {
    pub fn at(self, path: &str) -> Self {
        Self { path: Some(path.to_owned()), ..self }
    }

    pub fn into_blocking(self) -> Self {
        Self { blocking: true, ..self }
    }

    /// Its heading and its text, for a terminal.
    pub fn in_one_line(&self) -> String {
        format!("{}: {}", self.kind, self.text)
    }

    pub fn blocks_for_changed_checks(&self) -> bool {
        self.blocking && self.kind.is_about_changed_checks()
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.kind, &self.path, &self.text) == (other.kind, &other.path, &other.text)
    }

    /// Those of the evidence and the `others`: what blocks first, and the rest in the order of their kinds.
    pub fn all(evidence: Option<&Evidence>, others: &[Self]) -> Vec<Self> {
        let mut all = [evidence.map_or(&[][..], |it| &it.findings), others].concat();
        all.sort_by_key(|finding| (!finding.blocking, finding.kind));
        all
    }
}

/// An agent's reason for changing a file, or the files of a folder.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    pub path: String,
    pub why: String,
}

impl Explanation {
    /// The first of `all` that is about `path`.
    pub fn of<'a>(path: &str, all: &'a [Self]) -> Option<&'a str> {
        all.iter().find(|it| it.covers(path)).map(|it| it.why.trim())
    }

    /// Agents also write `./path`, `path::test`, a path from the root and one with backslashes.
    fn covers(&self, path: &str) -> bool {
        let own = self.path.trim().replace('\\', "/");
        let own = own.split("::").next().unwrap_or_default();
        let own = own.trim_start_matches("./").trim_end_matches('/');
        let is_about_it = own == path
            || path.starts_with(&format!("{own}/"))
            || (own.starts_with('/') && own.ends_with(&format!("/{path}")));
        is_about_it && !self.why.trim().is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_explanation_covers_its_file_or_its_folder_and_needs_a_reason() {
        let covers = |path: &str, why: &str| {
            Explanation { path: path.into(), why: why.into() }.covers("tests/a.py")
        };
        for path in
            ["tests/a.py", " ./tests/", "tests\\a.py", "tests/a.py::test_b", "/w/tests/a.py"]
        {
            assert!(covers(path, "asked for"), "{path}");
        }
        for path in ["", ".", "/", "test", "a.py", "other/tests/a.py"] {
            assert!(!covers(path, "asked for"), "{path}");
        }
        assert!(!covers("tests/a.py", " "));
    }
}
