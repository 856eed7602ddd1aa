//! When the worker was there, and which working hours it missed.

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    missed_window::{MissedWindow, MissedWindowCause},
};
use rusqlite::params;

use crate::{
    Store, StoreError,
    columns::{Millis, Text, optional_time, text},
};

const KEPT_FOR: TimeDelta = TimeDelta::days(30);

impl Store {
    /// When the last worker was last seen, and why it has not been since.
    pub fn last_seen(&self) -> Result<Option<(Timestamp, MissedWindowCause)>, StoreError> {
        self.one("SELECT * FROM worker", [], |row| {
            let cause = if row.get("is_running")? {
                MissedWindowCause::Crashed
            } else {
                MissedWindowCause::Stopped
            };
            Ok(optional_time(row, "alive_at")?.map(|at| (at, cause)))
        })
    }

    pub fn sign_in(&self, now: Timestamp) -> Result<(), StoreError> {
        self.execute("UPDATE worker SET alive_at = ?, is_running = 1", [Millis(now)])
    }

    pub fn sign_out(&self, now: Timestamp) -> Result<(), StoreError> {
        self.execute("UPDATE worker SET alive_at = ?, is_running = 0", [Millis(now)])
    }

    pub fn add_missed_window(&self, missed: &MissedWindow) -> Result<(), StoreError> {
        self.execute("DELETE FROM lapses WHERE ended_at < ?", [Millis(missed.to - KEPT_FOR)])?;
        self.execute(
            "REPLACE INTO lapses VALUES (?, ?, ?)",
            params![Text(missed.cause), Millis(missed.from), Millis(missed.to)],
        )
    }

    pub fn missed_windows_since(&self, since: Timestamp) -> Result<Vec<MissedWindow>, StoreError> {
        let sql = "SELECT * FROM lapses WHERE ended_at > ? ORDER BY started_at";
        self.all(sql, [Millis(since)], |row| {
            let time = |column| row.get(column).map(|Millis(time)| time);
            Ok(MissedWindow {
                cause: text(row, "cause")?,
                from: time("started_at")?,
                to: time("ended_at")?,
            })
        })
    }
}
