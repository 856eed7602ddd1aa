//! What a run may still spend. A tree shares its root's cap, and each budget binds all below it.

use nightjar_agents::AgentError;
use nightjar_model::{config::Config, run::Run};
use nightjar_store::StoreError;

use crate::context::Context;

pub(crate) struct Allowance {
    pub usd: f64,
    /// What its whole tree has left, whatever the budgets within it.
    pub of_tree: f64,
    /// The reason to give.
    pub when_spent: String,
}

pub(crate) fn allowance(
    context: &Context,
    config: &Config,
    run: &Run,
) -> Result<Allowance, StoreError> {
    let of_tree =
        config.worker.max_usd_per_run.amount() - context.store.spent_below(run.root_id())?;
    let mut least =
        Allowance { usd: of_tree, of_tree, when_spent: AgentError::OverBudget.to_string() };
    for member in context.store.lineage(run.id)? {
        let Some(budget) = member.terms.budget_usd else { continue };
        let usd = budget - context.store.spent_below(member.id)?;
        if usd < least.usd {
            least = Allowance {
                usd,
                of_tree,
                when_spent: format!(
                    "the budget of ${budget:.2} for session {} is spent",
                    member.id
                ),
            };
        }
    }
    Ok(least)
}
