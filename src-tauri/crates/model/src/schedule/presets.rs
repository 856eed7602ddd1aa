//! The ready-made working hours that a person can choose from.

use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, Clone, Copy, Serialize, TS)]
pub struct Preset {
    pub id: &'static str,
    pub name: &'static str,
    pub description: &'static str,
    #[ts(type = "string[]")]
    pub active: &'static [&'static str],
}

/// The first is the suggestion.
pub const PRESETS: [Preset; 4] = [
    Preset {
        id: "nights",
        name: "Nights",
        description: "Every night, 22:00 to 06:00",
        active: &["22:00-06:00"],
    },
    Preset {
        id: "nights-and-weekends",
        name: "Nights and weekends",
        description: "Every night, and all of Saturday and Sunday",
        active: &["22:00-06:00", "Sat-Sun 00:00-24:00"],
    },
    Preset {
        id: "after-work",
        name: "After work",
        description: "Whenever it is not a weekday from 09:00 to 18:00",
        active: &["18:00-09:00", "Sat-Sun 00:00-24:00"],
    },
    Preset {
        id: "always",
        name: "Always",
        description: "As soon as a ticket is ready",
        active: &[],
    },
];
