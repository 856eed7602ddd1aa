//! What has been done: runs, their steps and their changes.

use std::sync::Arc;

use chrono::TimeDelta;
use nightjar_git::ChangedFile;
use nightjar_model::{
    Timestamp,
    backlog::is_bookkeeping,
    branch::CommitId,
    config::Config,
    help::HelpTopic,
    ids::RunId,
    missed_window::MissedWindow,
    run::{FailureCause, Run, RunStatus, Stage, Step},
    text::clip,
};
use nightjar_store::{RunFilter, StoreError};

use super::{ControlError, StageView, stage_view};
use crate::{
    context::Context,
    error::RepoError,
    pictures::{self, Picture},
    repo::OpenRepo,
};

const MAX_PATCH_LINES: u64 = 5000;
const MAX_LINE_CHARS: usize = 1000;

#[derive(Clone)]
pub struct History(pub(super) Arc<Context>);

impl History {
    pub fn new(context: Arc<Context>) -> Self {
        Self(context)
    }

    pub fn run(&self, id: RunId) -> Result<Run, ControlError> {
        self.0.store.run(id)?.ok_or(ControlError::NoSuchRun(id))
    }

    /// Also returns how many match in all.
    pub fn runs(&self, filter: &RunFilter) -> Result<(Vec<Run>, u32), StoreError> {
        self.0.store.find_runs(filter)
    }

    pub fn unfinished(&self) -> Result<Vec<Run>, StoreError> {
        self.0.store.unfinished_runs()
    }

    pub fn merged_since(&self, since: Timestamp) -> Result<Vec<Run>, StoreError> {
        self.0.store.merged_since(since)
    }

    pub fn latest_pulls(&self, limit: u32) -> Result<Vec<Run>, StoreError> {
        self.0.store.latest_pulls(limit)
    }

    /// The runs that count against the daily caps, oldest first.
    pub fn last_day(&self) -> Result<Vec<Run>, StoreError> {
        let now = self.0.clock.now();
        self.0.store.runs_since(now - TimeDelta::hours(24), now)
    }

    /// Each step that the run entered, and when.
    pub fn steps(&self, run: &Run) -> Result<Vec<(Step, Timestamp)>, StoreError> {
        // These go on with the step before them.
        let begins_a_step = |(stage, _): &(Stage, _)| {
            !matches!(stage, Stage::Commit | Stage::Prove | Stage::Review)
        };
        let begun = self.stages_begun(run)?.into_iter().filter(begins_a_step);
        Ok(begun.map(|(stage, at)| (stage.step(), at)).collect())
    }

    /// Each stage of the run's plan, and how it went.
    pub fn stages(&self, run: &Run) -> Result<Vec<StageView>, StoreError> {
        Ok(stage_view::of_plan(run, &self.0.store.run_state(run.id)?, &self.stages_begun(run)?))
    }

    fn stages_begun(&self, run: &Run) -> Result<Vec<(Stage, Timestamp)>, StoreError> {
        let later = self.0.store.stages_begun(run.id)?;
        Ok([(Stage::Setup, run.started_at)].into_iter().chain(later).collect())
    }

    /// The manual's entry about why `run` has failed, if it has.
    pub fn help(&self, run: &Run) -> Result<Option<HelpTopic>, StoreError> {
        if run.status != RunStatus::Failed {
            return Ok(None);
        }
        let cause = self.0.store.failure_of(run.id)?.map_or(FailureCause::Error, |it| it.cause);
        Ok(Some(cause.help()))
    }

    /// The names of the pictures that its agent has left.
    pub fn pictures(&self, run: RunId) -> Vec<String> {
        pictures::names(&self.0.home, run)
    }

    pub fn picture(&self, run: RunId, name: &str) -> Result<Picture, ControlError> {
        pictures::read(&self.0.home, run, name).ok_or(ControlError::NoSuchPicture(run))
    }

    pub fn missed_windows_since(&self, since: Timestamp) -> Result<Vec<MissedWindow>, StoreError> {
        self.0.store.missed_windows_since(since)
    }

    /// The latest run of the same ticket, which may be `run` itself.
    pub fn latest_attempt(&self, run: &Run) -> Result<RunId, StoreError> {
        self.0.store.latest_attempt(run)
    }

    /// Changes with anything that is stored.
    pub fn revision(&self) -> Result<u32, StoreError> {
        self.0.store.revision()
    }

    /// What is committed on the run's branch, less Nightjar's own backlog entries.
    pub async fn changes(
        &self,
        config: &Arc<Config>,
        run: &Run,
    ) -> Result<Vec<ChangedFile>, ControlError> {
        let read = async {
            let (repo, base, tip) = self.branch_of(config, run).await?;
            let mut files = repo.clone.changes(&base, &tip).await?;
            files.retain(|file| !is_bookkeeping(&file.path, &run.task_key));
            Ok(files)
        };
        read.await.map_err(|error: RepoError| ControlError::NoDiff(error.to_string()))
    }

    /// The hunks of one file, or `None` if it is binary, too long to read or not changed.
    pub async fn patch(
        &self,
        config: &Arc<Config>,
        run: &Run,
        path: &str,
    ) -> Result<Option<Vec<String>>, ControlError> {
        let read = async {
            let (repo, base, tip) = self.branch_of(config, run).await?;
            let files = repo.clone.changes(&base, &tip).await?;
            let size = files.iter().find(|file| file.path == path).and_then(|file| file.lines);
            if size.is_none_or(|(added, removed)| added + removed > MAX_PATCH_LINES) {
                return Ok(None);
            }
            let patch = repo.clone.patch(&base, &tip, path).await?;
            let hunks = patch.lines().skip_while(|line| !line.starts_with("@@"));
            Ok(Some(
                hunks.map(|line| clip(&self.0.credentials.mask(line), MAX_LINE_CHARS)).collect(),
            ))
        };
        read.await.map_err(|error: RepoError| ControlError::NoDiff(error.to_string()))
    }

    /// The commits between which the run's own work lies.
    pub(super) async fn branch_of(
        &self,
        config: &Arc<Config>,
        run: &Run,
    ) -> Result<(OpenRepo, CommitId, CommitId), RepoError> {
        let repo = OpenRepo::open(&self.0, config, &run.repo).await?;
        let store = &self.0.store;
        let base_of =
            |run: &Run| run.claim.base.clone().unwrap_or_else(|| run.claim.commit.clone());
        // A ticket's `tip` is noted when its pull request ends, so it has the work of later runs.
        let own_tip = run.delivered.tip.clone().filter(|_| !run.policy().takes_ticket);
        let (base, tip) = if let Some(branch) = &run.kept_on {
            (base_of(run), repo.clone.tip(branch).await?)
        } else if let Some(end) = store.end_commit(run.id)?.or(own_tip) {
            (base_of(run), end)
        } else if let Some(next) = store.next_on_branch(run)? {
            // Its end was not noted, but the next run began there. A retry merges a newer base first.
            (base_of(if next.works_on_open_pull() { run } else { &next }), next.claim.commit)
        } else if let Some(tip) = run.delivered.tip.clone() {
            (base_of(run), tip)
        } else {
            (base_of(run), repo.clone.tip(&run.branch).await?)
        };
        Ok((repo, base, tip))
    }
}
