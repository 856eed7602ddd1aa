//! Slack's and Discord's webhooks, and a receiver that follows the Standard Webhooks specification.

use std::sync::{Arc, Mutex, MutexGuard};

use aws_lc_rs::hmac;
use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
    routing::post,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::text;
use crate::server::{Port, Server};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChatKind {
    Slack,
    Discord,
    Webhook,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChatTrouble {
    Outage,
    Revoked,
    /// For the next request.
    Limit,
    /// The next message is taken, but a proxy answers 504.
    LostAnswer,
}

pub struct Chat {
    pub address: String,
    room: Arc<Mutex<Room>>,
    _server: Server,
}

#[derive(Default)]
pub struct Room {
    /// The bodies that were taken, oldest first.
    pub messages: Vec<Value>,
    /// How many of them have notified somebody.
    pub pings: usize,
    pub refusals: usize,
    pub trouble: Option<ChatTrouble>,
    /// The receiver's, in the form `whsec_…`.
    pub secret: String,
    seen_ids: Vec<String>,
}

impl Chat {
    /// The part of each address that is secret.
    pub const TOKEN: &str = "onlyThoseWhoKnowThisMayPost";

    pub fn start(kind: ChatKind) -> Self {
        let folder = ["services/T01/B01", "api/webhooks/1", "hooks"][kind as usize];
        let (port, path) = (Port::open(), format!("/{folder}/{}", Self::TOKEN));
        let room = Arc::<Mutex<Room>>::default();
        let shared = room.clone();
        let serve = async move |uri: Uri, headers: HeaderMap, body: String| {
            let mut room = shared.lock().unwrap();
            let answer = room.answer(kind, &uri, &headers, &body);
            room.refusals += usize::from(!answer.status().is_success());
            answer
        };
        let address = format!("http://{}{path}", port.host);
        Self { address, room, _server: port.serve(Router::new().route(&path, post(serve))) }
    }

    pub fn room(&self) -> MutexGuard<'_, Room> {
        self.room.lock().unwrap()
    }

    /// Each message's words.
    pub fn texts(&self) -> Vec<String> {
        let words = |it: &Value| ["title", "text", "content"].map(|key| text(&it[key])).concat();
        self.room().messages.iter().map(words).collect()
    }
}

impl Room {
    fn answer(&mut self, kind: ChatKind, uri: &Uri, headers: &HeaderMap, body: &str) -> Response {
        let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
        let trouble = self.trouble;
        self.trouble =
            trouble.filter(|it| matches!(it, ChatTrouble::Outage | ChatTrouble::Revoked));
        let message: Value = serde_json::from_str(body).unwrap_or_default();
        let answer = match (trouble, kind) {
            (Some(ChatTrouble::Outage), _) => (503, "Service Unavailable".into()),
            (Some(ChatTrouble::Revoked), ChatKind::Slack) => (410, "channel_is_archived".into()),
            (Some(ChatTrouble::Revoked), _) => {
                (404, json!({"message": "Unknown Webhook", "code": 10015}).to_string())
            }
            (Some(ChatTrouble::Limit), _) => {
                let body = json!({"retry_after": 0.4, "global": false}).to_string();
                return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")], body)
                    .into_response();
            }
            _ if header("content-type") != "application/json" => (400, "invalid_payload".into()),
            (_, ChatKind::Slack) => self.slack(message),
            (_, ChatKind::Discord) => self.discord(message, uri),
            (_, ChatKind::Webhook) => {
                let parts = ["webhook-id", "webhook-timestamp", "webhook-signature"].map(header);
                self.webhook(message, parts, body)
            }
        };
        let status = if trouble == Some(ChatTrouble::LostAnswer) { 504 } else { answer.0 };
        (StatusCode::from_u16(status).unwrap(), answer.1).into_response()
    }

    fn slack(&mut self, message: Value) -> (u16, String) {
        let words = text(&message["text"]);
        if words.is_empty() {
            return (400, "no_text".into());
        }
        let is_parsed = message["link_names"] == true || message["parse"] == "full";
        let pings =
            words.contains("<!") || words.contains("<@") || is_parsed && words.contains('@');
        self.pings += usize::from(pings);
        self.messages.push(message);
        (200, "ok".into())
    }

    fn discord(&mut self, message: Value, uri: &Uri) -> (u16, String) {
        let words = text(&message["content"]);
        if !(1..=2000).contains(&words.chars().count()) {
            return (400, json!({"message": "Invalid Form Body", "code": 50035}).to_string());
        }
        self.pings +=
            usize::from(words.contains('@') && message["allowed_mentions"]["parse"] != json!([]));
        self.messages.push(message);
        if uri.query() == Some("wait=true") { (200, "{}".into()) } else { (204, String::new()) }
    }

    fn webhook(
        &mut self,
        message: Value,
        [id, at, signatures]: [&str; 3],
        body: &str,
    ) -> (u16, String) {
        let key = BASE64_STANDARD.decode(self.secret.trim().trim_start_matches("whsec_")).unwrap();
        let key = hmac::Key::new(hmac::HMAC_SHA256, &key);
        let signature = hmac::sign(&key, format!("{id}.{at}.{body}").as_bytes());
        let expected = format!("v1,{}", BASE64_STANDARD.encode(signature));
        let is_fresh = at.parse().is_ok_and(|at: i64| (at - super::in_seconds(0)).abs() < 300);
        if !is_fresh || !signatures.split(' ').any(|it| it == expected) {
            return (401, "The signature is wrong".into());
        }
        if !self.seen_ids.iter().any(|seen| seen == id) {
            self.seen_ids.push(id.into());
            self.messages.push(message);
        }
        (204, String::new())
    }
}
