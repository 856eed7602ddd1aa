//! `service`: the worker under systemd or launchd.

use std::{collections::BTreeSet, env};

use anyhow::{Context, Result, anyhow, bail};
use clap::Subcommand;
use nightjar_services::user_service::{ServiceState, UserService};
use nightjar_worker::{Holder, Home, license};

use crate::{output, shared_args::Format};

#[derive(Subcommand)]
pub(crate) enum ServiceCommand {
    /// Start the worker now and at every boot, with the PATH of this shell
    Install,
    /// Say whether it is installed, and running
    Status {
        #[command(flatten)]
        format: Format,
    },
    /// Stop it, with its work saved, and remove it
    Uninstall,
}

pub(crate) fn run(home: &Home, command: &ServiceCommand) -> Result<()> {
    let service = UserService::of(home.config_file())?;
    let state = service.state();
    let file = service.file.display();
    let line = match (command, state) {
        (ServiceCommand::Install, _) => return install(home),
        (ServiceCommand::Status { format: Format { json: true } }, _) => {
            return Ok(output::json(
                &serde_json::json!({"state": state, "file": file.to_string()}),
            )?);
        }
        (_, ServiceState::NotInstalled) => {
            "No service is installed. `nightjar service install` adds one.".into()
        }
        (ServiceCommand::Uninstall, _) => service
            .uninstall(|| Holder::of(home).is_some())
            .map(|()| format!("The service has stopped, and {file} is removed."))
            .context("the worker may still be running. Try again in a login of your own")?,
        (_, ServiceState::Running) => format!("The service is running, from {file}."),
        (_, ServiceState::Stopped) => format!(
            "The service is installed as {file}, and is not running. Its log is in {}. `nightjar service install` starts it again.",
            home.root().join("logs").display()
        ),
    };
    Ok(output::line(line)?)
}

pub(crate) fn install(home: &Home) -> Result<()> {
    let config = home.read_config()?;
    let service = UserService::of(home.config_file())?;
    if let Some(holder) = Holder::of(home).filter(|_| service.state() != ServiceState::Running) {
        bail!("{holder} is working in this home. Stop it first");
    }
    service.install().map_err(|error| anyhow!("{error}\n\n{}", service.manual_steps()))?;
    output::line(format_args!("The worker runs as a service, from {}.", service.file.display()))?;
    if let Err(error) = service.linger() {
        output::line(format_args!(
            "It will stop when you log out, because {error}. Run: sudo loginctl enable-linger \"$USER\""
        ))?;
    }
    let of_repos = config.repos.iter().flat_map(|repo| &repo.pass_env);
    let passed = of_repos.chain(config.agents.values().flat_map(|agent| &agent.pass_env));
    let license = env::var_os(license::VARIABLE).map(|_| license::VARIABLE);
    let names: BTreeSet<_> =
        config.token_variables().chain(passed.map(String::as_str)).chain(license).collect();
    if !names.is_empty() {
        output::line(format_args!(
            "Of this shell's variables it has PATH alone, and lacks {}. Add those {}, and install it again.",
            Vec::from_iter(names).join(", "),
            service.to_add_variables
        ))?;
    }
    Ok(())
}
