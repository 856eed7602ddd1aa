//! Writing `workspace.toml`: whole or not at all, and never over someone else's edit.

use std::sync::Mutex;

use nightjar_files::{PathError, replace_file};
use nightjar_model::{
    config::{
        Config, ConfigError,
        edit::{self, Edit, EditError},
    },
    ids::Revision,
};
use nightjar_services::trackers;

use super::{Home, OrgFiles, SettingsError, schema};

static ONE_WRITER: Mutex<()> = Mutex::new(());

/// The file as it was at one moment. One that does not exist is empty.
pub struct SettingsFile {
    home: Home,
    text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error(
        "workspace.toml was changed elsewhere meanwhile, so nothing was saved. Load it again, then repeat your change"
    )]
    Conflict,
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Path(#[from] PathError),
}

impl SettingsFile {
    pub fn read(home: &Home) -> Result<Self, SettingsError> {
        let text = match home.read_settings_text() {
            Err(SettingsError::Missing(_)) => String::new(),
            other => other?,
        };
        Ok(Self { home: home.clone(), text })
    }

    pub fn revision(&self) -> Revision {
        Revision::of(&self.text)
    }

    pub fn config(&self) -> Result<Config, SettingsError> {
        OrgFiles::read(&self.home)?.add_to(self.home.parse_settings(&self.text)?, &self.text)
    }

    /// The settings that `save` would make.
    pub fn preview(&self, edits: &[Edit]) -> Result<Config, SaveError> {
        self.edited(edits).map(|(_, config)| config)
    }

    fn edited(&self, edits: &[Edit]) -> Result<(String, Config), SaveError> {
        let (text, config) = edit::apply(&self.text, edits)?;
        trackers::check_settings(&config)
            .map_err(|fault| EditError::Invalid(fault.located_in(&text)))?;
        match OrgFiles::read(&self.home)?.add_to(config, &text) {
            Ok(config) => Ok((text, config)),
            // The line that it names is in a text that nobody can see, since it is not saved.
            Err(SettingsError::Invalid { cause, .. }) => Err(EditError::Invalid(cause).into()),
            Err(other) => Err(other.into()),
        }
    }

    pub fn save(&self, edits: &[Edit]) -> Result<(), SaveError> {
        let (mut text, _) = self.edited(edits)?;
        if self.text.is_empty() {
            text = format!("{}\n\n{}", schema::DIRECTIVE, text.trim_start());
        }
        // It may be a link into someone's dotfiles, which must stay a link.
        let named = self.home.config_file();
        let path = named.canonicalize().unwrap_or_else(|_| named.to_owned());
        let _turn = ONE_WRITER.lock();
        if Self::read(&self.home)?.text != self.text {
            return Err(SaveError::Conflict);
        }
        Ok(replace_file(&path, &text)?)
    }
}

pub(crate) fn parse(text: &str) -> Result<Config, ConfigError> {
    let config = Config::parse(text)?;
    trackers::check_settings(&config).map_err(|fault| fault.located_in(text))?;
    Ok(config)
}
