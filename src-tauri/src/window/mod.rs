//! The window is a process of its own, so that WebKit's memory goes when it closes, and its crash
//! cannot end a night's work. The tray tells it what to show, a line of JSON at a time.

#[cfg(target_os = "linux")]
mod appearance;
mod opener;
mod process;

use serde::{Deserialize, Serialize};
use tauri::Url;

pub(crate) use opener::Opener;
pub(crate) use process::run;

pub(crate) const COMMAND: &str = "window";

#[derive(Serialize, Deserialize)]
struct Order {
    url: Url,
    raise: bool,
}

/// Opens a web address, and nothing else, in the user's browser.
pub(crate) fn browse(url: &Url) {
    if matches!(url.scheme(), "http" | "https")
        && let Err(error) = open::that_detached(url.as_str())
    {
        eprintln!("No browser could be opened: {error}");
    }
}
