//! One run of one check, and whose failure it is if it failed.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    branch::CommitId,
    test_results::{MAX_FAILING_TESTS, TestCounts, runs_tests},
};

/// The files that a check ran on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Checked {
    /// The work, exactly as it is committed.
    Change,
    /// The commit that the work builds on.
    Base,
    /// The new code, with the base's tests, test settings and scripts.
    OriginalChecks,
    /// The new code and tests, with the base's test settings and scripts.
    OriginalSettings,
    /// The base's code, with the new tests.
    OldCode,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum CheckOutcome {
    Passed,
    /// It failed, and then passed on the same files.
    Flaky,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CheckResult {
    pub command: String,
    pub on: Checked,
    /// The base, or else the work.
    pub commit: CommitId,
    pub outcome: CheckOutcome,
    pub millis: u64,
    pub tests: Option<TestCounts>,
    /// The names of the tests that failed, where the check gives them.
    pub failing: Vec<String>,
    /// Whether a build tool has passed over earlier work, so that the counts may be too low.
    pub is_cached: bool,
}

/// Whose failure it is.
#[derive(Debug, PartialEq, Eq)]
pub enum Blame {
    /// The change's, with the tests that have begun to fail, if they are named.
    Change(Vec<String>),
    /// It failed before too, and nothing shows that it now fails in another way.
    Earlier,
}

impl CheckResult {
    pub fn has_failed(&self) -> bool {
        self.outcome == CheckOutcome::Failed
    }

    pub fn runs_tests(&self) -> bool {
        self.tests.is_some() || runs_tests(&self.command)
    }

    /// Compares this failure with the same check among the `earlier` ones.
    pub fn blame<'a>(&self, earlier: impl IntoIterator<Item = &'a Self>) -> Blame {
        let same = earlier.into_iter().find(|it| it.command == self.command);
        let Some(earlier) = same.filter(|it| it.has_failed()) else {
            return Blame::Change(self.failing.clone());
        };
        if earlier.failing.is_empty() || earlier.failing.len() >= MAX_FAILING_TESTS {
            return Blame::Earlier;
        }
        let mut new = self.failing.clone();
        new.retain(|name| !earlier.failing.contains(name));
        // As when the code no longer compiles.
        let runs_no_test = self.failing.is_empty() && self.tests.is_none();
        if new.is_empty() && !runs_no_test { Blame::Earlier } else { Blame::Change(new) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `failing` is `None` for a check that passed.
    fn result(failing: Option<&str>) -> CheckResult {
        CheckResult {
            command: "test".into(),
            on: Checked::Change,
            commit: CommitId::new("a"),
            outcome: failing.map_or(CheckOutcome::Passed, |_| CheckOutcome::Failed),
            millis: 0,
            tests: None,
            failing: failing.unwrap_or_default().split_whitespace().map(Into::into).collect(),
            is_cached: false,
        }
    }

    #[test]
    fn only_a_failure_that_is_shown_to_be_new_is_the_changes() {
        let new = |names: &str| Blame::Change(result(Some(names)).failing);
        for (now, before, blame) in [
            ("a", None, new("a")),
            ("", None, new("")),
            ("a b", Some("a"), new("b")),
            ("", Some("a"), new("")),
            ("a", Some("a b"), Blame::Earlier),
            ("a", Some(""), Blame::Earlier),
            ("", Some(""), Blame::Earlier),
        ] {
            assert_eq!(
                result(Some(now)).blame([&result(before)]),
                blame,
                "{now:?} after {before:?}"
            );
        }
    }
}
