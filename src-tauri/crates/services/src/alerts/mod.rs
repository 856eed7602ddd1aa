//! Sending an alert to ntfy, Slack, Discord or a webhook. Each has a file that words its request.

mod discord;
mod ntfy;
mod slack;
mod webhook;

use nightjar_model::{alert::PostedAlert, config::ChannelKind, text::without_bom};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::Url;

use crate::http::{Http, HttpError, StatusCode};
pub use webhook::SigningKey;

const MAX_ADDRESS_BYTES: usize = 2000;

/// Where a channel takes messages. Whoever has it can post there, so it prints as redacted.
#[derive(Debug, Clone)]
pub struct Address(SecretString);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error("that is no web address. Give the whole of it, beginning with https://")]
    Malformed,
    #[error("an ntfy address ends in its topic, as in https://ntfy.sh/TOPIC")]
    NoTopic,
}

#[derive(Debug, thiserror::Error)]
pub enum SendError {
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error("{0}. Its address may have been revoked: give the channel a new one")]
    Revoked(HttpError),
    /// The service will never take this message, though it may take others.
    #[error(transparent)]
    Unacceptable(HttpError),
    #[error(transparent)]
    Unavailable(HttpError),
}

/// One message on its way out.
pub struct Outgoing<'a> {
    /// The same at each try, so that a service can tell a repeat.
    pub id: &'a str,
    /// The name of an alert's kind, or `test`.
    pub event: &'a str,
    pub content: &'a PostedAlert,
}

/// What is posted to a service.
struct Request {
    url: Url,
    headers: Vec<(&'static str, String)>,
    body: Value,
}

impl Address {
    /// Takes an address as it is pasted or printed, with space around it.
    pub fn new(kind: ChannelKind, text: &str) -> Result<Self, AddressError> {
        let address = Self(without_bom(text).trim().into());
        let url = address.url()?;
        if kind == ChannelKind::Ntfy {
            ntfy::server_and_topic(url)?;
        }
        Ok(address)
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    fn url(&self) -> Result<Url, AddressError> {
        let text = self.expose();
        let is_one_word = text.len() <= MAX_ADDRESS_BYTES && !text.contains(char::is_whitespace);
        let is_for_web = |url: &Url| is_one_word && matches!(url.scheme(), "http" | "https");
        Url::parse(text).ok().filter(is_for_web).ok_or(AddressError::Malformed)
    }
}

/// Posts `message` once. No error repeats more of the address than its host.
pub async fn send(
    http: &Http,
    kind: ChannelKind,
    address: &Address,
    key: &SigningKey,
    message: &Outgoing<'_>,
) -> Result<(), SendError> {
    let url = address.url()?;
    let Request { url, headers, body } = match kind {
        ChannelKind::Ntfy => ntfy::request(url, message)?,
        ChannelKind::Slack => slack::request(url, message),
        ChannelKind::Discord => discord::request(url, message),
        ChannelKind::Webhook => webhook::request(url, key, message),
    };
    http.post_once(url, &headers, body.to_string()).await.map_err(|error| match error.status() {
        Some(
            StatusCode::BAD_REQUEST
            | StatusCode::PAYLOAD_TOO_LARGE
            | StatusCode::UNPROCESSABLE_ENTITY,
        ) => SendError::Unacceptable(error),
        _ if error.is_permanent() => SendError::Revoked(error),
        _ => SendError::Unavailable(error),
    })
}

/// As much of `text` as fits in `limit` once each character is written by `escape`. `size`
/// measures text as the service does.
fn fitted(text: &str, limit: usize, size: fn(&str) -> usize, escape: fn(char) -> String) -> String {
    let whole: String = text.chars().map(escape).collect();
    if size(&whole) <= limit {
        return whole;
    }
    let mut used = size("…");
    let fits = |piece: &String| {
        used += size(piece);
        used <= limit
    };
    text.chars().map(escape).take_while(fits).chain(["…".into()]).collect()
}

fn utf16_size(text: &str) -> usize {
    text.encode_utf16().count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_taken_as_it_is_pasted() {
        let read = |kind, text| Address::new(kind, text).map(|it| it.expose().to_owned());
        assert_eq!(
            read(ChannelKind::Ntfy, "\u{feff} https://ntfy.sh/a\r\n").unwrap(),
            "https://ntfy.sh/a"
        );
        assert_eq!(read(ChannelKind::Ntfy, "https://ntfy.sh/"), Err(AddressError::NoTopic));
        for text in ["", "ntfy.sh/topic", "file:///etc/passwd", "https://a.example/b c"] {
            assert_eq!(read(ChannelKind::Slack, text), Err(AddressError::Malformed), "{text}");
        }
    }

    #[test]
    fn text_is_cut_between_escapes_and_within_the_limit() {
        let doubled = |c| format!("{c}{c}");
        assert_eq!(fitted("ab", 4, str::len, doubled), "aabb");
        assert_eq!(fitted("abcd", 6, str::len, doubled), "aa…");
        assert_eq!(fitted("🌙🌙🌙", 5, utf16_size, String::from), "🌙🌙…");
    }
}
