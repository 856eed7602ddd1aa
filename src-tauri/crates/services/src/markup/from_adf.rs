//! The Atlassian Document Format as Markdown. Of a node that is not known, the text is kept.

use chrono::DateTime;
use nightjar_model::text::{code_span, fenced};
use serde_json::Value;

use super::{children, indented, table_row, text};

pub(crate) fn from_adf(node: &Value) -> String {
    let attributes = &node["attrs"];
    let joined = |gap: &str| {
        let parts = children(node).iter().map(from_adf).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join(gap)
    };
    match text(&node["type"]) {
        "text" => marked(node),
        "hardBreak" => "\n".into(),
        "rule" => "---".into(),
        "paragraph" | "taskItem" | "decisionItem" | "caption" => joined(""),
        "listItem" => joined("\n"),
        "heading" => format!(
            "{} {}",
            "#".repeat(attributes["level"].as_u64().unwrap_or(1).min(6) as usize),
            joined("")
        ),
        "codeBlock" => {
            fenced(&joined("")).replacen('\n', &format!("{}\n", text(&attributes["language"])), 1)
        }
        "blockquote" | "panel" => indented(&joined("\n\n"), "> ", "> "),
        "bulletList" | "orderedList" | "taskList" | "decisionList" => list(node),
        "table" => {
            let row = |(place, row)| {
                table_row(&children(row).iter().map(from_adf).collect::<Vec<_>>(), place == 0)
            };
            children(node).iter().enumerate().map(row).collect::<Vec<_>>().join("\n")
        }
        "expand" | "nestedExpand" => {
            format!("{}\n\n{}", text(&attributes["title"]), joined("\n\n")).trim_start().into()
        }
        "media" | "mediaInline" => {
            format!("(attachment: {})", attributes["alt"].as_str().unwrap_or("see below"))
        }
        "date" => {
            let day = text(&attributes["timestamp"])
                .parse()
                .ok()
                .and_then(DateTime::from_timestamp_millis);
            day.map(|day| day.date_naive().to_string()).unwrap_or_default()
        }
        _ if children(node).is_empty() => ["text", "url", "shortName"]
            .iter()
            .find_map(|name| attributes[name].as_str())
            .unwrap_or_default()
            .into(),
        _ => joined("\n\n"),
    }
}

fn marked(node: &Value) -> String {
    let marks = node["marks"].as_array().map_or(&[][..], Vec::as_slice);
    let whole = text(&node["text"]);
    let is_code = marks.iter().any(|mark| mark["type"] == "code");
    // Markdown's marks must touch their words.
    let Some((before, after)) = whole.split_once(whole.trim()).filter(|_| !whole.trim().is_empty())
    else {
        return whole.into();
    };
    let words = if is_code { code_span(whole) } else { whole.trim().to_owned() };
    let words = marks.iter().fold(words, |words, mark| match text(&mark["type"]) {
        "strong" => format!("**{words}**"),
        "em" => format!("*{words}*"),
        "strike" => format!("~~{words}~~"),
        "link" if mark["attrs"]["href"] != words => {
            format!("[{words}]({})", text(&mark["attrs"]["href"]))
        }
        _ => words,
    });
    format!("{before}{words}{after}")
}

fn list(node: &Value) -> String {
    let first = node["attrs"]["order"].as_u64().unwrap_or(1);
    let item = |(place, item): (usize, &Value)| {
        let bullet = match (text(&node["type"]), text(&item["type"])) {
            (_, "taskList") => "  ".to_owned(),
            ("orderedList", _) => format!("{}. ", first.saturating_add(place as u64)),
            ("taskList", _) => {
                format!("- [{}] ", if item["attrs"]["state"] == "DONE" { 'x' } else { ' ' })
            }
            _ => "- ".to_owned(),
        };
        indented(&from_adf(item), &bullet, &" ".repeat(bullet.len()))
    };
    children(node).iter().enumerate().map(item).collect::<Vec<_>>().join("\n")
}
