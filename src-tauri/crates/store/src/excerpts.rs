//! What a failed command printed and what the agent said last, kept for the ticket's comment.

use nightjar_model::ids::RunId;
use rusqlite::params;

use crate::{Store, StoreError};

/// What helps a reader to understand a failure. Secrets are masked.
pub struct Excerpts {
    pub failed_output: Option<String>,
    pub last_words: Option<String>,
}

impl Store {
    pub fn set_failed_output(&self, run: RunId, output: &str) -> Result<(), StoreError> {
        self.execute("UPDATE runs SET failed_output = ? WHERE id = ?", params![output, run.0])
    }

    pub fn set_last_words(&self, run: RunId, words: &str) -> Result<(), StoreError> {
        self.execute("UPDATE runs SET last_words = ? WHERE id = ?", params![words, run.0])
    }

    pub fn excerpts(&self, run: RunId) -> Result<Excerpts, StoreError> {
        self.one("SELECT failed_output, last_words FROM runs WHERE id = ?", [run.0], |row| {
            Ok(Excerpts { failed_output: row.get(0)?, last_words: row.get(1)? })
        })
    }
}
