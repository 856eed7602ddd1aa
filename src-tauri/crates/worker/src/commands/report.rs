//! The morning report, and what has become of the work of the last weeks.

use chrono::TimeDelta;
use nightjar_model::{
    branch::CommitId,
    head::ChangeSize,
    merge::Merge,
    morning::{Judged, Tally},
    outcomes::{MAX_WEEKS, Outcomes},
    run::Run,
    transcript::Usage,
    verdict::Verdict,
};
use nightjar_store::StoreError;
use serde::Serialize;
use ts_rs::TS;

use super::{Action, History, actions};
use crate::morning;

/// After this long, why a merge stopped is no longer news.
const MERGE_SHOWN_FOR: TimeDelta = TimeDelta::hours(12);

/// A run whose result waits for a person.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ReportResult {
    #[serde(flatten)]
    pub run: Run,
    /// `null` if it has changed nothing, and only has something to say.
    pub verdict: Option<Verdict>,
    /// How many of the results above it in the list it is stacked on.
    pub depth: usize,
    pub size: Option<ChangeSize>,
    /// By its own run and by the rounds on it.
    pub spent: Usage,
    /// The tip of its branch, as far as Nightjar knows.
    pub commit: Option<CommitId>,
    /// The commit that the person has opened last, or else the one that Nightjar has checked.
    pub known_commit: Option<CommitId>,
    /// The latest merge that was asked for.
    pub merge: Option<Merge>,
    pub actions: Vec<Action>,
}

impl History {
    /// In the order to act on them.
    pub fn results(&self) -> Result<Vec<ReportResult>, StoreError> {
        self.results_with(&[])
    }

    /// `None` if `run` has no open result.
    pub fn result(&self, run: &Run) -> Result<Option<ReportResult>, StoreError> {
        if !run.has_open_result() {
            return Ok(None);
        }
        Ok(self.results_with(std::slice::from_ref(run))?.into_iter().find(|it| it.run.id == run.id))
    }

    fn results_with(&self, also: &[Run]) -> Result<Vec<ReportResult>, StoreError> {
        let (store, now) = (&self.0.store, self.0.clock.now());
        let judged = morning::results(store, also)?;
        let ids = Vec::from_iter(judged.iter().map(|it| it.run.id));
        let (mut merges, rounds) = (store.latest_merges(&ids)?, store.usage_of_rounds(&ids)?);
        merges.retain(|it| it.state.is_waiting() || now - it.since < MERGE_SHOWN_FOR);
        let row = |Judged { run, verdict, depth }| {
            let merge = merges.iter().find(|it| it.choice.run == run.id);
            let head = run.head.as_ref();
            let of_rounds =
                rounds.iter().filter(|(opener, _)| *opener == run.id).map(|(_, it)| *it);
            ReportResult {
                spent: [run.usage].into_iter().chain(of_rounds).sum(),
                size: head.and_then(|it| Some(it.latest.diff.as_ref()?.size)),
                commit: head.map(|it| it.latest.commit.clone()),
                known_commit: head.map(|it| it.known().commit.clone()),
                actions: actions::for_result(&run, merge),
                merge: merge.cloned(),
                run,
                verdict,
                depth,
            }
        };
        Ok(judged.into_iter().map(row).collect())
    }

    /// Notes that `results` are being printed, so that a merge means the commits that they have now.
    pub fn note_listed(&self, results: &[ReportResult]) -> Result<(), StoreError> {
        for (run, printed) in
            results.iter().filter_map(|it| Some((it.run.id, it.run.head.as_ref()?)))
        {
            let version = &printed.delivered;
            self.0.store.update_head(run, version, |head| head.note_listed(version))?;
        }
        Ok(())
    }

    pub fn tally(&self) -> Result<Tally, StoreError> {
        morning::tally(&self.0.store)
    }

    /// The runs whose questions wait for an answer, oldest first.
    pub fn questions(&self) -> Result<Vec<Run>, StoreError> {
        self.0.store.open_questions()
    }

    /// Those that nobody has retried or dismissed, newest first.
    pub fn failures(&self) -> Result<Vec<Run>, StoreError> {
        self.0.store.undismissed_failures()
    }

    pub fn outcomes(&self, weeks: u32) -> Result<Vec<Outcomes>, StoreError> {
        let (weeks, now) = (weeks.clamp(1, MAX_WEEKS), self.0.clock.now());
        let runs = self.0.store.counted_runs(now - TimeDelta::weeks(weeks.into()))?;
        Ok(Outcomes::of(&runs, weeks, now))
    }
}
