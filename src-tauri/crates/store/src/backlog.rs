//! Notes, follow-ups, drift and fixes.

use std::collections::HashSet;

use nightjar_model::{
    Timestamp,
    branch::BranchName,
    ids::{RepoName, Revision, RunId, TicketKey, TrackerProject},
};
use rusqlite::params;
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{Millis, Text, text},
};

pub struct Fix {
    pub key: TicketKey,
    pub fault: Revision,
    pub branch: BranchName,
    pub is_delivered: bool,
}

impl Store {
    /// Asks only about `keys`, so that a long history costs nothing.
    pub fn keys_with_runs(
        &self,
        tracker_project: &TrackerProject,
        keys: &[&TicketKey],
    ) -> Result<HashSet<TicketKey>, StoreError> {
        let sql = "SELECT value FROM json_each(?)
            WHERE EXISTS (SELECT 1 FROM runs WHERE tracker = ? AND project = ? AND ticket_key = value)";
        let values = params![json!(keys), Text(&tracker_project.tracker), tracker_project.project];
        self.all(sql, values, |row| text(row, "value")).map(HashSet::from_iter)
    }

    pub fn add_note(&self, run: RunId, note: &str, at: Timestamp) -> Result<(), StoreError> {
        self.execute(
            "INSERT INTO notes SELECT ?1, count(*), ?2, ?3 FROM notes WHERE run_id = ?1",
            params![run.0, Millis(at), note],
        )
    }

    pub fn notes(&self, run: RunId) -> Result<Vec<(Timestamp, String)>, StoreError> {
        self.all("SELECT at, note FROM notes WHERE run_id = ? ORDER BY line", [run.0], |row| {
            Ok((row.get::<_, Millis>(0)?.0, row.get(1)?))
        })
    }

    pub fn set_follow_up(&self, run: RunId, follow_up: &str) -> Result<(), StoreError> {
        self.execute("UPDATE runs SET follow_up = ? WHERE id = ?", params![follow_up, run.0])
    }

    pub fn set_drift(&self, run: RunId, drift: &[String]) -> Result<(), StoreError> {
        self.execute("UPDATE runs SET drift = ? WHERE id = ?", params![json!(drift), run.0])
    }

    pub fn fixes(&self, repo: &RepoName) -> Result<Vec<Fix>, StoreError> {
        self.all("SELECT * FROM fixes WHERE repo = ? ORDER BY branch", [Text(repo)], |row| {
            Ok(Fix {
                key: text(row, "ticket_key")?,
                fault: text(row, "fault")?,
                branch: text(row, "branch")?,
                is_delivered: row.get("delivered")?,
            })
        })
    }

    pub fn add_fixes(&self, repo: &RepoName, fixes: &[Fix]) -> Result<(), StoreError> {
        self.transaction(|db| {
            fixes.iter().try_for_each(|fix| {
                db.execute(
                    "INSERT INTO fixes VALUES (?, ?, ?, ?, 0)",
                    params![Text(repo), Text(&fix.key), Text(&fix.fault), Text(&fix.branch)],
                )
                .map(drop)
            })
        })
    }

    pub fn fixes_delivered(&self, repo: &RepoName, branch: &BranchName) -> Result<(), StoreError> {
        self.execute(
            "UPDATE fixes SET delivered = 1 WHERE repo = ? AND branch = ?",
            params![Text(repo), Text(branch)],
        )
    }
}
