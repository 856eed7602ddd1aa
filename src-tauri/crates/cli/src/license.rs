//! `license`: for builds that need one, and for whoever distributes them.

use std::{
    io::{self, IsTerminal, Read},
    sync::Arc,
};

use anyhow::{Context, Result};
use chrono::{NaiveDate, Utc};
use clap::{Subcommand, builder::NonEmptyStringValueParser};
use dialoguer::Password;
use nightjar_worker::{
    Control, Home,
    license::{self, License, LicenseError},
};

use crate::{
    output::{self, cell},
    workspace,
};

const MAX_KEY_BYTES: u64 = 16 * 1024;

#[derive(Subcommand)]
pub(crate) enum LicenseCommand {
    /// Say whether this build needs a licence, and until when it works unattended
    Status,
    /// Store a key in the keychain, read from a hidden prompt or from standard input
    Set,
    /// For a distributor: print a new private key, and on standard error the public key to build with
    Keygen,
    /// For a distributor: print a licence key, signed with the private key on standard input
    Issue {
        /// Such as supporter, team or business
        #[arg(long, value_parser = NonEmptyStringValueParser::new())]
        tier: String,
        /// Its last day, in UTC
        #[arg(long, value_name = "YYYY-MM-DD")]
        expires: NaiveDate,
    },
}

pub(crate) async fn run(home: &Home, command: LicenseCommand) -> Result<()> {
    let line = match command {
        LicenseCommand::Status => workspace::glancing(home, status).await?,
        LicenseCommand::Set => {
            let context = workspace::create(home)?;
            let license = license::store(&context, secret("Licence key")?).await?;
            Control::new(context).tokens_changed()?;
            format!("{} It is in the keychain.", terms(&license))
        }
        LicenseCommand::Keygen => {
            let [private, public] = license::key_pair()?;
            eprintln!("Build with NIGHTJAR_LICENSE_PUBLIC_KEY={public}");
            private
        }
        LicenseCommand::Issue { tier, expires } => {
            if expires < Utc::now().date_naive() {
                eprintln!("{expires} has passed, so this key will allow no unattended work.");
            }
            License { tier, expires }.issue(&secret("Private key")?)?
        }
    };
    Ok(output::line(line)?)
}

async fn status(context: Arc<nightjar_worker::Context>) -> Result<String> {
    let absence = match license::current(&context).await {
        Err(LicenseError::NotNeeded) => {
            return Ok("This build is free, and needs no licence.".into());
        }
        Ok(Some(license)) => return Ok(terms(&license)),
        Ok(None) => "No licence is stored".into(),
        Err(error) => format!("No licence was found ({error})"),
    };
    Ok(match license::unattended_until(&context)? {
        None => format!("{absence}. The 14-day pilot begins when the worker first starts."),
        Some(end) => {
            let stops = if Utc::now() < end { "stops" } else { "stopped" };
            format!("{absence}. Unattended work {stops} on {}.", end.format("%F at %R UTC"))
        }
    })
}

fn terms(License { tier, expires }: &License) -> String {
    format!("A licence of the tier {}, whose last day is {expires}.", cell(tier))
}

fn secret(name: &str) -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(Password::new().with_prompt(format!("{name} (hidden)")).interact()?);
    }
    io::read_to_string(io::stdin().take(MAX_KEY_BYTES)).context("the key could not be read")
}
