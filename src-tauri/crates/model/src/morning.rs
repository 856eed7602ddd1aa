//! The morning report's results in the order to act on them, and the whole report in one line.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    run::Run,
    text::counted,
    together::Order,
    verdict::{Surroundings, Verdict, VerdictLevel},
};

/// A result that waits for a person, with its verdict.
#[derive(Debug)]
pub struct Judged {
    pub run: Run,
    pub verdict: Option<Verdict>,
    /// How many of the listed results it is stacked on.
    pub depth: usize,
}

/// Each repository's results in the order to merge. A stack stays together, from the bottom up.
/// Then come those that have no place in the order, and last those that changed nothing.
/// `unfinished` are the runs that have not ended.
pub fn judge(results: Vec<Run>, unfinished: &[Run]) -> Vec<Judged> {
    let below_of = |run: &Run| {
        let number = run.stacked_on.as_ref()?.blocker.number;
        results.iter().position(|it| it.delivered.pr_number == Some(number) && it.repo == run.repo)
    };
    let below = Vec::from_iter(results.iter().map(below_of));
    let verdict_of = |run: &Run, is_below_blocked| {
        let round = unfinished.iter().find(|it| it.parent == Some(run.id));
        Verdict::of(run, &Surroundings { round, is_below_blocked })
    };
    let alone = Vec::from_iter(results.iter().map(|run| verdict_of(run, false)));
    let order = Order::by_risk(below.clone(), |it| {
        let (run, verdict) = (&results[it], alone[it].as_ref());
        let place = run.together.as_ref().and_then(|it| it.place);
        let is_blocked = verdict.is_some_and(Verdict::is_blocked);
        (verdict.is_none(), &run.repo, is_blocked, place.unwrap_or(u32::MAX), run.id)
    });

    let mut verdicts = alone.clone();
    let mut depths = vec![0; results.len()];
    for (it, under) in order.kept.iter().filter_map(|it| Some((*it, below[*it]?))) {
        depths[it] = depths[under] + 1;
        let is_below_blocked = verdicts[under].as_ref().is_some_and(Verdict::is_blocked);
        verdicts[it] = verdict_of(&results[it], is_below_blocked);
    }
    let mut results = Vec::from_iter(results.into_iter().map(Some));
    let judged = |it: usize| {
        Some(Judged { run: results[it].take()?, verdict: verdicts[it].take(), depth: depths[it] })
    };
    order.kept.into_iter().filter_map(judged).collect()
}

/// How much of each kind the report has. It displays as one line, which is empty if there is nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    /// Questions and approvals.
    pub to_answer: usize,
    pub ready: usize,
    pub look_closely: usize,
    pub blocked: usize,
    /// Runs that have changed nothing, and have something to say.
    pub reports: usize,
    pub failed: usize,
}

impl Tally {
    /// `verdicts` has one for each result.
    pub fn of<'a>(
        to_answer: usize,
        verdicts: impl Iterator<Item = Option<&'a Verdict>>,
        failed: usize,
    ) -> Self {
        let levels = Vec::from_iter(verdicts.map(|verdict| verdict.map(|it| it.level)));
        let count = |level| levels.iter().filter(|it| **it == level).count();
        Self {
            to_answer,
            ready: count(Some(VerdictLevel::Ready)),
            look_closely: count(Some(VerdictLevel::LookClosely)),
            blocked: count(Some(VerdictLevel::Blocked)),
            reports: count(None),
            failed,
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |count: usize, what: &str| (count > 0).then(|| format!("{count} {what}"));
        let parts = [
            part(self.to_answer, "to answer"),
            part(self.ready, "ready"),
            part(self.look_closely, "to look at closely"),
            part(self.blocked, "blocked"),
            (self.reports > 0).then(|| counted(self.reports, "report")),
            part(self.failed, "failed"),
        ];
        f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(" · "))
    }
}
