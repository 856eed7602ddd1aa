//! An I/O error that says which path it is about.

use std::{
    io,
    path::{Path, PathBuf},
};

#[derive(Debug, thiserror::Error)]
#[error("{path} cannot be used: {cause}")]
pub struct PathError {
    pub path: PathBuf,
    pub cause: io::Error,
}

pub trait AtPath<T> {
    /// Says which path an I/O error is about.
    fn at(self, path: &Path) -> Result<T, PathError>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, PathError> {
        self.map_err(|cause| PathError { path: path.to_owned(), cause })
    }
}
