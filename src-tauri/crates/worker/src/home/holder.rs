//! Which process works in a home. Only one may at a time.

use std::{
    fmt,
    fs::{self, File, TryLockError},
    time::Duration,
};

use nightjar_files::{AtPath, Lock, PathError};
use serde::{Deserialize, Serialize};

use super::Home;

/// The process that works in a home.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Holder {
    program: String,
    pid: Option<u32>,
}

impl Holder {
    /// Takes the home for this process, or says who has it.
    pub(crate) async fn take(home: &Home, program: &str) -> Result<Result<Lock, Self>, PathError> {
        // Asking who holds the home takes the lock for an instant, so one try is not proof.
        let path = home.state().join("worker.lock");
        let Ok(lock) =
            tokio::time::timeout(Duration::from_millis(300), Lock::wait_for(&path)).await
        else {
            return Ok(Err(Self::named_in(home)));
        };
        let lock = lock?;
        // A file of its own, because Windows lets nobody read a locked one.
        let record = home.state().join("worker.json");
        let holder = Self { program: program.to_owned(), pid: Some(std::process::id()) };
        fs::write(&record, serde_json::json!(holder).to_string()).at(&record)?;
        Ok(Ok(lock))
    }

    /// Keeps any worker from starting for a moment. `None` if one is at work.
    pub(crate) fn keep_out(home: &Home) -> Result<Option<Lock>, PathError> {
        Lock::try_take(&home.state().join("worker.lock"))
    }

    pub fn of(home: &Home) -> Option<Self> {
        let file = File::open(home.state().join("worker.lock")).ok()?;
        matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
            .then(|| Self::named_in(home))
    }

    fn named_in(home: &Home) -> Self {
        let record = fs::read(home.state().join("worker.json")).ok();
        let holder = record.and_then(|json| serde_json::from_slice(&json).ok());
        holder.unwrap_or_else(|| Self { program: "another worker".into(), pid: None })
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.program)?;
        self.pid.map_or(Ok(()), |pid| write!(f, " (pid {pid})"))
    }
}
