//! File locks. The system releases them when their holder dies, so none is ever stale.

use std::{
    fs::{File, TryLockError},
    path::Path,
    time::Duration,
};

use crate::{AtPath, PathError};

const RETRY_INTERVAL: Duration = Duration::from_millis(25);

/// Held until dropped.
pub struct Lock(File);

impl Lock {
    pub async fn wait_for(path: &Path) -> Result<Self, PathError> {
        loop {
            if let Some(lock) = Self::try_take(path)? {
                return Ok(lock);
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    /// Any number may share it, and then nobody can take it.
    pub async fn wait_to_share(path: &Path) -> Result<Self, PathError> {
        loop {
            if let Some(lock) = Self::attempt(path, File::try_lock_shared)? {
                return Ok(lock);
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    /// `None` if another has it.
    pub fn try_take(path: &Path) -> Result<Option<Self>, PathError> {
        Self::attempt(path, File::try_lock)
    }

    fn attempt(
        path: &Path,
        lock: fn(&File) -> Result<(), TryLockError>,
    ) -> Result<Option<Self>, PathError> {
        let file = File::options().create(true).truncate(false).write(true).open(path).at(path)?;
        match lock(&file) {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause).at(path),
        }
    }
}

impl Drop for Lock {
    /// Closing is not enough while a child, forked but not yet started, shares the file.
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}
