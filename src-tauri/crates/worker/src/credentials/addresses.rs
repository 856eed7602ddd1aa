//! Finding the address of an alert channel, which is kept like a token.

use std::sync::PoisonError;

use nightjar_model::{
    config::{AddressSource, AlertChannelSettings},
    ids::Name,
};
use nightjar_services::{
    alerts::{self, Address},
    keychain::{self, KeychainError},
};

use super::Credentials;

#[derive(Debug, thiserror::Error)]
pub enum AddressError {
    #[error("no address is stored. Add one in Settings, or with `nightjar alerts set {0}`")]
    NotStored(Name),
    #[error(
        "there is no keychain for its address. Name a variable with url_env, or a program with url_command"
    )]
    NoKeychain,
    #[error("its address cannot be read: {0}")]
    Keychain(KeychainError),
    #[error("its address should be in ${0}, which is not set. Set it where Nightjar starts")]
    VariableUnset(String),
    #[error("its url_command failed: {0}. Try it in a terminal")]
    CommandFailed(String),
    #[error(transparent)]
    Malformed(#[from] alerts::AddressError),
}

impl From<KeychainError> for AddressError {
    fn from(error: KeychainError) -> Self {
        if error == KeychainError::Missing { Self::NoKeychain } else { Self::Keychain(error) }
    }
}

impl Credentials {
    /// It is read afresh. If the keychain has locked meanwhile, the last that was read stands in.
    pub(crate) async fn address(
        &self,
        channel: &AlertChannelSettings,
    ) -> Result<Address, AddressError> {
        let found = self.look_up_address(channel).await;
        let mut known = self.addresses.lock().unwrap_or_else(PoisonError::into_inner);
        match found {
            Ok(address) => {
                self.secrets().add(&format!("the address of {}", channel.name), address.expose());
                known.insert(channel.name.clone(), address.clone());
                Ok(address)
            }
            Err(error @ AddressError::Keychain(_)) => {
                known.get(&channel.name).cloned().ok_or(error)
            }
            Err(error) => Err(error),
        }
    }

    async fn look_up_address(
        &self,
        channel: &AlertChannelSettings,
    ) -> Result<Address, AddressError> {
        let text = match &channel.address {
            AddressSource::Keychain => keychain::get_address(&channel.name)
                .await?
                .ok_or_else(|| AddressError::NotStored(channel.name.clone()))?,
            AddressSource::Env(name) => match self.environment.get(name) {
                Some(value) => value.to_string_lossy().into_owned(),
                None => return Err(AddressError::VariableUnset(name.clone())),
            },
            AddressSource::Command(command) => {
                self.first_line_of(command).await.map_err(AddressError::CommandFailed)?
            }
        };
        Ok(Address::new(channel.kind, &text)?)
    }
}
