//! `auth`: forges' and trackers' tokens. One is never taken from an argument, and never printed.

use std::{
    collections::BTreeSet,
    io::{self, IsTerminal, Read},
};

use anyhow::{Context, Result, bail, ensure};
use console::Style;
use dialoguer::Password;
use nightjar_exec::Environment;
use nightjar_model::config::{
    App, Config, Host, TokenSource,
    edit::{Edit, Segment},
};
use nightjar_services::{Token, github_app::AppKey, http::Http, keychain, trackers};
use nightjar_worker::{Credentials, Home, SettingsError, SettingsFile};
use serde_json::{Value, json};

use crate::{
    args::AuthCommand,
    output::{self, cell, styled},
    workspace,
};

/// Past the longest token, so that a file piped in by mistake is refused rather than cut.
const MAX_INPUT_BYTES: u64 = 64 * 1024;

pub(crate) async fn run(home: &Home, command: AuthCommand) -> Result<()> {
    let config = match home.read_config() {
        // A token may be stored before there is a workspace.
        Err(SettingsError::Missing(_)) => Config::default(),
        other => other?,
    };
    match command {
        AuthCommand::Status { host } => return status(home, &config, hosts(&config, host)?).await,
        AuthCommand::Set { host } => set(&config, &only(hosts(&config, host)?)?).await?,
        AuthCommand::App { host, id, account } => {
            use_app(home, &config, &only(hosts(&config, host)?)?, id, account.as_deref()).await?
        }
        AuthCommand::Remove { host } => match only(hosts(&config, host)?)? {
            host if matches!(config.tokens.get(&host), Some(TokenSource::App(_))) => {
                remove_app(home, &host).await?
            }
            host => remove(&host).await?,
        },
    }
    if home.exists() {
        workspace::control(home)?.tokens_changed()?;
    }
    Ok(())
}

async fn set(config: &Config, host: &Host) -> Result<()> {
    ensure!(
        !config.tokens.contains_key(host),
        "workspace.toml takes the token for {host} from [tokens], so a stored one would not be used. \
         Remove that entry first"
    );
    let token = if io::stdin().is_terminal() {
        Token::new(&Password::new().with_prompt(format!("Token for {host} (hidden)")).interact()?)?
    } else {
        piped_token(io::stdin())?
    };
    keychain::set(host, token).await?;
    Ok(output::line(format_args!("The token for {host} is in the keychain."))?)
}

async fn use_app(
    home: &Home,
    config: &Config,
    host: &Host,
    id: u64,
    account: Option<&str>,
) -> Result<()> {
    ensure!(
        !io::stdin().is_terminal(),
        "give the App's private key on standard input: `< key.pem`"
    );
    let key = AppKey::from_pem(
        &io::read_to_string(io::stdin().take(MAX_INPUT_BYTES))
            .context("the key could not be read")?,
    )?;
    let App { id, installation } =
        key.installation(Http::new()?, &config.site_of(host), id, account).await?;
    keychain::set_app_key(host, key).await?;
    set_source(home, host, json!({"app": {"id": id, "installation": installation}}))?;
    Ok(output::line(format_args!(
        "The App's key is in the keychain, and {host} gets its tokens from installation {installation}."
    ))?)
}

async fn remove_app(home: &Home, host: &Host) -> Result<()> {
    keychain::remove_app_key(host).await?;
    set_source(home, host, Value::Null)?;
    Ok(output::line(format_args!("The App's key for {host} is removed from the keychain."))?)
}

fn set_source(home: &Home, host: &Host, value: Value) -> Result<()> {
    let path = ["tokens", host.as_str()].map(|key| Segment::Key(key.into())).into();
    Ok(SettingsFile::read(home)?.save(&[Edit { path, value }])?)
}

pub(crate) fn piped_token(input: impl Read) -> Result<Token> {
    let text =
        io::read_to_string(input.take(MAX_INPUT_BYTES)).context("the token could not be read")?;
    Ok(Token::new(&text)?)
}

async fn remove(host: &Host) -> Result<()> {
    Ok(output::line(if keychain::remove(host).await? {
        format!("The token for {host} is removed from the keychain.")
    } else {
        format!("The keychain has no token for {host}.")
    })?)
}

async fn status(home: &Home, config: &Config, hosts: BTreeSet<Host>) -> Result<()> {
    if hosts.is_empty() {
        return Ok(output::line("No repository in the workspace needs a token.")?);
    }
    let credentials = Credentials::new(Environment::inherited(), home.root().to_owned());
    let statuses = credentials.statuses(config, hosts).await;
    output::table(statuses.iter().map(|status| {
        let look = if status.is_found { Style::new() } else { Style::new().red() };
        [cell(&status.host), styled(&status.detail, &look)]
    }))?;
    ensure!(statuses.iter().all(|status| status.is_found), "not every host has a token");
    Ok(())
}

/// The hosts that `named` stands for: itself, a repository's, or with `None` the workspace's.
fn hosts(config: &Config, named: Option<String>) -> Result<BTreeSet<Host>> {
    let Some(named) = named else { return Ok(nightjar_worker::token_hosts(config)) };
    if let Some(repo) = config.repos.iter().find(|repo| repo.name.as_str() == named) {
        let hosts = BTreeSet::from_iter(trackers::hosts_of(config, repo));
        ensure!(!hosts.is_empty(), "{named} has no forge, so it needs no token");
        return Ok(hosts);
    }
    // Not repeated in the error: it may be a token, typed in the wrong place.
    let host: Host = named.parse()?;
    let is_known = nightjar_worker::token_hosts(config).contains(&host);
    ensure!(
        is_known || host.as_str().contains(['.', ':']) || host.as_str() == "localhost",
        "that is neither a host, such as github.com, nor a repository of the workspace"
    );
    Ok([host].into())
}

fn only(hosts: BTreeSet<Host>) -> Result<Host> {
    match Vec::from_iter(hosts).as_slice() {
        [host] => Ok(host.clone()),
        [] => bail!("name the host, such as github.com"),
        several => {
            let names: Vec<_> = several.iter().map(Host::as_str).collect();
            bail!("name one of the hosts: {}", names.join(", "))
        }
    }
}
