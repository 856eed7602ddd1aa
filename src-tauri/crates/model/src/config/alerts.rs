//! `[[alerts]]`: the channels through which alerts leave the machine.

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{Error, IgnoredAny},
};
use ts_rs::TS;

use super::{CommandLine, TokenSource, schema::OneOrMany, values};
use crate::{alert::AlertKind, ids::Name};

const MAX_CHANNELS: usize = 20;

#[derive(Debug, Clone, PartialEq)]
pub struct AlertChannelSettings {
    pub name: Name,
    pub kind: ChannelKind,
    pub address: AddressSource,
    /// `None` is all of them.
    pub events: Option<Vec<AlertKind>>,
    at_once: Option<bool>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    TS,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ChannelKind {
    Ntfy,
    Slack,
    Discord,
    Webhook,
}

/// Where a channel's address is kept. Whoever has it can post there, so it is a secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AddressSource {
    Keychain,
    /// The name of an environment variable.
    Env(String),
    /// A program that prints it.
    Command(CommandLine),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "AlertChannel")]
pub(super) struct Written {
    /// The service that it posts to.
    #[serde(deserialize_with = "values::keyword")]
    kind: ChannelKind,
    /// What it is called. Left out, it is called after its kind.
    #[serde(default, deserialize_with = "values::unless_blank")]
    #[schemars(with = "Option<String>")]
    name: Option<Name>,
    /// The variable that holds its address. Without this or url_command, the keychain has it.
    #[serde(default, deserialize_with = "variable")]
    url_env: Option<String>,
    /// A program that prints its address.
    url_command: Option<CommandLine>,
    #[serde(default, rename = "url", deserialize_with = "never_here")]
    #[schemars(skip)]
    _url: (),
    /// The kinds of alert that it gets. Left out, it gets all.
    #[serde(default, deserialize_with = "events")]
    #[schemars(with = "Option<OneOrMany<AlertKind>>")]
    events: Option<Vec<AlertKind>>,
    /// Whether alerts are sent at once during the working hours too.
    at_once: Option<bool>,
}

impl AlertChannelSettings {
    pub fn wants(&self, kind: AlertKind) -> bool {
        self.events.as_ref().is_none_or(|events| events.contains(&kind))
    }

    /// Whether what arises in a working window waits for that window's summary.
    pub fn waits_for_summary(&self) -> bool {
        !self.at_once.unwrap_or(self.kind.is_for_programs())
    }
}

impl ChannelKind {
    pub fn is_for_programs(self) -> bool {
        self == Self::Webhook
    }
}

pub(super) fn channels<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<AlertChannelSettings>, D::Error> {
    let written = Vec::<Written>::deserialize(from)?;
    if written.len() > MAX_CHANNELS {
        return Err(D::Error::custom(format!("a workspace holds at most {MAX_CHANNELS} channels")));
    }
    let mut taken: Vec<_> = written.iter().filter_map(|it| it.name.clone()).collect();
    let mut channels: Vec<AlertChannelSettings> = Vec::new();
    for Written { kind, name, url_env, url_command, events, at_once, .. } in written {
        let name = name.unwrap_or_else(|| Name::first_free(&kind.to_string(), taken.iter()));
        if channels.iter().any(|other| other.name == name) {
            return Err(D::Error::custom(format!("two are called \"{name}\". Rename one")));
        }
        let address = match (url_env, url_command) {
            (None, None) => AddressSource::Keychain,
            (Some(variable), None) => AddressSource::Env(variable),
            (None, Some(command)) => AddressSource::Command(command),
            (Some(_), Some(_)) => {
                let advice = format!("\"{name}\" has both url_env and url_command. Remove one");
                return Err(D::Error::custom(advice));
            }
        };
        taken.push(name.clone());
        channels.push(AlertChannelSettings { name, kind, address, events, at_once });
    }
    Ok(channels)
}

/// The error does not repeat what was written, which may be the address itself.
fn variable<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    match TokenSource::variable(&String::deserialize(from)?) {
        Ok(TokenSource::Env(name)) => Ok(Some(name)),
        _ => Err(D::Error::custom(
            "write the variable's name in capitals, such as \"ALERT_URL\", and not the address itself",
        )),
    }
}

fn never_here<'de, D: Deserializer<'de>>(from: D) -> Result<(), D::Error> {
    IgnoredAny::deserialize(from)?;
    Err(D::Error::custom(
        "an address is a secret, and does not belong in this file. Remove it, then store it with \
         `nightjar alerts set`, or name a variable with url_env",
    ))
}

fn events<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<AlertKind>>, D::Error> {
    let names = values::one_or_many(from)?;
    if names.is_empty() {
        return Err(D::Error::custom("a channel needs at least one event. To get none, remove it"));
    }
    let kinds = names.iter().map(|name| values::parse_keyword(name).map_err(D::Error::custom));
    kinds.collect::<Result<_, _>>().map(Some)
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    #[test]
    fn channels_without_a_name_are_numbered_and_their_variables_are_secrets() {
        let text = "alerts = [{kind = 'Webhook', url_env = 'ONE'}, {kind = 'webhook'}, {kind = 'ntfy', name = 'webhook-2'}]";
        let config = Config::parse(text).unwrap();
        let names: Vec<_> = config.alerts.iter().map(|it| it.name.as_str()).collect();
        assert_eq!(names, ["webhook", "webhook-3", "webhook-2"]);
        assert_eq!(Vec::from_iter(config.token_variables()), ["ONE"]);
    }

    #[test]
    fn a_mistake_is_named_and_never_repeats_an_address() {
        for (keys, advice) in [
            ("url = 'https://ntfy.sh/s3cret'", "does not belong in this file"),
            ("url_env = 'https://ntfy.sh/s3cret'", "not the address itself"),
            ("url_command = 'https://ntfy.sh/s3cret'", "a list in square brackets"),
            ("url_env = 'A'\nurl_command = ['b']", "has both"),
            ("events = ['failures']", "Use \"question\" or \"failure\""),
            ("name = 'a'\n[[alerts]]\nkind = 'slack'\nname = 'a'", "two are called"),
        ] {
            let error = Config::parse(&format!("[[alerts]]\nkind = 'ntfy'\n{keys}"))
                .unwrap_err()
                .to_string();
            assert!(error.contains(advice) && !error.contains("s3cret"), "{error}");
        }
    }
}
