//! One task file.

use super::{Entry, Mark, Timeout, front_matter::FrontMatter};
use crate::{
    Timestamp,
    config::ReviewLevel,
    dependency,
    ids::{Revision, TicketKey},
    pull::PullRequestMode,
    text::{clip, one_line, without_bom},
};

pub const MAX_TASK_BYTES: u64 = 8 * 1024 * 1024;
const MAX_TITLE_CHARS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TaskError {
    #[error("it is larger than 8 MiB. Move the bulk into a file that the task names")]
    TooLarge,
    #[error("its text or its name is not UTF-8. Save it as UTF-8")]
    NotUtf8,
    #[error("it is a symbolic link, which is not followed. Commit the file itself")]
    Symlink,
    #[error("it is empty. Say what should be done")]
    Empty,
    #[error("{0}")]
    Unreadable(String),
    #[error("line {line}: {cause}")]
    FrontMatter { line: usize, cause: String },
}

/// A task's text, kept byte for byte, and what was read from it.
#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    /// With LF in place of each CR that stands alone.
    text: String,
    /// The text as the file has it, if that differs.
    original: Option<String>,
    body_start: usize,
    front: FrontMatter,
}

impl Task {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, TaskError> {
        let written = String::from_utf8(bytes).map_err(|_| TaskError::NotUtf8)?;
        let (text, original) = match without_lone_returns(&written) {
            Some(text) => (text, Some(written)),
            None => (written, None),
        };
        let (yaml, body) = split_front_matter(without_bom(&text))?;
        if body.lines().all(|line| line.trim().is_empty() || is_rule(line)) {
            return Err(TaskError::Empty);
        }
        let front = FrontMatter::parse(yaml)?;
        let body_start = text.len() - body.len();
        Ok(Self { front, body_start, text, original })
    }

    /// As the file has it.
    pub fn text(&self) -> &str {
        self.original.as_ref().unwrap_or(&self.text)
    }

    /// For a reader that knows only LF and CRLF as line ends.
    pub fn readable_text(&self) -> &str {
        without_bom(&self.text)
    }

    /// The names in lines of its description such as "Depends on first-task".
    pub(super) fn written_dependencies(&self) -> Vec<String> {
        dependency::written_in(&self.text[self.body_start..])
    }

    pub fn revision(&self) -> Revision {
        Revision::of(&self.text)
    }

    pub fn priority(&self) -> Option<i64> {
        self.front.priority
    }

    /// Only if its author has set one.
    pub fn timeout(&self) -> Option<Timeout> {
        self.front.timeout
    }

    pub fn arc(&self) -> Option<&str> {
        self.front.arc.as_deref()
    }

    pub fn pull_request_mode(&self) -> Option<PullRequestMode> {
        self.front.pull_request_mode
    }

    pub fn review(&self) -> Option<ReviewLevel> {
        self.front.review
    }

    pub fn dependencies(&self) -> &[String] {
        &self.front.dependencies
    }

    pub fn mark(&self) -> Option<&Mark> {
        self.front.mark.as_ref()
    }

    /// The first heading outside code, or else the slug.
    pub fn title(&self, key: &TicketKey) -> String {
        let mut in_code = false;
        let heading = self.text[self.body_start..].lines().find_map(|line| {
            in_code ^= is_fence(line);
            let text =
                line.trim_start().strip_prefix('#').filter(|_| !in_code)?.trim_start_matches('#');
            Some(one_line(text))
                .filter(|title| text.starts_with(char::is_whitespace) && !title.is_empty())
        });
        clip(&heading.unwrap_or_else(|| key.to_string()), MAX_TITLE_CHARS)
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = Entry<'_>> {
        self.body().filter_map(|(_, entry)| entry)
    }

    /// Each line, and the entry that it is. One in a code block is only an example.
    fn body(&self) -> impl DoubleEndedIterator<Item = (&str, Option<Entry<'_>>)> {
        let lines: Vec<_> = self.text[self.body_start..].lines().collect();
        let fences: Vec<_> = (0..lines.len()).filter(|place| is_fence(lines[*place])).collect();
        lines.into_iter().enumerate().map(move |(place, line)| {
            // A block that is never closed must not hide the log.
            let before = fences.partition_point(|fence| *fence < place);
            (line, Entry::parse(line).filter(|_| before % 2 == 0 || before == fences.len()))
        })
    }

    /// The latest entry that names an owner.
    pub fn last_claim(&self) -> Option<Entry<'_>> {
        self.entries().rfind(|entry| entry.field("claimer").is_some())
    }

    /// When it was last moved or rescued. Progress does not count.
    pub fn claimed_at(&self) -> Option<Timestamp> {
        self.entries()
            .rfind(|entry| {
                ["advanced", "rescued"].contains(&entry.kind) || entry.field("claimer").is_some()
            })
            .map(|entry| entry.at)
    }

    /// A finish from before it was claimed again does not count.
    pub(super) fn says_it_is_done(&self) -> bool {
        self.entries()
            .rfind(|entry| ["advanced", "retried"].contains(&entry.kind))
            .is_some_and(|entry| entry.field("to") == Some("done"))
    }

    pub(super) fn pull_request(&self) -> Option<&str> {
        self.entries().rev().find_map(|entry| {
            entry.words.split_whitespace().find_map(|word| word.strip_prefix("PR="))
        })
    }

    /// Its Markdown, without the front matter and the log.
    pub fn description(&self) -> String {
        let lines = Vec::from_iter(self.description_lines().map(|(_, line)| line));
        lines.join("\n").trim().trim_end_matches("---").trim_end().to_owned()
    }

    /// Without the front matter and the log, each with its number in the file.
    pub(super) fn description_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let first = self.text[..self.body_start].lines().count() + 1;
        (first..)
            .zip(self.body())
            .filter_map(|(number, (line, entry))| entry.is_none().then_some((number, line)))
    }

    pub fn has_entry(&self, entry: Entry<'_>) -> bool {
        self.has_line(entry.line)
    }

    pub fn has_line(&self, entry: &str) -> bool {
        self.entries().any(|own| own.line == entry)
    }

    /// Whether both ask for the same thing, their logs aside.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.wording().eq(other.wording())
    }

    fn wording(&self) -> impl Iterator<Item = &str> {
        let lines = without_bom(&self.text).lines().map(str::trim_end);
        lines.filter(|line| !line.is_empty() && !is_rule(line) && Entry::parse(line).is_none())
    }

    /// Adds a line to the log, in the file's own line ends, and the divider if it is missing.
    pub fn append(&mut self, entry: &str) {
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let last_line = self.text[self.body_start..].trim_end().lines().next_back();
        let log_is_open =
            last_line.is_some_and(|line| is_rule(line) || Entry::parse(line).is_some());
        let has_divider = self.text[self.body_start..].lines().any(is_rule);
        let end = self.text.len();
        if !self.text.ends_with('\n') {
            self.text.push_str(newline);
        }
        if !(log_is_open && has_divider) {
            self.text.extend([newline, "---", newline]);
        }
        self.text.extend([entry, newline]);
        if let Some(original) = &mut self.original {
            // After a CR, an LF would be read as part of the same line end.
            let own =
                if original.ends_with('\r') || !original.contains('\n') { "\r" } else { newline };
            *original += &self.text[end..].replace(newline, own);
        }
    }

    /// Takes over the entries of an earlier copy that this one lacks.
    pub fn keep_log_of(&mut self, earlier: &Self) {
        for entry in earlier.entries() {
            if !self.has_entry(entry) {
                self.append(entry.line);
            }
        }
    }
}

/// `None` if there is none. Markdown takes a CR alone for a line end, and `str::lines` does not.
fn without_lone_returns(text: &str) -> Option<String> {
    let has_any = text.split('\r').skip(1).any(|rest| !rest.starts_with('\n'));
    let line_by_line = || text.split("\r\n").map(|line| line.replace('\r', "\n"));
    has_any.then(|| line_by_line().collect::<Vec<_>>().join("\r\n"))
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

fn is_rule(line: &str) -> bool {
    line.trim_end() == "---"
}

/// The front matter from the top of the file up to its closing line, and what follows that line.
fn split_front_matter(text: &str) -> Result<(&str, &str), TaskError> {
    let mut offset = 0;
    let mut opened = false;
    for line in text.split_inclusive('\n') {
        match (opened, is_rule(line)) {
            (true, true) => return Ok((&text[..offset], &text[offset + line.len()..])),
            (false, true) => opened = true,
            (false, false) if !line.trim().is_empty() => break,
            _ => {}
        }
        offset += line.len();
    }
    if opened {
        let cause = "the front matter is never closed. End it with a line of ---".into();
        return Err(TaskError::FrontMatter { line: 1, cause });
    }
    Ok(("", text))
}
