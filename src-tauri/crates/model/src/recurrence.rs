//! When a job that repeats is due.

use std::fmt;

use chrono::TimeDelta;
use chrono_tz::Tz;
use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};

use crate::{Timestamp, text::one_line};

const LONGEST_INTERVAL: TimeDelta = TimeDelta::days(366);

#[derive(Debug, Clone, PartialEq)]
pub enum Recurrence {
    Every(TimeDelta),
    Cron(Box<Cron>),
}

impl Recurrence {
    pub fn every(text: &str) -> Result<Self, &'static str> {
        let length = humantime::parse_duration(&text.to_lowercase())
            .ok()
            .and_then(|it| TimeDelta::from_std(it).ok());
        length
            .filter(|it| (TimeDelta::seconds(1)..=LONGEST_INTERVAL).contains(it))
            .map(Self::Every)
            .ok_or("write a duration up to a year, such as \"12h\" or \"7d\"")
    }

    pub fn cron(text: &str) -> Result<Self, String> {
        // Each time on the clock counts once: one that is skipped at the jump, one that is repeated at its first pass.
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::All)
            .build();
        let advice = |cause: &dyn fmt::Display| {
            format!("{cause}. Write minute, hour, day, month and weekday, such as \"0 3 * * 1\"")
        };
        let cron =
            Self::Cron(parser.parse(&one_line(text)).map_err(|error| advice(&error))?.into());
        cron.after(Timestamp::UNIX_EPOCH, Tz::UTC)
            .map(|_| cron)
            .ok_or_else(|| advice(&"that day never comes"))
    }

    /// However many times were missed since `last`, this is one.
    pub fn after(&self, last: Timestamp, zone: Tz) -> Option<Timestamp> {
        match self {
            Self::Every(length) => Some(last + *length),
            Self::Cron(cron) => cron
                .find_next_occurrence(&last.with_timezone(&zone), false)
                .ok()
                .map(|at| at.to_utc()),
        }
    }

    pub fn in_words(&self) -> String {
        match self {
            Self::Every(_) => format!("Every {self}"),
            Self::Cron(cron) => cron.describe().trim_end_matches('.').into(),
        }
    }
}

/// As the settings have it.
impl fmt::Display for Recurrence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Every(length) if length.num_seconds() % 86_400 == 0 => {
                write!(f, "{}d", length.num_days())
            }
            Self::Every(length) => {
                humantime::format_duration(length.to_std().unwrap_or_default()).fmt(f)
            }
            Self::Cron(cron) => f.write_str(cron.as_str()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job_schedules(cron: &str, from: &str) -> Vec<String> {
        let cron = Recurrence::cron(cron).unwrap();
        let zone = Tz::Europe__Berlin;
        let all = std::iter::successors(from.parse().ok(), |last| cron.after(*last, zone));
        all.skip(1)
            .take(3)
            .map(|at| at.with_timezone(&zone).format("%d %H:%M%:::z").to_string())
            .collect()
    }

    #[test]
    fn a_clock_change_neither_skips_nor_doubles_a_run() {
        assert_eq!(
            job_schedules("30 2 * * *", "2027-03-27T00:00:00Z"),
            ["27 02:30+01", "28 03:00+02", "29 02:30+02"]
        );
        assert_eq!(
            job_schedules("30 2,14 * * *", "2027-10-31T00:00:00Z"),
            ["31 02:30+02", "31 14:30+01", "01 02:30+01"]
        );
        // It ran late, in the hour's second pass.
        assert_eq!(job_schedules("30 2 * * *", "2027-10-31T01:10:00Z")[0], "01 02:30+01");
    }

    #[test]
    fn what_would_never_fire_is_refused() {
        assert!(Recurrence::cron("0 3 30 2 *").is_err() && Recurrence::cron("0 3 *").is_err());
        assert!(Recurrence::every("0s").is_err() && Recurrence::every("5").is_err());
        assert_eq!(Recurrence::every(" 30D").unwrap().to_string(), "30d");
    }
}
