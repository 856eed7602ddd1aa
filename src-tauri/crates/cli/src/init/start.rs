//! The wizard's end: running the first ticket, and seeing that a worker is there at night.

use anyhow::{Context, Result};
use nightjar_model::ticket::TicketName;
use nightjar_services::login_item::{self, LoginItem};
use nightjar_worker::{Holder, Home, Mode};

use super::{questions::Questions, unless_stopped};
use crate::{args::InitArgs, output, run_one, service, work, workspace};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Start {
    AtLogin,
    AsService,
    InThisTerminal,
    Later,
}

pub(super) async fn work(
    home: &Home,
    args: &InitArgs,
    questions: Questions,
    ticket: Option<&TicketName>,
) -> Result<()> {
    let login_item = LoginItem::of(home.config_file());
    let has_desktop = login_item::has_desktop() && !args.service;
    let holder = Holder::of(home);
    let variable = home.read_config()?.token_variables().next().map(str::to_owned);
    let start = if args.service {
        Start::AsService
    } else if args.start_at_login {
        Start::AtLogin
    } else if questions == Questions::Skipped || holder.is_some() {
        Start::Later
    } else {
        ask(has_desktop && login_item.is_some(), variable.is_some())?
    };
    if start == Start::InThisTerminal {
        if ticket.is_some() {
            workspace::control(home)?.run_now(&home.read_config()?, ticket).await?;
        }
        return work::in_terminal(workspace::open_to_work(home)?, Mode::Resident).await;
    }

    // Before a service starts, which would compete for the home. The rest is done even if it fails.
    let ran = match ticket {
        // It then only watches, and does not listen for Ctrl+C.
        Some(ticket) if holder.is_some() => unless_stopped(run_one::run(home, ticket)).await,
        Some(ticket) => run_one::run(home, ticket).await,
        None => Ok(()),
    };
    if let Some(variable) = variable.filter(|_| holder.is_none()) {
        output::line(format_args!(
            "Neither a service nor the tray gets ${variable} from this shell. Set it where they start, or use a token command."
        ))?;
    }
    if let Some(item) = login_item.filter(|_| start == Start::AtLogin) {
        item.set(true)?;
    }
    match (start, holder) {
        (Start::AsService, _) => {
            service::install(home)
                .context("the settings are saved, but the service has not started")?;
        }
        (_, Some(holder)) => output::line(format_args!("{holder} has taken up the new settings."))?,
        (Start::AtLogin, None) => {
            output::line(
                "The tray app starts at each login. For tonight, start it with `nightjar-app`.",
            )?;
        }
        _ if has_desktop => {
            output::line("Start it with `nightjar worker`, or in the tray with `nightjar-app`.")?;
        }
        _ => output::line(
            "Start it with `nightjar worker`, or for good with `nightjar service install`.",
        )?,
    }
    ran
}

/// Only this terminal is sure to have a variable that holds a token.
fn ask(has_tray: bool, needs_variable: bool) -> Result<Start> {
    let lasting = if has_tray {
        (Start::AtLogin, "In the tray, from every login")
    } else {
        (Start::AsService, "As a service, from every boot")
    };
    let mut choices = [
        lasting,
        (Start::InThisTerminal, "In this terminal"),
        (Start::Later, "I will start it myself"),
    ];
    if needs_variable {
        choices.swap(0, 1);
    }
    let titles = choices.map(|(_, title)| title.to_owned());
    Ok(choices[Questions::Asked.choice("How should Nightjar keep running?", &titles)?].0)
}
