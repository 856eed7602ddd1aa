//! Reading the hunks out of git's patch.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

use super::Hunk;
use crate::{
    ids::Revision,
    text::{clip, pattern},
};

const MAX_LINE_CHARS: usize = 5000;

static HUNK_HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)"));

/// Control characters but the tab and the line's end, and what is invisible or turns text around.
static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[\p{Cc}\u{200B}\u{200E}\u{200F}\u{202A}-\u{202E}\u{2060}-\u{2069}\u{FEFF}\u{E0000}-\u{E007F}--\t\n]",
    )
});

/// Code can read as something else than it is, by characters that nobody sees. This spells them out.
pub fn with_hidden_characters_named(text: &str) -> Cow<'_, str> {
    HIDDEN.replace_all(text, |found: &Captures<'_>| match found[0].chars().next() {
        Some('\r') => "␍".into(),
        hidden => format!("<U+{:04X}>", hidden.map_or(0, u32::from)),
    })
}

/// One list for each file of `patch`, in order.
pub fn hunks_of_each_file(patch: &str) -> Vec<Vec<Hunk>> {
    let mut files: Vec<Vec<Hunk>> = Vec::new();
    let (mut header, mut is_in_hunk) = ("", false);
    for line in patch.split_terminator('\n') {
        if line.starts_with("diff --git ") {
            // A file that becomes a link is written as a removal and an addition.
            files.extend((line != header).then(Vec::new));
            (header, is_in_hunk) = (line, false);
        } else if let Some((found, hunks)) = HUNK_HEADER.captures(line).zip(files.last_mut()) {
            is_in_hunk = true;
            hunks.push(Hunk {
                old_start: found[1].parse().unwrap_or_default(),
                new_start: found[2].parse().unwrap_or_default(),
                heading: with_hidden_characters_named(found[3].trim_end()).into(),
                lines: Vec::new(),
            });
        } else if is_in_hunk && let Some(hunk) = files.last_mut().and_then(|it| it.last_mut()) {
            // With `diff.suppressBlankEmpty`, git leaves the space of an empty line out.
            hunk.lines.push(if line.is_empty() { " " } else { line }.into());
        }
    }
    files.iter_mut().for_each(|hunks| make_readable(hunks));
    files
}

/// Stands for what `patch` changes, wherever in its files that is. Merging the base in moves lines
/// and changes their context, and leaves this as it is.
pub fn digest_of(patch: &str) -> Revision {
    let of_file = |file: &str| {
        let is_binary = file.contains("\nBinary files ");
        let is_context = |line: &&str| {
            line.starts_with([' ', '@'])
                || line.is_empty()
                || (line.starts_with("index ") && !is_binary)
        };
        let mut lines = Vec::from_iter(file.split('\n').filter(|line| !is_context(line)));
        // Git may align the same change in more than one way.
        lines.sort_unstable();
        Revision::of(&lines.join("\n")).as_str().to_owned()
    };
    Revision::of(&String::from_iter(patch.split("\ndiff --git ").map(of_file)))
}

/// A line end is shown only in a file whose lines do not all have the same.
fn make_readable(hunks: &mut [Hunk]) {
    let mut lines = Vec::from_iter(hunks.iter_mut().flat_map(|hunk| &mut hunk.lines));
    let remarks = lines.iter().filter(|line| line.starts_with('\\')).count();
    // Git's remark has no carriage return, and nor has the last line, which it is about.
    let is_crlf = lines.iter().filter(|line| !line.ends_with('\r')).count() <= 2 * remarks;
    for line in &mut lines {
        let text = line.strip_suffix('\r').filter(|_| is_crlf).unwrap_or(line);
        **line = clip(&with_hidden_characters_named(text), MAX_LINE_CHARS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(patch: &str) -> Vec<Vec<String>> {
        let lines = |hunks: Vec<Hunk>| hunks.into_iter().flat_map(|it| it.lines).collect();
        hunks_of_each_file(patch).into_iter().map(lines).collect()
    }

    #[test]
    fn each_file_has_its_own_lines_whatever_they_look_like() {
        let patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1,2 @@\n--- a\n+diff --git x\n+@@ -1 +1 @@\n\
            diff --git a/b b/b\nBinary files differ\n\
            diff --git a/c b/c\n--- a/c\n+++ /dev/null\n@@ -1 +0,0 @@\n-file\n\
            diff --git a/c b/c\nnew file mode 120000\n--- /dev/null\n+++ b/c\n@@ -0,0 +1 @@\n+link\n";
        let expected =
            [vec!["--- a", "+diff --git x", "+@@ -1 +1 @@"], vec![], vec!["-file", "+link"]];
        assert_eq!(lines(patch), expected);
    }

    #[test]
    fn a_digest_follows_the_changed_lines_and_not_their_place() {
        let of = |body: &str| digest_of(&format!("diff --git a/a b/a\n{body}"));
        let first = of("index 1..2\n@@ -1 +1 @@\n x\n+a\n");
        assert_eq!(first, of("index 3..4\n@@ -5 +5 @@\n y\n+a\n"));
        assert_ne!(first, of("index 1..2\n@@ -1 +1 @@\n x\n+a\n+b\n"));
        assert_ne!(
            of("index 1..2\nBinary files differ\n"),
            of("index 1..3\nBinary files differ\n")
        );
    }

    #[test]
    fn what_nobody_would_see_is_spelled_out() {
        let of = |body: &str| lines(&format!("diff --git a/a b/a\n@@ -1 +1 @@\n{body}")).remove(0);
        assert_eq!(of("-a\r\n+b\r\n"), ["-a", "+b"]);
        assert_eq!(of("-a\r\n+a\n"), ["-a␍", "+a"]);
        assert_eq!(of("+\tif \u{202E}x\x1b[2K\n"), ["+\tif <U+202E>x<U+001B>[2K"]);
    }
}
