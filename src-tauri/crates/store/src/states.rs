//! Each run's plan and its place in it, and the brief that its agent works on.

use nightjar_model::{
    Timestamp,
    ids::RunId,
    run::{Next, RunState, Stage, StageResult, Wait},
};
use rusqlite::{Connection, params};
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{self, Millis, Text, text},
};

impl Store {
    pub fn run_state(&self, run: RunId) -> Result<RunState, StoreError> {
        self.with(|db| read(db, run))
    }

    /// Changes a run's state in one transaction.
    pub fn update_state<T>(
        &self,
        run: RunId,
        change: impl FnOnce(&mut RunState) -> T,
    ) -> Result<T, StoreError> {
        self.transaction(|db| update(db, run, change))
    }

    /// Moves a run on by the result of its stage. If it is to wait, its status says so at once.
    pub fn advance(
        &self,
        run: RunId,
        result: StageResult,
        max_repairs: u8,
    ) -> Result<Next, StoreError> {
        self.transaction(|db| {
            let next = update(db, run, |state| state.advance(result, max_repairs))?;
            if let Next::Park(wait) = next {
                show_waiting(db, run, &wait.to_string())?;
            }
            Ok(next)
        })
    }

    /// Has a run wait with its worktree until recovery takes it up.
    pub fn suspend(&self, run: RunId, reason: &str) -> Result<(), StoreError> {
        self.transaction(|db| {
            update(db, run, |state| state.wait = Some(Wait::Suspended))?;
            show_waiting(db, run, reason)
        })
    }

    /// Marks a run as running again, and ends its suspension. One that is parked stays so until it
    /// has read its mail.
    pub fn set_running(&self, run: RunId) -> Result<(), StoreError> {
        self.transaction(|db| {
            update(db, run, |state| state.wait.take_if(|wait| *wait == Wait::Suspended))?;
            db.execute("UPDATE runs SET status = 'running', reason = NULL WHERE id = ?", [run.0])
                .map(drop)
        })
    }

    /// Notes the time at which a run begins a stage, for its page.
    pub fn note_stage(&self, run: RunId, stage: Stage, now: Timestamp) -> Result<(), StoreError> {
        self.execute(
            "INSERT INTO stages VALUES (?, ?, ?)",
            params![run.0, Text(stage), Millis(now)],
        )
    }

    /// Each stage that a run has begun after its first, and when.
    pub fn stages_begun(&self, run: RunId) -> Result<Vec<(Stage, Timestamp)>, StoreError> {
        self.all("SELECT * FROM stages WHERE run_id = ? ORDER BY rowid", [run.0], |row| {
            Ok((text(row, "stage")?, row.get::<_, Millis>("at")?.0))
        })
    }

    /// What a run's agent was asked to do. `None` once a run that has no team has ended.
    pub fn brief(&self, run: RunId) -> Result<Option<String>, StoreError> {
        Ok(self.all("SELECT text FROM briefs WHERE run_id = ?", [run.0], |row| row.get(0))?.pop())
    }

    pub fn add_to_brief(&self, run: RunId, more: &str) -> Result<(), StoreError> {
        self.execute("UPDATE briefs SET text = text || ? WHERE run_id = ?", params![more, run.0])
    }
}

pub(crate) fn read(db: &Connection, run: RunId) -> rusqlite::Result<RunState> {
    let mut query = db.prepare_cached("SELECT state FROM runs WHERE id = ?")?;
    query.query_row([run.0], |row| columns::json(row, "state"))
}

pub(crate) fn update<T>(
    db: &Connection,
    run: RunId,
    change: impl FnOnce(&mut RunState) -> T,
) -> rusqlite::Result<T> {
    let mut state = read(db, run)?;
    let answer = change(&mut state);
    db.execute("UPDATE runs SET state = ? WHERE id = ?", params![json!(state), run.0])?;
    Ok(answer)
}

pub(crate) fn show_waiting(db: &Connection, run: RunId, reason: &str) -> rusqlite::Result<()> {
    db.execute(
        "UPDATE runs SET status = 'waiting', reason = ? WHERE id = ?",
        params![reason, run.0],
    )
    .map(drop)
}

pub(crate) fn add_brief(db: &Connection, run: RunId, brief: &str) -> rusqlite::Result<()> {
    db.execute("INSERT INTO briefs VALUES (?, ?)", params![run.0, brief]).map(drop)
}
