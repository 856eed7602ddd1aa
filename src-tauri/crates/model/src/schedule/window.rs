//! One working window, such as `Mon-Fri 22:00-06:00`.

use std::{fmt, ops::Range, str::FromStr};

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, TimeZone, Weekday, WeekdaySet};
use chrono_tz::{GapInfo, Tz};
use serde::{Deserialize, Serialize};

use crate::{Timestamp, text::one_line};

pub(super) const MINUTES_PER_DAY: u16 = 24 * 60;

/// The wall-clock interval from a start (included) to an end (excluded), on each day named.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Window {
    written: String,
    /// The days on which it starts.
    days: WeekdaySet,
    /// Minutes from the midnight that begins its first day, so the end may pass 24 hours.
    minutes: Range<u16>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WindowError {
    #[error("{0:?} is not a window. Write it like \"22:00-06:00\" or \"Mon-Fri 22:00-06:00\"")]
    Shape(String),
    #[error("{0:?} is not a time. Use the 24-hour clock, from 00:00 to 23:59; an end may be 24:00")]
    Time(String),
    #[error("{0:?} is not a day. Use Mon, Tue, Wed, Thu, Fri, Sat or Sun")]
    Day(String),
    #[error("{0:?} starts when it ends. For a whole day write \"00:00-24:00\"")]
    StartEqualsEnd(String),
}

impl Window {
    /// The days on which it starts. Monday is 0.
    pub fn days(&self) -> impl Iterator<Item = usize> + use<> {
        self.days.iter(Weekday::Mon).map(|day| day.num_days_from_monday() as usize)
    }

    /// Counted from the midnight that begins its first day.
    pub fn minutes(&self) -> Range<usize> {
        self.minutes.start.into()..self.minutes.end.into()
    }

    /// The occurrence that starts on `date`, unless the day is not named or the clocks skip it.
    pub(super) fn on(&self, date: NaiveDate, zone: Tz) -> Option<Range<Timestamp>> {
        if !self.days.contains(date.weekday()) {
            return None;
        }
        let span = edge(date, self.minutes.start, zone)?..edge(date, self.minutes.end, zone)?;
        (!span.is_empty()).then_some(span)
    }
}

/// An edge in a repeated hour is its second pass; in a skipped hour, the moment after the jump.
pub(super) fn edge(date: NaiveDate, minute: u16, zone: Tz) -> Option<Timestamp> {
    let wall =
        date.and_time(NaiveTime::MIN).checked_add_signed(TimeDelta::minutes(minute.into()))?;
    let moment = zone.from_local_datetime(&wall).latest();
    moment.or_else(|| GapInfo::new(&wall, &zone)?.end).map(|moment| moment.to_utc())
}

impl FromStr for Window {
    type Err = WindowError;

    fn from_str(text: &str) -> Result<Self, WindowError> {
        let written = one_line(&text.replace(['–', '—'], "-"));
        let shape = || WindowError::Shape(written.clone());
        let first_digit = written.find(|c: char| c.is_ascii_digit()).ok_or_else(shape)?;
        let (days, times) = written.split_at(first_digit);
        let (start_text, end_text) = times.split_once('-').ok_or_else(shape)?;
        let start = minute_of_day(start_text, MINUTES_PER_DAY - 1)?;
        let end = minute_of_day(end_text, MINUTES_PER_DAY)?;
        if start == end {
            return Err(WindowError::StartEqualsEnd(written));
        }
        let end = if end < start { end + MINUTES_PER_DAY } else { end };
        Ok(Self { days: named_days(days)?, minutes: start..end, written })
    }
}

fn minute_of_day(text: &str, latest: u16) -> Result<u16, WindowError> {
    let text = text.trim();
    let parse = || {
        let (hour, minute) = text.split_once(':').filter(|(_, minute)| minute.len() == 2)?;
        let hour = hour.parse::<u8>().ok()?;
        let minute = minute.parse::<u8>().ok()?;
        let total = u16::from(hour) * 60 + u16::from(minute);
        (minute < 60 && total <= latest).then_some(total)
    };
    parse().ok_or_else(|| WindowError::Time(text.to_owned()))
}

/// Reads `Sat`, `Mon-Fri`, `Fri-Mon` or a list of them. No days means every day.
fn named_days(text: &str) -> Result<WeekdaySet, WindowError> {
    let day = |name: &str| name.parse::<Weekday>().map_err(|_| WindowError::Day(name.to_owned()));
    let tight = text.replace(" -", "-").replace("- ", "-");
    let mut days = WeekdaySet::EMPTY;
    for item in tight.split([',', ' ']).filter(|item| !item.is_empty()) {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let first = day(first)?;
        let last = day(last)?;
        let length = last.days_since(first) as usize + 1;
        days = days.union(WeekdaySet::ALL.iter(first).take(length).collect());
    }
    Ok(if days.is_empty() { WeekdaySet::ALL } else { days })
}

impl TryFrom<String> for Window {
    type Error = WindowError;

    fn try_from(text: String) -> Result<Self, WindowError> {
        text.parse()
    }
}

impl From<Window> for String {
    fn from(window: Window) -> Self {
        window.written
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(text: &str) -> (WeekdaySet, Range<u16>) {
        let window: Window = text.parse().unwrap();
        (window.days, window.minutes)
    }

    #[test]
    fn spellings_that_people_type_mean_the_same() {
        let clean = meaning("Fri-Mon 09:00-06:00");
        assert_eq!(clean.0.len(), 4);
        assert_eq!(clean.1, 540..1800);
        for typed in [
            " fri - MON  9:00 - 6:00 ",
            "Friday–Monday 09:00–06:00",
            "Fri,Sat, Sun Mon 09:00-06:00",
            "Mon, Fri-Sun\u{a0}09:00-06:00",
        ] {
            assert_eq!(meaning(typed), clean, "{typed}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        let error = |text: &str| text.parse::<Window>().unwrap_err();
        assert_eq!(error("09:00-9:00"), WindowError::StartEqualsEnd("09:00-9:00".into()));
        assert_eq!(error("24:00-06:00"), WindowError::Time("24:00".into()));
        assert_eq!(error("22:00-24:01"), WindowError::Time("24:01".into()));
        assert_eq!(error("22:60-23:00"), WindowError::Time("22:60".into()));
        assert_eq!(error("10pm-6am"), WindowError::Time("10pm".into()));
        assert_eq!(error("Mo 22:00-06:00"), WindowError::Day("Mo".into()));
        assert_eq!(error("22:00"), WindowError::Shape("22:00".into()));
        assert_eq!(error(""), WindowError::Shape(String::new()));
    }
}
