//! `[evening]`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{schema::DurationText, values};

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EveningSettings {
    /// How long before a working window opens the evening check is made.
    #[serde(deserialize_with = "values::duration")]
    #[schemars(with = "DurationText")]
    pub before: Duration,
    /// Whether an agent then reads the night's tickets, and asks its questions.
    pub ask_questions: bool,
}

impl Default for EveningSettings {
    fn default() -> Self {
        Self { before: Duration::from_hours(1), ask_questions: false }
    }
}
