//! Working hours in which the worker could not work.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Timestamp, schedule::Schedule};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct MissedWindow {
    pub cause: MissedWindowCause,
    #[serde(with = "chrono::serde::ts_milliseconds")]
    #[ts(type = "number")]
    pub from: Timestamp,
    #[serde(with = "chrono::serde::ts_milliseconds")]
    #[ts(type = "number")]
    pub to: Timestamp,
}

/// The names are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum MissedWindowCause {
    #[strum(to_string = "the machine was asleep")]
    Asleep,
    #[strum(to_string = "Nightjar had crashed, or the machine had lost power")]
    Crashed,
    #[strum(to_string = "Nightjar was not running")]
    Stopped,
}

impl MissedWindowCause {
    /// The working hours that fell into `absence`.
    pub fn missed_windows(
        self,
        absence: Range<Timestamp>,
        schedule: &Schedule,
    ) -> Vec<MissedWindow> {
        let openings = schedule.openings(absence.clone()).into_iter();
        let lost = |open: Range<Timestamp>| MissedWindow {
            cause: self,
            from: open.start.max(absence.start),
            to: open.end.min(absence.end),
        };
        openings.map(lost).filter(|missed| (missed.to - missed.from).num_minutes() > 0).collect()
    }
}
