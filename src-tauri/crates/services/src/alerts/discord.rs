//! Discord's webhooks.

use serde_json::json;
use url::Url;

use super::{Outgoing, Request, fitted, utf16_size};
use crate::http;

const MAX_CHARS: usize = 2000;
const MAX_LINK_CHARS: usize = 500;
const SUPPRESS_EMBEDS: u32 = 1 << 2;

pub(super) fn request(url: Url, message: &Outgoing<'_>) -> Request {
    let alert = &message.content.alert;
    let title = format!("**{}**\n", String::from_iter(alert.title.chars().map(escaped)));
    // Parsing leaves nothing in an address that could end its angle brackets.
    let link = message.content.url.as_deref().and_then(|it| Url::parse(it).ok());
    let link = link.map(|it| format!("\n<{it}>")).filter(|it| it.len() <= MAX_LINK_CHARS);
    let link = link.unwrap_or_default();
    let room = MAX_CHARS - utf16_size(&title) - link.len();
    let body = json!({
        "content": title + &fitted(&alert.body, room, utf16_size, escaped) + &link,
        "allowed_mentions": {"parse": []},
        "flags": SUPPRESS_EMBEDS,
    });
    // Without `wait`, Discord answers before it knows whether it has kept the message.
    Request { url: http::with_query(url, [("wait", "true")]), headers: Vec::new(), body }
}

/// Keeps a character from being read as Markdown or as a mention.
fn escaped(character: char) -> String {
    let backslash = if r"\*_~`|<>[]#@".contains(character) { "\\" } else { "" };
    format!("{backslash}{character}")
}
