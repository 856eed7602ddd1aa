//! Trying a repository's open results together. No agent takes part, and nothing is pushed.

mod checks;
mod merges;
mod results;

use std::sync::Arc;

use nightjar_model::{
    config::Config,
    ids::RepoName,
    run::{Effect, Run},
    text::counted,
    together::{Clash, Objection, Order, Together, Trouble},
};
use nightjar_store::{MergeCheck, OpenResults};
use tokio_util::sync::CancellationToken;

use crate::{context::Context, error::RepoError, repo::OpenRepo};
use checks::{Checks, Stopped};
use merges::Merges;
use results::{OpenResult, Results};

/// Tries `open`, and stores what it finds. If it is cancelled it stores nothing, and is due again.
pub(crate) async fn try_results(
    context: &Arc<Context>,
    config: &Arc<Config>,
    name: &RepoName,
    open: &OpenResults,
    cancel: &CancellationToken,
) -> Result<(), RepoError> {
    let repo = OpenRepo::open(context, config, name).await?;
    let Some(read) = cancel.run_until_cancelled(Results::read(&repo)).await else { return Ok(()) };
    let Results { own, to_try } = read?;
    let mut merge_check = MergeCheck::default();
    let mut outcomes = Vec::new();
    if let Some((base, results)) = &to_try {
        tracing::info!("Trying {} of {name} together", counted(results.len(), "open result"));
        let mut order =
            Order::by_risk(results.iter().map(|it| it.below).collect(), |it| results[it].risk);
        let mut merges = Merges::new(&repo, base, results);
        order.sift(&mut merges).await?;
        let mut checks = Checks::new(&repo, merges, cancel);
        let sifted = checks.sift(&mut order).await;
        checks.clear_away().await;
        let is_unfinished = matches!(sifted, Err(Stopped::OutOfTries));
        let caveat = match sifted {
            Ok(caveat) => caveat,
            Err(Stopped::Cancelled) => return Ok(()),
            Err(Stopped::OutOfTries) => {
                Some("The checks fail in too many ways for all of them to be found.".into())
            }
            Err(Stopped::Failed(error)) => return Err(error),
        };
        merge_check.passed = checks.last_passed;
        outcomes = outcomes_of(&order, results, caveat);
        if is_unfinished {
            outcomes.iter_mut().for_each(|it| it.place = None);
            order.kept.clear();
        }
        log(name, &order, results);
    }
    let results = to_try.map(|(_, results)| results).unwrap_or_default();
    for run in own {
        let together = results
            .iter()
            .position(|it| it.branch == run.branch)
            .map(|place| outcomes[place].clone());
        if together != run.together {
            merge_check.outcomes.push((run.id, together.clone(), comments_for(&run, together)));
        }
    }
    Ok(context.store.set_merge_check(name, open, &merge_check)?)
}

/// One for each of `results`. `caveat` is why the checks do not vouch for the order.
fn outcomes_of(order: &Order, results: &[OpenResult], caveat: Option<String>) -> Vec<Together> {
    let mut all = vec![Together::default(); results.len()];
    for (result, place) in order.kept.iter().zip(1..) {
        all[*result] =
            Together { place: Some(place), remark: caveat.clone(), ..Together::default() };
    }
    let clash = |other: usize, trouble: &Trouble| {
        let OpenResult { key, branch, url, .. } = results[other].clone();
        Clash { key, branch, url, trouble: trouble.clone() }
    };
    for (result, objection) in &order.taken_out {
        all[*result].remark = match objection {
            Objection::With(other, trouble) => {
                all[*result].clashes.push(clash(*other, trouble));
                all[*other].clashes.push(clash(*result, trouble));
                None
            }
            Objection::Alone(it) => Some(format!("On the base as it is now, {}.", it.cause)),
            Objection::WithSeveral(it) => {
                Some(format!("After several of the others, {}.", it.cause))
            }
            Objection::Above => Some("What it builds on has no place in the order.".into()),
        };
    }
    all
}

/// Each machine tells its own pull requests, and only of what is new.
fn comments_for(run: &Run, together: Option<Together>) -> Vec<Effect> {
    let known = run.together.iter().flat_map(|it| &it.clashes);
    let is_new =
        |clash: &Clash| run.pr_url.is_some() && known.clone().all(|it| it.branch != clash.branch);
    together.into_iter().flat_map(|it| it.clashes).filter(is_new).map(Effect::NameClash).collect()
}

fn log(name: &RepoName, order: &Order, results: &[OpenResult]) {
    let label = |result: &usize| results[*result].key.label();
    for (result, objection) in &order.taken_out {
        if let Objection::With(other, trouble) = objection {
            tracing::info!(
                "In {name}, {} and {} clash: {}",
                label(other),
                label(result),
                trouble.cause
            );
        }
    }
    let kept = Vec::from_iter(order.kept.iter().map(label));
    tracing::info!(
        "The order to merge in {name}: {}",
        if kept.is_empty() { "none".into() } else { kept.join(", ") }
    );
}
