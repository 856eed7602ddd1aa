//! Keeping within the disk.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use nightjar_model::{
    config::{Config, Megabytes},
    run::RunId,
};
use walkdir::WalkDir;

use crate::{Home, git};

/// Given up when the disk is full, so that there is room to record it.
const RESERVE_BYTES: u64 = 8 << 20;

pub(crate) fn free_bytes(home: &Home) -> Option<u64> {
    fs4::available_space(home.root()).ok()
}

pub(crate) fn keep_reserve(home: &Home) {
    if !home.reserve().exists() && free_bytes(home) > Some(4 * RESERVE_BYTES) {
        fs::File::create(home.reserve())
            .and_then(|file| fs4::FileExt::allocate(&file, RESERVE_BYTES))
            .ok();
    }
}

/// Returns whether the disk was full.
pub(crate) fn make_room_if_full(home: &Home) -> bool {
    let is_full = free_bytes(home).is_some_and(|free| free < RESERVE_BYTES / 8);
    if is_full {
        fs::remove_file(home.reserve()).ok();
    }
    is_full
}

/// Those of repositories that were removed, and on a low disk all.
pub(crate) fn drop_unwanted_spares(home: &Home, config: &Config) {
    let is_low = free_bytes(home).is_some_and(|free| free < config.worker.min_free_disk_mb.bytes());
    git::drop_spares(home, if is_low { &[] } else { &config.repos });
}

pub(crate) async fn size_of(folder: PathBuf) -> u64 {
    tokio::task::spawn_blocking(move || bytes_in(&folder)).await.unwrap_or_default()
}

pub(crate) async fn remove(folder: PathBuf) -> io::Result<()> {
    tokio::task::spawn_blocking(move || remove_now(&folder)).await?
}

/// Removes read-only folders too, such as Go and Bazel leave.
pub(crate) fn remove_now(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        #[cfg(unix)]
        for inner in WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_dir())
        {
            fs::set_permissions(inner.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        }
        fs::remove_dir_all(folder)
    })
}

fn bytes_in(path: &Path) -> u64 {
    let files = WalkDir::new(path).into_iter().flatten().filter(|it| it.file_type().is_file());
    files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

/// Removes the oldest transcripts until the logs fit. That of the latest run stays.
pub(crate) fn prune_logs(home: &Home, limit: Megabytes, in_use: &[RunId]) {
    let mut excess = bytes_in(&home.logs()).saturating_sub(limit.bytes());
    let mut runs = home.transcribed_runs();
    runs.pop_last();
    for path in runs.into_iter().filter(|run| !in_use.contains(run)).map(|run| home.transcript(run))
    {
        if excess == 0 {
            break;
        }
        excess = excess.saturating_sub(bytes_in(&path));
        fs::remove_file(path).ok();
    }
}
