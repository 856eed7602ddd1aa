//! A diff as the review screen shows it.

mod generated;
mod parse;

use pulldown_cmark::{Event, Parser};
use serde::Serialize;
use ts_rs::TS;

use crate::{evidence::Finding, text::one_line};
pub use generated::looks_generated;
pub use parse::{digest_of, hunks_of_each_file, with_hidden_characters_named};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    pub path: String,
    /// If it was renamed.
    pub old_path: Option<String>,
    pub change: FileChangeKind,
    /// What it is now, or what it was if it is deleted.
    pub mode: FileMode,
    /// If it has changed, as when a file is made executable.
    pub old_mode: Option<FileMode>,
    /// Lines added and removed. `None` for a file that is binary, or very large.
    pub lines: Option<(u64, u64)>,
    /// Whether a program wrote it, so that few people read it.
    pub is_generated: bool,
    /// Empty too if it changes too many lines to show.
    pub hunks: Vec<Hunk>,
    /// Those about this file.
    pub findings: Vec<PinnedFinding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum FileChangeKind {
    Added,
    Deleted,
    Modified,
    Renamed,
}

/// What kind of file it is. Its lines do not tell: a link's one line is its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum FileMode {
    Plain,
    Executable,
    Link,
    Submodule,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    pub old_start: u32,
    pub new_start: u32,
    /// The function that it is in, as git guesses it.
    pub heading: String,
    /// Each starts with `+`, `-` or a space, or with a backslash for git's own remark.
    pub lines: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct PinnedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    /// Negative for a line of the old file. `None` if it is about the whole file.
    pub line: Option<i64>,
}

/// A line's numbers in the old file and in the new one. An unchanged line has both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LineNumbers {
    pub old: Option<u32>,
    pub new: Option<u32>,
}

impl LineNumbers {
    /// As a `Thread` has it: the new number, or else the old one made negative.
    pub fn signed(self) -> i64 {
        self.new.map(i64::from).unwrap_or_else(|| -i64::from(self.old.unwrap_or_default()))
    }
}

impl FileDiff {
    fn numbered_lines(&self) -> impl Iterator<Item = (LineNumbers, &str)> {
        self.hunks.iter().flat_map(|hunk| {
            let (mut old, mut new) = (hunk.old_start.., hunk.new_start..);
            hunk.lines.iter().filter(|line| !line.starts_with('\\')).map(move |line| {
                let old = if line.starts_with('+') { None } else { old.next() };
                let new = if line.starts_with('-') { None } else { new.next() };
                (LineNumbers { old, new }, line.get(1..).unwrap_or_default())
            })
        })
    }

    /// The line with this signed number, if the diff shows it.
    pub fn line(&self, signed: i64) -> Option<LineNumbers> {
        self.numbered_lines().map(|(numbers, _)| numbers).find(|it| it.signed() == signed)
    }

    /// Takes those of `findings` that are about this file, each with the changed line that it quotes.
    pub fn pin(&mut self, findings: &[Finding]) {
        let is_own = |it: &&Finding| {
            it.path.iter().any(|path| *path == self.path || Some(path) == self.old_path.as_ref())
        };
        let pinned = |finding: &Finding| PinnedFinding {
            line: self.line_quoted_by(finding),
            finding: finding.clone(),
        };
        self.findings = findings.iter().filter(is_own).map(pinned).collect();
    }

    fn line_quoted_by(&self, finding: &Finding) -> Option<i64> {
        Parser::new(&finding.text).find_map(|event| {
            let Event::Code(quoted) = event else { return None };
            let quoted = quoted.trim_end_matches('…');
            let is_it = |(numbers, text): &(LineNumbers, &str)| {
                numbers.old.xor(numbers.new).is_some() && one_line(text).contains(quoted)
            };
            let is_the_path = finding.path.as_deref() == Some(quoted);
            Some(self.numbered_lines().find(is_it).filter(|_| !is_the_path)?.0.signed())
        })
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::evidence::FindingKind;

    pub(crate) fn a_file() -> FileDiff {
        let patch = "diff --git a/t.py b/t.py\n@@ -10,3 +20,3 @@ def t():\n same  # t.py\n-assert  a == 1\n+# t.py\n end\n";
        FileDiff {
            path: "t.py".into(),
            old_path: None,
            change: FileChangeKind::Modified,
            mode: FileMode::Plain,
            old_mode: None,
            lines: Some((1, 1)),
            is_generated: false,
            hunks: hunks_of_each_file(patch).remove(0),
            findings: Vec::new(),
        }
    }

    #[test]
    fn a_line_is_found_by_its_signed_number() {
        let file = a_file();
        let numbers = |old, new| Some(LineNumbers { old, new });
        assert_eq!(file.line(-11), numbers(Some(11), None));
        assert_eq!(file.line(21), numbers(None, Some(21)));
        assert_eq!(file.line(22), numbers(Some(12), Some(22)));
        assert_eq!(file.line(23), None);
    }

    #[test]
    fn a_finding_is_pinned_to_the_changed_line_that_it_quotes() {
        let mut file = a_file();
        let finding = |text: &str, path| FindingKind::TestRemoved.saying(text).at(path);
        file.pin(&[
            finding("`t.py` loses `assert a =…`.", "t.py"),
            finding("`t.py` is changed.", "t.py"),
            finding("`u.py` loses `assert a == 1`.", "u.py"),
        ]);
        assert_eq!(Vec::from_iter(file.findings.iter().map(|it| it.line)), [Some(-11), None]);
    }
}
