//! What a person has asked to have run, and what became of it.

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    request::{Request, RequestId, RequestKind, RequestOutcome},
};
use rusqlite::{Params, params};
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{self, Millis, Text, text},
};

const SHOWN_FOR: TimeDelta = TimeDelta::hours(24);
const KEPT_FOR: TimeDelta = TimeDelta::days(7);

impl Store {
    /// Asking again for what still waits is asking once.
    pub fn add_request(
        &self,
        kind: RequestKind,
        name: &str,
        now: Timestamp,
    ) -> Result<RequestId, StoreError> {
        self.transaction(|db| {
            let forget = "DELETE FROM requests WHERE outcome IS NOT NULL AND asked_at < ?";
            db.execute(forget, [Millis(now - KEPT_FOR)])?;
            db.query_row(
                "INSERT INTO requests (kind, name, asked_at) VALUES (?, ?, ?)
                 ON CONFLICT DO UPDATE SET name = name RETURNING id",
                params![Text(kind), name, Millis(now)],
                |row| row.get(0).map(RequestId),
            )
        })
    }

    pub fn set_request_title(&self, id: RequestId, title: &str) -> Result<(), StoreError> {
        self.execute("UPDATE requests SET title = ? WHERE id = ?", params![title, id.0])
    }

    /// Does nothing if no such request waits.
    pub fn answer_request(
        &self,
        kind: RequestKind,
        name: &str,
        outcome: &RequestOutcome,
    ) -> Result<(), StoreError> {
        self.execute(
            "UPDATE requests SET outcome = ? WHERE kind = ? AND name = ? AND outcome IS NULL",
            params![json!(outcome), Text(kind), name],
        )
    }

    pub fn request(&self, id: RequestId) -> Result<Option<Request>, StoreError> {
        Ok(self.requests("WHERE id = ?", [id.0])?.pop())
    }

    /// Oldest first.
    pub fn waiting_requests(&self) -> Result<Vec<Request>, StoreError> {
        self.requests("INDEXED BY waiting_requests WHERE outcome IS NULL ORDER BY id", [])
    }

    /// Those that wait, and those of the last day. Oldest first.
    pub fn recent_requests(&self, now: Timestamp) -> Result<Vec<Request>, StoreError> {
        self.requests(
            "WHERE outcome IS NULL OR asked_at > ? ORDER BY id",
            [Millis(now - SHOWN_FOR)],
        )
    }

    fn requests(&self, clauses: &str, params: impl Params) -> Result<Vec<Request>, StoreError> {
        self.all(&format!("SELECT * FROM requests {clauses}"), params, |row| {
            let (kind, name): (_, String) = (text(row, "kind")?, row.get("name")?);
            let title = match kind {
                RequestKind::Queue => "The ready tickets".into(),
                _ => row.get::<_, Option<String>>("title")?.unwrap_or_else(|| name.clone()),
            };
            let outcome: Option<_> = columns::json(row, "outcome")?;
            Ok(Request {
                id: RequestId(row.get("id")?),
                asked_at: row.get::<_, Millis>("asked_at")?.0,
                outcome: outcome.unwrap_or(RequestOutcome::Waiting),
                kind,
                name,
                title,
            })
        })
    }
}
