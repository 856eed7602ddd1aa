//! What became of each run's pull request.

use nightjar_model::{
    Timestamp,
    branch::BranchName,
    description::PullText,
    ids::{RepoName, RunId, TicketKey, TrackerProject},
    pull::{Pull, PullEnd, PullState},
    run::{Effect, Run},
    stack::StackedOn,
};
use rusqlite::{Connection, params};
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{self, Millis, Text, text},
    outbox,
    runs::OF_TICKET,
};

pub(crate) const OPENS_PULLS: &str = "kind IN ('ticket', 'automation')";
pub(crate) const IS_OPEN: &str =
    "pr_number IS NOT NULL AND NOT pr_merged AND pr_declined_at IS NULL";

/// Where a repository's history ends.
#[derive(Clone)]
pub struct Baseline {
    /// The repository and the name that it was taken for.
    pub subject: String,
    pub since: Timestamp,
    pub comments: Vec<String>,
}

impl Store {
    pub fn set_pull(&self, run: RunId, pull: &Pull) -> Result<(), StoreError> {
        self.execute(
            "UPDATE runs SET pr_number = ?, pr_url = ? WHERE id = ?",
            params![pull.number, pull.url, run.0],
        )
    }

    /// What Nightjar has written on the pull request that `opener` opened.
    pub fn pull_text(&self, opener: RunId) -> Result<Option<PullText>, StoreError> {
        let sql = "SELECT text FROM pull_texts WHERE run_id = ?";
        Ok(self.all(sql, [opener.0], |row| columns::json(row, "text"))?.pop())
    }

    pub fn set_pull_text(&self, opener: RunId, text: &PullText) -> Result<(), StoreError> {
        self.execute("REPLACE INTO pull_texts VALUES (?, ?)", params![opener.0, json!(text)])
    }

    pub fn runs_with_open_pulls(&self, repo: &RepoName) -> Result<Vec<Run>, StoreError> {
        let clauses = format!(
            "INDEXED BY runs_with_open_pulls WHERE status IN ('shipped', 'sliced') AND {OPENS_PULLS} AND repo = ? AND {IS_OPEN} ORDER BY id DESC"
        );
        self.runs(&clauses, [Text(repo)])
    }

    /// Of two processes that see the end, only the first adds `effects`.
    pub fn end_pull(&self, run: RunId, pull: &Pull, effects: &[Effect]) -> Result<(), StoreError> {
        let declined_at = match pull.end {
            Some(PullEnd::Declined(at)) => Some(Millis(at)),
            _ => None,
        };
        let sql = format!(
            "UPDATE runs SET pr_merged = ?1 IS NULL, pr_declined_at = ?1, pr_merged_at = ?3, dismissed = 1, together = NULL
             WHERE id = ?2 AND {IS_OPEN}"
        );
        self.transaction(|db| {
            match db.execute(&sql, params![declined_at, run.0, pull.merged_at.map(Millis)])? {
                0 => Ok(()),
                _ => {
                    db.execute("UPDATE runs SET dismissed = 1 WHERE parent_id = ?", [run.0])?;
                    outbox::append(db, run, effects)
                }
            }
        })
    }

    pub fn run_with_declined_pull(
        &self,
        repo: &RepoName,
        number: u32,
    ) -> Result<Option<Run>, StoreError> {
        let clauses = format!(
            "WHERE pr_declined_at IS NOT NULL AND {OPENS_PULLS} AND repo = ? AND pr_number = ? ORDER BY id"
        );
        Ok(self.runs(&clauses, params![Text(repo), number])?.pop())
    }

    pub fn reopen_pull(&self, run: RunId, effects: &[Effect]) -> Result<(), StoreError> {
        self.transaction(|db| {
            db.execute(
                "UPDATE runs SET pr_declined_at = NULL, close_reason = NULL, dismissed = 0 WHERE id = ?",
                [run.0],
            )?;
            outbox::append(db, run, effects)
        })
    }

    /// Changes what is known of the pull request that `run` opened, in one transaction.
    pub fn update_pull_state(
        &self,
        run: RunId,
        change: impl FnOnce(&mut PullState),
    ) -> Result<(), StoreError> {
        self.transaction(|db| {
            let sql = "SELECT pull_state FROM runs WHERE id = ?";
            let known: Option<PullState> =
                db.query_row(sql, [run.0], |row| columns::json(row, "pull_state"))?;
            let mut state = known.unwrap_or_default();
            let was_draft = state.is_draft;
            change(&mut state);
            db.execute(
                "UPDATE runs SET pull_state = ? WHERE id = ?",
                params![json!(state), run.0],
            )?;
            // A draft has no place in the order to merge.
            if state.is_draft != was_draft { make_order_due(db, run) } else { Ok(()) }
        })
    }

    pub fn set_close_reason(&self, run: RunId, reason: &str) -> Result<(), StoreError> {
        self.execute("UPDATE runs SET close_reason = ? WHERE id = ?", params![reason, run.0])
    }

    pub fn set_stacked_on(&self, run: RunId, stack: Option<&StackedOn>) -> Result<(), StoreError> {
        self.transaction(|db| {
            db.execute(
                "UPDATE runs SET stacked_on = ? WHERE id = ?",
                params![json!(stack), run.0],
            )?;
            make_order_due(db, run)
        })
    }

    pub fn merged_since(&self, since: Timestamp) -> Result<Vec<Run>, StoreError> {
        self.runs("WHERE pr_merged_at > ? ORDER BY pr_merged_at DESC LIMIT 200", [Millis(since)])
    }

    pub fn baseline(&self, repo: &RepoName) -> Result<Option<Baseline>, StoreError> {
        let found = self.all("SELECT * FROM baselines WHERE repo = ?", [Text(repo)], |row| {
            Ok(Baseline {
                subject: row.get("subject")?,
                since: row.get::<_, Millis>("since")?.0,
                comments: columns::json(row, "remarks")?,
            })
        });
        Ok(found?.pop())
    }

    pub fn set_baseline(&self, repo: &RepoName, baseline: &Baseline) -> Result<(), StoreError> {
        let Baseline { subject, since, comments } = baseline;
        self.execute(
            "REPLACE INTO baselines VALUES (?, ?, ?, ?)",
            params![Text(repo), subject, Millis(*since), json!(comments)],
        )
    }

    pub fn declined_branches(
        &self,
        tracker_project: &TrackerProject,
        key: &TicketKey,
    ) -> Result<Vec<BranchName>, StoreError> {
        self.all(
            &format!("SELECT branch FROM runs WHERE {OF_TICKET} AND pr_declined_at IS NOT NULL"),
            params![Text(&tracker_project.tracker), tracker_project.project, Text(key)],
            |row| text(row, "branch"),
        )
    }
}

/// Has the results of `run`'s repository tried together again.
fn make_order_due(db: &Connection, run: RunId) -> rusqlite::Result<()> {
    let sql =
        "UPDATE merge_checks SET results = '' WHERE repo = (SELECT repo FROM runs WHERE id = ?)";
    db.execute(sql, [run.0]).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_open_pull_request_is_followed_however_many_there_are() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::with_a_failed_run(&folder, "status = 'shipped', pr_number = 1");
        let columns = "kind, repo, tracker, project, ticket_key, ticket_revision, title, attempt, status, state, branch, claim_commit, started_at";
        let double = format!(
            "INSERT INTO runs ({columns}, pr_number) SELECT {columns}, id + 1000 FROM runs"
        );
        (0..8).for_each(|_| store.execute(&double, []).unwrap());
        let repo = store.existing_run(RunId(1)).unwrap().repo;
        assert_eq!(store.runs_with_open_pulls(&repo).unwrap().len(), 256);
    }
}
