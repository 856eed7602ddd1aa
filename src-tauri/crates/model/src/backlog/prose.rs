//! Reading the Markdown that people write around a backlog.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{caseless, pattern, without_bom};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?(?:-->|\z)"));

/// The lines below the heading that starts with `name`, down to the next of its level, less
/// comments. What follows a colon in the heading is the first.
pub(super) fn section(markdown: &str, name: &str) -> Vec<String> {
    let text = COMMENT.replace_all(without_bom(markdown), "");
    let squeezed = |text: &str| caseless(text).replace(|c: char| !c.is_alphanumeric(), "");
    let mut lines = Vec::new();
    let mut own_level = None;
    let mut in_code = false;
    for line in text.split(['\r', '\n']) {
        in_code ^= line.starts_with("```");
        let level = Some(line.trim_start().chars().take_while(|c| *c == '#').count())
            .filter(|level| *level > 0 && !in_code);
        match (own_level, level) {
            (Some(own), Some(level)) if level <= own => break,
            (Some(_), _) => lines.push(line.to_owned()),
            (None, Some(_))
                if squeezed(line.split([':', '(']).next().unwrap_or(line)) == squeezed(name) =>
            {
                own_level = level;
                lines.extend(line.split_once(':').map(|(_, rest)| rest.to_owned()));
            }
            _ => {}
        }
    }
    lines
}

/// Text as its words, in lower case and without markup. A hyphen or an underscore joins two.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Words(String);

impl Words {
    pub(super) fn of(text: &str) -> Self {
        let text = caseless(text);
        let words = text
            .split(|c: char| !c.is_alphanumeric() && !"-_".contains(c))
            .flat_map(|it| it.split("--"));
        let words: Vec<_> = words
            .map(|word| word.trim_matches(['-', '_']))
            .filter(|word| !word.is_empty())
            .collect();
        Self(format!(" {} ", words.join(" ")))
    }

    pub(super) fn has(&self, name: &Self) -> bool {
        !name.0.trim().is_empty() && self.0.contains(&name.0)
    }
}
