//! Quoting an agent's Markdown in a pull request or a comment, so that it has no effects there.
//! Nothing invisible is added: people copy from it, and a squash merge takes it into git.

use std::{ops::Range, sync::LazyLock};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeWithOffset};
use regex::{Captures, Regex};

use crate::{
    closing::{OwnTicket, without_closing},
    text::{fenced, pattern, printable},
};

/// Linear takes the address of a profile for a mention. An `@` in any other address is none.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?<profile>https?://[^\s<>()\[\]]*linear\.app/[^\s/]+/profiles/[\w.-]*\w)
        | (?<address>https?://[a-z0-9-]+\.[a-z0-9.-]+/[^\s<>()\[\]]*)
        | (?-u:\B)@\w(?:[\w./-]*\w)?",
    )
});
/// Escaping one tag can bring another to light.
const MAX_PASSES: usize = 5;

/// Markdown as a quotation that notifies nobody, closes no ticket and hides nothing after it.
/// A mention becomes a code span, HTML is shown as it is written, and code stays as it is.
pub fn quote(markdown: &str) -> String {
    let text = without_closing(&printable(markdown), &OwnTicket::default());
    let mut quotation = block_quote(&text);
    for _ in 0..MAX_PASSES {
        quotation = with_html_escaped(&quotation);
    }
    let quotation = with_mentions_as_code(&quotation);
    // A stray backtick or a character reference can undo all that. In a code block nothing can.
    if has_effects(&quotation) { block_quote(&fenced(&text)) } else { quotation }
}

fn block_quote(text: &str) -> String {
    format!("> {}", text.replace('\n', "\n> "))
}

/// With their places, and less the text of code blocks.
fn events(markdown: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let parser = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES);
    let mut in_code = false;
    TextMergeWithOffset::new(parser.into_offset_iter()).filter(move |(event, _)| {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            _ => {}
        }
        !in_code
    })
}

fn is_html(event: &Event<'_>) -> bool {
    matches!(event, Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock))
}

/// `change` gives the new source of an event, if it is to have one.
fn rewritten(markdown: &str, change: impl Fn(&Event<'_>, &str) -> Option<String>) -> String {
    let mut new = String::new();
    let mut done = 0;
    for (event, place) in events(markdown) {
        if place.start >= done
            && let Some(source) = change(&event, &markdown[place.clone()])
        {
            new.extend([&markdown[done..place.start], &source]);
            done = place.end;
        }
    }
    new + &markdown[done..]
}

fn with_html_escaped(markdown: &str) -> String {
    rewritten(markdown, |event, source| is_html(event).then(|| source.replacen('<', r"\<", 1)))
}

fn with_mentions_as_code(markdown: &str) -> String {
    let as_code = |found: &Captures<'_>| match found.name("address") {
        Some(address) => address.as_str().to_owned(),
        None => format!("`{}`", &found[0]),
    };
    rewritten(markdown, |event, source| {
        matches!(event, Event::Text(_)).then(|| MENTION.replace_all(source, as_code).into_owned())
    })
}

fn has_effects(markdown: &str) -> bool {
    let mentions = |text: &str| MENTION.captures_iter(text).any(|it| it.name("address").is_none());
    events(markdown).any(|(event, _)| match &event {
        Event::Text(text) => {
            mentions(text) || without_closing(text, &OwnTicket::default()) != **text
        }
        Event::Start(Tag::Link { dest_url, .. }) => {
            MENTION.captures(dest_url).is_some_and(|it| it.name("profile").is_some())
        }
        other => is_html(other),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mentions_closing_phrases_and_html_lose_their_effect_in_plain_sight() {
        for (written, quoted) in [
            ("# Title\nFixes #1, @team.", "> # Title\n> Fixes ticket #1, `@team`."),
            ("Ask **@acme/web_team** (@a-b)", "> Ask **`@acme/web_team`** (`@a-b`)"),
            ("<!-- hide\n\n<b>@all</b>", "> \\<!-- hide\n> \n> \\<b>`@all`\\</b>"),
            ("https://linear.app/a/profiles/b", "> `https://linear.app/a/profiles/b`"),
        ] {
            assert_eq!(quote(written), quoted);
        }
    }

    #[test]
    fn code_and_addresses_stay_as_they_are() {
        let text = "Bumped `@types/node` for #12, a@example.com and https://npmjs.com/@types/node\n\n\
                    ```java\n@Override List<T> <!-- #1\n```\n\n    @indented";
        assert_eq!(quote(text), block_quote(text));
    }

    #[test]
    fn what_cannot_be_made_harmless_in_place_becomes_a_code_block() {
        for text in [
            "a ` b @team",
            "&#64;team",
            r"\@team",
            "fix &#35;1",
            "[b](https://linear.app/a/profiles/b)",
        ] {
            assert_eq!(quote(text), format!("> ```\n> {text}\n> ```"));
        }
    }
}
