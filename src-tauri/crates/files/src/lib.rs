//! File locks, atomic writes, and errors that name their path.

mod error;
pub mod folder;
mod lock;
mod read;
mod replace;

pub use error::{AtPath, PathError};
pub use lock::Lock;
pub use read::read_within;
pub use replace::replace_file;
