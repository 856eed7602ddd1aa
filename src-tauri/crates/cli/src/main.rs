//! `nightjar`: the worker without a desktop, and the commands that watch and steer either kind.

mod alerts;
mod args;
mod auth;
mod automations;
mod backlog;
mod dashboard;
mod demo;
mod doctor;
mod explain;
mod init;
mod lessons;
mod license;
mod listings;
mod logs;
mod merge;
mod outcomes;
mod output;
mod progress;
mod relay;
mod report;
mod review;
mod run_one;
mod sandbox;
mod service;
mod shared_args;
mod status;
mod steer;
mod team;
mod tonight;
mod work;
mod workspace;

use std::{io, process::ExitCode};

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser};
use console::style;
use nightjar_demo::stand_in::{self, Pace};
use nightjar_model::{text::printable, ticket::TicketName};
use nightjar_worker::{Home, Mode, SETTINGS_SCHEMA};

use args::{AutomationCommand, Cli, Command, WorkerArgs, WorkerCommand};

fn main() -> ExitCode {
    nightjar_exec::enable_helpers();
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::has_no_reader(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let label = style("error:").for_stderr().red().bold();
            eprintln!("{label} {}", printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn run(cli: Cli) -> Result<()> {
    // The sandbox keeps an agent from the home. This stops one that has none from deciding by mistake.
    ensure!(
        !cli.command.is_part_of_a_review() || std::env::var_os("NIGHTJAR_RUN").is_none(),
        "only a person reviews and merges, and this is an agent's run"
    );
    let home = Home::locate(cli.workspace.as_deref())?;
    match cli.command {
        Command::Demo { keep } => demo::run(&home, keep).await,
        Command::Worker(WorkerArgs { command: Some(command), .. }) => match command {
            WorkerCommand::Init(args) => init::run(&home, *args).await,
            WorkerCommand::RunNow { ticket } => {
                steer::run_now(&home, ticket.map(TicketName).as_ref()).await
            }
        },
        Command::Run { dry_run: true, ticket } => {
            run_one::preview(&home, &TicketName(ticket)).await
        }
        Command::Run { ticket, .. } => run_one::run(&home, &TicketName(ticket)).await,
        Command::Dashboard { print } => dashboard::open(&home, print).await,
        Command::Doctor { report, format } => doctor::run(&home, report.as_deref(), format).await,
        Command::Service(command) => service::run(&home, &command),
        Command::License(command) => license::run(&home, command).await,
        Command::Worker(WorkerArgs { once, skip_comments, .. }) => {
            home.read_config()?;
            let mode = if once { Mode::Once } else { Mode::Resident };
            let context = workspace::open_to_work(&home)?;
            if skip_comments {
                context.skip_comments();
            }
            work::in_terminal(context, mode).await
        }
        Command::Schedule { at, format } => listings::schedule(&home, at, format),
        Command::Queue { format } => listings::queue(&home, format).await,
        Command::Tonight { command: Some(command), .. } => tonight::choose(&home, command).await,
        Command::Tonight { format, .. } => tonight::show(&home, format).await,
        Command::Runs { limit, search, format } => listings::runs(&home, limit, search, format),
        Command::Status { format } => status::print(&home, format).await,
        Command::Report { markdown, format } => report::print(&home, markdown, format).await,
        Command::Diff(args) => review::diff(&home, args).await,
        Command::Review(args) => review::send(&home, args).await,
        Command::Ready { run } => review::mark_ready(&home, run).await,
        Command::Close { run, reason } => review::close(&home, run, &reason.join(" ")).await,
        Command::Merge(args) => merge::run(&home, args).await,
        Command::Lessons { command: Some(command), .. } => lessons::run(&home, command).await,
        Command::Lessons { format, .. } => lessons::list(&home, format),
        Command::Outcomes { weeks, format } => outcomes::print(&home, weeks, format),
        Command::Logs { follow, run } => logs::print(&home, run, follow).await,
        Command::Pause(args) => steer::pause(&home, args.length()),
        Command::Resume => steer::resume(&home),
        Command::Cancel { run } => steer::cancel(&home, run),
        Command::Retry { run } => steer::retry(&home, run).await,
        Command::Answer { ticket, text } => {
            steer::answer(&home, &TicketName(ticket), &text.join(" ")).await
        }
        Command::Dismiss { run } => steer::dismiss(&home, run),
        Command::Backlog(args) => backlog::run(args).await,
        Command::Automations { command: Some(AutomationCommand::Run { id }), .. } => {
            automations::run(&home, &id).await
        }
        Command::Automations { format, .. } => automations::list(&home, format),
        Command::Sandbox { command: Some(command), .. } => sandbox::change(&home, command).await,
        Command::Sandbox { format, .. } => sandbox::show(&home, format).await,
        Command::Alerts { command: Some(command), .. } => alerts::run(&home, command).await,
        Command::Alerts { format, .. } => alerts::list(&home, format).await,
        Command::Team(command) => team::run(&home, command).await,
        Command::Relay(command) => relay::run(&home, command).await,
        Command::Auth(command) => auth::run(&home, command).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "nightjar", &mut script);
            Ok(io::Write::write_all(&mut io::stdout(), &script)?)
        }
        Command::Explain { words } => explain::print(&words.join(" ")),
        Command::Schema => Ok(output::line(SETTINGS_SCHEMA.trim_end())?),
        Command::ManPages { folder } => Ok(clap_mangen::generate_to(Cli::command(), folder)?),
        Command::StandInAgent { slowly } => Ok(stand_in::work(Pace::slow_if(slowly))?),
    }
}
