//! `[agents.NAME]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error};

use super::{CommandLine, schema::OneOrMany, values};
use crate::network::HostPattern;

/// How Nightjar starts an agent and reads what it prints.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Protocol {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Custom,
}

/// How a built-in agent is called, installed and logged in.
pub struct Product {
    pub title: &'static str,
    pub npm_package: &'static str,
    pub login: &'static str,
}

impl Protocol {
    pub fn product(self) -> Option<Product> {
        let (title, npm_package, login) = match self {
            Self::Claude => ("Claude Code", "@anthropic-ai/claude-code", "claude auth login"),
            Self::Codex => ("Codex", "@openai/codex", "codex login"),
            Self::Gemini => ("Gemini CLI", "@google/gemini-cli", "gemini"),
            Self::OpenCode => ("opencode", "opencode-ai", "opencode auth login"),
            Self::Custom => return None,
        };
        Some(Product { title, npm_package, login })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// The program and its arguments. No shell reads them.
    pub command: Option<CommandLine>,
    /// How Nightjar speaks to it. Left out, it is the built-in agent of that name, or else
    /// "custom".
    #[serde(deserialize_with = "values::optional_keyword")]
    pub protocol: Option<Protocol>,
    /// The model that it is told to use.
    pub model: Option<String>,
    /// The names of further variables that it gets, such as its key.
    #[serde(deserialize_with = "values::variable_names")]
    #[schemars(with = "OneOrMany")]
    pub pass_env: Vec<String>,
    /// Hosts that it may reach from the sandbox in every repository, such as its model's.
    #[serde(deserialize_with = "values::host_patterns")]
    #[schemars(with = "OneOrMany")]
    pub allow_hosts: Vec<HostPattern>,
    /// What a million tokens cost, for an agent that reports tokens but no cost.
    pub prices: Prices,
}

/// What a million tokens cost, for estimating what an agent does not report.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Prices {
    /// The dollars for a million tokens of input.
    #[serde(deserialize_with = "price")]
    pub input: f64,
    /// The dollars for a million tokens of cached input.
    #[serde(deserialize_with = "price")]
    pub cached_input: f64,
    /// The dollars for a million tokens of output.
    #[serde(deserialize_with = "price")]
    pub output: f64,
}

/// Above those of the models that the agents use by default.
impl Default for Prices {
    fn default() -> Self {
        Self { input: 8.0, cached_input: 0.8, output: 40.0 }
    }
}

fn price<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    let usd = f64::deserialize(from)?;
    let advice = "write the dollars that a million tokens cost, such as 2.5, or 0";
    (usd.is_finite() && usd >= 0.0).then_some(usd).ok_or_else(|| D::Error::custom(advice))
}

impl AgentSettings {
    /// An agent named after a built-in one speaks its protocol unless told otherwise.
    pub(super) fn protocol_for(&self, name: &str) -> Protocol {
        self.protocol.or_else(|| values::named(name)).unwrap_or(Protocol::Custom)
    }
}

/// An agent with its defaults filled in.
#[derive(Debug, Clone, PartialEq)]
pub struct Agent {
    pub name: String,
    pub protocol: Protocol,
    pub command: CommandLine,
    pub model: Option<String>,
    /// Variables that it gets beside the usual ones and its vendor's.
    pub pass_env: Vec<String>,
    pub allow_hosts: Vec<HostPattern>,
    pub prices: Prices,
}

impl Agent {
    pub(super) fn unknown(name: &str) -> String {
        format!(
            "no agent is called {name:?}. Use claude, codex, gemini, opencode or an [agents] name"
        )
    }

    pub(super) fn resolve(
        name: &str,
        configured: &BTreeMap<String, AgentSettings>,
    ) -> Option<Self> {
        let name = name.trim();
        let any_case = || configured.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        let settings = configured.get(name).or_else(|| Some(any_case()?.1));
        let settings = settings.cloned().unwrap_or_default();
        let protocol = settings.protocol_for(name);
        let on_path = (protocol != Protocol::Custom)
            .then(|| CommandLine { program: protocol.to_string(), args: Vec::new() });
        let command = settings.command.clone().or(on_path)?;
        let AgentSettings { model, pass_env, allow_hosts, prices, .. } = settings;
        Some(Self {
            name: name.to_owned(),
            protocol,
            command,
            model,
            pass_env,
            allow_hosts,
            prices,
        })
    }
}
