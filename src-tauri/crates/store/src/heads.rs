//! How each result's branch stands, and what a person has seen of it.

use nightjar_model::{
    head::{ResultHead, Version},
    ids::RunId,
};
use rusqlite::params;
use serde_json::json;

use crate::{Store, StoreError, columns};

impl Store {
    /// Changes the head of `opener`'s result in one transaction. One that has none starts at `first`.
    pub fn update_head(
        &self,
        opener: RunId,
        first: &Version,
        change: impl FnOnce(&mut ResultHead),
    ) -> Result<ResultHead, StoreError> {
        self.transaction(|db| {
            let sql = "SELECT head FROM runs WHERE id = ?";
            let known: Option<ResultHead> =
                db.query_row(sql, [opener.0], |row| columns::json(row, "head"))?;
            let mut head = known.clone().unwrap_or_else(|| ResultHead::at(first.clone()));
            change(&mut head);
            if known.as_ref() != Some(&head) {
                db.execute(
                    "UPDATE runs SET head = ? WHERE id = ?",
                    params![json!(head), opener.0],
                )?;
            }
            Ok(head)
        })
    }
}
