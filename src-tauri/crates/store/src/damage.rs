//! A damaged database is kept aside, and never written to again.

use std::{fs, path::Path};

use nightjar_files::AtPath;
use nightjar_model::{Timestamp, ids::RunId};
use rusqlite::{Connection, OpenFlags};

use crate::{Store, StoreError};

impl Store {
    /// The new one starts paused, because what was spent and what has failed is forgotten.
    /// Its runs are numbered from after `last_run`.
    pub fn replace_if_damaged(
        path: &Path,
        last_run: impl FnOnce() -> RunId,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        if !is_damaged(path) {
            return Ok(());
        }
        let stamp = now.format("%Y%m%d-%H%M%S%.3f");
        let copy = path.with_file_name(format!("nightjar.damaged-{stamp}.db"));
        for ending in ["db-wal", "db-shm", "db"] {
            let part = path.with_extension(ending);
            if part.exists() {
                fs::rename(&part, copy.with_extension(ending)).at(&part)?;
            }
        }
        Self::open(path)?.transaction(|db| {
            db.execute("INSERT INTO sqlite_sequence VALUES ('runs', ?)", [last_run().0])?;
            db.execute("UPDATE worker SET paused = 1, damaged_copy = ?", [copy.to_string_lossy()])
                .map(drop)
        })
    }

    /// What to tell a person who has not resumed since the database was replaced.
    pub fn damage(&self) -> Result<Option<String>, StoreError> {
        let copy: Option<String> =
            self.one("SELECT damaged_copy FROM worker", [], |row| row.get(0))?;
        Ok(copy.map(|copy| {
            format!(
                "the database was damaged, and is kept as {copy}. Past runs and spending are \
                 forgotten, so failed tickets may be tried again. Resume when you are ready"
            )
        }))
    }
}

fn is_damaged(path: &Path) -> bool {
    let check = || {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))
    };
    match check().map_err(StoreError::from) {
        Ok(finding) => finding != "ok",
        Err(error) => matches!(error, StoreError::Damaged),
    }
}
