//! Asking a person, or with nobody to ask, taking the suggestion.

use std::io;

use anyhow::{Result, anyhow};
use console::Term;
use dialoguer::{Confirm, Input, Password, Select, theme::ColorfulTheme};
use nightjar_model::network::HostPattern;

use crate::output;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Questions {
    Asked,
    Skipped,
}

/// The user has left a menu with Esc.
#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub(super) struct Escaped;

impl Questions {
    pub(super) fn text(self, question: &str, suggestion: &str) -> Result<String> {
        if self == Self::Skipped {
            return Ok(suggestion.to_owned());
        }
        let theme = ColorfulTheme::default();
        let input = Input::with_theme(&theme).with_prompt(question).allow_empty(true);
        input.with_initial_text(suggestion).interact_text().map_err(unanswered)
    }

    /// Entries with commas between them.
    pub(super) fn list(self, question: &str, suggestion: &[String]) -> Result<Vec<String>> {
        let typed = self.text(question, &suggestion.join(", "))?;
        Ok(typed.split(',').map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect())
    }

    /// Asks again until `allow_hosts` would take them all.
    pub(super) fn hosts(self, question: &str, suggestion: &[String]) -> Result<Vec<String>> {
        loop {
            let typed = self.list(question, suggestion)?;
            match typed.iter().find_map(|host| host.parse::<HostPattern>().err()) {
                Some(advice) => {
                    output::line(output::cell(format_args!("That will not do: {advice}.")))?
                }
                None => return Ok(typed),
            }
        }
    }

    pub(super) fn secret(self, question: &str) -> Result<String> {
        let theme = ColorfulTheme::default();
        Password::with_theme(&theme)
            .with_prompt(question)
            .allow_empty_password(true)
            .interact()
            .map_err(unanswered)
    }

    /// The first is the suggestion.
    pub(super) fn choice(self, question: &str, choices: &[String]) -> Result<usize> {
        if self == Self::Skipped {
            return Ok(0);
        }
        let theme = ColorfulTheme::default();
        match Select::with_theme(&theme)
            .with_prompt(question)
            .items(choices)
            .default(0)
            .interact_opt()
            .map_err(unanswered)?
        {
            Some(chosen) => Ok(chosen),
            None => Err(Escaped.into()),
        }
    }

    /// With nobody to ask, the answer is no.
    pub(super) fn agrees(self, question: &str, suggestion: bool) -> Result<bool> {
        let theme = ColorfulTheme::default();
        Ok(self == Self::Asked
            && Confirm::with_theme(&theme)
                .with_prompt(question)
                .default(suggestion)
                .interact()
                .map_err(unanswered)?)
    }
}

/// A menu that is left with Ctrl+C leaves the cursor hidden.
fn unanswered(dialoguer::Error::IO(error): dialoguer::Error) -> anyhow::Error {
    Term::stderr().show_cursor().ok();
    if error.kind() == io::ErrorKind::Interrupted { anyhow!("cancelled") } else { error.into() }
}
