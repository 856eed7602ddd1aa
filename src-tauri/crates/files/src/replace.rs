//! Writing a file whole or not at all.

use std::{fs, io::Write, path::Path};

use crate::{AtPath, PathError};

/// A reader sees the old text or the new. A new file is for the user alone; an old one keeps its mode.
pub fn replace_file(path: &Path, text: &str) -> Result<(), PathError> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(text.as_bytes())?;
        if let Ok(old) = path.metadata() {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file().sync_all()?;
        new.persist(path).map(drop).map_err(|error| error.error)
    };
    write().at(path)
}
