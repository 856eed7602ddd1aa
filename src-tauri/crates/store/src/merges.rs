//! The merges that people have asked for, and how far each has come.

use nightjar_model::{
    Timestamp,
    ids::{RepoName, RunId},
    merge::{Merge, MergeChoice, MergeId, MergeMethod, MergeState, MergeWait},
};
use rusqlite::{Params, params};
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{self, Millis, Text, optional_text, optional_time, text},
};

const IS_WAITING: &str = "state ->> 'state' = 'waiting'";

impl Store {
    /// Stores `choices` as one batch, in their order. If one of them waits already, as after a
    /// double click, it stores nothing and returns `false`.
    pub fn add_merges(&self, choices: &[MergeChoice], now: Timestamp) -> Result<bool, StoreError> {
        self.transaction(|db| {
            let runs = json!(Vec::from_iter(choices.iter().map(|it| it.run)));
            let sql = format!(
                "SELECT EXISTS (SELECT 1 FROM merges WHERE {IS_WAITING} AND run_id IN (SELECT value FROM json_each(?))),
                    (SELECT coalesce(max(id), 0) + 1 FROM merges)"
            );
            let (is_repeated, batch): (bool, i64) = db.query_row(&sql, [runs], |row| row.try_into())?;
            let state = json!(MergeState::Waiting { wait: MergeWait::Turn });
            for MergeChoice { run, commit, method, anyway } in choices.iter().filter(|_| !is_repeated) {
                db.execute(
                    "INSERT INTO merges (batch, run_id, commit_id, method, anyway, state, requested_at, since)
                     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7)",
                    params![batch, run.0, Text(commit), method.map(Text), anyway, state, Millis(now)],
                )?;
            }
            Ok(!is_repeated)
        })
    }

    /// Of each batch, the first that waits.
    pub fn next_merges(&self) -> Result<Vec<Merge>, StoreError> {
        let firsts = format!(
            "SELECT min(id) FROM merges INDEXED BY waiting_merges WHERE {IS_WAITING} GROUP BY batch"
        );
        self.merges(&format!("WHERE id IN ({firsts}) ORDER BY id"), [])
    }

    /// The latest merge that was asked for of each of `runs`, in the order in which they were.
    pub fn latest_merges(&self, runs: &[RunId]) -> Result<Vec<Merge>, StoreError> {
        let latest = "SELECT max(id) FROM merges WHERE run_id IN (SELECT value FROM json_each(?)) GROUP BY run_id";
        self.merges(&format!("WHERE id IN ({latest}) ORDER BY id"), [json!(runs)])
    }

    pub fn is_being_merged(&self, run: RunId) -> Result<bool, StoreError> {
        Ok(self.latest_merges(&[run])?.iter().any(|it| it.state.is_waiting()))
    }

    /// Moves a merge on. One that stops takes the rest of its batch with it. One that has been
    /// cancelled meanwhile stays so, unless the forge has merged it.
    pub fn set_merge_state(
        &self,
        merge: MergeId,
        state: &MergeState,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        self.transaction(|db| {
            let sql = format!(
                "UPDATE merges SET state = ?2, since = ?3 WHERE id = ?1 AND state != ?2 AND ({IS_WAITING} OR ?4)"
            );
            db.execute(&sql, params![merge.0, json!(state), Millis(now), *state == MergeState::Merged])?;
            if matches!(state, MergeState::Stopped { .. }) {
                let sql = format!(
                    "UPDATE merges SET state = ?2 WHERE {IS_WAITING} AND batch = (SELECT batch FROM merges WHERE id = ?1)"
                );
                db.execute(&sql, params![merge.0, json!(MergeState::Skipped)])?;
            }
            Ok(())
        })
    }

    /// Notes when the forge is asked to make `merge`, or with `None` that it has answered.
    pub fn set_merge_unanswered(
        &self,
        merge: MergeId,
        since: Option<Timestamp>,
    ) -> Result<(), StoreError> {
        let sql = "UPDATE merges SET unanswered_since = ? WHERE id = ?";
        self.execute(sql, params![since.map(Millis), merge.0])
    }

    /// When the forge was last asked to merge `run`'s result without answering, by any merge of it.
    pub fn unanswered_merge(&self, run: RunId) -> Result<Option<Timestamp>, StoreError> {
        let sql = "SELECT max(unanswered_since) FROM merges WHERE run_id = ?";
        self.one(sql, [run.0], |row| optional_time(row, 0))
    }

    /// Ends the waiting merge of `run`, and those that were to follow it.
    pub fn cancel_merges_from(&self, run: RunId) -> Result<(), StoreError> {
        let sql = format!(
            "WITH own AS (SELECT id, batch FROM merges WHERE run_id = ?1 AND {IS_WAITING})
             UPDATE merges SET state = ?2
             WHERE {IS_WAITING} AND batch = (SELECT batch FROM own) AND id >= (SELECT id FROM own)"
        );
        self.execute(&sql, params![run.0, json!(MergeState::Skipped)])
    }

    /// The method that a person last chose in `repo`, and that worked.
    pub fn last_merge_method(&self, repo: &RepoName) -> Result<Option<MergeMethod>, StoreError> {
        let clauses = "WHERE method IS NOT NULL AND state ->> 'state' = 'merged'
            AND (SELECT repo FROM runs WHERE runs.id = run_id) = ? ORDER BY id DESC LIMIT 1";
        Ok(self.merges(clauses, [Text(repo)])?.pop().and_then(|it| it.choice.method))
    }

    fn merges(&self, clauses: &str, params: impl Params) -> Result<Vec<Merge>, StoreError> {
        self.all(&format!("SELECT * FROM merges {clauses}"), params, |row| {
            Ok(Merge {
                id: MergeId(row.get("id")?),
                choice: MergeChoice {
                    run: RunId(row.get("run_id")?),
                    commit: text(row, "commit_id")?,
                    method: optional_text(row, "method")?,
                    anyway: row.get("anyway")?,
                },
                state: columns::json(row, "state")?,
                requested_at: row.get::<_, Millis>("requested_at")?.0,
                since: row.get::<_, Millis>("since")?.0,
            })
        })
    }
}
