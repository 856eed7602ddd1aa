//! `alerts`: the channels through which alerts leave the machine. An address is never taken from an
//! argument, and never printed.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use console::Style;
use dialoguer::Password;
use nightjar_model::{
    alert::AlertKind,
    config::{AddressSource, ChannelKind, CommandLine, parse_keyword},
    ids::Name,
};
use nightjar_worker::{AlertChannels, ChannelChange, Home, NewAddress};

use crate::{
    output::{self, cell, styled},
    shared_args::Format,
    workspace,
};

/// Past the longest address, so that a file piped in by mistake is refused rather than cut.
const MAX_INPUT_BYTES: u64 = 64 * 1024;

#[derive(Subcommand)]
pub(crate) enum AlertsCommand {
    /// Add a channel. Its address is read from a hidden prompt or from standard input
    Add {
        /// ntfy, slack, discord or webhook
        #[arg(value_parser = parse_keyword::<ChannelKind>)]
        kind: ChannelKind,
        /// [default: its kind]
        #[arg(long, value_parser = channel_name)]
        name: Option<Name>,
        #[command(flatten)]
        options: ChannelOptions,
    },
    /// Change a channel. With no option, it reads a new address
    Set {
        #[arg(value_parser = channel_name)]
        name: Name,
        #[command(flatten)]
        options: ChannelOptions,
    },
    /// Remove a channel, and its address from the keychain
    Remove {
        #[arg(value_parser = channel_name)]
        name: Name,
    },
    /// Send a test message now
    Test {
        /// [default: every channel]
        #[arg(value_parser = channel_name)]
        name: Option<Name>,
    },
    /// Print the secret with which a receiver checks a webhook's signature
    Secret,
}

#[derive(Args)]
pub(crate) struct ChannelOptions {
    /// What it is told of, such as question,failure,summary [default: everything]
    #[arg(long, value_delimiter = ',', value_name = "EVENTS", value_parser = parse_keyword::<AlertKind>)]
    events: Option<Vec<AlertKind>>,
    /// Send in the working hours too, and do not wait for their summary [default: only for a webhook]
    #[arg(long, value_name = "true|false", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    at_once: Option<bool>,
    /// Take the address from this environment variable, in place of the keychain
    #[arg(long, value_name = "NAME", conflicts_with = "url_command")]
    url_env: Option<String>,
    /// Take the address from what this command prints, in place of the keychain
    #[arg(long, value_name = "COMMAND", value_parser = CommandLine::typed)]
    url_command: Option<CommandLine>,
}

pub(crate) async fn list(home: &Home, format: Format) -> Result<()> {
    let config = home.read_config()?;
    let channels = AlertChannels::new(workspace::open(home)?).list(&config).await?;
    if format.json {
        return Ok(output::json(&serde_json::json!({"channels": channels}))?);
    }
    if channels.is_empty() {
        output::line(
            "No alert leaves this machine. Add a channel with `nightjar alerts add ntfy`.",
        )?;
    }
    Ok(output::table(channels.iter().zip(&config.alerts).map(|(status, channel)| {
        let events = Vec::from_iter(status.events.iter().map(ToString::to_string)).join(", ");
        [
            cell(&status.name),
            cell(status.kind),
            cell(if channel.events.is_some() { &events } else { "all events" }),
            cell(if status.at_once { "at once" } else { "quiet in the working hours" }),
            match &status.trouble {
                Some(trouble) => styled(trouble, &Style::new().red()),
                None => cell(format_args!("its address is {}", status.source)),
            },
        ]
    }))?)
}

pub(crate) async fn run(home: &Home, command: AlertsCommand) -> Result<()> {
    let config = home.read_config()?;
    let channels = AlertChannels::new(workspace::open(home)?);
    let try_it = |name| format!("`nightjar alerts test {name}` sends it a message.");
    let done = match command {
        AlertsCommand::Add { kind, name, options } => {
            let name = channels.add(kind, name, options.into_change(true)?).await?;
            format!("The channel {name} is added. {}", try_it(&name))
        }
        AlertsCommand::Set { name, options } => {
            let is_for_address = options.events.is_none() && options.at_once.is_none();
            channels.change(&name, options.into_change(is_for_address)?).await?;
            format!("The channel {name} is changed. {}", try_it(&name))
        }
        AlertsCommand::Remove { name } => {
            channels.remove(&name).await?;
            format!("The channel {name} is removed.")
        }
        AlertsCommand::Test { name } => {
            let all = || config.alerts.iter().map(|it| it.name.clone()).collect();
            let names: Vec<_> = name.map_or_else(all, |name| vec![name]);
            ensure!(
                !names.is_empty(),
                "there is no channel. Add one with `nightjar alerts add ntfy`"
            );
            let mut failures = Vec::new();
            for name in names {
                match channels.test(&config, &name).await {
                    Ok(()) => output::line(format_args!("{name} has taken the test message."))?,
                    Err(error) => failures.push(format!("{name}: {error}")),
                }
            }
            ensure!(failures.is_empty(), "{}", failures.join("\n"));
            return Ok(());
        }
        AlertsCommand::Secret => channels.signing_secret()?,
    };
    Ok(output::line(done)?)
}

impl ChannelOptions {
    fn into_change(self, needs_address: bool) -> Result<ChannelChange> {
        let Self { events, at_once, url_env, url_command } = self;
        let source = url_env.map(AddressSource::Env).or(url_command.map(AddressSource::Command));
        let address = match source {
            None if needs_address => Some(NewAddress::Typed(read_address()?)),
            other => other.map(NewAddress::From),
        };
        Ok(ChannelChange { events, at_once, address })
    }
}

fn read_address() -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(Password::new().with_prompt("Its address (hidden)").interact()?);
    }
    io::read_to_string(io::stdin().take(MAX_INPUT_BYTES)).context("the address could not be read")
}

fn channel_name(text: &str) -> Result<Name, String> {
    Name::try_from(text.to_owned()).map_err(|error| error.to_string())
}
