//! What sessions are told between their turns.

use nightjar_model::{
    ids::{Name, RunId},
    team::Mail,
};
use rusqlite::{Connection, params};
use serde_json::json;

use super::turns;
use crate::{
    Store, StoreError,
    columns::{self, Text},
};

const MEMOS_KEPT: u32 = 20;

pub struct StoredMail {
    pub id: i64,
    pub mail: Mail,
    pub wakes: bool,
    pub is_read: bool,
}

impl Store {
    /// Oldest first, the read ones too.
    pub fn mail(&self, run: RunId) -> Result<Vec<StoredMail>, StoreError> {
        self.all("SELECT * FROM mail WHERE run_id = ? ORDER BY id", [run.0], |row| {
            Ok(StoredMail {
                id: row.get("id")?,
                mail: columns::json(row, "content")?,
                wakes: row.get("wakes")?,
                is_read: row.get("is_read")?,
            })
        })
    }

    pub fn post_mail(&self, to: RunId, mail: &Mail, wakes: bool) -> Result<(), StoreError> {
        self.with(|db| post(db, to, mail, wakes))
    }

    /// A session that has ended is taken up again. A message from another session is a round.
    pub fn send(&self, to: RunId, from: Option<RunId>, text: &str) -> Result<(), StoreError> {
        self.transaction(|db| {
            post(db, to, &Mail::Message { from, text: text.into() }, true)?;
            db.execute(
                "UPDATE members SET rounds = rounds + ? WHERE run_id = ?",
                params![from.is_some(), to.0],
            )?;
            turns::revive_if_asked(db, to)
        })
    }

    pub fn leave_memo(&self, employee: &Name, text: &str) -> Result<(), StoreError> {
        self.execute(
            "INSERT INTO memos (employee, text) VALUES (?, ?)",
            params![Text(employee), text],
        )?;
        self.execute(
            "DELETE FROM memos WHERE id IN (SELECT id FROM memos WHERE employee = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            params![Text(employee), MEMOS_KEPT],
        )
    }

    /// Makes an employee's memos mail of `run`.
    pub fn deliver_memos(&self, employee: &Name, run: RunId) -> Result<(), StoreError> {
        self.transaction(|db| {
            db.execute(
                "INSERT INTO mail (run_id, content, wakes) SELECT ?, json_object('type', 'note', 'text', text), 0 FROM memos WHERE employee = ? ORDER BY id",
                params![run.0, Text(employee)],
            )?;
            db.execute("DELETE FROM memos WHERE employee = ?", [Text(employee)]).map(drop)
        })
    }
}

pub(crate) fn post(db: &Connection, to: RunId, mail: &Mail, wakes: bool) -> rusqlite::Result<()> {
    db.execute(
        "INSERT INTO mail (run_id, content, wakes) VALUES (?, ?, ?)",
        params![to.0, json!(mail), wakes],
    )
    .map(drop)
}
