//! Taking a failure or a result off the morning report, and putting it back.

use nightjar_model::ids::RunId;

use crate::{Store, StoreError};

/// What the column `dismissed` says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dismissal {
    /// 0.
    None,
    /// 1. It was retried, merged or closed, so there is nothing to put back. This overwrites 2.
    Settled,
    /// 2.
    ByPerson,
}

impl Store {
    /// A failure has been seen, or a result reviewed.
    pub fn dismiss(&self, run: RunId) -> Result<(), StoreError> {
        let sql =
            "UPDATE runs SET dismissed = 2 WHERE id = ? AND dismissed = 0 AND ended_at IS NOT NULL";
        self.execute(sql, [run.0])
    }

    pub fn dismiss_failures(&self) -> Result<(), StoreError> {
        self.execute("UPDATE runs SET dismissed = 2 WHERE status = 'failed' AND dismissed = 0", [])
    }

    /// Undoes a person's dismissal.
    pub fn restore(&self, run: RunId) -> Result<(), StoreError> {
        self.execute("UPDATE runs SET dismissed = 0 WHERE id = ? AND dismissed = 2", [run.0])
    }

    pub fn dismissal(&self, run: RunId) -> Result<Dismissal, StoreError> {
        self.one("SELECT dismissed FROM runs WHERE id = ?", [run.0], |row| {
            Ok(match row.get(0)? {
                0 => Dismissal::None,
                2 => Dismissal::ByPerson,
                _ => Dismissal::Settled,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Store {
        /// Run 1 is a ticket's that has failed, and then `changes` are made to its row.
        pub fn with_a_failed_run(folder: &tempfile::TempDir, changes: &str) -> Self {
            let store = Self::open(&folder.path().join("nightjar.db")).unwrap();
            let insert = "INSERT INTO runs (kind, repo, tracker, project, ticket_key, ticket_revision, title, attempt, status, state, branch, claim_commit, started_at, ended_at)
                          VALUES ('ticket', 'app', 'backlog', 'app', 'a', 'r', 'A', 1, 'failed', json_object('stage', 'implement'), 'feature/a', 'c', 1, 2)";
            store.execute(insert, []).unwrap();
            store.execute(&format!("UPDATE runs SET {changes}"), []).unwrap();
            store
        }
    }

    #[test]
    fn a_dismissal_can_be_undone_until_the_run_is_retried() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::with_a_failed_run(&folder, "dismissed = 0");
        let run = RunId(1);
        let on_report = || store.undismissed_failures().unwrap().len();
        store.dismiss_failures().unwrap();
        store.dismiss(run).unwrap();
        assert_eq!(on_report(), 0);
        store.restore(run).unwrap();
        assert_eq!(on_report(), 1);

        store.dismiss(run).unwrap();
        store.request_retry(run).unwrap();
        store.dismiss(run).unwrap();
        store.restore(run).unwrap();
        assert_eq!((on_report(), store.dismissal(run).unwrap()), (0, Dismissal::Settled));
    }
}
