//! Fitting other people's text into places that have rules of their own.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Without the codes by which a program colours a terminal's text, moves its cursor or sets a link.
pub fn without_terminal_codes(text: &str) -> Cow<'_, str> {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\x1b(\[[0-?]*[ -/]*[@-~]|\]8;[^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-Z])")
    });
    if text.contains('\x1b') { CODE.replace_all(text, "") } else { text.into() }
}

/// One line with single spaces and no control characters.
pub fn one_line(text: &str) -> String {
    let text = without_terminal_codes(text);
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The same lines, without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    let text = without_terminal_codes(text);
    text.chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).collect()
}

/// At most `limit` characters, ending in an ellipsis if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// For searching: lower case, and without accents.
pub fn searchable(text: &str) -> String {
    text.to_lowercase().nfkd().filter(|c| !is_combining_mark(*c)).collect()
}

/// For comparing names, whatever their letter case and however their accents are encoded.
pub fn caseless(text: &str) -> String {
    text.trim().to_lowercase().nfc().collect()
}

/// An error's message, which starts in lower case and has no full stop, as a sentence of its own.
pub fn sentence(message: &str) -> String {
    let message = message.trim_end_matches('.');
    // The name of a host or of a branch keeps its letter case.
    match ["the ", "it ", "you "].iter().any(|word| message.starts_with(word)) {
        true => format!("{}{}.", message[..1].to_uppercase(), &message[1..]),
        false => format!("{message}."),
    }
}

/// A count with its noun: `1 run`, `2 runs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A Markdown code block that nothing inside can close.
pub fn fenced(text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// A Markdown code span that nothing inside can close.
pub fn code_span(text: &str) -> String {
    let run = longest_backtick_run(text);
    let ticks = "`".repeat(run + 1);
    let pad = if run > 0 { " " } else { "" };
    format!("{ticks}{pad}{}{pad}{ticks}", one_line(text))
}

/// The first few of `names` as code spans, and how many more there are.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const MAX_NAMED: usize = 5;
    let named = names.iter().take(MAX_NAMED).map(|name| code_span(&clip(name.as_ref(), 150)));
    let mut parts: Vec<_> = named.collect();
    parts.extend((names.len() > MAX_NAMED).then(|| format!("{} more", names.len() - MAX_NAMED)));
    match parts.split_last() {
        Some((last, first)) if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}

/// For a regular expression that is part of the source. Each `\w` in it holds all of Unicode's letters, at
/// about 100 KiB, so those that every ticket uses do without.
#[expect(clippy::unwrap_used, reason = "a mistake in one fails its tests")]
pub fn pattern(source: &'static str) -> Regex {
    Regex::new(source).unwrap()
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Editors on Windows put a byte-order mark in front of UTF-8.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_do_not_survive() {
        assert_eq!(one_line(" a\r\n\tb\u{1b}[2J "), "a b");
        assert_eq!(printable("a\u{1b}[2J\r\nb\u{9b}"), "a\nb");
        let coloured = "\x1b[1;31mFAIL\x1b(B\x1b[m \x1b]8;;file:///a.rs\x1b\\a.rs\x1b]8;;\x07 [0m]";
        assert_eq!(without_terminal_codes(coloured), "FAIL a.rs [0m]");
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("夜鷹夜鷹", 4), "夜鷹夜鷹");
        assert_eq!(clip("夜鷹夜鷹夜", 4), "夜鷹夜…");
    }

    #[test]
    fn a_long_list_ends_with_a_count() {
        assert_eq!(listed(&["a"]), "`a`");
        assert_eq!(listed(&["a", "b", "c"]), "`a`, `b` and `c`");
        assert_eq!(listed(&["a"; 7]), "`a`, `a`, `a`, `a`, `a` and 2 more");
    }

    #[test]
    fn backticks_cannot_close_their_container() {
        assert_eq!(fenced("a ``` b"), "````\na ``` b\n````");
        assert_eq!(code_span("a`b"), "`` a`b ``");
        assert_eq!(code_span("ab"), "`ab`");
    }
}
