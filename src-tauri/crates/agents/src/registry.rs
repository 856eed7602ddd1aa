//! Which driver speaks each protocol, and what is known of all agents together.

use std::{fs, path::PathBuf};

use nightjar_exec::Environment;
use nightjar_model::{
    config::{Agent, Protocol},
    secrets::Secrets,
};
use strum::VariantArray;

use crate::{
    cli::{self, CliDriver},
    driver::AgentDriver,
    files::AgentFiles,
};

pub fn driver_for(protocol: Protocol) -> &'static dyn AgentDriver {
    match protocol {
        Protocol::Claude => &CliDriver(&cli::claude::Claude),
        Protocol::Codex => &CliDriver(&cli::codex::Codex),
        Protocol::Gemini => &CliDriver(&cli::gemini::Gemini),
        Protocol::OpenCode => &CliDriver(&cli::opencode::OpenCode),
        Protocol::Custom => &CliDriver(&cli::custom::Custom),
    }
}

/// Where every kind of agent keeps its login and its conversations, for a sandbox to hide.
pub fn private_files(user: &Environment) -> Vec<PathBuf> {
    let files = Protocol::VARIANTS.iter().map(|it| driver_for(*it).files(user));
    let paths =
        |it: AgentFiles| it.folders.into_iter().chain(it.excerpts.into_iter().map(|it| it.0));
    files.flat_map(paths).collect()
}

/// Adds to `secrets` what `agent` can read of its own login and settings.
pub fn note_secrets(agent: &Agent, user: &Environment, secrets: &mut Secrets) {
    for (name, value) in Environment::default().passing(user, &agent.pass_env).variables() {
        secrets.consider(name, &value.to_string_lossy());
    }
    let AgentFiles { login, settings, excerpts, .. } = driver_for(agent.protocol).files(user);
    if let Some(file) = login {
        secrets.consider_file(&fs::read_to_string(file).unwrap_or_default());
    }
    let settings = settings.into_iter().filter_map(|file| fs::read_to_string(file).ok());
    settings
        .chain(excerpts.into_iter().map(|(_, text)| text))
        .for_each(|it| secrets.consider_settings(&it));
}
