//! Reading from the store what the morning report has.

use std::collections::BTreeSet;

use nightjar_model::{
    ids::RepoName,
    morning::{self, Judged, Tally},
    run::Run,
    stack::StackedOn,
};
use nightjar_store::{Store, StoreError};

/// The results that wait for a person, in the order to act on them. Those of `also` are among them
/// even if a person has taken them off the report.
pub(crate) fn results(store: &Store, also: &[Run]) -> Result<Vec<Judged>, StoreError> {
    let mut runs = store.runs_to_review()?;
    runs.retain(|run| also.iter().all(|it| it.id != run.id));
    runs.extend_from_slice(also);
    let missing = missing_below(store, &runs)?;
    runs.extend(missing);
    Ok(morning::judge(runs, &store.unfinished_runs()?))
}

/// The open results that `listed` are stacked on, and that are not among them. A stack is shown whole,
/// since nothing in it can be merged without what is below.
fn missing_below(store: &Store, listed: &[Run]) -> Result<Vec<Run>, StoreError> {
    let is = |run: &Run, repo: &RepoName, number| {
        run.repo == *repo && run.delivered.pr_number == Some(number)
    };
    let mut wanted = BTreeSet::new();
    for run in listed {
        let below = run.stacked_on.iter().flat_map(StackedOn::pulls).map(|it| it.number);
        wanted.extend(
            below
                .filter(|number| !listed.iter().any(|it| is(it, &run.repo, *number)))
                .map(|number| (&run.repo, number)),
        );
    }
    let mut missing = Vec::new();
    for (repo, number) in wanted {
        missing
            .extend(store.runs_with_open_pulls(repo)?.into_iter().find(|it| is(it, repo, number)));
    }
    Ok(missing)
}

pub(crate) fn tally(store: &Store) -> Result<Tally, StoreError> {
    let to_answer = store.open_questions()?.len() + store.inbox(None)?.len();
    let results = results(store, &[])?;
    let verdicts = results.iter().map(|it| it.verdict.as_ref());
    Ok(Tally::of(to_answer, verdicts, store.undismissed_failures()?.len()))
}
