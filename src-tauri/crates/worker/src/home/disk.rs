//! Keeping within the disk.

use std::fs;

use nightjar_files::folder;
use nightjar_model::{config::Megabytes, ids::RunId};

use super::Home;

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

/// Removes the oldest transcripts, and the files kept with them, until the logs fit. That of the latest run stays.
pub(crate) fn prune_logs(home: &Home, limit: Megabytes, in_use: &[RunId]) {
    let mut excess = folder::bytes_in(&home.logs()).saturating_sub(limit.bytes());
    let mut runs = home.transcribed_runs();
    runs.pop_last();
    for run in runs.into_iter().filter(|run| !in_use.contains(run)) {
        if excess == 0 {
            break;
        }
        let (transcript, kept) = (home.transcript(run), home.kept_with(run));
        excess = excess.saturating_sub(folder::bytes_in(&transcript) + folder::bytes_in(&kept));
        fs::remove_file(transcript).ok();
        folder::remove_now(&kept).ok();
    }
}
