//! Tracked work, and the calls that handed it out.

use nightjar_model::{
    Timestamp,
    ids::{Revision, RunId},
    team::{Todo, TodoId, TodoState},
};
use rusqlite::params;

use super::members::{self, BELOW};
use crate::{
    NewSubtask, Store, StoreError,
    columns::{Text, optional_text, text},
};

pub struct Delegation<'a> {
    pub caller: RunId,
    /// `None` makes a new one.
    pub todo: Option<TodoId>,
    pub session: &'a NewSubtask,
    /// If not, only the Todo is kept.
    pub can_start: bool,
    /// With a digest of the call's arguments.
    pub key: Option<(&'a str, &'a Revision)>,
}

/// What an earlier call with the same key did.
pub struct Replay {
    pub digest: Revision,
    pub todo: TodoId,
    pub session: Option<RunId>,
}

impl Store {
    pub fn delegate(
        &self,
        call: &Delegation<'_>,
        now: Timestamp,
    ) -> Result<(TodoId, Option<RunId>), StoreError> {
        self.transaction(|db| {
            let new_todo = || {
                let sql = "INSERT INTO todos (owner_id, title) VALUES (?, ?) RETURNING id";
                db.query_row(sql, params![call.caller.0, call.session.title], |row| {
                    row.get(0).map(TodoId)
                })
            };
            let todo = call.todo.map_or_else(new_todo, Ok)?;
            let session = call
                .can_start
                .then(|| members::add(db, call.caller, call.session, Some(todo), now))
                .transpose()?;
            if let Some((key, digest)) = call.key {
                db.execute(
                    "REPLACE INTO delegations VALUES (?, ?, ?, ?, ?)",
                    params![call.caller.0, key, Text(digest), todo.0, session.map(|it| it.0)],
                )?;
            }
            Ok((todo, session))
        })
    }

    pub fn replay(&self, caller: RunId, key: &str) -> Result<Option<Replay>, StoreError> {
        let found = self.all(
            "SELECT * FROM delegations WHERE caller_id = ? AND key = ?",
            params![caller.0, key],
            |row| {
                Ok(Replay {
                    digest: text(row, "digest")?,
                    todo: TodoId(row.get("todo_id")?),
                    session: row.get::<_, Option<i64>>("session_id")?.map(RunId),
                })
            },
        );
        Ok(found?.pop())
    }

    /// Those of `run` and of all below it, oldest first.
    pub fn todos(&self, run: RunId) -> Result<Vec<Todo>, StoreError> {
        let sql = format!(
            "{BELOW} SELECT todos.*, run_id, status, state ->> 'wait' IS 'reviewers' AS is_in_review FROM todos
             LEFT JOIN members ON run_id = (SELECT max(run_id) FROM members WHERE todo_id = todos.id)
             LEFT JOIN runs ON runs.id = run_id WHERE owner_id IN below ORDER BY todos.id"
        );
        self.all(&sql, [run.0], |row| {
            Ok(Todo {
                id: TodoId(row.get("id")?),
                title: row.get("title")?,
                state: TodoState::of(optional_text(row, "status")?, row.get("is_in_review")?),
                session: row.get::<_, Option<i64>>("run_id")?.map(RunId),
                owner: RunId(row.get("owner_id")?),
            })
        })
    }
}
