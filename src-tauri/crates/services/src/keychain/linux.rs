//! The Secret Service, asked what state it is in before it is asked for a secret.

use std::{collections::HashMap, env, fs, time::Duration};

use keyring_core::{Entry, Error, api::CredentialStoreApi};
use zbus::{
    blocking::{Connection, Proxy},
    zvariant::OwnedObjectPath,
};

use super::{KeychainError, SERVICE};

const NAME: &str = "org.freedesktop.secrets";
/// For how long after login a keychain that is not there may still be on its way.
const START_UP: Duration = Duration::from_mins(2);

/// Opens an entry through a new connection: `keyring` picks its store once, and at login the Secret
/// Service may not be up yet.
pub(super) fn entry(name: &str) -> Result<Entry, Error> {
    zbus_secret_service_keyring_store::Store::new()?.build(SERVICE, name, None)
}

/// Whether an entry is locked. Unlike reading it, this puts up no unlock prompt.
pub(super) fn is_locked(name: &str) -> Result<bool, KeychainError> {
    let bus = Connection::session().map_err(|_| KeychainError::Missing)?;
    let look = || {
        let default = "/org/freedesktop/secrets/aliases/default";
        let collection = Proxy::new(&bus, NAME, default, "org.freedesktop.Secret.Collection")?;
        // A keychain that has never held anything has no default collection.
        if collection.get_property("Locked").unwrap_or(false) {
            return Ok(true);
        }
        let service =
            Proxy::new(&bus, NAME, "/org/freedesktop/secrets", "org.freedesktop.Secret.Service")?;
        let ours = HashMap::from([("service", SERVICE), ("username", name)]);
        let (_, locked): (Vec<OwnedObjectPath>, Vec<OwnedObjectPath>) =
            service.call("SearchItems", &ours)?;
        Ok(!locked.is_empty())
    };
    look().map_err(|_: zbus::Error| {
        if has_just_logged_in() { KeychainError::NotUpYet } else { KeychainError::Missing }
    })
}

/// The session is as old as the socket of its bus.
fn has_just_logged_in() -> bool {
    let address = env::var("DBUS_SESSION_BUS_ADDRESS").unwrap_or_default();
    let socket = address.strip_prefix("unix:path=").and_then(|rest| rest.split(',').next());
    let age = socket.and_then(|path| fs::metadata(path).ok()?.modified().ok()?.elapsed().ok());
    age.is_some_and(|age| age < START_UP)
}
