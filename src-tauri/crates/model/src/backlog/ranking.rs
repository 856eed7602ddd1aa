//! The order in which ready tasks are taken, with a reason for each place.

use std::{cmp::Reverse, collections::HashMap};

use chrono::TimeDelta;

use super::{Backlog, Task, Timeout, roadmap::Tier};
use crate::{Timestamp, ids::TicketKey, ticket::DEFAULT_PRIORITY};

/// A task this much older than the freshest of its tier loses one point of priority.
const STALE: TimeDelta = TimeDelta::days(30);

pub(super) struct Ranked<'a> {
    pub key: &'a TicketKey,
    pub task: &'a Task,
    pub priority: i64,
    tier: Tier,
    committed_at: Timestamp,
    is_stale: bool,
    timeout: Timeout,
}

impl Backlog {
    pub(super) fn rank<'a>(
        &self,
        ready: impl Iterator<Item = (&'a TicketKey, &'a Task, Timestamp)>,
    ) -> Vec<Ranked<'a>> {
        let mut tiers = HashMap::new();
        let mut freshest = HashMap::new();
        let mut ranked = Vec::new();
        for (key, task, committed_at) in ready {
            let tier = *tiers.entry(task.arc()).or_insert_with(|| self.roadmap.tier(task.arc()));
            freshest
                .entry(tier)
                .and_modify(|at| *at = committed_at.max(*at))
                .or_insert(committed_at);
            let priority = task.priority().unwrap_or(self.conventions.priority);
            let timeout = self.timeout_of(task);
            ranked.push(Ranked {
                key,
                task,
                priority,
                tier,
                committed_at,
                is_stale: false,
                timeout,
            });
        }
        ranked
            .iter_mut()
            .for_each(|it| it.is_stale = freshest[&it.tier] - it.committed_at >= STALE);
        ranked.sort_by_key(|it| {
            (it.standing(), Reverse(it.committed_at), it.timeout.length(), it.key)
        });
        ranked
    }
}

impl Ranked<'_> {
    fn standing(&self) -> (Tier, i128) {
        (self.tier, i128::from(self.priority) + i128::from(self.is_stale))
    }

    /// With what puts it before `next`, if tier and priority do not.
    pub(super) fn reason(&self, next: Option<&Self>) -> String {
        let tier = match (self.tier, self.task.arc()) {
            (_, None) => "no arc".to_owned(),
            (Tier::Focus, Some(arc)) => format!("{arc} is in Current Focus"),
            (Tier::Priority(place), Some(arc)) => {
                format!("{arc} is number {place} of the Priorities")
            }
            (Tier::Unlisted, Some(arc)) => format!("{arc} is not in the roadmap"),
            (Tier::NonGoal, Some(arc)) => format!("{arc} is under Non-goals"),
        };
        let priority = if self.priority == DEFAULT_PRIORITY {
            "no priority".into()
        } else {
            format!("priority {}", self.priority)
        };
        let age = if self.is_stale {
            ", and one more for being 30 days older than the freshest"
        } else {
            ""
        };
        let tie = match next.filter(|next| next.standing() == self.standing()) {
            None => "",
            Some(next) if next.committed_at != self.committed_at => "; fresher than the next",
            Some(next) if next.timeout.length() != self.timeout.length() => {
                "; a shorter time-out than the next"
            }
            Some(_) => "; before the next by name",
        };
        format!("{tier}; {priority}{age}{tie}")
    }
}
