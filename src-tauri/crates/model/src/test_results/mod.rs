//! Which tests a check ran and which of them failed, from what it printed or from its JUnit files.

mod junit;
mod output;

use std::{collections::BTreeSet, fmt, ops::AddAssign, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::text::{clip, pattern};
pub use output::OutputReader;

/// With this many, the names are no longer compared.
pub const MAX_FAILING_TESTS: usize = 2000;
const MAX_NAME_CHARS: usize = 300;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TestCounts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

impl TestCounts {
    pub fn ran(self) -> u32 {
        self.passed.saturating_add(self.failed)
    }
}

impl AddAssign for TestCounts {
    fn add_assign(&mut self, more: Self) {
        self.passed = self.passed.saturating_add(more.passed);
        self.failed = self.failed.saturating_add(more.failed);
        self.skipped = self.skipped.saturating_add(more.skipped);
    }
}

impl fmt::Display for TestCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed", self.passed)?;
        let others = [(self.failed, "failed"), (self.skipped, "skipped")];
        others
            .iter()
            .filter(|it| it.0 > 0)
            .try_for_each(|(count, how)| write!(f, ", {count} {how}"))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TestResults {
    /// `None` if the check does not say.
    pub counts: Option<TestCounts>,
    pub failing: BTreeSet<String>,
    /// Whether a build tool has passed over work that it had done before, which may be tests.
    pub is_cached: bool,
}

impl TestResults {
    fn add_failure(&mut self, name: &str) {
        if self.failing.len() < MAX_FAILING_TESTS && !name.is_empty() {
            self.failing.insert(clip(name, MAX_NAME_CHARS));
        }
    }

    fn count(&mut self, more: TestCounts) {
        *self.counts.get_or_insert_default() += more;
    }
}

/// Whether `command` looks as if it runs tests, even where it prints nothing that says so.
pub fn runs_tests(command: &str) -> bool {
    static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) \b(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|nextest)\b
            | \b(?:npm|pnpm|yarn|bun|node|deno|cargo|go|make|just|mvnw?|gradlew?|mix|dotnet|swift)\b
              .* \b(?:test|check|verify)\b",
        )
    });
    RUNNER.is_match(command)
}
