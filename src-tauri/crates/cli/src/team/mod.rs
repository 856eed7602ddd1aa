//! `org`, `sessions`, `message`, `approvals` and `workflows`.

mod args;
mod listing;

use anyhow::Result;
use nightjar_model::team::ApprovalId;
use nightjar_worker::{Holder, Home, Team};

use crate::{output, workspace};
pub(crate) use args::TeamCommand;
use args::{Decision, WorkflowCommand};

pub(crate) async fn run(home: &Home, command: TeamCommand) -> Result<()> {
    let team = Team::new(workspace::open(home)?);
    let done = |what: String| {
        let caveat = if Holder::of(home).is_some() {
            ""
        } else {
            " No worker is running: it takes effect when one starts."
        };
        Ok(output::line(output::cell(what + caveat))?)
    };
    match command {
        TeamCommand::Org { starter, format } => {
            if starter {
                team.add_starters(&home.read_config()?)?;
            }
            listing::org(&home.read_config()?, format)
        }
        TeamCommand::Sessions { run: Some(run), format } => {
            listing::trees(&[team.tree(run)?], format)
        }
        TeamCommand::Sessions { format, .. } => listing::trees(&team.trees()?, format),
        TeamCommand::Message { session, text } => {
            team.message(session, &text)?;
            done(format!("The agent of run {session} reads it at its next turn."))
        }
        TeamCommand::Approvals { command: Some(decision), .. } => {
            let is_approved = matches!(decision, Decision::Approve { .. });
            let (Decision::Approve { id, note } | Decision::Deny { id, note }) = decision;
            team.decide(ApprovalId(id), is_approved, &note.unwrap_or_default())?;
            done(if is_approved { "Approved." } else { "Denied." }.into())
        }
        TeamCommand::Approvals { format, .. } => listing::approvals(&team.inbox()?, format),
        TeamCommand::Workflows {
            command: Some(WorkflowCommand::Start { name, input, repo }),
            ..
        } => {
            let (_, repo) = team
                .start_workflow(
                    &home.read_config()?,
                    &name,
                    repo.as_deref(),
                    &input.unwrap_or_default(),
                )
                .await?;
            done(format!("Asked for {name} in {repo}."))
        }
        TeamCommand::Workflows { format, .. } => {
            listing::workflows(&home.read_config()?.org, format)
        }
    }
}
