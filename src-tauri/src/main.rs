//! `nightjar-app`: the tray with the worker inside it, and, started again by that, the window.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod controller;
mod notifications;
mod resident;
mod supervisor;
mod tray;
mod window;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};
use nightjar_demo::stand_in::{self, Pace};
use nightjar_worker::Home;

/// The Nightjar tray app: works through your tickets while you sleep.
#[derive(Parser)]
#[command(name = "nightjar-app", version, disable_help_subcommand = true)]
struct Args {
    /// Start in the tray alone, with no window
    #[arg(long)]
    hidden: bool,
    /// The workspace file; its folder is the home [default: workspace.toml in $NIGHTJAR_HOME or ~/.nightjar]
    #[arg(long, value_name = "FILE")]
    workspace: Option<PathBuf>,
    #[command(subcommand)]
    role: Option<Role>,
}

/// What the app starts itself again as.
#[derive(Subcommand)]
enum Role {
    #[command(name = window::COMMAND, hide = true)]
    Window,
    #[command(name = stand_in::COMMAND, hide = true)]
    StandInAgent {
        #[arg(long)]
        slowly: bool,
    },
}

fn main() -> ExitCode {
    nightjar_exec::enable_helpers();
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &Args) -> Result<()> {
    match args.role {
        Some(Role::Window) => window::run(),
        Some(Role::StandInAgent { slowly }) => Ok(stand_in::work(Pace::slow_if(slowly))?),
        None => {
            // Without one, GTK panics.
            ensure!(
                nightjar_services::login_item::has_desktop(),
                "there is no display. `nightjar worker` does the same in a terminal"
            );
            let home = Home::locate(args.workspace.as_deref())?;
            // Started from a desktop, nobody reads standard error.
            resident::run(home, args.hidden).inspect_err(notifications::last_words)
        }
    }
}

fn tauri_context() -> tauri::Context {
    tauri::generate_context!()
}
