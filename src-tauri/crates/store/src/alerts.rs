//! Alerts, which channel has sent which, and the night whose summary is owed.

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    alert::{Alert, AlertId, AlertKind, PostedAlert},
    ids::RunId,
};
use rusqlite::{Connection, params};
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{Millis, Text, optional_text, optional_time, text},
};

/// A trouble that lasts is told, for each thing that it holds up, no more often than this.
const REPEAT_AFTER: TimeDelta = TimeDelta::hours(12);
const KEPT_FOR: TimeDelta = TimeDelta::days(7);

impl Store {
    /// A lasting trouble is not told again under the same title, nor as an alert of another kind.
    pub fn post_alert(&self, alert: &Alert, now: Timestamp) -> Result<(), StoreError> {
        self.transaction(|db| post(db, alert, now))
    }

    /// Those that `channel` has not sent, oldest first. One about a dismissed run is of no use to a person.
    pub fn unsent_alerts(
        &self,
        channel: &str,
        is_for_program: bool,
    ) -> Result<Vec<PostedAlert>, StoreError> {
        let sql = "SELECT notices.*, coalesce(runs.repo, notices.repo) AS about, ticket_key, coalesce(pr_url, ticket_url) AS url
                   FROM notices LEFT JOIN runs ON runs.id = run_id
                   WHERE notices.id > coalesce((SELECT after_alert FROM alert_channels WHERE name = ?1), 0)
                   AND notices.id NOT IN (SELECT alert_id FROM sent_alerts WHERE channel = ?1)
                   AND (?2 OR NOT coalesce(dismissed, 0)) ORDER BY notices.id";
        self.all(sql, params![channel, is_for_program], |row| {
            let alert = Alert {
                kind: text(row, "kind")?,
                title: row.get("title")?,
                body: row.get("body")?,
                run: row.get::<_, Option<i64>>("run_id")?.map(RunId),
                repo: optional_text(row, "about")?,
            };
            Ok(PostedAlert {
                id: AlertId(row.get("id")?),
                alert,
                at: row.get::<_, Millis>("at")?.0,
                is_in_night: row.get("in_night")?,
                ticket: optional_text(row, "ticket_key")?,
                url: row.get("url")?,
            })
        })
    }

    pub fn mark_sent(&self, ids: &[AlertId], channel: &str) -> Result<(), StoreError> {
        self.execute(
            "INSERT OR IGNORE INTO sent_alerts SELECT id, ? FROM notices WHERE id IN (SELECT value FROM json_each(?))",
            params![channel, json!(Vec::from_iter(ids.iter().map(|id| id.0)))],
        )
    }

    /// Makes `channels` those that are known. A new one is owed none of the alerts so far.
    pub fn follow_alert_channels(&self, channels: &[String]) -> Result<(), StoreError> {
        let names = json!(channels);
        self.transaction(|db| {
            let forget =
                "DELETE FROM alert_channels WHERE name NOT IN (SELECT value FROM json_each(?))";
            db.execute(forget, [&names])?;
            let add = "INSERT OR IGNORE INTO alert_channels (name, after_alert)
                       SELECT value, (SELECT coalesce(max(id), 0) FROM notices) FROM json_each(?)";
            db.execute(add, [&names]).map(drop)
        })
    }

    /// Why the channel's latest message was not taken.
    pub fn channel_trouble(&self, channel: &str) -> Result<Option<String>, StoreError> {
        let sql = "SELECT max(trouble) FROM alert_channels WHERE name = ?";
        self.one(sql, [channel], |row| row.get(0))
    }

    pub fn set_channel_trouble(
        &self,
        channel: &str,
        trouble: Option<&str>,
    ) -> Result<(), StoreError> {
        let sql = "UPDATE alert_channels SET trouble = ?1 WHERE name = ?2 AND trouble IS NOT ?1";
        self.execute(sql, params![trouble, channel])
    }

    pub fn last_alert_at(&self, kind: AlertKind) -> Result<Option<Timestamp>, StoreError> {
        self.one("SELECT max(at) AS at FROM notices WHERE kind = ?", [Text(kind)], |row| {
            optional_time(row, "at")
        })
    }

    /// The end of the working window that is open, or whose summary is still owed.
    pub fn night_end(&self) -> Result<Option<Timestamp>, StoreError> {
        self.one("SELECT night_ends FROM worker", [], |row| optional_time(row, "night_ends"))
    }

    pub fn set_night_end(&self, end: Timestamp) -> Result<(), StoreError> {
        self.execute("UPDATE worker SET night_ends = ?", [Millis(end)])
    }

    /// Ends the night and posts its summary, both or neither.
    pub fn end_night(&self, summary: Option<&Alert>, now: Timestamp) -> Result<(), StoreError> {
        self.transaction(|db| {
            db.execute("UPDATE worker SET night_ends = NULL", [])?;
            summary.map_or(Ok(()), |summary| post(db, summary, now))
        })
    }

    /// The start of the latest window that has had its evening message.
    pub fn evening_sent_for(&self) -> Result<Option<Timestamp>, StoreError> {
        self.one("SELECT evening_sent_for AS at FROM worker", [], |row| optional_time(row, "at"))
    }

    /// Posts the message for the window that starts at `opening`, and notes that, both or neither.
    pub fn post_evening(
        &self,
        alert: &Alert,
        opening: Timestamp,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        self.transaction(|db| {
            db.execute("UPDATE worker SET evening_sent_for = ?", [Millis(opening)])?;
            post(db, alert, now)
        })
    }
}

pub(crate) fn post(db: &Connection, alert: &Alert, now: Timestamp) -> rusqlite::Result<()> {
    let is_lasting = matches!(alert.kind, AlertKind::Token | AlertKind::Keychain | AlertKind::Hold);
    // One from the future was timed by a clock that was wrong.
    let kept = [Millis(now - KEPT_FOR), Millis(now + REPEAT_AFTER)];
    db.execute("DELETE FROM notices WHERE at < ? OR at > ?", kept)?;
    db.execute(
        "INSERT INTO notices (kind, title, body, run_id, at, repo, in_night)
         SELECT ?1, ?2, ?3, ?4, ?5, ?8, night_ends IS NOT NULL FROM worker
         WHERE NOT (?6 AND EXISTS (SELECT 1 FROM notices WHERE body = ?3 AND (title = ?2 OR kind != ?1) AND at > ?7))",
        params![
            Text(alert.kind),
            alert.title,
            alert.body,
            alert.run.map(|run| run.0),
            Millis(now),
            is_lasting,
            Millis(now - REPEAT_AFTER),
            alert.repo.as_ref().map(Text),
        ],
    )
    .map(drop)
}
