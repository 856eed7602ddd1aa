//! All state, in SQLite. The worker and the CLI open it side by side.

mod alerts;

mod backlog;
mod checks;
mod columns;
mod damage;
mod dismissals;
mod excerpts;
mod heads;
mod history;
mod job_schedules;

mod lessons;
mod merges;
mod missed_windows;
mod outbox;
mod outcomes;
mod pulls;
mod questions;
mod requests;
mod runs;
mod sandbox;
mod search;
mod sessions;
mod states;
mod steering;

mod merge_checks;
mod team;
mod tonight;
mod vouched;
mod webhooks;
mod worker;
mod workflows;

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::Duration,
};

pub use backlog::Fix;
pub use checks::{BaseChecks, Rerun};
use columns::Places;
pub use dismissals::Dismissal;
pub use excerpts::Excerpts;
pub use job_schedules::JobSchedule;

use nightjar_files::PathError;
use nightjar_model::text::searchable;
pub use outbox::Pending;
pub use pulls::Baseline;
pub use runs::{NewRun, RunResult};
use rusqlite::{Connection, ErrorCode, Params, Row, TransactionBehavior, functions::FunctionFlags};
use rusqlite_migration::{M, MigrationDefinitionError, Migrations};
pub use sandbox::BaseHosts;
pub use search::RunFilter;
pub use sessions::{NewSession, SessionId};
pub use steering::Steering;

pub use merge_checks::{MergeCheck, OpenResults};
pub use team::{Delegation, NewSubtask, Question, Replay, StoredMail, SubtaskResult};
pub use worker::Entitlement;
pub use workflows::WorkflowRequest;

/// Append only: a released migration is never edited.
const MIGRATIONS: &[M<'_>] = &[
    M::up(include_str!("migrations/001_initial.sql")),
    M::up(include_str!("migrations/002_dashboard.sql")),
    M::up(include_str!("migrations/003_unattended.sql")),
    M::up(include_str!("migrations/004_teams.sql")),
    M::up(include_str!("migrations/005_backlog.sql")),
    M::up(include_str!("migrations/006_errands.sql")),
    M::up(include_str!("migrations/007_delegation.sql")),
    M::up(include_str!("migrations/008_speed_and_licence.sql")),
    M::up(include_str!("migrations/009_listing.sql")),
    M::up(include_str!("migrations/010_open_pulls.sql")),
    M::up(include_str!("migrations/011_requests.sql")),
    M::up(include_str!("migrations/012_costs.sql")),
    M::up(include_str!("migrations/013_window.sql")),
    M::up(include_str!("migrations/014_run_state.sql")),
    M::up(include_str!("migrations/015_sandbox.sql")),
    M::up(include_str!("migrations/016_evidence.sql")),
    M::up(include_str!("migrations/017_night.sql")),
    M::up(include_str!("migrations/018_morning.sql")),
    M::up(include_str!("migrations/019_help.sql")),
    M::up(include_str!("migrations/020_runners.sql")),
];

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0} was written by a newer Nightjar. Upgrade this one")]
    FromTheFuture(PathBuf),
    #[error(
        "the database {path} cannot be opened: {cause}. Check the disk; the file is left as it is"
    )]
    Open { path: PathBuf, cause: String },
    #[error(
        "the database is damaged. Start Nightjar again: it keeps the file aside, and begins a new one"
    )]
    Damaged,
    #[error("the disk is full, so nothing can be recorded. Make room, then start Nightjar again")]
    DiskFull,
    #[error("the database failed: {0}. Check that the disk has room")]
    Query(rusqlite::Error),
    #[error(transparent)]
    Path(#[from] PathError),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::of_file(&error).unwrap_or(Self::Query(error))
    }
}

impl StoreError {
    fn of_file(error: &rusqlite::Error) -> Option<Self> {
        match error.sqlite_error_code()? {
            ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => Some(Self::Damaged),
            ErrorCode::DiskFull => Some(Self::DiskFull),
            _ => None,
        }
    }
}

pub struct Store(Mutex<Connection>);

impl Store {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let open = || {
            // Two programs that start together must not both migrate.
            let turn = std::fs::File::create(path.with_extension("lock"))?;
            turn.lock()?;
            let mut connection = Connection::open(path)?;
            connection.busy_timeout(Duration::from_secs(10))?;
            connection.set_transaction_behavior(TransactionBehavior::Immediate);
            connection.pragma_update(None, "journal_mode", "WAL")?;
            connection.pragma_update(None, "foreign_keys", true)?;
            // In KiB. The system caches the file too, and can take that memory back.
            connection.pragma_update(None, "cache_size", -512)?;
            let pure = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
            connection.create_scalar_function("searchable", 1, pure, |call| {
                Ok(searchable(&call.get::<String>(0)?))
            })?;
            Migrations::from_slice(MIGRATIONS).to_latest(&mut connection)?;
            connection.pragma_update(None, "temp_store", "memory")?;
            connection.execute_batch(include_str!("temporary.sql"))?;
            // Enough for all that an idle worker asks, so that it parses nothing again.
            connection.set_prepared_statement_cache_capacity(48);
            Ok(Self(Mutex::new(connection)))
        };
        open().map_err(|error: Box<dyn std::error::Error>| match error.downcast_ref() {
            Some(rusqlite_migration::Error::MigrationDefinition(
                MigrationDefinitionError::DatabaseTooFarAhead,
            )) => StoreError::FromTheFuture(path.to_owned()),
            _ => {
                let causes = std::iter::successors(Some(&*error), |cause| cause.source());
                let known = causes.filter_map(|it| it.downcast_ref()).find_map(StoreError::of_file);
                known
                    .unwrap_or(StoreError::Open { path: path.to_owned(), cause: error.to_string() })
            }
        })
    }

    fn with<T>(
        &self,
        act: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        // A panic cannot leave the connection half-way: its transaction rolls back as it unwinds.
        Ok(act(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))?)
    }

    fn transaction<T>(
        &self,
        act: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            let value = act(&transaction)?;
            transaction.commit().map(|()| value)
        })
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<(), StoreError> {
        self.with(|connection| connection.execute(sql, params).map(drop))
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        self.with(|connection| connection.prepare_cached(sql)?.query_row(params, read))
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, StoreError> {
        self.with(|connection| connection.prepare_cached(sql)?.query_map(params, read)?.collect())
    }

    /// Like `all`, for wide rows, whose columns are looked up once for the whole query.
    fn all_with_places<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Fn(&Row<'_>, &Places) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, StoreError> {
        let mut places = None;
        self.all(sql, params, |row| {
            read(row, places.get_or_insert_with(|| Places::in_query_of(row)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_database_from_a_newer_version_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("nightjar.db");
        Store::open(&path).unwrap().execute("PRAGMA user_version = 999", []).unwrap();
        assert!(matches!(Store::open(&path), Err(StoreError::FromTheFuture(_))));
    }

    #[test]
    fn a_run_from_the_first_schema_opens_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("nightjar.db");
        let mut old = Connection::open(&path).unwrap();
        Migrations::from_slice(&MIGRATIONS[..1]).to_latest(&mut old).unwrap();
        let insert = "INSERT INTO runs (kind, repo, tracker, project, ticket_key, ticket_revision, title, attempt, status, step,
                                        branch, claim_commit, started_at)
                      VALUES ('ticket', 'app', 'backlog', 'app', 'a', 'r', 'Café', 1, 'shipped', 'close', 'feature/a', 'c', 5)";
        old.execute(insert, []).unwrap();
        let filter = RunFilter { search: "CAFE".into(), ..RunFilter::default() };
        let (runs, total) = Store::open(&path).unwrap().find_runs(&filter).unwrap();
        assert_eq!((total, runs[0].result().as_str()), (1, "branch feature/a"));
    }

    #[test]
    fn a_file_that_is_no_database_is_named_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("nightjar.db");
        let junk = "junk ".repeat(1000);
        std::fs::write(&path, &junk).unwrap();
        assert!(matches!(Store::open(&path), Err(StoreError::Damaged)));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), junk);
    }
}
