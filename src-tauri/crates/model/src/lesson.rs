//! Lessons: what a repository's reviews have taught, one line each, for every later prompt.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    ids::{RepoName, RunId},
    pull::PullComment,
    text::{caseless, clip, one_line, without_bom},
    visible::{visible, without_unseen},
};

/// For each repository. Every prompt pays for them, and a long list is followed less.
pub const MAX_LESSONS: usize = 20;
const MAX_CHARS: usize = 200;
const MAX_SOURCES: usize = 3;
const MAX_SOURCE_CHARS: usize = 300;
const HEADING: &str = "## Lessons from reviews";

/// One line, with nothing in it that a reader would not see.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(try_from = "String")]
pub struct Lesson(String);

impl TryFrom<String> for Lesson {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match one_line(&without_unseen(&text)) {
            line if line.is_empty() => Err("a lesson cannot be empty".into()),
            line if line.chars().count() > MAX_CHARS => {
                Err(format!("a lesson has at most {MAX_CHARS} characters. Shorten it"))
            }
            line => Ok(Self(line)),
        }
    }
}

impl fmt::Display for Lesson {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Lesson {
    /// Whether `text` says it already, whatever the letter case, the line breaks and the full stop.
    pub fn is_in(&self, text: &str) -> bool {
        caseless(&one_line(text)).contains(caseless(&self.0).trim_end_matches('.'))
    }

    pub fn is_among(&self, known: &[Self]) -> bool {
        known.iter().any(|it| self.is_in(&it.0))
    }
}

/// A reviewer's comment that a lesson comes from. It is stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LessonSource {
    pub author: String,
    pub text: String,
}

impl LessonSource {
    /// The first of a round's `comments` that people have written.
    pub fn among(comments: &[PullComment]) -> Vec<Self> {
        let source = |comment: &PullComment| Self {
            author: comment.author.name.clone(),
            text: clip(&one_line(&visible(&comment.body)), MAX_SOURCE_CHARS),
        };
        let of_people = comments.iter().filter(|it| !it.is_by_bot || it.is_from_review_screen());
        of_people.take(MAX_SOURCES).map(source).collect()
    }
}

/// A lesson that waits for the user's decision. Its pull request has been merged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OfferedLesson {
    /// The round whose agent has proposed it. It is known by this.
    pub run: RunId,
    pub repo: RepoName,
    pub text: Lesson,
    pub sources: Vec<LessonSource>,
    pub pr_url: Option<String>,
}

/// What a prompt says of a repository's lessons.
pub fn for_prompt(lessons: &[Lesson]) -> String {
    if lessons.is_empty() {
        return String::new();
    }
    let list = String::from_iter(lessons.iter().map(|it| format!("- {it}\n")));
    format!(
        "\n\n# Lessons from earlier reviews\n\nThe owner wants these kept in this repository:\n\n{list}"
    )
}

/// `guidance`, the text of an `AGENTS.md`, with those of `lessons` that it lacks. `None` if it has all.
pub fn added_to(guidance: &str, lessons: &[Lesson]) -> Option<String> {
    let end = if guidance.contains("\r\n") { "\r\n" } else { "\n" };
    let new = lessons.iter().filter(|it| !it.is_in(guidance));
    let list = String::from_iter(new.map(|it| format!("- {it}{end}")));
    let is_heading = |line: &&str| without_bom(line).trim().eq_ignore_ascii_case(HEADING);
    let lines = Vec::from_iter(guidance.split_inclusive('\n'));
    let (before, after) = match lines.iter().position(is_heading) {
        Some(heading) => {
            let own = lines[heading + 1..].iter().take_while(|line| !line.starts_with('#'));
            let (before, after) = lines.split_at(heading + 1 + own.count());
            let gap = if after.is_empty() { "" } else { end };
            (before.concat().trim_end().to_owned(), format!("{gap}{}", after.concat()))
        }
        None if guidance.trim().is_empty() => (format!("{HEADING}{end}"), String::new()),
        None => (format!("{}{end}{end}{HEADING}{end}", guidance.trim_end()), String::new()),
    };
    (!list.is_empty()).then(|| format!("{before}{end}{list}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lesson(text: &str) -> Result<Lesson, String> {
        text.to_owned().try_into()
    }

    #[test]
    fn a_lesson_is_one_short_line_with_nothing_hidden() {
        assert_eq!(lesson(" Use\r\n# tabs.\u{E0041} ").unwrap().to_string(), "Use # tabs.");
        assert!(lesson(" \n").is_err() && lesson(&"é".repeat(201)).is_err());
        assert!(lesson(&"é".repeat(200)).is_ok());
    }

    #[test]
    fn guidance_gains_only_what_it_lacks_and_keeps_its_line_ends() {
        let lessons = ["Use tabs.", "Log once."].map(|it| lesson(it).unwrap());
        for (before, after) in [
            ("", Some("## Lessons from reviews\n\n- Use tabs.\n- Log once.\n")),
            (
                "# A\r\nuse\r\nTabs",
                Some("# A\r\nuse\r\nTabs\r\n\r\n## Lessons from reviews\r\n\r\n- Log once.\r\n"),
            ),
            (
                "## Lessons from reviews\n\n- Use tabs.\n\n## B\n",
                Some("## Lessons from reviews\n\n- Use tabs.\n- Log once.\n\n## B\n"),
            ),
            ("Log once. Use tabs.", None),
        ] {
            assert_eq!(added_to(before, &lessons).as_deref(), after);
        }
    }
}
