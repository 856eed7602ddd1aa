//! `[tokens."HOST"]`: where a token comes from on a machine with no keychain.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::json;

use super::{
    CommandLine, Host,
    edit::{Edit, Segment},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TokenSource {
    /// The name of an environment variable.
    Env(String),
    /// A program that prints the token.
    Command(CommandLine),
    /// A GitHub App, whose key is in the keychain.
    App(App),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct App {
    /// The App's id.
    pub id: u64,
    /// The id of its installation.
    pub installation: u64,
}

impl TokenSource {
    /// The error does not repeat what was typed, which may be the token itself.
    pub fn variable(typed: &str) -> Result<Self, &'static str> {
        let name = typed.trim().trim_start_matches('$');
        is_variable_name(name).then(|| Self::Env(name.into())).ok_or(
            "write the variable's name in capitals, such as `NIGHTJAR_TOKEN`, and not the token itself",
        )
    }

    /// The edits that make this the only source of the token for `host`.
    pub fn edits(&self, host: &Host) -> Vec<Edit> {
        let (own, value) = match self {
            Self::Env(name) => ("env", json!(name)),
            Self::Command(line) => ("command", json!(line.words())),
            Self::App(app) => ("app", json!({"id": app.id, "installation": app.installation})),
        };
        let edit = |key: &str| Edit {
            path: ["tokens", host.as_str(), key].map(|key| Segment::Key(key.into())).into(),
            value: if key == own { value.clone() } else { json!(null) },
        };
        ["env", "command", "app"].map(edit).into()
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "TokenSource")]
pub(super) enum Written {
    /// The name of the variable that holds the token.
    Env(String),
    /// A program that prints the token.
    Command(CommandLine),
    /// A GitHub App, whose key is in the keychain.
    App(App),
}

impl<'de> Deserialize<'de> for TokenSource {
    /// Every mistake gets the same words. Serde's own would repeat a token pasted here to the log.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Written::deserialize(from) {
            Ok(Written::Env(name)) if is_variable_name(&name) => Ok(Self::Env(name)),
            Ok(Written::Command(command)) => Ok(Self::Command(command)),
            Ok(Written::App(app)) => Ok(Self::App(app)),
            _ => Err(D::Error::custom(
                "write env = \"NAME_IN_CAPITALS\" or command = [\"program\", \"argument\"], \
                 never the token itself",
            )),
        }
    }
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty()
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}
