//! What people have said to a run while it was at work.

use nightjar_model::{ids::RunId, issue::Comment};
use rusqlite::params;

use crate::{Store, StoreError, columns::Text};

pub struct Steering {
    pub id: i64,
    /// Who has commented on the ticket. `None` for a message from the window or the terminal.
    pub author: Option<String>,
    pub text: String,
    pub is_read: bool,
}

impl Store {
    /// Returns `false`, and stores nothing, once the run is being published. The run loop looks for
    /// messages after it has stored that stage, so none that is taken here is missed.
    pub fn add_message(&self, run: RunId, text: &str) -> Result<bool, StoreError> {
        let sql = "INSERT INTO steering (run_id, text) SELECT id, ? FROM runs
                   WHERE id = ? AND ended_at IS NULL AND state ->> 'stage' != 'publish'";
        self.with(|db| Ok(db.execute(sql, params![text, run.0])? > 0))
    }

    /// Returns whether it is new. `text` is what the agent is to read of it.
    pub fn add_comment(
        &self,
        run: RunId,
        comment: &Comment,
        text: &str,
    ) -> Result<bool, StoreError> {
        let sql =
            "INSERT OR IGNORE INTO steering (run_id, comment_id, author, text) VALUES (?, ?, ?, ?)";
        let values = params![run.0, Text(&comment.id), comment.author.name, text];
        self.with(|db| Ok(db.execute(sql, values)? > 0))
    }

    /// Oldest first.
    pub fn steering(&self, run: RunId) -> Result<Vec<Steering>, StoreError> {
        self.all("SELECT * FROM steering WHERE run_id = ? ORDER BY id", [run.0], |row| {
            Ok(Steering {
                id: row.get("id")?,
                author: row.get("author")?,
                text: row.get("text")?,
                is_read: row.get("is_read")?,
            })
        })
    }

    /// Notes that the agent has read all up to `last`. The run has then seen those comments, so
    /// they do not have its ticket taken again.
    pub fn mark_steering_read(&self, run: RunId, last: i64) -> Result<(), StoreError> {
        self.transaction(|db| {
            db.execute("UPDATE steering SET is_read = 1 WHERE run_id = ? AND id <= ?", [run.0, last])?;
            db.execute(
                "UPDATE runs SET seen_comments = (SELECT json_group_array(value) FROM (
                    SELECT value FROM json_each(runs.seen_comments)
                    UNION SELECT comment_id FROM steering WHERE run_id = ?1 AND is_read AND comment_id IS NOT NULL))
                 WHERE id = ?1",
                [run.0],
            )
            .map(drop)
        })
    }
}
