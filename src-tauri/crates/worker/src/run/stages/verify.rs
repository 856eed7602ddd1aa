//! Running the repository's checks, and finding out whose failure it is if one fails. What passes is
//! exactly what is committed.

use nightjar_model::{
    branch::CommitId,
    evidence::{Blame, CheckOutcome, CheckResult, Checked, Evidence, Finding, FindingKind},
    run::{
        FailedCommand, FailureCause, Feedback, RunState, StageResult, Target, jobs::IfUnchanged,
    },
    text::{code_span, listed},
};

use super::{
    StageContext,
    commit::{self, Inspection},
};
use crate::run::{
    RunEnd, blocked_hosts,
    checks::{self, CheckRun, Subject, elsewhere},
    commands,
    commits::{self, Author},
};

/// A formatter and a linter may each need a pass to settle what the other has changed.
const MAX_PASSES: u32 = 3;

/// What passing checks change in tracked files, as a formatter does, is committed and checked in
/// its turn.
pub(super) async fn run(
    cx: &mut StageContext<'_>,
    state: &RunState,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, worktree, .. } = *cx;
    let agents_work = repo.clone.tip(&run.branch).await?;
    let is_unchanged =
        agents_work == run.claim.commit && run.policy().if_unchanged == IfUnchanged::Report;
    if repo.settings.verify.is_empty() || is_unchanged {
        return Ok(StageResult::Skipped);
    }
    let mut tip = agents_work.clone();
    let mut passes = 0;
    loop {
        let mut evidence = Evidence::of(tip.clone());
        let ran = run_checks(cx, &state.target, &mut evidence).await;
        if !matches!(ran, Ok(None)) {
            worktree.reset(&tip).await?;
            worktree.note_generated_files().await?;
        }
        if let Some(failed) = ran? {
            return Ok(StageResult::Refuted(evidence, Feedback::FailedCheck(failed)));
        }
        let Some(changed) = commits::stage_what_tools_changed(run, worktree, &tip).await? else {
            return conclude(cx, state, evidence).await;
        };
        passes += 1;
        if passes == MAX_PASSES {
            worktree.reset(&agents_work).await?;
            let reason = format!(
                "the checks change {changed} each time they run, so no commit is the one that passed. \
                 Have git ignore that file, or have the check restore it"
            );
            return Err(RunEnd::failed_on(FailureCause::UnstableChecks, &changed, reason));
        }
        cx.transcript
            .note(format!("The checks changed {changed}. That is committed, and they run again"));
        tip = commits::commit(repo, run, worktree, Author::Tool).await?;
        match commit::inspect(cx, &state.target, &tip).await? {
            Inspection::Sound => {}
            Inspection::Unchanged => return Ok(StageResult::Committed(run.claim.commit.clone())),
            Inspection::Faulty(failed) => {
                return Ok(StageResult::SendBack(Feedback::FailedCheck(failed)));
            }
        }
    }
}

/// Runs them in order, up to the first failure that is the change's, which it returns.
async fn run_checks(
    cx: &mut StageContext<'_>,
    target: &Target,
    evidence: &mut Evidence,
) -> Result<Option<FailedCommand>, RunEnd> {
    let StageContext { run, repo, .. } = *cx;
    let tip = evidence.commit.clone();
    for line in &repo.settings.verify {
        let CheckRun { result, failure } =
            checks::run_with_retry(cx, line, Subject::change(&tip)).await?;
        evidence.checks.push(result.clone());
        let Some(failed) = failure else {
            evidence
                .findings
                .extend((result.outcome == CheckOutcome::Flaky).then(|| flaky(&result)));
            continue;
        };
        let base = commits::proof_base(repo, run, target, &tip).await?;
        if evidence.checks_on(Checked::Base).next().is_none() {
            evidence
                .checks
                .extend(elsewhere::on_base(cx, &base, &tip, &repo.settings.verify).await?);
        }
        if let Blame::Change(tests) = result.blame(evidence.checks_on(Checked::Base)) {
            return Ok(Some(FailedCommand { tests, ..failed }));
        }
        let finding = base_is_red(cx, &base, &result, &failed)?;
        cx.transcript.note(finding.in_one_line());
        evidence.findings.push(finding);
    }
    Ok(None)
}

/// A recheck that finds the base still red has nothing to push or to say.
async fn conclude(
    cx: &mut StageContext<'_>,
    state: &RunState,
    evidence: Evidence,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, worktree, .. } = *cx;
    let is_red = evidence.findings.iter().any(|it| it.kind == FindingKind::BaseRed);
    if run.policy().is_recheck && is_red && state.repairs == 0 {
        worktree.reset(&run.claim.commit).await?;
        return Ok(StageResult::Committed(run.claim.commit.clone()));
    }
    Ok(StageResult::Proved(evidence))
}

fn flaky(result: &CheckResult) -> Finding {
    let tests = if result.failing.is_empty() {
        String::new()
    } else {
        format!(" in {}", listed(&result.failing))
    };
    FindingKind::Flaky.saying(format!(
        "{} failed{tests}, and then passed on the same commit.",
        code_span(&result.command)
    ))
}

fn base_is_red(
    cx: &StageContext<'_>,
    base: &CommitId,
    result: &CheckResult,
    failed: &FailedCommand,
) -> Result<Finding, RunEnd> {
    let which = match &result.failing[..] {
        [] => {
            "Its output names no tests, so a new failure could not be told from the old one".into()
        }
        tests => format!("No failure is known to be new: it fails in {}", listed(tests)),
    };
    let blocked =
        blocked_hosts::advice(&cx.repo.context.store.existing_run(cx.run.id)?.blocked_hosts);
    let text = format!(
        "{} ends with {}, and fails on the base, {:.10}, too. {which}{}{blocked}.",
        code_span(&result.command),
        failed.status,
        base.as_str(),
        commands::sandbox_advice(cx.repo, cx.worktree, failed),
    );
    Ok(FindingKind::BaseRed.saying(text).into_blocking())
}
