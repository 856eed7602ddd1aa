//! Reading a file that an agent may have written.

use std::{
    io::{self, Read},
    path::Path,
};

use cap_std::{ambient_authority, fs::Dir};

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
