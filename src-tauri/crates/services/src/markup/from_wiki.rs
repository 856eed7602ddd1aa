//! Jira's wiki markup as Markdown.

use std::sync::LazyLock;

use nightjar_model::text::{code_span, fenced, pattern};
use regex::{Captures, Regex};

use super::{indented, table_row};

/// Blocks in which nothing is markup.
static VERBATIM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)\{code(?::(?<language>\w+)(?:\|[^}]*)?|:[^}]*?language=(?<named>\w+)[^}]*|:[^}]*)?\}(?<code>.*?)\{code\}|\{noformat[^}]*\}(?<plain>.*?)\{noformat\}",
    )
});
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\s*(?:h(?<level>[1-6])\.|(?<quote>bq)\.|(?<bullets>[*#]+|-))\s+(?<rest>.*)")
});
static SPAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \\(?<escaped>[\[\]{}*_|!~^+-]) | \{\{(?<code>.+?)\}\} | \[~(?<user>[^\]]+)\]
        | \[\^(?<file>[^\]]+)\] | !(?<image>[^\s!|][^!|]*\.\w{2,4})(?:\|[^!]*)?!
        | \[(?:(?<label>[^\]|]*)\|)?(?<link>(?:https?|mailto):[^\]|]+)[^\]]*\] | https?://\S+
        | (?<layout>\{(?:color|panel|anchor)[^}]*\})
        | \B\*(?<strong>[^\s*](?:[^*]*[^\s*])?)\*\B | \b_(?<em>[^\s_](?:[^_]*[^\s_])?)_\b | \B-(?<strike>[^\s-](?:[^-]*[^\s-])?)-\B",
    )
});
static CELL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\[[^\]]*\]|\\.|[^|])+"));

pub(crate) fn from_wiki(wiki: &str) -> String {
    let wiki = wiki.replace("\r\n", "\n");
    let mut markdown = String::new();
    let mut done = 0;
    for found in VERBATIM.captures_iter(&wiki) {
        markdown += &prose(&wiki[done..found.get_match().start()]);
        done = found.get_match().end();
        let either = |names: [&str; 2]| {
            names.iter().find_map(|name| found.name(name)).map_or("", |it| it.as_str())
        };
        let block = fenced(either(["code", "plain"]).trim_matches('\n')).replacen(
            '\n',
            &format!("{}\n", either(["language", "named"])),
            1,
        );
        let gap = |is_there: bool| if is_there { "" } else { "\n" };
        let after = gap(done == wiki.len() || wiki[done..].starts_with('\n'));
        markdown +=
            &format!("{}{block}{after}", gap(markdown.is_empty() || markdown.ends_with('\n')));
    }
    markdown + &prose(&wiki[done..])
}

fn prose(wiki: &str) -> String {
    let part = |(place, part): (usize, &str)| match place % 2 {
        0 => lines(part),
        _ => indented(&lines(part.trim_matches('\n')), "> ", "> "),
    };
    wiki.split("{quote}").enumerate().map(part).collect()
}

fn lines(wiki: &str) -> String {
    let mut is_in_table = false;
    let mut number = 0;
    let line = |line: &str| {
        let was_in_table = std::mem::replace(&mut is_in_table, line.starts_with('|'));
        if is_in_table {
            let cells: Vec<_> =
                CELL.find_iter(line.trim_end()).map(|cell| spans(cell.as_str())).collect();
            return table_row(&cells, !was_in_table);
        }
        let Some(found) = LINE.captures(line) else {
            number = 0;
            return if line.trim() == "----" { "---".into() } else { spans(line) };
        };
        let lead = match (found.name("level"), found.name("bullets").map(|it| it.as_str())) {
            (Some(level), _) => "#".repeat(level.as_str().parse().unwrap_or(1)),
            (_, Some("#")) => {
                number += 1;
                format!("{number}.")
            }
            (_, Some(bullets)) => {
                let (outer, own) = bullets.split_at(bullets.len() - 1);
                outer.replace('#', "   ").replace('*', "  ") + if own == "#" { "1." } else { "-" }
            }
            _ => ">".into(),
        };
        format!("{lead} {}", spans(&found["rest"]))
    };
    wiki.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// A span cannot hold one of its own kind, which bounds the depth.
fn spans(wiki: &str) -> String {
    let convert = |found: &Captures<'_>| {
        let mut names = SPAN.capture_names().flatten().filter(|name| *name != "label");
        let Some((name, inner)) = names.find_map(|name| Some((name, found.name(name)?.as_str())))
        else {
            return found[0].to_owned();
        };
        match (name, found.name("label")) {
            ("code", _) => code_span(&SPAN.replace_all(inner, |it: &Captures<'_>| {
                it.name("escaped").unwrap_or(it.get_match()).as_str().to_owned()
            })),
            ("user", _) => format!("@{inner}"),
            ("file" | "image", _) => format!("(attachment: {inner})"),
            ("link", Some(label)) => format!("[{}]({inner})", spans(label.as_str())),
            ("layout", _) => String::new(),
            ("strong", _) => format!("**{}**", spans(inner)),
            ("em", _) => format!("*{}*", spans(inner)),
            ("strike", _) => format!("~~{}~~", spans(inner)),
            _ => inner.to_owned(),
        }
    };
    SPAN.replace_all(wiki, convert).replace("&#92;", "\\")
}
