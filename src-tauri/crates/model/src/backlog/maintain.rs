//! What has gone wrong in a backlog, and the faults that mend themselves.

use std::collections::{HashMap, HashSet};

use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use serde::Serialize;
use ts_rs::TS;

use super::{
    Backlog, Change, Place, Record, Task, TaskPath, TaskStage, Verb, loose, overlay::Current,
};
use crate::{Timestamp, ids::TicketKey, queue::Bucket, text::clip};

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Finding {
    pub bucket: Bucket,
    pub key: TicketKey,
    /// The fault, and the next step.
    pub detail: String,
    #[serde(skip)]
    pub fix: Option<Change>,
}

impl Backlog {
    /// In the order of their buckets.
    pub fn findings(&self, now: Timestamp) -> Vec<Finding> {
        let mut findings = Vec::new();
        let cycles = self.cycles();
        let mut told = HashSet::new();
        for record in self.records.values() {
            let mut find = |bucket, detail, fix| {
                findings.push(Finding { bucket, key: record.key.clone(), detail, fix })
            };
            if let Some((detail, fix)) = loose::fault(record) {
                find(Bucket::Misplaced, detail, fix);
            }
            if let Some(file) = record.file.as_ref().filter(|file| file.path.stage.is_open())
                && let Some(Err(cause)) = &file.task
            {
                find(Bucket::Unreadable, format!("{} cannot be read: {cause}", file.path), None);
            }
            let Some((current, task)) = open_task(record) else { continue };
            if let Some((bucket, detail, fix)) = self.fault_in_flight(record, current, task, now) {
                find(bucket, detail, fix);
            }
            for slug in task.dependencies().iter().filter(|slug| self.get(slug).is_none()) {
                find(
                    Bucket::UnresolvableDeps,
                    format!(
                        "depends on {slug}, which is not in the backlog. Correct or drop the dependency"
                    ),
                    None,
                );
            }
            if let Some(cycle) = cycles.get(&record.key).filter(|cycle| told.insert(*cycle)) {
                find(Bucket::Cycles, format!("{cycle}. Drop one of these dependencies"), None);
            }
        }
        findings.sort_by_key(|finding| finding.bucket);
        findings
    }

    fn fault_in_flight(
        &self,
        record: &Record,
        current: Current<'_>,
        task: &Task,
        now: Timestamp,
    ) -> Option<(Bucket, String, Option<Change>)> {
        let claim = |field| task.last_claim().and_then(|claim| claim.field(field));
        // A run of Nightjar's has a lease instead.
        let is_a_run = record
            .last_run
            .as_ref()
            .is_some_and(|last| Some(last.attempt.branch.as_str()) == claim("branch"));
        if !current.path.stage.is_in_flight() || is_a_run {
            return None;
        }
        let place = current.place.map(|place| format!(" {place}")).unwrap_or_default();
        let change = |to, verb| Change {
            from: current.path.clone(),
            place: current.place.cloned(),
            to: TaskPath::new(to, &record.key),
            task: task.clone(),
            verb,
        };
        if task.says_it_is_done() {
            let detail = format!(
                "its log says that it is done, but it is in {}/{place}",
                current.path.stage.folder()
            );
            return Some((
                Bucket::AdvancedButNotMoved,
                detail,
                Some(change(TaskStage::Done, Verb::Settle)),
            ));
        }
        let owner = claim("claimer").unwrap_or("someone");
        let budget = self.timeout_of(task);
        let claimed = task.claimed_at()?;
        if self.is_stale(task, now) {
            let detail = format!(
                "{owner} has had it{place} since {}, longer than its {budget}. Rescue it, or fail it",
                claimed.format("%b %-d %Y %H:%M UTC")
            );
            return Some((
                Bucket::TimedOut,
                detail,
                task.timeout()
                    .map(|_| change(TaskStage::Failed, Verb::TimeOut { budget, claimed })),
            ));
        }
        let detail =
            format!("the branch {} of {owner} is gone. Rescue it, or fail it", claim("branch")?);
        (current.place == Some(&Place::Shared { is_orphaned: true })).then_some((
            Bucket::OrphanedSharedInFlight,
            detail,
            None,
        ))
    }

    /// For each open task that depends on itself by some way, such a way: `a → b → a`.
    pub(super) fn cycles(&self) -> HashMap<&TicketKey, String> {
        let mut graph = DiGraph::<&TicketKey, ()>::new();
        let open: Vec<_> = self
            .records
            .values()
            .filter_map(|record| Some((&record.key, open_task(record)?.1)))
            .map(|(key, task)| (key, self.dependencies_of(key, task)))
            .filter(|(_, dependencies)| !dependencies.is_empty())
            .collect();
        let nodes: HashMap<_, _> =
            open.iter().map(|(key, _)| (*key, graph.add_node(key))).collect();
        for (key, dependencies) in &open {
            let needed = dependencies.iter().filter_map(|slug| nodes.get(&self.get(slug)?.key));
            for other in needed {
                graph.add_edge(nodes[key], *other, ());
            }
        }
        let mut cycles = HashMap::new();
        for knot in kosaraju_scc(&graph)
            .into_iter()
            .filter(|knot| knot.len() > 1 || graph.contains_edge(knot[0], knot[0]))
        {
            let members = HashSet::<_>::from_iter(&knot);
            let mut way = Vec::new();
            let mut seen = HashSet::new();
            let mut next = knot.iter().min().copied();
            while let Some(node) = next.filter(|node| seen.insert(*node)) {
                way.push(node);
                next = graph.neighbors(node).filter(|other| members.contains(other)).min();
            }
            let names = way
                .iter()
                .skip_while(|node| Some(**node) != next)
                .chain(&next)
                .map(|node| graph[*node].as_str());
            let cycle = clip(&names.collect::<Vec<_>>().join(" → "), 300);
            cycles.extend(knot.iter().map(|node| (graph[*node], cycle.clone())));
        }
        cycles
    }
}

/// A task that is only proposed on a branch is nobody's trouble yet.
fn open_task(record: &Record) -> Option<(Current<'_>, &Task)> {
    let current = record.current().filter(|it| {
        it.path.stage.is_in_flight() || (it.path.stage == TaskStage::Todo && it.place.is_none())
    })?;
    Some((current, current.task?))
}
