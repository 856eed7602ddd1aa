//! When each scheduled job last ran, and whether a person has asked for it.

use nightjar_model::{
    Timestamp,
    ids::{RunId, TicketKey},
    run::{FailureCause, FailureKind, Run},
};
use rusqlite::{Row, params};

use crate::{
    Store, StoreError,
    columns::{self, Millis, Text, last_day, optional_text, optional_time, text},
};

pub struct JobSchedule {
    pub scheduled_job: TicketKey,
    /// What its next run counts from. `None` for one that has never run.
    pub at: Option<Timestamp>,
    pub is_requested: bool,
    pub skipped: Option<String>,
    /// The settings that say when it is due, as they were last seen.
    pub timing: Option<String>,
    pub is_removed: bool,
    /// Runs up to this one were those of an earlier job of the same name.
    pub after_run: RunId,
}

impl Store {
    pub fn job_schedule(
        &self,
        scheduled_job: &TicketKey,
    ) -> Result<Option<JobSchedule>, StoreError> {
        Ok(self
            .all("SELECT * FROM firings WHERE routine = ?", [Text(scheduled_job)], read_schedule)?
            .pop())
    }

    pub fn job_schedules(&self) -> Result<Vec<JobSchedule>, StoreError> {
        self.all("SELECT * FROM firings", [], read_schedule)
    }

    /// Notes a job's settings, and the time that its next run counts from.
    pub fn set_timing(
        &self,
        scheduled_job: &TicketKey,
        timing: &str,
        counts_from: Option<Timestamp>,
    ) -> Result<(), StoreError> {
        self.execute(
            "INSERT INTO firings (routine, timing, fired_at) VALUES (?1, ?2, ?3)
             ON CONFLICT DO UPDATE SET timing = ?2, fired_at = ?3, removed = 0",
            params![Text(scheduled_job), timing, counts_from.map(Millis)],
        )
    }

    /// Only its name is remembered.
    pub fn forget_scheduled_job(&self, scheduled_job: &TicketKey) -> Result<(), StoreError> {
        self.execute(
            "REPLACE INTO firings (routine, removed, after_run) SELECT ?, 1, coalesce(max(id), 0) FROM runs",
            [Text(scheduled_job)],
        )
    }

    pub fn scheduled_job_of(&self, run: RunId) -> Result<Option<TicketKey>, StoreError> {
        self.one("SELECT routine FROM runs WHERE id = ?", [run.0], |row| {
            optional_text(row, "routine")
        })
    }

    pub fn set_started(
        &self,
        scheduled_job: &TicketKey,
        at: Timestamp,
        skipped: Option<&str>,
    ) -> Result<(), StoreError> {
        self.execute(
            "UPDATE firings SET fired_at = ?2, skipped = ?3 WHERE routine = ?1 AND NOT removed",
            params![Text(scheduled_job), Millis(at), skipped],
        )
    }

    pub fn set_requested(
        &self,
        scheduled_job: &TicketKey,
        is_requested: bool,
    ) -> Result<(), StoreError> {
        self.execute(
            "UPDATE firings SET requested = ?2 WHERE routine = ?1",
            params![Text(scheduled_job), is_requested],
        )
    }

    /// Has the worker look again at whatever asked for `run`.
    pub fn request_again(&self, run: RunId) -> Result<(), StoreError> {
        self.execute(
            "UPDATE firings SET requested = 1 WHERE routine = (SELECT routine FROM runs WHERE id = ?1) AND after_run < ?1",
            [run.0],
        )?;
        self.request_look()
    }

    /// Has the worker look at the pull requests now.
    pub fn request_look(&self) -> Result<(), StoreError> {
        self.execute("UPDATE worker SET look_requested = 1", [])
    }

    /// Whether the run before this one, of the same scheduled job, was cut off by a stop.
    pub fn follows_an_interruption(&self, run: RunId) -> Result<bool, StoreError> {
        let sql = "SELECT failure FROM runs WHERE routine = (SELECT routine FROM runs WHERE id = ?1) AND id < ?1
                   ORDER BY id DESC LIMIT 1";
        let before: Vec<Option<FailureKind>> =
            self.all(sql, [run.0], |row| columns::json(row, "failure"))?;
        Ok(before.iter().flatten().any(|failure| failure.cause == FailureCause::Interrupted))
    }

    pub fn estimates_of_last_day(&self, now: Timestamp) -> Result<u32, StoreError> {
        self.one(
            "SELECT count(*) FROM runs WHERE kind = 'estimate' AND started_at > ? AND started_at < ?",
            last_day(now),
            |row| row.get(0),
        )
    }

    pub fn take_look_request(&self) -> Result<bool, StoreError> {
        // Read first: even a write that changes nothing takes the database's lock.
        let is_requested =
            self.one("SELECT look_requested FROM worker", [], |row| row.get::<_, bool>(0))?;
        is_requested
            .then(|| self.execute("UPDATE worker SET look_requested = 0", []))
            .transpose()
            .map(|_| is_requested)
    }

    pub fn latest_run_of(&self, scheduled_job: &TicketKey) -> Result<Option<Run>, StoreError> {
        Ok(self.runs("WHERE routine = ? ORDER BY id DESC LIMIT 1", [Text(scheduled_job)])?.pop())
    }
}

fn read_schedule(row: &Row<'_>) -> rusqlite::Result<JobSchedule> {
    Ok(JobSchedule {
        scheduled_job: text(row, "routine")?,
        at: optional_time(row, "fired_at")?,
        is_requested: row.get("requested")?,
        skipped: row.get("skipped")?,
        timing: row.get("timing")?,
        is_removed: row.get("removed")?,
        after_run: RunId(row.get("after_run")?),
    })
}
