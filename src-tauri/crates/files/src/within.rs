//! Reading and writing in a folder in which an agent may have left links.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use cap_std::{
    ambient_authority,
    fs::{Dir, OpenOptions},
};

/// Reads up to `limit` bytes of `path`, which is in `folder` or relative to it. No link leads out of
/// that folder, as it could to a file that the sandbox hides.
pub fn read_within(folder: &Path, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let path = path.strip_prefix(folder).unwrap_or(path);
    let folder = Dir::open_ambient_dir(folder, ambient_authority())?;
    // Opening a pipe would wait for ever.
    if !folder.metadata(path)?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut content = Vec::new();
    folder.open(path)?.take(limit).read_to_end(&mut content).map(|_| content)
}

/// Makes a private file at `path` below `folder`, in place of any other.
pub fn create_within(folder: &Path, path: &Path) -> io::Result<File> {
    let folder = Dir::open_ambient_dir(folder, ambient_authority())?;
    folder.create_dir_all(path.parent().unwrap_or(path))?;
    folder.remove_file(path).ok();
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::mode(&mut options, 0o600);
    Ok(folder.open_with(path, options.write(true).create_new(true))?.into_std())
}

pub fn remove_within(folder: &Path, path: &Path) -> io::Result<()> {
    Dir::open_ambient_dir(folder, ambient_authority())?.remove_file(path)
}
