//! The schedule as a week of wall-clock minutes, which is how the editor shows and paints it.

use std::{collections::BTreeMap, ops::Range, slice};

use chrono::Weekday;
use serde::Deserialize;
use ts_rs::TS;

use super::{Schedule, Window, window::MINUTES_PER_DAY};

const DAY: usize = MINUTES_PER_DAY as usize;
const WEEK: usize = 7 * DAY;

/// A rectangle of the grid. Day 0 is Monday, and both ends are excluded.
#[derive(Debug, Clone, Deserialize, TS)]
pub struct Stroke {
    pub days: Range<usize>,
    pub minutes: Range<usize>,
    pub open: bool,
}

/// A set of minutes, from Monday 00:00.
#[derive(Clone, PartialEq)]
struct Week(Vec<bool>);

impl Schedule {
    /// The minutes of the week in which pickup is open.
    pub fn open_spans(&self) -> Vec<Range<usize>> {
        self.active_week().without(&Week::of(&self.blocked)).spans()
    }

    pub fn blocked_spans(&self) -> Vec<Range<usize>> {
        Week::of(&self.blocked).spans()
    }

    /// Opens or shuts the stroke's minutes, and no others. A window that it does not change keeps
    /// its wording and its place.
    pub fn paint(&mut self, stroke: &Stroke) {
        let painted = Week::under(stroke);
        if stroke.open
            && self.blocked_spans().first() == Some(&(0..WEEK))
            && self.is_always_active()
        {
            // On a cleared grid, what is painted is the working hours, not a gap in a blocked week.
            self.blocked.clear();
            self.active = if painted == Week::full() { Vec::new() } else { painted.windows() };
        } else if stroke.open {
            self.blocked = erased(&self.blocked, &painted);
            self.active = extended(&self.active, painted.without(&self.active_week()));
        } else {
            self.active = match &self.active[..] {
                [] => Week::full().without(&painted).windows(),
                active => erased(active, &painted),
            };
            if self.active.is_empty() {
                // No active window means always, so never has to be said another way.
                self.blocked = Week::full().windows();
            }
        }
    }

    pub(super) fn is_always_active(&self) -> bool {
        self.active_week() == Week::full()
    }

    fn active_week(&self) -> Week {
        if self.active.is_empty() { Week::full() } else { Week::of(&self.active) }
    }
}

fn erased(windows: &[Window], minutes: &Week) -> Vec<Window> {
    let rest = |window: &Window| {
        let own = Week::of(slice::from_ref(window));
        let left = own.without(minutes);
        if left == own { vec![window.clone()] } else { left.windows() }
    };
    windows.iter().flat_map(rest).collect()
}

/// Each stretch of `added` joins the first window that it touches, or else becomes a new one.
fn extended(windows: &[Window], mut added: Week) -> Vec<Window> {
    let mut result = Vec::new();
    for window in windows {
        let own = Week::of(slice::from_ref(window));
        let mut grown = own.clone();
        for span in added.spans() {
            if own.0[(span.start + WEEK - 1) % WEEK] || own.0[span.end % WEEK] {
                grown.0[span.clone()].fill(true);
                added.0[span].fill(false);
            }
        }
        result.extend(if grown == own { vec![window.clone()] } else { grown.windows() });
    }
    for new in added.windows() {
        let later = result.iter().position(|it| it.minutes().start > new.minutes().start);
        result.insert(later.unwrap_or(result.len()), new);
    }
    result
}

impl Week {
    fn of(windows: &[Window]) -> Self {
        let mut week = vec![false; WEEK];
        for window in windows {
            for day in window.days() {
                window.minutes().for_each(|minute| week[(day * DAY + minute) % WEEK] = true);
            }
        }
        Self(week)
    }

    fn full() -> Self {
        Self(vec![true; WEEK])
    }

    fn under(stroke: &Stroke) -> Self {
        let is_under =
            |at: usize| stroke.days.contains(&(at / DAY)) && stroke.minutes.contains(&(at % DAY));
        Self((0..WEEK).map(is_under).collect())
    }

    fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(own, other)| *own && !other).collect())
    }

    fn spans(&self) -> Vec<Range<usize>> {
        let mut start = 0;
        let runs = self.0.chunk_by(|a, b| a == b).filter_map(|run| {
            start += run.len();
            run[0].then(|| start - run.len()..start)
        });
        runs.collect()
    }

    fn windows(&self) -> Vec<Window> {
        let mut spans = self.spans();
        if spans.len() > 1 && self.0[0] && self.0[WEEK - 1] {
            let monday = spans.remove(0);
            if let Some(sunday) = spans.last_mut() {
                sunday.end += monday.end;
            }
        }
        let mut days_by_times: BTreeMap<_, [bool; 7]> = BTreeMap::new();
        for mut span in spans {
            while !span.is_empty() {
                let day = span.start / DAY;
                let start = span.start % DAY;
                // A window is shorter than a day, or is a whole calendar day.
                let length = if span.len() < DAY { span.len() } else { DAY - start };
                days_by_times.entry((start, start + length)).or_default()[day % 7] = true;
                span.start += length;
            }
        }
        let written = days_by_times.iter().map(|(&(start, end), days)| {
            let end = if end > DAY { end - DAY } else { end };
            format!("{} {}-{}", day_names(days), clock(start), clock(end))
        });
        written.filter_map(|text| text.parse().ok()).collect()
    }
}

fn clock(minute: usize) -> String {
    format!("{:02}:{:02}", minute / 60, minute % 60)
}

/// `Mon-Wed,Sat`, or nothing for every day.
fn day_names(days: &[bool; 7]) -> String {
    let name = |day: usize| Weekday::try_from(day as u8).unwrap_or(Weekday::Mon);
    let runs = Week(days.to_vec()).spans().into_iter().filter(|run| run.len() < 7);
    let runs = runs.map(|run| match run.len() {
        1 => name(run.start).to_string(),
        _ => format!("{}-{}", name(run.start), name(run.end - 1)),
    });
    runs.collect::<Vec<_>>().join(",")
}
