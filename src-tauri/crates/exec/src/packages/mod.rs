//! The user's package managers: their variables, their settings files and their caches.

mod caches;
mod files;
mod variables;

pub use caches::CACHE_VARIABLES;
pub(crate) use caches::private_caches;
pub use files::PackageFiles;
