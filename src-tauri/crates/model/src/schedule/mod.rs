//! Working windows: when new tickets may be picked up.

mod outlook;
mod presets;
mod snapshot;
mod week;
mod window;

use std::ops::Range;

use chrono::{Days, TimeDelta};
use chrono_tz::Tz;

use crate::Timestamp;
pub use presets::{PRESETS, Preset};
pub use snapshot::{Change, ChangeKind, ScheduleSnapshot};
pub use week::Stroke;
pub use window::{Window, WindowError};

/// Windows repeat weekly, but a clock change can swallow one occurrence: two weeks show them all.
const HORIZON_DAYS: u64 = 15;
/// How long before a window opens the machine is kept from dozing off.
const AWAKE_AHEAD: TimeDelta = TimeDelta::hours(4);
/// A shorter gap between two windows is a break in one night, with no morning and no evening.
const SHORTEST_DAYTIME: TimeDelta = TimeDelta::hours(4);

/// A day on which the clocks go back, by as much as any zone's do.
const LONGEST_DAY: TimeDelta = TimeDelta::hours(26);

/// Pickup is open inside the union of `active` (always, if empty) less the union of `blocked`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schedule {
    pub active: Vec<Window>,
    pub blocked: Vec<Window>,
    pub zone: Tz,
    pub catch_up_missed: bool,
}

impl Schedule {
    pub fn is_open(&self, at: Timestamp) -> bool {
        self.around(at, 0).is_open(at)
    }

    pub fn is_blocked(&self, at: Timestamp) -> bool {
        covers(&self.around(at, 0).blocked, at)
    }

    /// Whether a catch-up must wait. Where every hour is active, the blocked windows are only a way
    /// to write the quiet hours, and a catch-up runs in those.
    pub fn blocks_catch_up(&self, at: Timestamp) -> bool {
        self.is_blocked(at) && !self.is_always_active()
    }

    /// The first moment after `at` when pickup opens or closes, if it ever does.
    pub fn next_change(&self, at: Timestamp) -> Option<Change> {
        let calendar = self.around(at, HORIZON_DAYS);
        let open = calendar.is_open(at);
        let horizon = at + TimeDelta::days(HORIZON_DAYS as i64);
        let ahead = calendar.edges().filter(|edge| at < *edge && *edge <= horizon);
        let at = ahead.filter(|edge| calendar.is_open(*edge) != open).min()?;
        Some(Change { at, kind: if open { ChangeKind::Close } else { ChangeKind::Open } })
    }

    /// What is left of the night that is under way, or else the next. Where every gap is short, each
    /// window is a night. `None` if the hours never change.
    pub fn coming_night(&self, now: Timestamp) -> Option<Range<Timestamp>> {
        let gaps = [SHORTEST_DAYTIME, TimeDelta::zero()];
        gaps.into_iter().find_map(|gap| self.windows_up_to_gap(now, gap))
    }

    /// When the night that is under way is summed up: at its end, and in a stretch of days such as a
    /// weekend also at that time on each day before.
    pub fn next_summary(&self, now: Timestamp) -> Option<Timestamp> {
        let end = self.coming_night(now).filter(|night| night.start <= now)?.end;
        let earlier = (1..HORIZON_DAYS)
            .filter_map(|days| end.with_timezone(&self.zone).checked_sub_days(Days::new(days)));
        earlier.map(|at| at.to_utc()).take_while(|at| *at > now).last().or(Some(end))
    }

    /// From `now` or the next opening, up to the first time that pickup is closed for `gap` or longer.
    fn windows_up_to_gap(&self, now: Timestamp, gap: TimeDelta) -> Option<Range<Timestamp>> {
        let mut start = self.is_open(now - gap).then_some(now);
        let mut change = self.next_change(now - gap)?;
        while change.at - now < TimeDelta::days(HORIZON_DAYS as i64) {
            let next = self.next_change(change.at)?;
            match change.kind {
                ChangeKind::Open => start = start.or(Some(change.at.max(now))),
                ChangeKind::Close if next.at - change.at < gap => {}
                ChangeKind::Close if change.at <= now => start = None,
                ChangeKind::Close => return Some(start?..change.at),
            }
            change = next;
        }
        None
    }

    /// Whether the machine should be kept awake. With hours that never end it would never sleep again.
    pub fn is_near_working_hours(&self, now: Timestamp) -> bool {
        self.next_change(now)
            .is_some_and(|next| next.kind == ChangeKind::Close || next.at - now <= AWAKE_AHEAD)
    }

    /// When pickup is open during `period`.
    pub fn openings(&self, period: Range<Timestamp>) -> Vec<Range<Timestamp>> {
        let next =
            |at: &Timestamp| self.next_change(*at).map(|it| it.at).filter(|at| *at < period.end);
        let edges: Vec<_> =
            std::iter::successors(Some(period.start), next).chain([period.end]).collect();
        edges.windows(2).filter(|pair| self.is_open(pair[0])).map(|pair| pair[0]..pair[1]).collect()
    }

    /// The latest working window that came and went between `since` and `now`.
    pub fn missed_window(&self, since: Timestamp, now: Timestamp) -> Option<Range<Timestamp>> {
        let windows =
            self.working_windows(since.max(now - TimeDelta::days(HORIZON_DAYS as i64)), now);
        windows.into_iter().rfind(|window| window.end <= now)
    }

    /// Whether a working window began after `since`, in the day up to `now`.
    pub fn has_window_starting(&self, since: Timestamp, now: Timestamp) -> bool {
        !self.working_windows(since.max(now - LONGEST_DAY), now).is_empty()
    }

    /// The stretches of open hours that begin after `since` and no later than `now`, however the
    /// hours are written. A stretch of a day or more counts as one window for each date.
    fn working_windows(&self, since: Timestamp, now: Timestamp) -> Vec<Range<Timestamp>> {
        // With a day to spare at each end, a stretch that is cut off there is known to be long.
        let seen = since.min(now) - LONGEST_DAY..now + LONGEST_DAY;
        let calendar = self.around(now, (now - seen.start).num_days().unsigned_abs());
        let mut edges: Vec<_> = calendar.edges().filter(|edge| seen.contains(edge)).collect();
        edges.extend([seen.start, seen.end]);
        edges.sort();
        let mut stretches: Vec<Range<Timestamp>> = Vec::new();
        for pair in edges.windows(2).filter(|pair| calendar.is_open(pair[0])) {
            match stretches.last_mut() {
                Some(last) if last.end == pair[0] => last.end = pair[1],
                _ => stretches.push(pair[0]..pair[1]),
            }
        }
        let windows = stretches.into_iter().flat_map(|stretch| self.by_date_if_long(stretch));
        windows.filter(|window| since < window.start && window.start <= now).collect()
    }

    fn by_date_if_long(&self, stretch: Range<Timestamp>) -> Vec<Range<Timestamp>> {
        if stretch.end - stretch.start < TimeDelta::days(1) {
            return vec![stretch];
        }
        let dates = stretch.start.with_timezone(&self.zone).date_naive().iter_days();
        let midnights = dates.filter_map(|date| window::edge(date, 0, self.zone));
        let inner =
            midnights.skip_while(|at| *at <= stretch.start).take_while(|at| *at < stretch.end);
        let edges: Vec<_> = [stretch.start].into_iter().chain(inner).chain([stretch.end]).collect();
        edges.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// Every occurrence that can touch the `days` on either side of `at`.
    fn around(&self, at: Timestamp, days: u64) -> Calendar {
        // A window may have begun yesterday, and a zone may skip or repeat a date.
        let reach = days + 2;
        let first = at.with_timezone(&self.zone).date_naive() - Days::new(reach);
        let occurrences = |windows: &[Window]| {
            let dates = first.iter_days().take(2 * reach as usize + 1);
            dates
                .flat_map(|date| windows.iter().filter_map(move |w| w.on(date, self.zone)))
                .collect()
        };
        Calendar {
            active: (!self.active.is_empty()).then(|| occurrences(&self.active)),
            blocked: occurrences(&self.blocked),
        }
    }
}

struct Calendar {
    /// `None` is always active.
    active: Option<Vec<Range<Timestamp>>>,
    blocked: Vec<Range<Timestamp>>,
}

impl Calendar {
    fn is_open(&self, at: Timestamp) -> bool {
        self.active.as_ref().is_none_or(|active| covers(active, at)) && !covers(&self.blocked, at)
    }

    fn edges(&self) -> impl Iterator<Item = Timestamp> {
        self.active.iter().flatten().chain(&self.blocked).flat_map(|span| [span.start, span.end])
    }
}

fn covers(spans: &[Range<Timestamp>], at: Timestamp) -> bool {
    spans.iter().any(|span| span.contains(&at))
}
