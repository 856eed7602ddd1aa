//! Columns, on a tracker whose teams name their own statuses.

use nightjar_model::{
    config::{Statuses, TrackerSettings},
    issue::Column,
    text::caseless,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Not yet planned: a place to take a ticket from, and the last to put it back in.
    Backlog,
    Unstarted,
    Started,
    Closed,
}

/// A status, by its name and by how far along the tracker itself says that it is.
pub(super) struct Status<'a> {
    pub name: &'a str,
    pub phase: Phase,
}

/// The name that the settings give, and the key that has it.
pub(super) fn named(statuses: &Statuses, column: Column) -> (Option<&str>, &'static str) {
    match column {
        Column::ToDo => (statuses.todo.as_deref(), "statuses.todo"),
        Column::InProgress => (statuses.in_progress.as_deref(), "statuses.in_progress"),
        Column::InReview => (statuses.in_review.as_deref(), "statuses.in_review"),
        Column::Done => (statuses.done.as_deref(), "statuses.done"),
    }
}

/// The first status that the settings name, and that is not among `existing`.
pub(super) fn missing<'a>(
    statuses: &'a Statuses,
    existing: &[String],
) -> Option<(&'a str, &'static str)> {
    COLUMNS.into_iter().find_map(|column| {
        let (name, setting) = named(statuses, column);
        Some((name.filter(|name| super::labels::find(existing, name).is_none())?, setting))
    })
}

/// Whether the query names `label`, as a whole.
pub(super) fn is_asked_for(settings: &TrackerSettings, label: &str) -> bool {
    let query =
        caseless(if settings.query.is_empty() { super::USUAL_LABEL } else { &settings.query });
    let mut parts = query.split([',', '"', '\'', '(', ')', '=']);
    parts.any(|part| {
        part.trim() == caseless(label) || part.split_whitespace().next() == Some(&caseless(label))
    })
}

/// Whether moving a ticket to `status` is how this team says that it is ready.
pub(super) fn is_ready(settings: &TrackerSettings, status: &str) -> bool {
    settings.statuses.todo.as_deref().map(caseless) == Some(caseless(status))
}

const DONE: [&str; 4] = ["done", "merged", "completed", "resolved"];
const COLUMNS: [Column; 4] = [Column::ToDo, Column::InProgress, Column::InReview, Column::Done];

impl Status<'_> {
    pub(super) fn column(&self, statuses: &Statuses) -> Column {
        let is_named =
            |column: &Column| named(statuses, *column).0.map(caseless) == Some(caseless(self.name));
        COLUMNS.into_iter().find(is_named).unwrap_or(match self.phase {
            Phase::Backlog | Phase::Unstarted => Column::ToDo,
            _ if caseless(self.name).contains("review") => Column::InReview,
            _ => Column::InProgress,
        })
    }

    /// How well it stands for `column`: lower is better, and `None` is not at all.
    pub(super) fn fit(&self, statuses: &Statuses, column: Column) -> Option<u8> {
        let squeezed = |name: &str| caseless(name).replace(' ', "");
        match named(statuses, column).0 {
            Some(name) => (caseless(name) == caseless(self.name)).then_some(0),
            // Any other closed status may mean that it will not be done.
            None if column == Column::Done => {
                DONE.iter().position(|it| *it == caseless(self.name)).map(|place| place as u8)
            }
            None if self.phase == Phase::Closed || self.column(statuses) != column => None,
            None if squeezed(self.name) == squeezed(&column.to_string()) => Some(0),
            None => Some(if self.phase == Phase::Backlog { 2 } else { 1 }),
        }
    }
}
