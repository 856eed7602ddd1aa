//! `outcomes`: whether the nights are worth it.

use anyhow::Result;
use console::Style;
use nightjar_model::{outcomes::Outcomes, text::counted};
use nightjar_worker::Home;

use crate::{
    output::{self, cell, styled},
    shared_args::Format,
    workspace,
};

const CAUSES_SHOWN: usize = 3;

pub(crate) fn print(home: &Home, weeks: u32, format: Format) -> Result<()> {
    let all = workspace::history(home)?.outcomes(weeks)?;
    if format.json {
        return Ok(output::json(&all)?);
    }
    if all.is_empty() {
        output::line(format_args!(
            "No ticket was run in the last {}.",
            counted(weeks as usize, "week")
        ))?;
    }
    for outcomes in &all {
        let agent = outcomes.agent.as_deref().unwrap_or("before any agent began");
        output::heading(&cell(format_args!("{} · {agent}", outcomes.repo)))?;
        output::table(
            figures(outcomes).map(|(name, it)| [styled(name, &Style::new().dim()), cell(it)]),
        )?;
    }
    Ok(())
}

fn figures(outcomes: &Outcomes) -> impl Iterator<Item = (&'static str, String)> {
    let Outcomes { total, spent, .. } = outcomes;
    let causes = outcomes
        .failures
        .iter()
        .take(CAUSES_SHOWN)
        .map(|(cause, count)| format!("{cause} ({count})"));
    let at_least = if spent.cost_is_partial { "at least " } else { "" };
    let figures = [
        ("Merged untouched", Some(total.merged_untouched.to_string())),
        ("Merged after rounds", Some(total.merged_after_rounds.to_string())),
        ("Closed", Some(total.closed.to_string())),
        ("Still open", Some(total.open.to_string())),
        ("Left as branches", (total.branches > 0).then(|| total.branches.to_string())),
        ("Failed", Some(total.failed.to_string())),
        ("Usual time to merge", outcomes.millis_to_merge.map(in_words)),
        ("Spent", spent.cost_in_words()),
        (
            "For each merged result",
            outcomes.usd_per_merged.map(|usd| format!("{at_least}${usd:.2}")),
        ),
        ("Commonest failures", (total.failed > 0).then(|| Vec::from_iter(causes).join("; "))),
    ];
    figures.into_iter().filter_map(|(name, figure)| Some((name, figure?)))
}

fn in_words(millis: i64) -> String {
    match millis / 60_000 {
        minutes @ ..120 => format!("{minutes} min"),
        minutes @ ..2880 => format!("{} h", minutes / 60),
        minutes => format!("{} days", minutes / 1440),
    }
}
