//! What labels mean on a forge: that an issue is ready, its column and its priority.

use nightjar_model::{
    estimate,
    issue::{Column, Issue},
    text::caseless,
    ticket::DEFAULT_PRIORITY,
};

use super::{Result, Source, filter::Filter};

pub(super) struct Labels {
    pub filter: Filter,
    /// The further column first.
    columns: [ColumnLabel; 2],
}

/// The label that stands for a column.
pub(super) struct ColumnLabel {
    column: Column,
    pub name: String,
    /// The setting that names it. One that nobody has named is created when it is first needed.
    setting: Option<&'static str>,
    /// Six hexadecimal digits.
    pub colour: &'static str,
}

impl Labels {
    pub(super) fn of(source: &Source) -> Self {
        let statuses = &source.settings.statuses;
        let columns = [
            (Column::InReview, &statuses.in_review, "in-review", "statuses.in_review", "8250df"),
            (
                Column::InProgress,
                &statuses.in_progress,
                "in-progress",
                "statuses.in_progress",
                "d4a72c",
            ),
        ];
        Self {
            filter: Filter::parse(&source.settings.query)
                .expect("a source's query has been checked"),
            columns: columns.map(|(column, chosen, usual, setting, colour)| ColumnLabel {
                column,
                name: chosen.as_deref().unwrap_or(usual).to_owned(),
                setting: chosen.as_ref().map(|_| setting),
                colour,
            }),
        }
    }

    pub(super) fn column(&self, current: &[String]) -> Column {
        self.columns
            .iter()
            .find(|label| find(current, &label.name).is_some())
            .map_or(Column::ToDo, |label| label.column)
    }

    /// The label to put on, and which of the `current` ones to take off. The new one goes on
    /// first, so that the ticket never looks ready in between.
    pub(super) fn change<'a>(
        &self,
        current: &'a [String],
        column: Column,
    ) -> (Option<&ColumnLabel>, Vec<&'a str>) {
        let others = self.columns.iter().filter(|label| label.column != column);
        (
            self.columns.iter().find(|label| label.column == column),
            others.filter_map(|label| find(current, &label.name)).collect(),
        )
    }

    /// Whether putting `label` on is a way to vouch for an issue.
    pub(super) fn vouches(&self, label: &str) -> bool {
        let mut wanted = self.filter.wanted_labels().peekable();
        match wanted.peek() {
            Some(_) => wanted.any(|group| find(group, label).is_some()),
            // Nightjar's own labelling must not count.
            None => self.column(&[label.to_owned()]) == Column::ToDo,
        }
    }

    /// The labels that every ready issue has, as the forge spells them, for its own filter. It is
    /// an error if a label that the settings name does not exist.
    pub(super) fn required(&self, existing: &[String], source: &Source) -> Result<String> {
        let spelled = |name: &str, setting| {
            find(existing, name).ok_or_else(|| source.lacks("label", name, setting))
        };
        let mut required = Vec::new();
        for group in self.filter.wanted_labels() {
            let names =
                group.iter().map(|name| spelled(name, "task_query")).collect::<Result<Vec<_>>>()?;
            required.extend((names.len() == 1).then(|| names[0]));
        }
        self.filter.unwanted_labels().try_for_each(|name| spelled(name, "task_query").map(drop))?;
        for label in &self.columns {
            label.setting.map(|setting| spelled(&label.name, setting)).transpose()?;
        }
        Ok(required.join(","))
    }
}

pub(super) fn find<'a>(labels: &'a [String], name: &str) -> Option<&'a str> {
    labels.iter().map(String::as_str).find(|label| caseless(label) == caseless(name))
}

/// From labels such as `P1`, `priority: high`, `Priority/Critical` and `priority::2`.
pub(super) fn priority(labels: &[String]) -> i64 {
    let rank = |label: &String| {
        let label = caseless(label);
        let words: Vec<_> =
            label.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let level = match words[..] {
            ["priority" | "prio", level] | [level, "priority"] => level,
            [level] if level.starts_with('p') || level == "urgent" => level,
            _ => return None,
        };
        match level {
            "critical" | "urgent" | "highest" | "blocker" => Some(0),
            "high" => Some(1),
            "medium" | "normal" => Some(2),
            "low" => Some(3),
            "lowest" => Some(4),
            number => number.trim_start_matches('p').parse::<u8>().ok().map(i64::from),
        }
    };
    labels.iter().filter_map(rank).min().unwrap_or(DEFAULT_PRIORITY)
}

pub(super) fn points(labels: &[String]) -> Vec<f64> {
    labels.iter().filter_map(|label| estimate::points_in(label)).collect()
}

/// The label for `points`, and those that it replaces.
pub(super) fn for_points(current: &[String], points: u32) -> (String, Vec<&str>) {
    let others = current
        .iter()
        .filter(|it| estimate::points_in(it).is_some() && caseless(it) != estimate::label(points));
    (estimate::label(points), others.map(String::as_str).collect())
}

/// By priority, then the oldest. An issue that moved between two pages is there once.
pub(super) fn in_pickup_order(issues: impl Iterator<Item = Issue>) -> Vec<Issue> {
    let mut issues: Vec<_> = issues.collect();
    issues.sort_by_cached_key(|issue| (issue.priority, issue.key.as_str().parse::<u64>().ok()));
    issues.dedup_by(|a, b| a.key == b.key);
    issues
}
