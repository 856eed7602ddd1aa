//! What the worker remembers about itself across restarts.

use nightjar_model::{
    Timestamp,
    claim::MachineId,
    help::HelpTopic,
    ids::RepoName,
    queue::{Hold, HoldCause},
};
use rusqlite::params;

use crate::{
    Store, StoreError,
    columns::{Millis, Text, optional_text, optional_time, text},
};

pub struct Entitlement {
    pub pilot_until: Option<Timestamp>,
    pub licensed_until: Option<Timestamp>,
}

impl Store {
    pub fn is_paused(&self, now: Timestamp) -> Result<bool, StoreError> {
        let sql = "SELECT paused AND coalesce(paused_until > ?, 1) FROM worker";
        self.one(sql, [Millis(now)], |row| row.get(0))
    }

    pub fn paused_until(&self) -> Result<Option<Timestamp>, StoreError> {
        self.one("SELECT paused_until FROM worker", [], |row| optional_time(row, "paused_until"))
    }

    pub fn pause(&self, until: Option<Timestamp>) -> Result<(), StoreError> {
        self.execute("UPDATE worker SET paused = 1, paused_until = ?", [until.map(Millis)])
    }

    pub fn resume(&self) -> Result<(), StoreError> {
        self.execute("UPDATE worker SET paused = 0, paused_until = NULL, damaged_copy = NULL", [])
    }

    pub fn covered_until(&self) -> Result<Option<Timestamp>, StoreError> {
        self.one("SELECT covered_until FROM worker", [], |row| optional_time(row, "covered_until"))
    }

    pub fn set_covered_until(&self, until: Timestamp) -> Result<(), StoreError> {
        self.execute("UPDATE worker SET covered_until = ?", [Millis(until)])
    }

    pub fn tokens_generation(&self) -> Result<i64, StoreError> {
        self.one("SELECT tokens_generation FROM worker", [], |row| row.get(0))
    }

    pub fn note_tokens_changed(&self) -> Result<(), StoreError> {
        self.execute("UPDATE worker SET tokens_generation = tokens_generation + 1", [])
    }

    pub fn holds(&self) -> Result<Vec<Hold>, StoreError> {
        self.all("SELECT * FROM holds ORDER BY repo", [], |row| {
            Ok(Hold {
                repo: text(row, "repo")?,
                cause: HoldCause::Other,
                reason: row.get("reason")?,
                help: optional_text(row, "help")?.unwrap_or(HelpTopic::GitOrTheMachineFailed),
            })
        })
    }

    pub fn hold(&self, hold: &Hold) -> Result<(), StoreError> {
        self.execute(
            "REPLACE INTO holds (repo, reason, help) VALUES (?, ?, ?)",
            params![Text(&hold.repo), hold.reason, Text(hold.help)],
        )
    }

    pub fn release(&self, repo: &RepoName) -> Result<(), StoreError> {
        self.execute("DELETE FROM holds WHERE repo = ?", [Text(repo)])
    }

    pub fn entitlement(&self) -> Result<Entitlement, StoreError> {
        self.one("SELECT pilot_until, licensed_until FROM worker", [], |row| {
            Ok(Entitlement {
                pilot_until: optional_time(row, "pilot_until")?,
                licensed_until: optional_time(row, "licensed_until")?,
            })
        })
    }

    pub fn begin_pilot(&self, until: Timestamp) -> Result<(), StoreError> {
        self.execute("UPDATE worker SET pilot_until = ? WHERE pilot_until IS NULL", [Millis(until)])
    }

    pub fn set_licensed_until(&self, until: Option<Timestamp>) -> Result<(), StoreError> {
        self.execute("UPDATE worker SET licensed_until = ?", [until.map(Millis)])
    }

    pub fn machine(&self) -> Result<MachineId, StoreError> {
        self.one("SELECT machine FROM worker", [], |row| text(row, "machine"))
    }
}
