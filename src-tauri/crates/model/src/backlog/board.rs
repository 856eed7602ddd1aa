//! A backlog as columns of cards.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use serde::Serialize;
use ts_rs::TS;

use super::{Backend, Backlog, Record, Task, TaskStage};
use crate::{Timestamp, ids::TicketKey, queue::Queue, text::clip, ticket::TicketFilter};

/// A board may have a thousand cards. One that is asked for by its key has its whole description.
const MAX_DESCRIPTION_CHARS: usize = 4000;

impl TicketFilter {
    fn matches(&self, record: &Record) -> bool {
        let arc = || record.current()?.task?.arc();
        self.key.as_ref().is_none_or(|key| *key == record.key)
            && self.arc.as_deref().is_none_or(|wanted| arc() == Some(wanted))
    }

    fn description_chars(&self) -> usize {
        if self.key.is_some() { usize::MAX } else { MAX_DESCRIPTION_CHARS }
    }
}

#[derive(Debug, Serialize, TS)]
pub struct BacklogBoard {
    pub backend: Backend,
    pub arcs: BTreeSet<String>,
    pub columns: Vec<BoardColumn>,
}

#[derive(Debug, Serialize, TS)]
pub struct BoardColumn {
    pub stage: String,
    /// There may be more than `tasks` has.
    pub total: usize,
    pub tasks: Vec<Card>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    pub key: TicketKey,
    pub title: String,
    pub path: String,
    pub arc: Option<String>,
    pub priority: Option<i64>,
    /// Its place in pickup order, from 1, if it is ready.
    pub rank: Option<usize>,
    /// Why it has that place, or why it waits.
    pub reason: Option<String>,
    /// Where it is in this stage, if the base does not have it there yet.
    pub place: Option<String>,
    pub owner: Option<String>,
    /// Each with whether it is met.
    pub dependencies: Vec<(String, bool)>,
    pub description: String,
    /// Whether `description` is only the beginning.
    pub is_cut: bool,
    /// Times in milliseconds, and what was logged.
    pub log: Vec<(i64, String)>,
}

impl Backlog {
    /// Ready tasks come in pickup order, and the others with the latest news first.
    pub fn board(
        &self,
        queue: &Queue,
        filter: &TicketFilter,
        most_per_column: usize,
    ) -> BacklogBoard {
        let ready = queue
            .ready
            .iter()
            .zip(1..)
            .map(|(it, rank)| (&it.key, (Some(rank), it.reason.clone())));
        let standing: HashMap<_, _> = ready
            .chain(queue.waiting.iter().map(|it| (&it.key, (None, Some(it.reason.to_string())))))
            .collect();
        let rank = |record: &Record| standing.get(&record.key).and_then(|it| it.0);
        // One that is to be tried again is back in line, whatever its branch says.
        let stage_of = |record: &Record| {
            if rank(record).is_some() {
                Some(TaskStage::Todo)
            } else {
                Some(record.current()?.path.stage.clone())
            }
        };
        let news = |record: &Record| -> Option<Timestamp> {
            Some(record.current()?.task?.entries().next_back()?.at)
        };
        let used: Vec<_> = self.records.values().filter_map(stage_of).collect();
        let unless_empty = |stage: TaskStage| {
            Some(stage).filter(|it| used.contains(it) && !self.conventions.pipeline.contains(it))
        };
        let (done, open) = self.conventions.pipeline.split_last().unzip();
        let stages = unless_empty(TaskStage::Inbox)
            .into_iter()
            .chain(open.unwrap_or_default().to_vec())
            .chain(unless_empty(TaskStage::doing()));
        let column = |stage: TaskStage| {
            let mut records: Vec<_> =
                self.records.values().filter(|it| stage_of(it).as_ref() == Some(&stage)).collect();
            records.retain(|it| filter.matches(it));
            records.sort_by_cached_key(|it| (rank(it).unwrap_or(usize::MAX), Reverse(news(it))));
            let cards = records.iter().take(most_per_column).filter_map(|it| {
                let standing = standing.get(&it.key).cloned().unwrap_or_default();
                self.card(it, standing, filter.description_chars())
            });
            BoardColumn {
                stage: stage.folder().into(),
                total: records.len(),
                tasks: cards.collect(),
            }
        };
        BacklogBoard {
            backend: self.conventions.backend,
            arcs: self
                .records
                .values()
                .filter_map(|it| Some(it.current()?.task?.arc()?.to_owned()))
                .collect(),
            columns: stages.chain(done.cloned()).chain([TaskStage::Failed]).map(column).collect(),
        }
    }

    fn card(
        &self,
        record: &Record,
        (rank, reason): (Option<usize>, Option<String>),
        most_chars: usize,
    ) -> Option<Card> {
        let current = record.current()?;
        let task = record.task_with_whole_log();
        let task = task.as_ref();
        let is_met =
            |slug: &str| self.get(slug).is_some_and(|it| it.is_on_base_in(&TaskStage::Done));
        let description = &task.map(Task::description).unwrap_or_default();
        Some(Card {
            key: record.key.clone(),
            title: task.map_or_else(|| record.key.to_string(), |task| task.title(&record.key)),
            path: current.path.to_string(),
            arc: task.and_then(|task| task.arc()).map(Into::into),
            priority: task.and_then(|task| task.priority()),
            place: current.place.filter(|_| rank.is_none()).map(ToString::to_string),
            owner: task
                .filter(|_| rank.is_none() && current.path.stage.is_in_flight())
                .and_then(|task| task.last_claim()?.field("claimer"))
                .map(Into::into),
            dependencies: task
                .into_iter()
                .flat_map(|task| task.dependencies())
                .map(|slug| (slug.clone(), is_met(slug)))
                .collect(),
            description: clip(description, most_chars),
            is_cut: description.chars().nth(most_chars).is_some(),
            log: task
                .into_iter()
                .flat_map(|task| task.entries())
                .map(|entry| (entry.at.timestamp_millis(), entry.words.into()))
                .collect(),
            rank,
            reason,
        })
    }
}
