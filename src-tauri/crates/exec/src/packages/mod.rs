//! The user's package managers: their variables, their settings files and their caches.

mod caches;
mod files;
mod variables;

pub(crate) use caches::{CACHE_VARIABLES, private_caches};
pub use files::PackageFiles;
