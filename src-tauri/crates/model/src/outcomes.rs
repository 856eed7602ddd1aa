//! What has become of the work of some weeks, for each repository and agent.

use std::collections::{BTreeMap, HashMap};

use chrono::TimeDelta;
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Timestamp,
    ids::{RepoName, RunId},
    pull::PullEnd,
    run::{FailureCause, RunStatus},
    transcript::Usage,
};

pub const USUAL_WEEKS: u32 = 8;
pub const MAX_WEEKS: u32 = 52;

/// The little of a run that is counted.
#[derive(Debug, Clone)]
pub struct CountedRun {
    pub id: RunId,
    /// For a round, the run that opened its pull request.
    pub parent: Option<RunId>,
    pub repo: RepoName,
    pub agent: Option<String>,
    pub status: RunStatus,
    pub failure: Option<FailureCause>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub has_pull: bool,
    pub pull_end: Option<PullEnd>,
    pub merged_at: Option<Timestamp>,
    /// Whether a person has pushed to its branch.
    pub has_others_commits: bool,
    pub usage: Usage,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct OutcomeCounts {
    pub merged_untouched: u32,
    /// After an agent's round, or a person's own commits.
    pub merged_after_rounds: u32,
    pub closed: u32,
    pub open: u32,
    /// Results with no pull request, of which Nightjar cannot tell whether they were merged.
    pub branches: u32,
    pub failed: u32,
}

/// The outcomes of one agent in one repository.
#[derive(Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Outcomes {
    pub repo: RepoName,
    /// `None` for runs that ended before an agent began.
    pub agent: Option<String>,
    pub total: OutcomeCounts,
    /// Seven days each, the oldest first. A result counts in the week in which its run began.
    pub weeks: Vec<OutcomeCounts>,
    /// The median, from the opening of a pull request to its merge.
    pub millis_to_merge: Option<i64>,
    /// Of all of its runs and their rounds, whatever came of them.
    pub spent: Usage,
    /// All that was spent, divided by the number of merged results.
    pub usd_per_merged: Option<f64>,
    /// The commonest first, each with its count.
    pub failures: Vec<(String, u32)>,
}

impl OutcomeCounts {
    pub fn merged(&self) -> u32 {
        self.merged_untouched + self.merged_after_rounds
    }

    fn add(&mut self, run: &CountedRun, is_touched: bool) {
        *match (run.status, run.pull_end) {
            (RunStatus::Failed, _) => &mut self.failed,
            (_, Some(PullEnd::Merged)) if is_touched => &mut self.merged_after_rounds,
            (_, Some(PullEnd::Merged)) => &mut self.merged_untouched,
            (_, Some(PullEnd::Declined(_))) => &mut self.closed,
            (RunStatus::Shipped | RunStatus::Sliced, _) if run.has_pull => &mut self.open,
            (RunStatus::Shipped | RunStatus::Sliced, _) => &mut self.branches,
            _ => return,
        } += 1;
    }
}

impl Outcomes {
    /// `runs` are those of tickets and automations that began in the `weeks` up to `now`, and their rounds.
    pub fn of(runs: &[CountedRun], weeks: u32, now: Timestamp) -> Vec<Self> {
        let mut rounds = HashMap::<_, Vec<_>>::new();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for run in runs {
            match run.parent {
                Some(opener) => rounds.entry(opener).or_default().push(run),
                None => groups.entry((&run.repo, &run.agent)).or_default().push(run),
            }
        }
        groups.into_values().map(|own| Self::of_group(&own, &rounds, weeks, now)).collect()
    }

    fn of_group(
        own: &[&CountedRun],
        rounds: &HashMap<RunId, Vec<&CountedRun>>,
        week_count: u32,
        now: Timestamp,
    ) -> Self {
        let rounds_of = |run: &CountedRun| rounds.get(&run.id).into_iter().flatten().copied();
        let mut total = OutcomeCounts::default();
        let mut weeks = vec![total; week_count as usize];
        let mut failures = BTreeMap::<_, u32>::new();
        for run in own {
            let has_changed_it =
                |round: &CountedRun| round.status == RunStatus::Shipped && round.agent.is_some();
            let is_touched = run.has_others_commits || rounds_of(run).any(has_changed_it);
            total.add(run, is_touched);
            let age = (now - run.started_at).max(TimeDelta::zero()).num_weeks() as usize;
            if let Some(week) = weeks.iter_mut().nth_back(age) {
                week.add(run, is_touched);
            }
            if run.status == RunStatus::Failed {
                let cause =
                    run.failure.map_or("The cause was not recorded".into(), |it| it.to_string());
                *failures.entry(cause).or_default() += 1;
            }
        }
        let mut failures = Vec::from_iter(failures);
        failures.sort_by_key(|(_, count)| std::cmp::Reverse(*count));

        let wait =
            |run: &&CountedRun| Some((run.merged_at? - run.ended_at?).num_milliseconds().max(0));
        let mut waits = Vec::from_iter(own.iter().filter_map(wait));
        waits.sort_unstable();
        let median =
            waits.len().checked_sub(1).map(|last| waits[last / 2].midpoint(waits[waits.len() / 2]));

        let all = own.iter().flat_map(|run| [*run].into_iter().chain(rounds_of(run)));
        // A run that no agent took part in has cost nothing, which is not an unknown cost.
        let spent: Usage = all.filter(|run| run.agent.is_some()).map(|run| run.usage).sum();
        Self {
            repo: own[0].repo.clone(),
            agent: own[0].agent.clone(),
            usd_per_merged: spent
                .cost_usd
                .filter(|_| total.merged() > 0)
                .map(|usd| usd / f64::from(total.merged())),
            total,
            weeks,
            millis_to_merge: median,
            spent,
            failures,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(id: i64, days_ago: i64, status: RunStatus) -> CountedRun {
        let at = Timestamp::default() - TimeDelta::days(days_ago);
        CountedRun {
            id: RunId(id),
            parent: None,
            repo: "app".to_owned().try_into().unwrap(),
            agent: Some("claude".into()),
            status,
            failure: None,
            started_at: at,
            ended_at: Some(at),
            has_pull: status == RunStatus::Shipped,
            pull_end: None,
            merged_at: None,
            has_others_commits: false,
            usage: Usage { cost_usd: Some(1.0), ..Usage::default() },
        }
    }

    fn merged(id: i64, days_ago: i64, hours: i64) -> CountedRun {
        let run = run(id, days_ago, RunStatus::Shipped);
        let merged_at = Some(run.started_at + TimeDelta::hours(hours));
        CountedRun { pull_end: Some(PullEnd::Merged), merged_at, ..run }
    }

    #[test]
    fn each_result_counts_once_and_all_spending_is_shared_among_the_merged() {
        let round = |id, opener| CountedRun {
            parent: Some(RunId(opener)),
            ..run(id, 0, RunStatus::Shipped)
        };
        let failed =
            |id, cause| CountedRun { failure: Some(cause), ..run(id, 1, RunStatus::Failed) };
        let runs = [
            merged(1, 8, 2),
            CountedRun { agent: None, usage: Usage::default(), ..round(2, 1) },
            merged(3, 1, 6),
            round(4, 3),
            run(5, 1, RunStatus::Shipped),
            failed(6, FailureCause::Agent),
            failed(7, FailureCause::TimedOut),
            failed(8, FailureCause::TimedOut),
            CountedRun { agent: Some("codex".into()), ..run(9, 1, RunStatus::Shipped) },
        ];
        let [claude, codex] = &Outcomes::of(&runs, 2, Timestamp::default())[..] else { panic!() };
        let none = OutcomeCounts::default();
        let last_week = OutcomeCounts { merged_after_rounds: 1, open: 1, failed: 3, ..none };
        assert_eq!(claude.weeks, [OutcomeCounts { merged_untouched: 1, ..none }, last_week]);
        assert_eq!(claude.total, OutcomeCounts { merged_untouched: 1, ..last_week });
        assert_eq!(claude.millis_to_merge, Some(TimeDelta::hours(4).num_milliseconds()));
        assert_eq!((claude.usd_per_merged, claude.spent.cost_is_partial), (Some(3.5), false));
        assert_eq!(claude.failures[0], (FailureCause::TimedOut.to_string(), 2));
        assert_eq!((codex.total.open, codex.usd_per_merged), (1, None));
    }
}
