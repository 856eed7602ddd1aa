//! Dependencies that are written in a ticket's text, as a line such as "Depends on #1".

use std::{mem, sync::LazyLock};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::text::pattern;

/// Most texts have none of these words, and need not be parsed.
static HINT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)depend|block|wait|require|prerequisite"));
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^\W* (?:this\s+(?:(?:issue|ticket|task|one)\s+)?)? (?:is\s+)?
        (?: depend(?:s|ent|ing)?[\s_-]*(?:up)?on | dependenc(?:y|ies) | depends
          | blocked[\s_-]*(?:by|on) | blockers? | wait(?:s|ing)?[\s_-]*(?:on|for)
          | requires | prerequisites? )
        \b [\s:|=–—-]*",
    )
});
/// A ticket's name, a remark on it in brackets, and what leads to the next.
static ITEM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^ (?<noun>(?:issues?|tickets?|tasks?|[pm]rs?|(?:pull|merge)\ requests?)\s+)?
        (?<name>https?://[^\s,;()]*[\w/] | [\w./\#!-]*\w)
        \s* (?:\([^)]*\)\s*)?
        (?<more>(?:[,;&+]\s*|and\s+)+)?",
    )
});
static IS_REFERENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"://|[#!-]\d+$"));

struct Line {
    text: String,
    is_in_list: bool,
}

/// The names in each line that begins with "Depends on", "Blocked by" or the like, and in a list
/// below such a heading. A name is as it was written: `#1`, `APP-1`, a slug or an address. Whether
/// it names a ticket is for the tracker to say.
pub fn written_in(markdown: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut is_below_heading = false;
    if !HINT.is_match(markdown) {
        return names;
    }
    for Line { text, is_in_list } in lines(markdown) {
        let found = match LEAD.find(&text).map(|lead| &text[lead.end()..]) {
            Some(rest) => {
                is_below_heading = rest.is_empty() || (is_below_heading && is_in_list);
                leading_names(rest)
            }
            None if is_below_heading => {
                let found = leading_names(&text);
                is_below_heading = is_in_list || found.iter().any(|it| IS_REFERENCE.is_match(it));
                if is_below_heading { found } else { Vec::new() }
            }
            None => Vec::new(),
        };
        for name in found {
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    names
}

fn leading_names(mut text: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut is_expected = true;
    while let Some(item) = ITEM.captures(text) {
        let is_number = item.name("noun").is_some() && item["name"].parse::<u64>().is_ok();
        let name = format!("{}{}", if is_number { "#" } else { "" }, &item["name"]);
        text = &text[item.get_match().end()..];
        let has_more = item.name("more").is_some();
        // A plain word with more words after it is the start of a sentence.
        let stands_alone = has_more || !text.starts_with(char::is_alphanumeric);
        if !(IS_REFERENCE.is_match(&name) || (is_expected && stands_alone)) {
            break;
        }
        names.push(name);
        is_expected = has_more;
    }
    names
}

/// The text as a reader sees it, with a link's address in place of its words. Code blocks,
/// quotations, HTML, struck-out words and ticked items are left out.
fn lines(markdown: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut text = String::new();
    let mut skipped = 0;
    let mut lists = 0;
    let mut is_ticked = false;
    let options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    for event in Parser::new_ext(markdown, options) {
        let is_in_list = lists > 0;
        let was_ticked = is_ticked;
        let mut ends_line = false;
        match event {
            Event::Start(Tag::Link { dest_url, .. }) => {
                text += if skipped == 0 { &dest_url } else { "" };
                skipped += 1;
            }
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::Strikethrough) => {
                skipped += 1
            }
            Event::End(
                TagEnd::Link | TagEnd::CodeBlock | TagEnd::BlockQuote(_) | TagEnd::Strikethrough,
            ) => skipped -= 1,
            Event::Text(words) | Event::Code(words) if skipped == 0 => text += &words,
            Event::TaskListMarker(ticked) => is_ticked = ticked,
            Event::Start(Tag::List(_)) => (lists, ends_line) = (lists + 1, true),
            Event::End(TagEnd::List(_)) => lists -= 1,
            Event::Start(Tag::Item) | Event::End(TagEnd::Item) => {
                (is_ticked, ends_line) = (false, true)
            }
            Event::SoftBreak
            | Event::HardBreak
            | Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => ends_line = true,
            _ => {}
        }
        if ends_line {
            let text = mem::take(&mut text).trim().to_owned();
            lines.extend((!text.is_empty() && !was_ticked).then_some(Line { text, is_in_list }));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_are_read_as_people_write_them() {
        for (text, names) in [
            ("Do it.\r\nDepends on #1\r\nSoon.", "#1"),
            ("blocked by: #1, #2 (the schema), and acme/web#3.", "#1 #2 acme/web#3"),
            ("- [ ] **Depends-On:** APP-1 APP-2", "APP-1 APP-2"),
            ("⛔ This issue is blocked on issue 7 being merged, see #8", "#7"),
            ("_Dependencies_: `first-task` & second", "first-task second"),
            ("Requires [the parser](https://x.org/a/b/issues/4)", "https://x.org/a/b/issues/4"),
            ("Waiting for https://x.org/a/b/pull/4.", "https://x.org/a/b/pull/4"),
            ("| Blocked by | !9 |", "!9"),
            (
                "## Blocked by\n\n- #1 the schema\n- [x] #2\n- later work\n- #3\n\n## Notes\n\n- #4",
                "#1 #3",
            ),
            ("Depends on:\n#1\n#2\nSee also\n#3", "#1 #2"),
            ("Depends on #1\n\nBlocked by #1", "#1"),
        ] {
            assert_eq!(written_in(text).join(" "), names, "{text}");
        }
    }

    #[test]
    fn prose_examples_and_what_is_crossed_out_are_no_dependencies() {
        for text in [
            "The fix no longer depends on #1",
            "Not blocked by #1",
            "Blocks #1",
            "Depends on the outcome of a talk",
            "<!-- Depends on #1\n\nBlocked by #2 -->",
            "```\nDepends on #1\n```",
            "> Depends on #1",
            "~~Depends on #1~~",
            "- [x] Blocked by #1",
        ] {
            assert_eq!(written_in(text), [""; 0], "{text}");
        }
    }
}
