//! What has come of trying each repository's open results together.

use nightjar_model::{
    ids::{RepoName, Revision, RunId},
    run::Effect,
    together::Together,
};
use rusqlite::params;
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{Text, optional_text},
    outbox,
    pulls::{IS_OPEN, OPENS_PULLS},
};

/// Stands for a repository's open results. It is another once one is added, changed or ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OpenResults(String);

/// What one merge check has found.
#[derive(Default)]
pub struct MergeCheck {
    /// How each of this machine's results has fared, and what its pull request is to be told.
    pub outcomes: Vec<(RunId, Option<Together>, Vec<Effect>)>,
    /// Stands for files that have passed the checks, and for those checks.
    pub passed: Option<Revision>,
}

impl Store {
    /// `None` if there are none, or they have been tried as they are.
    pub fn untried_results(&self, repo: &RepoName) -> Result<Option<OpenResults>, StoreError> {
        let sql = format!(
            "WITH open AS (
                SELECT id FROM runs INDEXED BY runs_with_open_pulls
                WHERE status IN ('shipped', 'sliced') AND {OPENS_PULLS} AND repo = ?1 AND {IS_OPEN}
                UNION ALL SELECT id FROM runs INDEXED BY runs_to_review
                WHERE status IN ('shipped', 'sliced', 'reported') AND dismissed = 0 AND {OPENS_PULLS}
                AND repo = ?1 AND pr_number IS NULL AND status != 'reported'),
             now AS (SELECT count(*) || ' ' || sum(id) || ' ' ||
                (SELECT count(*) FROM runs WHERE parent_id IN open AND status = 'shipped') AS results FROM open)
             SELECT nullif(results, (SELECT results FROM merge_checks WHERE repo = ?1)) FROM now"
        );
        self.one(&sql, [Text(repo)], |row| Ok(row.get::<_, Option<String>>(0)?.map(OpenResults)))
    }

    pub fn last_passed(&self, repo: &RepoName) -> Result<Option<Revision>, StoreError> {
        let sql = "SELECT max(passed) AS passed FROM merge_checks WHERE repo = ?";
        self.one(sql, [Text(repo)], |row| optional_text(row, "passed"))
    }

    /// Stores a merge check of `results` together with its effects, so that a crash loses or repeats none.
    pub fn set_merge_check(
        &self,
        repo: &RepoName,
        results: &OpenResults,
        merge_check: &MergeCheck,
    ) -> Result<(), StoreError> {
        self.transaction(|db| {
            db.execute(
                "REPLACE INTO merge_checks VALUES (?, ?, ?)",
                params![Text(repo), results.0, merge_check.passed.as_ref().map(Text)],
            )?;
            merge_check.outcomes.iter().try_for_each(|(run, together, effects)| {
                db.execute(
                    "UPDATE runs SET together = ? WHERE id = ?",
                    params![json!(together), run.0],
                )?;
                outbox::append(db, *run, effects)
            })
        })
    }
}
