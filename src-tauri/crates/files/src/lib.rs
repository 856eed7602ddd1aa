//! File locks, atomic writes, and errors that name their path.

mod error;
pub mod folder;
mod lock;
mod replace;
mod within;

pub use error::{AtPath, PathError};
pub use lock::Lock;
pub use replace::replace_file;
pub use within::{create_within, read_within, remove_within};
