//! Finding the JUnit reports that a check has written.

use std::{path::PathBuf, time::SystemTime};

use nightjar_files::read_within;
use nightjar_model::test_results::TestResults;
use walkdir::{DirEntry, WalkDir};

const MAX_DEPTH: usize = 8;
const MAX_ENTRIES: usize = 200_000;
const MAX_REPORT_BYTES: u64 = 32 * 1024 * 1024;
/// They are large, and hold no reports.
const PASSED_OVER: [&str; 8] =
    [".git", "node_modules", ".venv", "venv", "vendor", "debug", "release", "classes"];

/// Those in `folder` that are newer than `since`.
pub(super) struct Reports {
    pub folder: PathBuf,
    pub since: SystemTime,
}

impl Reports {
    /// `None` if there are none.
    pub(super) async fn read(self) -> Option<TestResults> {
        let results = tokio::task::spawn_blocking(move || self.read_now()).await.ok()?;
        results.counts.is_some().then_some(results)
    }

    fn read_now(&self) -> TestResults {
        let is_searched = |entry: &DirEntry| {
            entry.depth() == 0 || PASSED_OVER.iter().all(|name| entry.file_name() != *name)
        };
        let is_new_report = |entry: &DirEntry| {
            entry.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("xml"))
                && entry.metadata().is_ok_and(|it| it.modified().is_ok_and(|at| at > self.since))
        };
        let entries =
            WalkDir::new(&self.folder).max_depth(MAX_DEPTH).into_iter().filter_entry(is_searched);
        let mut results = TestResults::default();
        for report in entries.take(MAX_ENTRIES).flatten().filter(is_new_report) {
            let xml =
                read_within(&self.folder, report.path(), MAX_REPORT_BYTES).unwrap_or_default();
            results.read_junit(&String::from_utf8_lossy(&xml));
        }
        results
    }
}
