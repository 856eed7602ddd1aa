//! Looking back over runs.

use nightjar_model::{Timestamp, branch::CommitId, ids::RunId, run::Run};
use rusqlite::params;

use crate::{
    Store, StoreError,
    columns::{Millis, Text, last_day, optional_text},
    pulls::OPENS_PULLS,
};

impl Store {
    /// Results that are neither merged nor marked as reviewed.
    pub fn runs_to_review(&self) -> Result<Vec<Run>, StoreError> {
        self.runs(
            &format!("INDEXED BY runs_to_review WHERE status IN ('shipped', 'sliced', 'reported') AND dismissed = 0 AND {OPENS_PULLS} ORDER BY id DESC LIMIT 200"),
            [],
        )
    }

    pub fn latest_pulls(&self, limit: u32) -> Result<Vec<Run>, StoreError> {
        self.runs(
            &format!("WHERE pr_url IS NOT NULL AND {OPENS_PULLS} ORDER BY id DESC LIMIT ?"),
            [limit],
        )
    }

    /// Oldest first.
    pub fn runs_since(&self, since: Timestamp, now: Timestamp) -> Result<Vec<Run>, StoreError> {
        let [_, end] = last_day(now);
        self.runs(
            "INDEXED BY runs_by_start WHERE started_at > ? AND started_at < ? AND root_id IS NULL ORDER BY id",
            [Millis(since), end],
        )
    }

    /// Only the first call for a run counts.
    pub fn set_end_commit(&self, run: RunId, commit: &CommitId) -> Result<(), StoreError> {
        let sql = "UPDATE runs SET end_commit = coalesce(end_commit, ?) WHERE id = ?";
        self.execute(sql, params![Text(commit), run.0])
    }

    pub fn end_commit(&self, run: RunId) -> Result<Option<CommitId>, StoreError> {
        self.one("SELECT end_commit FROM runs WHERE id = ?", [run.0], |row| {
            optional_text(row, "end_commit")
        })
    }

    /// The first run after `run` that worked on the same branch.
    pub fn next_on_branch(&self, run: &Run) -> Result<Option<Run>, StoreError> {
        let clauses = "WHERE id > ? AND repo = ? AND branch = ? ORDER BY id LIMIT 1";
        Ok(self.runs(clauses, params![run.id.0, Text(&run.repo), Text(&run.branch)])?.pop())
    }

    /// A number that is another one after any change, by any process.
    pub fn revision(&self) -> Result<u32, StoreError> {
        self.one("SELECT total_changes() + data_version FROM pragma_data_version", [], |row| {
            row.get(0)
        })
    }
}
