//! Slack's incoming webhooks.

use serde_json::json;
use url::Url;

use super::{Outgoing, Request, fitted, utf16_size};

/// Slack folds longer text away.
const MAX_CHARS: usize = 3000;

pub(super) fn request(url: Url, message: &Outgoing<'_>) -> Request {
    let alert = &message.content.alert;
    let link = message.content.url.as_deref().unwrap_or_default();
    let text = format!("{}\n{}\n{link}", alert.title, alert.body);
    let body = json!({
        "text": fitted(text.trim_end(), MAX_CHARS, utf16_size, escaped),
        "mrkdwn": false,
        "unfurl_links": false,
        "unfurl_media": false,
    });
    Request { url, headers: Vec::new(), body }
}

/// Every mention is written in angle brackets, so without those none can ping.
fn escaped(character: char) -> String {
    match character {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        other => other.into(),
    }
}
