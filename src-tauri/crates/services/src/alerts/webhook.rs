//! A webhook of the user's own, signed as the Standard Webhooks specification says.

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::Utc;
use nightjar_model::alert::PostedAlert;
use serde_json::json;
use url::Url;

use super::{Outgoing, Request};

/// What a receiver checks a signature with.
pub struct SigningKey(hmac::Tag);

impl SigningKey {
    /// The same `seed` gives the same key, and the key does not give the seed away.
    pub fn from_seed(seed: &str) -> Self {
        Self(sign(seed.as_bytes(), "alerts"))
    }

    /// In the form that the specification's libraries take.
    pub fn as_secret(&self) -> String {
        format!("whsec_{}", BASE64_STANDARD.encode(self.0))
    }
}

pub(super) fn request(url: Url, key: &SigningKey, message: &Outgoing<'_>) -> Request {
    let PostedAlert { alert, at, ticket, url: link, .. } = message.content;
    let body = json!({
        "event": message.event,
        "title": alert.title,
        "text": alert.body,
        "repo": alert.repo,
        "taskKey": ticket,
        "url": link,
        "at": at.timestamp_millis(),
    });
    let sent_at = Utc::now().timestamp();
    let signature = sign(key.0.as_ref(), &format!("{}.{sent_at}.{body}", message.id));
    let headers = vec![
        ("webhook-id", message.id.to_owned()),
        ("webhook-timestamp", sent_at.to_string()),
        ("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature))),
    ];
    Request { url, headers, body }
}

fn sign(key: &[u8], text: &str) -> hmac::Tag {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), text.as_bytes())
}
