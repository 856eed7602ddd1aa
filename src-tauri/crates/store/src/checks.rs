//! What is remembered of checks: how they ended on a base, and which of a forge's were run again.

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    branch::CommitId,
    evidence::CheckResult,
    ids::{RepoName, Revision},
};
use rusqlite::params;
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{self, Millis, Text},
};

/// For each repository. An older base is seldom asked about again.
const BASES_KEPT: i64 = 50;
const RERUNS_KEPT_FOR: TimeDelta = TimeDelta::days(30);

/// A failed job that the forge was asked to run again.
pub struct Rerun {
    pub job: u64,
    pub at: Timestamp,
}

/// How commands have ended on a base.
pub struct BaseChecks {
    pub results: Vec<CheckResult>,
    /// When they are to be run again. Only a failure expires.
    pub expires: Option<Timestamp>,
}

impl Store {
    pub fn base_checks(
        &self,
        repo: &RepoName,
        digest: &Revision,
    ) -> Result<Option<BaseChecks>, StoreError> {
        let sql = "SELECT results, expires FROM base_checks WHERE repo = ? AND digest = ?";
        let found = self.all(sql, params![Text(repo), Text(digest)], |row| {
            let expires = row.get::<_, Option<Millis>>("expires")?.map(|it| it.0);
            Ok(BaseChecks { results: columns::json(row, "results")?, expires })
        });
        Ok(found?.pop())
    }

    /// For when a person may have mended what made checks fail.
    pub fn expire_base_failures(&self, now: Timestamp) -> Result<(), StoreError> {
        self.execute("UPDATE base_checks SET expires = ?1 WHERE expires > ?1", [Millis(now)])
    }

    pub fn set_base_checks(
        &self,
        repo: &RepoName,
        digest: &Revision,
        checks: &BaseChecks,
    ) -> Result<(), StoreError> {
        self.execute(
            "REPLACE INTO base_checks VALUES (?, ?, ?, ?)",
            params![Text(repo), Text(digest), json!(checks.results), checks.expires.map(Millis)],
        )?;
        self.execute(
            "DELETE FROM base_checks WHERE rowid IN
               (SELECT rowid FROM base_checks WHERE repo = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
            params![Text(repo), BASES_KEPT],
        )
    }

    pub fn rerun(
        &self,
        repo: &RepoName,
        commit: &CommitId,
        name: &str,
    ) -> Result<Option<Rerun>, StoreError> {
        let sql = "SELECT job, at FROM reruns WHERE repo = ? AND commit_id = ? AND name = ?";
        let found = self.all(sql, params![Text(repo), Text(commit), name], |row| {
            Ok(Rerun {
                job: row.get::<_, i64>("job")?.cast_unsigned(),
                at: row.get::<_, Millis>("at")?.0,
            })
        });
        Ok(found?.pop())
    }

    pub fn note_rerun(
        &self,
        repo: &RepoName,
        commit: &CommitId,
        name: &str,
        rerun: &Rerun,
    ) -> Result<(), StoreError> {
        self.execute("DELETE FROM reruns WHERE at < ?", [Millis(rerun.at - RERUNS_KEPT_FOR)])?;
        self.execute(
            "REPLACE INTO reruns VALUES (?, ?, ?, ?, ?)",
            params![Text(repo), Text(commit), name, rerun.job.cast_signed(), Millis(rerun.at)],
        )
    }
}
