//! The settings of package managers: which of them a run gets, and what is taken out first.

mod files;
mod lock_files;
mod setting;

pub use files::{Logins, SettingsFormat, netrc_for};
pub use lock_files::is_lock_file;
pub use setting::PackageSetting;
