//! The effects that runs still owe, in order.

use chrono::TimeDelta;
use nightjar_model::{Timestamp, ids::RunId, run::Effect};
use rusqlite::{Connection, Row, params};
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{self, Millis},
};

/// The next effect that a run owes.
pub struct Pending {
    id: i64,
    pub run: RunId,
    pub effect: Effect,
    pub attempts: u32,
    pub due_at: Timestamp,
    pub last_error: Option<String>,
}

impl Pending {
    /// No pause is as long as an hour, so a later time was set by a clock that was wrong.
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.due_at <= now || self.due_at > now + TimeDelta::hours(1)
    }
}

/// Unlike `->>` alone, this is no error for a row that is damaged.
const IS_RELEASE: &str = "iif(json_valid(effect), effect ->> 'type', NULL) IS 'release'";

impl Store {
    /// The first effect of each run that has any.
    pub fn pending_effects(&self) -> Result<Vec<Pending>, StoreError> {
        let sql = "SELECT * FROM outbox WHERE id IN (SELECT min(id) FROM outbox GROUP BY run_id) ORDER BY id";
        self.all(sql, [], read_pending)
    }

    pub fn next_effect(&self, run: RunId) -> Result<Option<Pending>, StoreError> {
        Ok(self
            .all(
                "SELECT * FROM outbox WHERE run_id = ? ORDER BY id LIMIT 1",
                [run.0],
                read_pending,
            )?
            .pop())
    }

    pub fn effect_done(&self, pending: &Pending) -> Result<(), StoreError> {
        self.execute("DELETE FROM outbox WHERE id = ?", [pending.id])
    }

    pub fn drop_effects_but_release(&self, run: RunId) -> Result<(), StoreError> {
        self.execute(&format!("DELETE FROM outbox WHERE run_id = ? AND NOT {IS_RELEASE}"), [run.0])
    }

    pub fn owes_release(&self, run: RunId) -> Result<bool, StoreError> {
        let sql =
            &format!("SELECT EXISTS (SELECT 1 FROM outbox WHERE run_id = ? AND {IS_RELEASE})");
        self.one(sql, [run.0], |row| row.get(0))
    }

    pub fn effect_failed(
        &self,
        pending: &Pending,
        error: &str,
        due_at: Timestamp,
    ) -> Result<(), StoreError> {
        self.transaction(|db| {
            db.execute(
                "UPDATE outbox SET attempts = attempts + 1, last_error = ?, due_at = ? WHERE id = ?",
                params![error, Millis(due_at), pending.id],
            )?;
            let sql = "UPDATE runs SET reason = ? WHERE id = ? AND status = 'waiting'";
            db.execute(sql, params![error, pending.run.0]).map(drop)
        })
    }

    pub fn make_effects_due(&self) -> Result<(), StoreError> {
        self.execute("UPDATE outbox SET due_at = 0", [])
    }
}

pub(crate) fn replace(db: &Connection, run: RunId, effects: &[Effect]) -> rusqlite::Result<()> {
    db.execute("DELETE FROM outbox WHERE run_id = ?", [run.0])?;
    append(db, run, effects)
}

pub(crate) fn append(db: &Connection, run: RunId, effects: &[Effect]) -> rusqlite::Result<()> {
    effects.iter().try_for_each(|effect| {
        db.execute(
            "INSERT INTO outbox (run_id, effect) VALUES (?, ?)",
            params![run.0, json!(effect)],
        )
        .map(drop)
    })
}

fn read_pending(row: &Row<'_>) -> rusqlite::Result<Pending> {
    Ok(Pending {
        id: row.get("id")?,
        run: RunId(row.get("run_id")?),
        effect: columns::json(row, "effect").unwrap_or(Effect::Unreadable),
        attempts: row.get("attempts")?,
        due_at: row.get::<_, Millis>("due_at")?.0,
        last_error: row.get("last_error")?,
    })
}
