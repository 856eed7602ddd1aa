//! What a run of one ticket would be, found out without claiming it.

use std::sync::Arc;

use nightjar_model::{
    branch::BranchName,
    config::Config,
    queue::WaitReason,
    run::RunKind,
    ticket::{Ticket, TicketName},
};
use serde::Serialize;
use ts_rs::TS;

use super::{branch::BranchChooser, prompt, target_of, terms_for};
use crate::{
    context::Context,
    error::RepoError,
    repo::{OpenRepo, problems, worktrees},
    run::{agent, attachments, earlier_words::EarlierWords, handover, team},
    tickets::{self, NameError, TicketCache},
};

#[derive(Debug, Serialize, TS)]
pub struct Preview {
    pub ticket: Ticket,
    /// Why it goes to its repository.
    pub route: String,
    pub base: BranchName,
    pub branch: BranchName,
    pub agent: String,
    pub model: Option<String>,
    pub checks: Vec<String>,
    pub prompt: String,
}

pub(crate) async fn preview(
    context: &Arc<Context>,
    config: &Arc<Config>,
    cache: &TicketCache,
    name: &TicketName,
) -> Result<Preview, NameError> {
    let (wanted, route) = tickets::find(context, config, name).await?;
    let preview = foresee(context, config, cache, &wanted, route).await;
    preview.map_err(|error| refusal(context, &wanted, &error))
}

/// The named ticket, unless a request for it would be refused.
pub(crate) async fn ticket_to_run(
    context: &Arc<Context>,
    config: &Arc<Config>,
    cache: &TicketCache,
    name: &TicketName,
) -> Result<Ticket, NameError> {
    let (wanted, route) = tickets::find(context, config, name).await?;
    match foresee(context, config, cache, &wanted, route).await {
        // The worker delivers that outcome before it answers the request.
        Ok(_) | Err(RepoError::Waits(WaitReason::OutcomeUndelivered(_))) => Ok(wanted),
        Err(error) => Err(refusal(context, &wanted, &error)),
    }
}

fn refusal(context: &Context, ticket: &Ticket, error: &RepoError) -> NameError {
    NameError::Refused(ticket.key.label(), problems::report(context, &ticket.repo, error))
}

async fn foresee(
    context: &Arc<Context>,
    config: &Arc<Config>,
    cache: &TicketCache,
    wanted: &Ticket,
    route: String,
) -> Result<Preview, RepoError> {
    let repo = OpenRepo::open(context, config, &wanted.repo).await?;
    let remote = repo.fetch().await?;
    let forge = repo.forge().await?;
    let ready = tickets::ready_ticket(&repo, cache, &remote, wanted).await?;
    let local = repo.clone.local_branches().await?;
    let target = target_of(&ready, &remote, forge.is_some())?;
    let chooser = BranchChooser {
        repo: &repo,
        remote: &remote,
        target: &target,
        forge: forge.as_deref(),
        ready: &ready,
        local: &local,
    };
    let branch = match chooser.to_continue().await? {
        Some(branch) => branch,
        None => chooser.first_free().await?,
    };
    let terms = terms_for(&repo, &ready).unwrap_or_default();
    let agent = agent::readiest(&repo, &terms.assignee)?.agent;
    let introduction = team::prompt::introduction(config, &terms, RunKind::Ticket);
    let files = attachments::foresee(&ready.attachments, &worktrees::paths(&repo, &branch));
    let task = prompt::for_ticket(&repo, &ready, &branch, &target.base) + &files;
    let conventions = repo.conventions(&target.base_tip).await?;
    let earlier = EarlierWords::read(&context.store, &repo.tracker_project, &ready.ticket.key)?;
    let task = task
        + &earlier.prompt
        + &handover::prompt(RunKind::Ticket.policy(), &ready.ticket.key, conventions);
    Ok(Preview {
        ticket: ready.ticket,
        route,
        base: target.base,
        branch,
        agent: agent.name,
        model: agent.model,
        prompt: introduction
            + &context.credentials.mask(&task)
            + &crate::run::prompt::ending(config, &repo.settings),
        checks: repo.settings.verify,
    })
}
