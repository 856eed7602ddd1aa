//! Listing, measuring and removing folders. The asynchronous forms keep the caller's thread free.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

/// None if it cannot be read, as when it does not exist.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub async fn size_of(folder: PathBuf) -> u64 {
    tokio::task::spawn_blocking(move || bytes_in(&folder)).await.unwrap_or_default()
}

pub async fn remove(folder: PathBuf) -> io::Result<()> {
    tokio::task::spawn_blocking(move || remove_now(&folder)).await?
}

/// Removes read-only folders too, such as Go and Bazel leave.
pub fn remove_now(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        #[cfg(unix)]
        for inner in WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_dir())
        {
            fs::set_permissions(inner.path(), std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        }
        fs::remove_dir_all(folder)
    })
}

pub fn bytes_in(path: &Path) -> u64 {
    let files = WalkDir::new(path).into_iter().flatten().filter(|it| it.file_type().is_file());
    files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}
