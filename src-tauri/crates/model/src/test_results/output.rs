//! What the usual test runners print.

use std::sync::LazyLock;

use regex::Regex;

use super::{TestCounts, TestResults};
use crate::text::{pattern, without_terminal_codes};

/// A longer line is a test's own output.
const MAX_LINE_BYTES: usize = 2000;

/// The one group that matches is the name of a test that has failed.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          ^ (?:FAIL|ERROR):\ (\S+\ \([\w.]+\)) .* $          # unittest
        | ^ ERROR\ (\S+\.py\S*) .* $                         # pytest, before a test starts
        | ^ \s* FAIL\ +\[[^\]]*\]\ +(?:\([\d\ /]+\)\ )? (.+) $ # cargo-nextest
        | ^ \s* FAIL(?:ED)?:?\ + ([^\s(].*?) (?:\ -\ .*)? $  # pytest, Jest, Vitest and scripts
        | ^ ----\ (.+?) (?:\ \(line\ \d+\))? \ stdout\ ---- $ # Cargo
        | ^ test\ (.+?) (?:\ \(line\ \d+\))? \ \.\.\.\ FAILED $
        | ^ \s* ---\ FAIL:\ (\S+) .* $                       # Go
        | ^ FAIL\t (\S+) \ \[\w+\ failed\] $
        | ^ \s* not\ ok\ \d+\ (?:-\ )? (.+) $                # TAP
        | ^ \s* [●✖]\ (.+) $                                 # Jest and Node.js
        | ^ \ {2,} \d+\)\ (.+) $                             # Mocha, RSpec and ExUnit
        | ^ (\S+\ >\ .+) \ FAILED $                          # Gradle
        | ^ \s+ Failed\ (\S+) \ \[.* $                       # .NET
        ",
    )
});
/// Headings and totals that have the form of a failure.
static NO_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:Console|failing tests:|\d+ problems? .*|.*# TODO.*)$"));
static DURATION: LazyLock<Regex> = LazyLock::new(|| pattern(r" \(?[\d.]+ ?m?s\)?$"));

/// A line of totals, in which each number has its word after it.
static TOTALS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          ^ =*\ ? (?:\d+\ \w+(?:,\ )?)+ \ in\ [\d.]+\ ?s     # pytest
        | ^ \s* Tests:?\ {2,} \d+\ \w+                       # Jest and Vitest
        | ^ test\ result:                                    # Cargo
        | ^ \s* Summary\ \[                                  # cargo-nextest
        | ^ \ + \d+\ (?:passing|failing|pending) \b          # Mocha
        ",
    )
});
static NUMBER_AND_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?<number>\d+) (?<word>\w+)"));
/// A line of totals, in which each number has its word before it.
static TOTALS_BY_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          ^ [\#ℹ]\ (?:pass|fail|skipped|todo)\ \d+ $         # Node.js
        | ^ (?:Passed|Failed)!\ +-\ Failed:                  # .NET
        ",
    )
});
static WORD_AND_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?<word>\w+)[:= ]+(?<number>\d+)"));
/// These give the number of all tests, and not of those that passed.
static ALL_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          ^ Ran\ (\d+)\ tests?\ in\ [\d.]+s $                # unittest
        | ^ (?:\[\w+\]\ )? Tests\ run:\ (\d+), [\w\ :,]+ $   # Maven
        | ^ (\d+)\ (?:examples?|tests?), \ \d+\ failure      # RSpec and ExUnit
        ",
    )
});
static UNITTEST_VERDICT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:OK|FAILED) \(.*=\d+\)$"));
/// One test's line in TAP, and in Go's verbose output.
static ONE_TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:(ok|not ok) \d+\b|--- (PASS|FAIL|SKIP): )"));
static CACHED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)UP-TO-DATE|FROM-CACHE|\(cached\)|cache hit|from the cache"));

/// Reads a check's output line by line, so that none of it has to be kept.
#[derive(Default)]
pub struct OutputReader {
    results: TestResults,
    /// From the lines of single tests. It stands in for totals, if the output lists every test.
    tally: TestCounts,
    lists_every_test: bool,
}

impl OutputReader {
    pub fn read(&mut self, line: &str) {
        if line.len() > MAX_LINE_BYTES {
            return;
        }
        let line = without_terminal_codes(line);
        let line = line.trim_end();
        if let Some(name) = first_group(&FAILURE, line).filter(|it| !NO_NAME.is_match(it)) {
            self.results.add_failure(&DURATION.replace(name, ""));
        }
        self.results.is_cached |= CACHED.is_match(line);
        self.read_totals(line);
        self.lists_every_test |= line.starts_with("=== RUN") || line.starts_with("1..");
        if let Some(word) = first_group(&ONE_TEST, line) {
            let is_skipped = line.to_uppercase().contains("# SKIP");
            self.tally += counted_as(if is_skipped { "skipped" } else { word }, 1);
        }
    }

    fn read_totals(&mut self, line: &str) {
        if TOTALS.is_match(line) {
            self.results.count(numbers_in(line, &NUMBER_AND_WORD));
        } else if TOTALS_BY_WORD.is_match(line) {
            self.results.count(numbers_in(line, &WORD_AND_NUMBER));
        } else if let Some(all) = first_group(&ALL_TESTS, line).and_then(|it| it.parse().ok()) {
            self.results.count(counted_as("passed", all));
            let form = if line.contains("Tests run") { &WORD_AND_NUMBER } else { &NUMBER_AND_WORD };
            self.take_from_passed(numbers_in(line, form));
        } else if UNITTEST_VERDICT.is_match(line) {
            let line = line.replace("expected failures", "skipped");
            self.take_from_passed(numbers_in(&line, &WORD_AND_NUMBER));
        }
    }

    fn take_from_passed(&mut self, others: TestCounts) {
        if let Some(counts) = &mut self.results.counts {
            counts.passed =
                counts.passed.saturating_sub(others.failed.saturating_add(others.skipped));
            *counts += others;
        }
    }

    pub fn finish(self) -> TestResults {
        let tally = self.lists_every_test.then_some(self.tally);
        TestResults { counts: self.results.counts.or(tally), ..self.results }
    }
}

fn first_group<'a>(form: &Regex, line: &'a str) -> Option<&'a str> {
    form.captures(line)?.iter().skip(1).flatten().next().map(|it| it.as_str().trim())
}

fn numbers_in(line: &str, form: &Regex) -> TestCounts {
    let mut counts = TestCounts::default();
    for found in form.captures_iter(line) {
        counts += counted_as(&found["word"], found["number"].parse().unwrap_or_default());
    }
    counts
}

fn counted_as(word: &str, number: u32) -> TestCounts {
    let none = TestCounts::default();
    match word.to_lowercase().as_str() {
        "passed" | "passing" | "pass" | "ok" => TestCounts { passed: number, ..none },
        "failed" | "failing" | "fail" | "failure" | "failures" | "error" | "errors" | "not ok" => {
            TestCounts { failed: number, ..none }
        }
        "skipped" | "skip" | "ignored" | "pending" | "todo" | "xfailed" | "deselected" => {
            TestCounts { skipped: number, ..none }
        }
        _ => none,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_gives_its_failing_tests_and_its_counts() {
        let cases: [(&str, &[&str], &str); 16] = [
            (
                "FAILED tests/a.py::test_b[1 2] - assert 0 == 1\nERROR tests/c.py\n\
                 ==== 1 failed, 2 passed, 3 skipped, 1 error in 0.01s ====",
                &["tests/a.py::test_b[1 2]", "tests/c.py"],
                "2 passed, 2 failed, 3 skipped",
            ),
            (
                "FAIL: test_b (a.T.test_b)\r\nRan 4 tests in 0.001s\r\nFAILED (failures=1, skipped=1)",
                &["test_b (a.T.test_b)"],
                "2 passed, 1 failed, 1 skipped",
            ),
            (
                "test a::b ... FAILED\n---- a::b stdout ----\n---- src/a.rs - f (line 3) stdout ----\n\
                 test result: FAILED. 1 passed; 2 failed; 0 ignored; 0 measured; 0 filtered out\n\
                 test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out",
                &["a::b", "src/a.rs - f"],
                "5 passed, 2 failed, 1 skipped",
            ),
            (
                "   FAIL [   0.004s] app a::b\n   Summary [   0.1s] 3 tests run: 2 passed, 1 failed",
                &["app a::b"],
                "2 passed, 1 failed",
            ),
            ("--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tx.org/shop\t0.003s", &["TestA"], ""),
            ("FAIL\tx.org/shop [build failed]", &["x.org/shop"], ""),
            (
                "=== RUN   TestA\n--- PASS: TestA (0s)\n--- SKIP: TestB (0s)",
                &[],
                "1 passed, 1 skipped",
            ),
            (
                "ok 1 - a\nnot ok 2 - b c\nnot ok 3 - d # TODO\n1..3\n# pass 1\n# fail 1\n# todo 1",
                &["b c"],
                "1 passed, 1 failed, 1 skipped",
            ),
            ("1..3\nok 1 a\nnot ok 2 b\nok 3 c # skip", &["b"], "1 passed, 1 failed, 1 skipped"),
            ("✖ b (1.3ms)\nℹ pass 2\nℹ fail 1\n✖ failing tests:", &["b"], "2 passed, 1 failed"),
            (
                "FAIL src/a.test.js (5.1 s)\n  ● Console\n  \x1b[1m● cart › adds\x1b[0m\n\
                 Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 passed, 3 total",
                &["cart › adds", "src/a.test.js"],
                "2 passed, 1 failed",
            ),
            (
                " FAIL  a.test.ts > cart > adds\n Test Files  1 failed (1)\n      Tests  1 failed | 2 passed (3)",
                &["a.test.ts > cart > adds"],
                "2 passed, 1 failed",
            ),
            ("    1) adds\n  2 passing (4ms)\n  1 failing", &["adds"], "2 passed, 1 failed"),
            (
                "  1) Cart adds\n3 examples, 1 failure, 1 pending",
                &["Cart adds"],
                "1 passed, 1 failed, 1 skipped",
            ),
            (
                "[INFO] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s\n\
                 [ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0\nCartTest > adds FAILED",
                &["CartTest > adds"],
                "2 passed, 1 failed",
            ),
            ("src/a.js\n  1:1  error  no-var\n✖ 1 problem (1 error, 0 warnings)", &[], ""),
        ];
        for (output, failing, counts) in cases {
            let mut reader = OutputReader::default();
            output.split('\n').for_each(|line| reader.read(line));
            let results = reader.finish();
            assert_eq!(Vec::from_iter(&results.failing), failing, "{output}");
            assert_eq!(
                results.counts.map(|it| it.to_string()).unwrap_or_default(),
                counts,
                "{output}"
            );
        }
    }
}
