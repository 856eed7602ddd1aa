//! The questions that runs have ended with, and their answers.

use nightjar_model::{
    ids::{RepoName, RunId, TicketKey, TrackerProject},
    run::{Effect, Run},
};
use rusqlite::params;

use crate::{
    Store, StoreError,
    columns::Text,
    outbox,
    runs::{OF_TICKET, dismiss_questions},
};

/// The runs that no later prompt has to know of any more.
const HAS_RESULT: &str = "status IN ('shipped', 'sliced', 'reported') AND pr_declined_at IS NULL";

impl Store {
    /// Those that still wait for a person, oldest first.
    pub fn open_questions(&self) -> Result<Vec<Run>, StoreError> {
        self.runs("WHERE status = 'asked' AND dismissed = 0 ORDER BY id LIMIT 100", [])
    }

    /// The runs that have asked about a ticket called `key`, in any letter case, newest first. A
    /// reading is left out once its ticket has had a run.
    pub fn questions_about(&self, key: &TicketKey) -> Result<Vec<Run>, StoreError> {
        self.runs(
            "WHERE status = 'asked' AND ticket_key = ? COLLATE NOCASE AND NOT (kind = 'reading' AND EXISTS (
                SELECT 1 FROM runs AS later WHERE later.kind = 'ticket' AND later.id > runs.id
                AND later.repo = runs.repo AND later.ticket_key = runs.ticket_key)) ORDER BY id DESC",
            [Text(key)],
        )
    }

    /// Stores the answer to `run`'s question, with what follows from it, and asks for another run.
    pub fn set_answer(
        &self,
        run: RunId,
        answer: &str,
        effects: &[Effect],
    ) -> Result<(), StoreError> {
        self.transaction(|db| {
            let sql = "UPDATE runs SET answer = ?, retry_requested = 1, dismissed = 1 WHERE id = ?";
            db.execute(sql, params![answer, run.0])?;
            outbox::append(db, run, effects)
        })
    }

    /// Takes the questions about `keys` off the report, since those tickets are ready again.
    pub fn settle_questions(&self, repo: &RepoName, keys: &[&TicketKey]) -> Result<(), StoreError> {
        self.with(|db| dismiss_questions(db, repo, keys))
    }

    /// The runs of a ticket or a job since its last result, oldest first.
    pub fn runs_since_result(
        &self,
        of: &TrackerProject,
        key: &TicketKey,
    ) -> Result<Vec<Run>, StoreError> {
        let clauses = format!(
            "WHERE {OF_TICKET} AND id > (SELECT coalesce(max(id), 0) FROM runs
             WHERE tracker = ?1 AND project = ?2 AND ticket_key = ?3 AND {HAS_RESULT}) ORDER BY id"
        );
        self.runs(&clauses, params![Text(&of.tracker), of.project, Text(key)])
    }
}
