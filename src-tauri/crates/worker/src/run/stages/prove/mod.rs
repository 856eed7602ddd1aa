//! Finding out what the checks' passing is worth: whether the work needed to change them, and whether
//! its new tests would notice if it were taken away.

mod earlier;

use std::time::Duration;

use nightjar_model::{
    branch::CommitId,
    change::{CheckEdit, Replacement, is_test},
    evidence::{CheckResult, Checked, Evidence, Explanation, Finding, FindingKind},
    run::{Feedback, RunState, StageResult},
};

use super::StageContext;
use crate::repo::base_results;
use crate::run::{
    RunEnd, budget,
    change::CommittedChange,
    checks::{Subject, elsewhere},
    commits,
};
use earlier::Earlier;

/// On the old code a new test may hang, so it gets this many times what the checks took.
const PATIENCE: u32 = 10;
const MIN_PATIENCE: Duration = Duration::from_mins(2);

struct Proof<'a> {
    work: CommittedChange<'a>,
    base: &'a CommitId,
    tip: &'a CommitId,
    brief: String,
    explanations: &'a [Explanation],
    earlier: Earlier,
    evidence: Evidence,
}

pub(super) async fn run(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, .. } = *cx;
    let tip = repo.clone.tip(&run.branch).await?;
    if tip == run.claim.commit
        && state.evidence.is_none()
        && !(run.policy().starts_without_agent && repo.settings.verify.is_empty())
    {
        return Ok(StageResult::Skipped);
    }
    let base = commits::proof_base(repo, run, &state.target, &tip).await?;
    let mut proof = Proof {
        work: CommittedChange::read(repo, run, &base, &tip).await?,
        base: &base,
        tip: &tip,
        brief: cx.brief.clone(),
        explanations: &state.report.explanations,
        earlier: Earlier::of(repo, run, &tip).await?,
        evidence: state.evidence.clone().unwrap_or_else(|| Evidence::of(tip.clone())),
    };
    proof.add_base_results(cx).await?;
    proof.judge_changed_checks(cx).await?;

    let blocking = proof.evidence.findings.iter().filter(|it| it.blocks_for_changed_checks());
    let to_answer: Vec<_> =
        blocking.filter(|it| !proof.earlier.is_blocked_by(it)).cloned().collect();
    if !to_answer.is_empty()
        && !state.was_asked_about_checks
        && budget::require_some(repo, run).is_ok()
    {
        return Ok(StageResult::Refuted(proof.evidence, Feedback::ChangedChecks(to_answer)));
    }
    proof.try_new_tests(cx).await?;
    let Proof { work, mut evidence, .. } = proof;
    evidence.findings.extend(work.change.remarks());
    if repo.settings.verify.is_empty() {
        evidence
            .findings
            .push(FindingKind::NoChecks.saying("This repository has no `verify` commands."));
    }
    Ok(StageResult::Proved(evidence))
}

impl Proof<'_> {
    /// The base is checked for its number of tests. A second set-up is worth that only if a check has
    /// not said how many it ran.
    async fn add_base_results(&mut self, cx: &mut StageContext<'_>) -> Result<(), RunEnd> {
        let repo = cx.repo;
        let verify = &repo.settings.verify;
        if self.evidence.checks_on(Checked::Base).next().is_some() {
            return Ok(());
        }
        let commands = self.test_commands();
        let has_counts =
            |it: &CheckResult| it.tests.is_some_and(|it| it.passed > 0 && it.failed == 0);
        let is_spared = self.work.change.changes_dependencies()
            && !repo.settings.setup.is_empty()
            && self
                .evidence
                .checks_on(Checked::Change)
                .all(|it| has_counts(it) || !commands.contains(&it.command));
        let results = match commands.is_empty() || is_spared {
            true => base_results::remembered(repo, self.base, verify)?.unwrap_or_default(),
            false => elsewhere::on_base(cx, self.base, self.tip, verify).await?,
        };
        self.evidence.checks.extend(results);
        Ok(())
    }

    async fn judge_changed_checks(&mut self, cx: &mut StageContext<'_>) -> Result<(), RunEnd> {
        let verify = &cx.repo.settings.verify;
        let original = self.work.change.original_checks();
        if !original.is_empty() && !verify.is_empty() {
            let results = self.run_on(cx, Checked::OriginalChecks, &original, verify).await?;
            self.evidence.checks.extend(results);
        }
        let mut findings = self.edits(true);
        if self.work.change.needs_its_edits(&self.evidence) && findings.iter().any(|it| it.blocking)
        {
            findings = self.look_again(cx, findings).await?;
        }
        self.evidence.findings.extend(findings);
        self.evidence.findings.extend(self.evidence.ignored_failures());
        self.evidence.findings.extend(self.evidence.fewer_tests());
        Ok(())
    }

    /// What the change did to its checks. With `may_be_needed`, an edit blocks if they fail without it.
    fn edits(&self, may_be_needed: bool) -> Vec<Finding> {
        let have_failed = self.work.change.needs_its_edits(&self.evidence);
        let edits = self.work.change.check_edits(have_failed).into_iter();
        let keeps_all_tests = self.evidence.keeps_all_tests();
        let judge = |edit: CheckEdit| {
            edit.weighed(&self.brief, keeps_all_tests)
                .judge(have_failed && may_be_needed, self.explanations)
        };
        edits.map(judge).map(|finding| self.earlier.apply_to(finding)).collect()
    }

    /// Before work is blocked, makes sure that the failure is no flake, and is not all down to
    /// changes that the agent has explained.
    async fn look_again(
        &mut self,
        cx: &mut StageContext<'_>,
        findings: Vec<Finding>,
    ) -> Result<Vec<Finding>, RunEnd> {
        let failed = self.evidence.failures_only(Checked::OriginalChecks);
        let commands: Vec<_> = failed.map(|check| check.command.clone()).collect();
        let is_of_settings = |finding: &Finding| {
            matches!(finding.kind, FindingKind::CheckEdited | FindingKind::LintSilenced)
                && !finding.path.as_deref().is_some_and(is_test)
        };
        let (settings, tests): (Vec<_>, Vec<_>) =
            findings.iter().partition(|it| is_of_settings(it));
        let mut original = self.work.change.original_checks();
        if !tests.is_empty() && tests.iter().all(|it| !it.blocking) {
            original.retain(|(path, _)| settings.iter().any(|it| it.path.as_deref() == Some(path)));
            let results = self.run_on(cx, Checked::OriginalSettings, &original, &commands).await?;
            self.evidence.checks.extend(results);
            return Ok(self.edits(self.evidence.fails_only(Checked::OriginalSettings)));
        }
        let again = self.run_on(cx, Checked::OriginalChecks, &original, &commands).await?;
        self.evidence
            .checks
            .retain(|it| it.on != Checked::OriginalChecks || !commands.contains(&it.command));
        self.evidence.checks.extend(again);
        Ok(self.edits(true))
    }

    async fn try_new_tests(&mut self, cx: &mut StageContext<'_>) -> Result<(), RunEnd> {
        let change = &self.work.change;
        if change.lacks_tests() {
            let text = "The code has changed, and no test has.";
            self.evidence.findings.push(FindingKind::NoTestChanged.saying(text));
        }
        // The checks run on the new code at most three times.
        let has_runs_left = self.evidence.checks_on(Checked::OriginalSettings).next().is_none();
        // Tests that have been weakened are not worth trying.
        let is_sound = !self.evidence.findings.iter().any(Finding::blocks_for_changed_checks);
        let verify = &cx.repo.settings.verify;
        if !(change.has_new_tests() && change.changes_code() && has_runs_left && is_sound)
            || verify.is_empty()
        {
            return Ok(());
        }
        // A linter's failure would say nothing about the tests.
        let commands = Some(self.test_commands())
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| verify.clone());
        let results = self.run_on(cx, Checked::OldCode, &change.old_code(), &commands).await?;
        let have_passed = !results.iter().any(CheckResult::has_failed);
        self.evidence.checks.extend(results);
        if have_passed {
            let text =
                "They pass on the old code too, so they do not show that the change does anything.";
            self.evidence.findings.push(FindingKind::TestsPassWithoutChange.saying(text));
        }
        Ok(())
    }

    fn test_commands(&self) -> Vec<String> {
        let tests = self.evidence.checks_on(Checked::Change).filter(|it| it.runs_tests());
        tests.map(|check| check.command.clone()).collect()
    }

    async fn run_on(
        &self,
        cx: &mut StageContext<'_>,
        on: Checked,
        replacements: &[(&str, Replacement)],
        commands: &[String],
    ) -> Result<Vec<CheckResult>, RunEnd> {
        let files = self.work.mixed(replacements).await?;
        let mut subject = Subject::other(cx, on, self.tip);
        if on == Checked::OldCode {
            let usual = Duration::from_millis(
                self.evidence.checks.iter().map(|it| it.millis).max().unwrap_or_default(),
            );
            subject.time_limit = subject.time_limit.min(Some((usual * PATIENCE).max(MIN_PATIENCE)));
        }
        let stop = cx.stop;
        let _held = stop.hold_clock();
        elsewhere::run_all(cx, &files, self.tip, commands, subject).await
    }
}
