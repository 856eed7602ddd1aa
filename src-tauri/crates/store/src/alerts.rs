//! Alerts, and which channel has sent which.

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    alert::{Alert, AlertKind},
    ids::RunId,
};
use rusqlite::params;

use crate::{
    Store, StoreError,
    columns::{Millis, Text, optional_time, text},
};

/// A trouble that lasts is told, for each thing that it holds up, no more often than this.
const REPEAT_AFTER: TimeDelta = TimeDelta::hours(12);
const KEPT_FOR: TimeDelta = TimeDelta::days(7);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AlertId(i64);

impl Store {
    /// A lasting trouble is not told again under the same title, nor as an alert of another kind.
    pub fn post_alert(&self, alert: &Alert, now: Timestamp) -> Result<(), StoreError> {
        let is_lasting =
            matches!(alert.kind, AlertKind::Token | AlertKind::Keychain | AlertKind::Hold);
        // One from the future was timed by a clock that was wrong.
        let kept = [Millis(now - KEPT_FOR), Millis(now + REPEAT_AFTER)];
        self.execute("DELETE FROM notices WHERE at < ? OR at > ?", kept)?;
        self.execute(
            "INSERT INTO notices (kind, title, body, run_id, at) SELECT ?1, ?2, ?3, ?4, ?5
             WHERE NOT (?6 AND EXISTS (SELECT 1 FROM notices WHERE body = ?3 AND (title = ?2 OR kind != ?1) AND at > ?7))",
            params![
                Text(alert.kind),
                alert.title,
                alert.body,
                alert.run.map(|run| run.0),
                Millis(now),
                is_lasting,
                Millis(now - REPEAT_AFTER),
            ],
        )
    }

    /// Those that `channel` has not sent, oldest first. One about a dismissed run is of no use.
    pub fn unsent_alerts(&self, channel: &str) -> Result<Vec<(AlertId, Alert)>, StoreError> {
        let sql = "SELECT * FROM notices WHERE id NOT IN (SELECT alert_id FROM sent_alerts WHERE channel = ?)
                   AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = run_id AND dismissed) ORDER BY id";
        self.all(sql, [channel], |row| {
            let run = row.get::<_, Option<i64>>("run_id")?.map(RunId);
            let alert = Alert {
                kind: text(row, "kind")?,
                title: row.get("title")?,
                body: row.get("body")?,
                run,
            };
            Ok((AlertId(row.get("id")?), alert))
        })
    }

    pub fn mark_sent(&self, id: AlertId, channel: &str) -> Result<(), StoreError> {
        self.execute(
            "INSERT OR IGNORE INTO sent_alerts SELECT id, ? FROM notices WHERE id = ?",
            params![channel, id.0],
        )
    }

    pub fn last_alert_at(&self, kind: AlertKind) -> Result<Option<Timestamp>, StoreError> {
        self.one("SELECT max(at) AS at FROM notices WHERE kind = ?", [Text(kind)], |row| {
            optional_time(row, "at")
        })
    }
}
