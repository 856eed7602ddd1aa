//! Keeps each test in a folder of `tests/e2e/` for which `./dev` installs all that the test uses.
//!
//! Without this check, a misplaced test would pass wherever everything is installed, and fail
//! when it is run alone in a fresh checkout.

use std::thread;

const FOLDERS: [&str; 6] = ["core", "services", "agents", "runners", "desktop", "full_stack"];

/// Fails the current test unless it is in one of `folders`, or in `full_stack`.
pub(crate) fn assert_test_is_in(folders: &[&str], component: &str) {
    // A test's thread is named after the test. Other threads, such as the benchmark's, pass.
    let thread = thread::current();
    let folder = thread.name().and_then(|name| name.split("::").next()).unwrap_or_default();
    assert!(
        !FOLDERS.contains(&folder) || folder == "full_stack" || folders.contains(&folder),
        "{component} is not set up for the tests in {folder}/. Move this test to {}/ or full_stack/",
        folders.join("/, ")
    );
}
