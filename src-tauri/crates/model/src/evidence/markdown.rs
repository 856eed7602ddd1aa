//! Findings and evidence as a pull request shows them.

use super::{CheckOutcome, CheckResult, Checked, Evidence, Finding};
use crate::{
    quotation::quote,
    text::{clip, code_span, counted, listed, printable},
};

const MAX_FINDINGS: usize = 15;
const MAX_TEXT_CHARS: usize = 800;

impl Finding {
    /// A paragraph for each, with the agent's own words quoted below it.
    pub fn markdown(findings: &[Self]) -> Vec<String> {
        let paragraph = |finding: &Self| {
            let said = finding
                .explanation
                .as_ref()
                .map(|it| format!(" The agent says:\n\n{}", quote(&printable(it))));
            format!(
                "**{}.** {}{}",
                finding.kind,
                clip(&finding.text, MAX_TEXT_CHARS),
                said.unwrap_or_default()
            )
        };
        let mut paragraphs: Vec<_> = findings.iter().take(MAX_FINDINGS).map(paragraph).collect();
        if findings.len() > MAX_FINDINGS {
            paragraphs.push(format!(
                "The run's page in Nightjar has {}.",
                counted(findings.len() - MAX_FINDINGS, "more finding")
            ));
        }
        paragraphs
    }
}

impl Evidence {
    /// Only what was seen on this very commit, and never what the settings say. `None` if no check ran.
    pub fn markdown(&self) -> Option<String> {
        let line = |check: &CheckResult| {
            let base = self.checks_on(Checked::Base).find(|it| it.command == check.command);
            let base = base.map(|it| format!(" On the base it {}{}.", it.ending(), it.counts()));
            format!(
                "- {} {} in {}{}.{}",
                code_span(&check.command),
                check.ending(),
                check.time(),
                check.counts(),
                base.unwrap_or_default()
            )
        };
        let mut lines: Vec<_> = self.checks_on(Checked::Change).map(line).collect();
        if lines.is_empty() {
            return None;
        }
        lines.extend(self.conclusions().iter().map(|sentence| format!("- {sentence}")));
        Some(format!(
            "Nightjar ran these itself, on {:.10}:\n\n{}",
            self.commit.as_str(),
            lines.join("\n")
        ))
    }

    /// A sentence about each run on other files.
    fn conclusions(&self) -> Vec<String> {
        let subjects = [
            (
                Checked::OriginalChecks,
                "With the tests and test settings as they were, the new code passes",
                "With the tests and test settings as they were, the new code fails",
            ),
            (
                Checked::OriginalSettings,
                "With only the test settings as they were, it passes",
                "With only the test settings as they were, it fails",
            ),
            (
                Checked::OldCode,
                "No new test is seen to fail without the change",
                "The new tests fail without the change",
            ),
        ];
        let sentence = |(on, if_passed, if_failed): (Checked, &str, &str)| {
            self.checks_on(on).next()?;
            let on_change = |name: &&String| {
                self.checks_on(Checked::Change)
                    .any(|it| it.has_failed() && it.failing.contains(name))
            };
            let names: Vec<_> = self
                .failures_only(on)
                .flat_map(|it| &it.failing)
                .filter(|it| !on_change(it))
                .collect();
            match self.fails_only(on) {
                true if names.is_empty() => Some(format!("{if_failed}.")),
                true => Some(format!("{if_failed}: {}.", listed(&names))),
                // On a red base, nothing can be said.
                false => (!self.checks_on(on).any(CheckResult::has_failed))
                    .then(|| format!("{if_passed}.")),
            }
        };
        subjects.into_iter().filter_map(sentence).collect()
    }
}

impl CheckResult {
    fn ending(&self) -> &'static str {
        match self.outcome {
            CheckOutcome::Passed => "passed",
            CheckOutcome::Flaky => "passed at the second try",
            CheckOutcome::Failed => "failed",
        }
    }

    fn time(&self) -> String {
        match self.millis {
            ..1000 => format!("{} ms", self.millis),
            millis => format!("{:.1} s", millis as f64 / 1000.0),
        }
    }

    fn counts(&self) -> String {
        self.tests.map(|counts| format!(" (tests: {counts})")).unwrap_or_default()
    }
}
