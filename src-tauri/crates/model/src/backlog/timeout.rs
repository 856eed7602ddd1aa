//! How long a task may stay in one stage.

use std::fmt;

use chrono::TimeDelta;

const UNITS: [(char, i64); 5] = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];

/// How long a claim on a task holds, as its author wrote it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timeout {
    count: u32,
    unit: (char, i64),
}

impl Timeout {
    /// `None` for a missing or unknown unit.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        UNITS.into_iter().find_map(|unit| {
            Some(Self { count: text.strip_suffix(unit.0)?.trim_end().parse().ok()?, unit })
        })
    }

    pub fn length(self) -> TimeDelta {
        TimeDelta::seconds(i64::from(self.count) * self.unit.1)
    }
}

impl Default for Timeout {
    fn default() -> Self {
        Self { count: 7, unit: UNITS[3] }
    }
}

impl fmt::Display for Timeout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.count, self.unit.0)
    }
}
