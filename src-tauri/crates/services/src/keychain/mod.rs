//! Tokens in the OS keychain, under the service `nightjar` with the host as the user name.

#[cfg(target_os = "linux")]
mod linux;

use std::time::Duration;

use keyring_core::{Entry, Error};
use nightjar_model::{config::Host, ids::Name};
use tokio::sync::oneshot;

use crate::{Token, TokenError, alerts::Address, github_app::AppKey};
#[cfg(target_os = "linux")]
use linux::{entry, is_locked};

const SERVICE: &str = "nightjar";
/// The entry for the licence key. No host has this name.
const LICENSE: &str = "@license";
/// A call blocks for as long as an unlock prompt is up.
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// On macOS an entry trusts only the very program that stored it. Any other, such as the app after
/// the CLI or after an upgrade, waits at a prompt, which cannot be told from a locked keychain.
const LOCKED: &str = if cfg!(target_os = "macos") {
    "the keychain is locked, or macOS is asking whether Nightjar may read it. Unlock it, or choose \
     Always Allow, and Nightjar goes on by itself"
} else {
    "the keychain is locked. Unlock it, and Nightjar goes on by itself"
};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum KeychainError {
    #[error("{LOCKED}")]
    Locked,
    #[error(
        "the keychain has not started yet, as is usual just after login. Nightjar keeps trying. \
         If this desktop has none, use [tokens] in workspace.toml"
    )]
    NotUpYet,
    #[error(
        "no keychain is available. Install one, such as GNOME Keyring, or name an environment \
         variable or a command under [tokens] in workspace.toml"
    )]
    Missing,
    #[error("the keychain failed ({0}). Check it in your system's password manager")]
    Failed(String),
    #[error("the keychain's entry is damaged: {0}. Store it again with `nightjar auth set`")]
    Damaged(#[from] TokenError),
}

/// Reads a host's token. On Linux this never puts up an unlock prompt: nobody may be there to
/// answer it.
pub async fn get(host: &Host) -> Result<Option<Token>, KeychainError> {
    let read = |entry: &Entry| if_present(entry.get_password());
    let stored = with_entry(host.to_string(), Prompt::Never, read).await?;
    Ok(stored.as_deref().map(Token::new).transpose()?)
}

pub async fn set(host: &Host, token: Token) -> Result<(), KeychainError> {
    with_entry(host.to_string(), Prompt::Allowed, move |entry| entry.set_password(token.expose()))
        .await
}

/// Removes a host's token, and returns whether there was one.
pub async fn remove(host: &Host) -> Result<bool, KeychainError> {
    let delete = |entry: &Entry| if_present(entry.delete_credential());
    Ok(with_entry(host.to_string(), Prompt::Allowed, delete).await?.is_some())
}

pub async fn get_app_key(host: &Host) -> Result<Option<AppKey>, KeychainError> {
    let stored =
        with_entry(app_entry(host), Prompt::Never, |entry| if_present(entry.get_secret())).await?;
    Ok(stored.map(AppKey::from_der))
}

pub async fn set_app_key(host: &Host, key: AppKey) -> Result<(), KeychainError> {
    with_entry(app_entry(host), Prompt::Allowed, move |entry| entry.set_secret(key.der())).await
}

pub async fn remove_app_key(host: &Host) -> Result<(), KeychainError> {
    with_entry(app_entry(host), Prompt::Allowed, |entry| {
        if_present(entry.delete_credential()).map(drop)
    })
    .await
}

/// The address of an alert channel, as it was stored.
pub async fn get_address(channel: &Name) -> Result<Option<String>, KeychainError> {
    with_entry(alert_entry(channel), Prompt::Never, |entry| if_present(entry.get_password())).await
}

pub async fn set_address(channel: &Name, address: Address) -> Result<(), KeychainError> {
    let write = move |entry: &Entry| entry.set_password(address.expose());
    with_entry(alert_entry(channel), Prompt::Allowed, write).await
}

pub async fn remove_address(channel: &Name) -> Result<(), KeychainError> {
    let delete = |entry: &Entry| if_present(entry.delete_credential()).map(drop);
    with_entry(alert_entry(channel), Prompt::Allowed, delete).await
}

pub async fn get_license() -> Result<Option<String>, KeychainError> {
    with_entry(LICENSE.into(), Prompt::Never, |entry| if_present(entry.get_password())).await
}

pub async fn set_license(key: String) -> Result<(), KeychainError> {
    with_entry(LICENSE.into(), Prompt::Allowed, move |entry| entry.set_password(&key)).await
}

fn alert_entry(channel: &Name) -> String {
    format!("alerts@{channel}")
}

fn app_entry(host: &Host) -> String {
    format!("app@{host}")
}

#[derive(PartialEq)]
enum Prompt {
    Never,
    Allowed,
}

fn if_present<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::NoEntry) => Ok(None),
        other => other.map(Some),
    }
}

async fn with_entry<T: Send + 'static>(
    name: String,
    prompt: Prompt,
    act: impl FnOnce(&Entry) -> Result<T, Error> + Send + 'static,
) -> Result<T, KeychainError> {
    let (answer, answered) = oneshot::channel();
    let ask = move || {
        let is_locked = is_locked(&name)?;
        if is_locked && prompt == Prompt::Never {
            return Err(KeychainError::Locked);
        }
        entry(&name).and_then(|entry| act(&entry)).map_err(|error| match error {
            Error::NoStorageAccess(_) => KeychainError::Locked,
            _ if is_locked => KeychainError::Locked,
            other => KeychainError::Failed(other.to_string()),
        })
    };
    // Not a blocking task: the runtime would wait for the prompt before it let the program exit.
    std::thread::spawn(move || answer.send(ask()).is_ok());
    let answer =
        tokio::time::timeout(TIME_LIMIT, answered).await.map_err(|_| KeychainError::Locked)?;
    answer.map_err(|crashed| KeychainError::Failed(crashed.to_string()))?
}

#[cfg(not(target_os = "linux"))]
fn entry(name: &str) -> Result<Entry, Error> {
    Ok(keyring::Entry::new(SERVICE, name)?.inner)
}

/// These keychains are always there, and say that they are locked only when asked for a secret.
#[cfg(not(target_os = "linux"))]
fn is_locked(_: &str) -> Result<bool, KeychainError> {
    Ok(false)
}
