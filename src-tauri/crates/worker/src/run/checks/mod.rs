//! Running one of the repository's checks, and reading what it says of its tests.

pub(super) mod elsewhere;
mod junit;

use std::{
    fs,
    future::pending,
    time::{Duration, Instant, SystemTime},
};

use nightjar_exec::Workspace;
use nightjar_files::{AtPath, PathError};
use nightjar_git::{Moment, Worktree};
use nightjar_model::{
    branch::CommitId,
    evidence::{CheckOutcome, CheckResult, Checked},
    run::FailedCommand,
    test_results::OutputReader,
};

use super::{RunEnd, commands, stages::StageContext};

/// What is in the worktree while checks run, and how long each may take.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub on: Checked,
    pub commit: &'a CommitId,
    /// `None` leaves it to the run's own time-out.
    pub time_limit: Option<Duration>,
}

pub(super) struct CheckRun {
    pub result: CheckResult,
    pub failure: Option<FailedCommand>,
}

impl<'a> Subject<'a> {
    pub(super) fn change(commit: &'a CommitId) -> Self {
        Self { on: Checked::Change, commit, time_limit: None }
    }

    /// Files other than the work's. A check may well hang on those, since that can be what the
    /// ticket is about.
    pub(super) fn other(cx: &StageContext<'_>, on: Checked, commit: &'a CommitId) -> Self {
        Self { on, commit, time_limit: Some(cx.repo.config.worker.agent_timeout / 2) }
    }

    fn doing(self) -> &'static str {
        match self.on {
            Checked::Change => "Checking",
            Checked::Base => "Checking the base",
            Checked::OriginalChecks => "Trying the base's tests and test settings on the new code",
            Checked::OriginalSettings => "Trying the base's test settings on the new code",
            Checked::OldCode => "Trying the new tests on the old code",
        }
    }
}

pub(super) async fn run_once(
    cx: &mut StageContext<'_>,
    workspace: &dyn Workspace,
    line: &str,
    subject: Subject<'_>,
) -> Result<CheckRun, RunEnd> {
    let StageContext { repo, worktree, .. } = *cx;
    let deadline = async {
        match subject.time_limit {
            Some(limit) => repo.context.clock.awake_for(limit).await,
            None => pending().await,
        }
    };
    let reports =
        junit::Reports { folder: worktree.path().to_owned(), since: file_time_now(worktree)? };
    let mut reader = OutputReader::default();
    let start = Instant::now();
    let failure =
        commands::run_one(cx, workspace, line, subject.doing(), deadline, |it| reader.read(it))
            .await?;
    let millis = start.elapsed().as_millis().try_into().unwrap_or(u64::MAX);

    let mut tests = reader.finish();
    if tests.counts.is_none() || (failure.is_some() && tests.failing.is_empty()) {
        tests = reports.read().await.unwrap_or(tests);
    }
    let failing = tests.failing.iter().filter(|_| failure.is_some());
    let result = CheckResult {
        command: line.to_owned(),
        on: subject.on,
        commit: subject.commit.clone(),
        outcome: if failure.is_some() { CheckOutcome::Failed } else { CheckOutcome::Passed },
        millis,
        tests: tests.counts,
        failing: failing.map(|name| repo.context.credentials.mask(name)).collect(),
        is_cached: tests.is_cached,
    };
    Ok(CheckRun { result, failure })
}

/// Runs `line`, and once more if it fails. A check that then passes is flaky, and keeps the names
/// of the tests that had failed.
pub(super) async fn run_with_retry(
    cx: &mut StageContext<'_>,
    line: &str,
    subject: Subject<'_>,
) -> Result<CheckRun, RunEnd> {
    let workspace = &*cx.worktree.workspace;
    let start = file_time_now(cx.worktree)?;
    let first = run_once(cx, workspace, line, subject).await?;
    let has_timed_out =
        subject.time_limit.is_some_and(|limit| Duration::from_millis(first.result.millis) >= limit);
    let Some(failed) = first.failure.as_ref().filter(|_| !has_timed_out) else { return Ok(first) };
    cx.transcript.note(format!("The check ended with {}, and is run once more", failed.status));
    // A check that passes only on what its first try has left would fail in every clean checkout.
    for file in cx.worktree.loose_files_since(Moment::AfterSetUp).await? {
        let path = cx.worktree.path().join(file.path);
        if path.symlink_metadata().and_then(|it| it.modified()).is_ok_and(|at| at >= start) {
            fs::remove_file(path).ok();
        }
    }
    let mut second = run_once(cx, workspace, line, subject).await?;
    if second.failure.is_none() {
        second.result.outcome = CheckOutcome::Flaky;
        second.result.failing = first.result.failing;
    }
    Ok(second)
}

/// By the clock of the file system, which lags a little.
fn file_time_now(worktree: &Worktree) -> Result<SystemTime, PathError> {
    let beside = &worktree.paths.meta_dir;
    tempfile::tempfile_in(beside).and_then(|file| file.metadata()?.modified()).at(beside)
}
