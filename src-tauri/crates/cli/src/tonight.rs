//! `tonight`: the evening check, and a person's choices for the coming night.

use anyhow::Result;
use clap::Subcommand;
use console::Style;
use nightjar_model::{
    text::clip,
    ticket::{Ticket, TicketName},
    tonight::{Choice, Tonight},
};
use nightjar_worker::{Control, Home, NightPlanner};

use crate::{
    output::{self, cell, styled},
    progress,
    shared_args::Format,
    workspace,
};

#[derive(Subcommand)]
pub(crate) enum TonightCommand {
    /// Have a ticket taken before the others
    First {
        /// As KEY or REPO:KEY
        ticket: String,
    },
    /// Leave a ticket out, until the next evening
    LeaveOut {
        /// As KEY or REPO:KEY
        ticket: String,
    },
    /// Give a ticket its usual place again
    Reset {
        /// As KEY or REPO:KEY
        ticket: String,
    },
}

pub(crate) async fn choose(home: &Home, command: TonightCommand) -> Result<()> {
    let (name, choice, done) = match command {
        TonightCommand::First { ticket } => {
            (ticket, Some(Choice::First), "goes first tonight, once it is ready")
        }
        TonightCommand::LeaveOut { ticket } => {
            (ticket, Some(Choice::LeaveOut), "is left out tonight")
        }
        TonightCommand::Reset { ticket } => (ticket, None, "has its usual place"),
    };
    let config = home.read_config()?.into();
    let evening = NightPlanner::new(workspace::open(home)?);
    let ticket =
        progress::during("Reading the ticket", evening.choose(&config, &TicketName(name), choice))
            .await?;
    Ok(output::line(cell(format_args!("{} {done}.", ticket.key.label_in(&ticket.repo))))?)
}

pub(crate) async fn show(home: &Home, format: Format) -> Result<()> {
    let config = home.read_config()?;
    let context = workspace::open(home)?;
    let checking = async {
        let queue = Control::new(context.clone()).queue(config.clone()).await;
        NightPlanner::new(context).check(&config.into(), &queue).await
    };
    let tonight = progress::during("Looking at the night", checking).await?;
    if format.json {
        return Ok(output::json(&tonight)?);
    }
    let Tonight { plan, warnings } = tonight;
    output::line(cell(&plan.summary))?;
    let dim = Style::new().dim();
    let row = |place: String, it: &Ticket| {
        let stack = it.stacks_on.as_ref().map(|blocker| format!("builds on {}", blocker.label()));
        let remark = stack.or(it.is_first.then(|| "put first".into())).unwrap_or_default();
        [
            styled(place, &dim),
            styled(&it.repo, &dim),
            cell(it.key.label()),
            cell(clip(&it.title, 60)),
            styled(remark, &dim),
        ]
    };
    let planned =
        plan.tickets.iter().zip(1..).map(|(it, place): (_, usize)| row(place.to_string(), it));
    output::table(planned.chain(plan.left_out.iter().map(|it| row("left out".into(), it))))?;
    if !warnings.is_empty() {
        output::heading("What would spoil it")?;
        output::table(
            warnings.iter().map(|warning| [styled(&warning.text, &Style::new().yellow())]),
        )?;
    }
    Ok(())
}
