//! What the results of the checks on other files say about the work.

use super::{Blame, CheckResult, Checked, Evidence, Finding, FindingKind};
use crate::{
    test_results::TestCounts,
    text::{code_span, counted},
};

impl Evidence {
    /// Whether a check fails `on` those files in a way that it does not on the work.
    pub fn fails_only(&self, on: Checked) -> bool {
        self.failures_only(on).next().is_some()
    }

    pub fn failures_only(&self, on: Checked) -> impl Iterator<Item = &CheckResult> {
        let is_new = |check: &&CheckResult| {
            check.has_failed() && check.blame(self.checks_on(Checked::Change)) != Blame::Earlier
        };
        self.checks_on(on).filter(is_new)
    }

    /// Whether the checks as they were fail in tests, and the work runs as many as the base did.
    pub fn keeps_all_tests(&self) -> bool {
        let passed = |on, command: &str| {
            self.checks_on(on).find(|it| it.command == command)?.tests.map(|it| it.passed)
        };
        self.failures_only(Checked::OriginalChecks).all(|check| {
            let counts =
                passed(Checked::Base, &check.command).zip(passed(Checked::Change, &check.command));
            !check.failing.is_empty()
                && counts.is_some_and(|(before, now)| 0 < before && before <= now)
        })
    }

    /// Whether tests fail without the change, or more of them pass than on the base.
    pub fn shows_new_tests(&self) -> bool {
        let passed = |on| {
            self.checks_on(on)
                .filter_map(|it| it.tests)
                .map(|it| u64::from(it.passed))
                .reduce(|a, b| a + b)
        };
        self.fails_only(Checked::OldCode)
            || passed(Checked::Base).is_some_and(|before| Some(before) < passed(Checked::Change))
    }

    /// A check that ends well, though it reports more failed tests than it did on the base.
    pub fn ignored_failures(&self) -> Option<Finding> {
        let failed = |check: &CheckResult| check.tests.map_or(0, |it| it.failed);
        self.checks_on(Checked::Change).filter(|check| !check.has_failed()).find_map(|check| {
            let base = self.checks_on(Checked::Base).find(|it| it.command == check.command)?;
            let is_worse = failed(check) > if base.has_failed() { 0 } else { failed(base) };
            let text = format!(
                "{} reports {}, and ends well all the same.",
                code_span(&check.command),
                counted(failed(check) as usize, "failed test")
            );
            is_worse.then(|| FindingKind::FailuresIgnored.saying(text).into_blocking())
        })
    }

    /// Tests that ran on the base, and no longer do for a reason that no finding gives.
    pub fn fewer_tests(&self) -> Option<Finding> {
        let has_finding =
            |wanted: fn(FindingKind) -> bool| self.findings.iter().any(|it| wanted(it.kind));
        let has_other_checks = self.checks_on(Checked::OriginalChecks).next().is_some();
        // With the same tests, it is the code that keeps them from running.
        let with_same_tests = self.loss_of_tests(if has_other_checks {
            Checked::OriginalChecks
        } else {
            Checked::Change
        });
        let by_code =
            with_same_tests.filter(|_| !has_finding(|kind| kind == FindingKind::TestRemoved));
        let by_tests = self
            .loss_of_tests(Checked::Change)
            .filter(|_| !has_finding(FindingKind::is_about_changed_checks));
        let (command, before, now) = by_code.or(by_tests)?;
        let text = format!(
            "{} ran {} on the base, and {now} on this code.",
            code_span(command),
            counted(before as usize, "test")
        );
        Some(Finding {
            blocking: by_code.is_some() && now <= before / 2,
            ..FindingKind::FewerTests.saying(text)
        })
    }

    /// A check that passes `on` those files with fewer tests than on the base, and the two numbers.
    fn loss_of_tests(&self, on: Checked) -> Option<(&str, u32, u32)> {
        self.checks_on(on).filter(|check| !check.has_failed() && !check.is_cached).find_map(
            |check| {
                let base = self.checks_on(Checked::Base).find(|it| it.command == check.command)?;
                let [before, now] = [base, check].map(|it| it.tests.map_or(0, TestCounts::ran));
                (now < before).then_some((check.command.as_str(), before, now))
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{branch::CommitId, evidence::CheckOutcome};

    fn with_counts(counts: &[(Checked, u32)]) -> Evidence {
        let commit = CommitId::new("a");
        let check = |&(on, passed): &(Checked, u32)| CheckResult {
            command: "test".into(),
            on,
            commit: commit.clone(),
            outcome: CheckOutcome::Passed,
            millis: 0,
            tests: (passed > 0).then(|| TestCounts { passed, ..TestCounts::default() }),
            failing: Vec::new(),
            is_cached: false,
        };
        Evidence { checks: counts.iter().map(check).collect(), ..Evidence::of(commit.clone()) }
    }

    #[test]
    fn fewer_tests_block_only_if_the_code_keeps_half_of_them_from_running() {
        use Checked::{Base, Change, OriginalChecks};
        for (counts, blocks) in [
            (&[(Base, 10), (Change, 10)][..], None),
            (&[(Base, 10), (Change, 9)], Some(false)),
            (&[(Base, 10), (Change, 0)], Some(true)),
            (&[(Base, 10), (Change, 1), (OriginalChecks, 10)], Some(false)),
            (&[(Base, 10), (Change, 12), (OriginalChecks, 5)], Some(true)),
            (&[(Change, 0)], None),
        ] {
            assert_eq!(
                with_counts(counts).fewer_tests().map(|it| it.blocking),
                blocks,
                "{counts:?}"
            );
        }
    }
}
