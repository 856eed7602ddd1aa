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

use super::{agent, attachments, branch::Chooser, prompt, team};
use crate::{Context, NameError, error::WorkError, project::Project, tickets};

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
    name: &TicketName,
) -> Result<Preview, NameError> {
    let (wanted, route) = tickets::find(context, config, name).await?;
    let preview = foresee(context, config, &wanted, route).await;
    preview.map_err(|error| refusal(context, &wanted, &error))
}

/// The named ticket, unless a request for it would be refused.
pub(crate) async fn ticket_to_run(
    context: &Arc<Context>,
    config: &Arc<Config>,
    name: &TicketName,
) -> Result<Ticket, NameError> {
    let (wanted, route) = tickets::find(context, config, name).await?;
    match foresee(context, config, &wanted, route).await {
        // The worker delivers that outcome before it answers the request.
        Ok(_) | Err(WorkError::Waits(WaitReason::OutcomeUndelivered(_))) => Ok(wanted),
        Err(error) => Err(refusal(context, &wanted, &error)),
    }
}

fn refusal(context: &Context, ticket: &Ticket, error: &WorkError) -> NameError {
    NameError::Refused(ticket.key.label(), context.report(&ticket.repo, error))
}

async fn foresee(
    context: &Arc<Context>,
    config: &Arc<Config>,
    wanted: &Ticket,
    route: String,
) -> Result<Preview, WorkError> {
    let project = Project::open(context, config, &wanted.repo).await?;
    let remote = project.fetch().await?;
    let forge = project.forge().await?;
    let offer = tickets::offer(&project, &remote, wanted).await?;
    let local = project.clone.local_branches().await?;
    let chooser = Chooser {
        project: &project,
        remote: &remote,
        forge: forge.as_deref(),
        offer: &offer,
        local: &local,
    };
    let branch = match chooser.to_continue().await? {
        Some(branch) => branch,
        None => chooser.first_free().await?,
    };
    let charge = team::charge_for(&project, &offer).unwrap_or_default();
    let agent = agent::readiest(&project, &charge.hand)?.agent;
    let introduction = team::introduction(config, &charge, RunKind::Ticket);
    let files = attachments::foresee(&offer, &project.places(&branch));
    let task = prompt::for_ticket(&project, &offer, &branch, &remote.default_branch, &files);
    Ok(Preview {
        ticket: offer.ticket,
        route,
        base: remote.default_branch,
        branch,
        agent: agent.name,
        model: agent.model,
        checks: project.repo.verify,
        prompt: introduction + &context.credentials.mask(&task),
    })
}
