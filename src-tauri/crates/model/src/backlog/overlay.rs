//! A backlog as its base has it, overlaid with what has happened to its tasks elsewhere.
//! The base is the default branch for the worker, and the working tree for a person.

use std::{collections::BTreeMap, fmt};

use super::{Conventions, Roadmap, Task, TaskError, TaskPath, TaskStage, Timeout, path::folded};
use crate::{Timestamp, branch::BranchName, ids::TicketKey, retry::LastRun, stack::StackedOn};

#[derive(Debug, Clone)]
pub struct Backlog {
    pub conventions: Conventions,
    pub roadmap: Roadmap,
    /// By folded slug.
    pub records: BTreeMap<String, Record>,
}

/// All that is known of one slug.
#[derive(Debug, Clone)]
pub struct Record {
    pub key: TicketKey,
    pub file: Option<File>,
    /// The base's other files of that slug.
    pub twins: Vec<TaskPath>,
    pub copies: Vec<Copy>,
    pub last_run: Option<LastRun>,
    /// The branches of its pull requests that were closed unmerged.
    pub declined: Vec<BranchName>,
    /// Whether a person has asked for it by name.
    pub is_named: bool,
    /// The pull request that it can start from, which has the work of all that it waits for.
    pub stack: Option<StackedOn>,
}

#[derive(Debug, Clone)]
pub struct File {
    pub path: TaskPath,
    /// `None` for one that has ended, and was not read.
    pub task: Option<Result<Task, TaskError>>,
    /// Known for `todo/` alone, and `None` there if it is not committed.
    pub committed_at: Option<Timestamp>,
}

#[derive(Debug, Clone)]
pub struct Copy {
    pub place: Place,
    pub path: TaskPath,
    pub task: Task,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    Branch(BranchName),
    /// The shared folder. A claim is orphaned if its branch is nowhere to be found.
    Shared {
        is_orphaned: bool,
    },
    /// A person's working tree.
    Checkout,
}

/// Where a task stands now.
#[derive(Clone, Copy)]
pub struct Current<'a> {
    pub path: &'a TaskPath,
    pub task: Option<&'a Task>,
    /// `None` is the base.
    pub place: Option<&'a Place>,
}

impl Backlog {
    pub fn new(conventions: Conventions, roadmap: Roadmap) -> Self {
        Self { conventions, roadmap, records: BTreeMap::new() }
    }

    /// Of two files with one slug, that in `todo/` is the one to report on.
    pub fn add_file(&mut self, file: File) {
        if self.conventions.knows(&file.path.stage) {
            let record = self.record_for(&file.path.key);
            let is_better = |own: &File| {
                file.path.stage == TaskStage::Todo && own.path.stage != TaskStage::Todo
            };
            if record.file.as_ref().is_none_or(is_better) {
                record.key = file.path.key.clone();
                record.twins.extend(record.file.replace(file).map(|it| it.path));
            } else {
                record.twins.push(file.path);
            }
        }
    }

    pub fn add_copy(&mut self, copy: Copy) {
        if self.conventions.knows(&copy.path.stage) {
            self.record_for(&copy.path.key).copies.push(copy);
        }
    }

    pub fn get(&self, slug: &str) -> Option<&Record> {
        self.records.get(&folded(slug))
    }

    pub fn get_mut(&mut self, slug: &str) -> Option<&mut Record> {
        self.records.get_mut(&folded(slug))
    }

    pub(super) fn timeout_of(&self, task: &Task) -> Timeout {
        task.timeout().unwrap_or(self.conventions.timeout)
    }

    /// Whether the time since its last move or rescue is more than its time-out.
    pub(super) fn is_stale(&self, task: &Task, now: Timestamp) -> bool {
        task.claimed_at().is_some_and(|at| now - at > self.timeout_of(task).length())
    }

    fn record_for(&mut self, key: &TicketKey) -> &mut Record {
        let new = || Record {
            key: key.clone(),
            file: None,
            twins: Vec::new(),
            copies: Vec::new(),
            last_run: None,
            declined: Vec::new(),
            is_named: false,
            stack: None,
        };
        self.records.entry(folded(key.as_str())).or_insert_with(new)
    }
}

impl Record {
    pub fn base_task(&self) -> Option<&Task> {
        self.file.as_ref()?.task.as_ref()?.as_ref().ok()
    }

    pub fn is_on_base_in(&self, stage: &TaskStage) -> bool {
        self.file.iter().map(|file| &file.path).chain(&self.twins).any(|path| path.stage == *stage)
    }

    pub fn current(&self) -> Option<Current<'_>> {
        let on_base = self.file.as_ref().map(|file| Current {
            path: &file.path,
            task: self.base_task(),
            place: None,
        });
        self.newer_copy(|_| true)
            .map(|copy| Current {
                path: &copy.path,
                task: Some(&copy.task),
                place: Some(&copy.place),
            })
            .or(on_base)
    }

    /// Of the copies that `counts`, the one that is furthest ahead of the base.
    pub(super) fn newer_copy(&self, counts: impl Fn(&Copy) -> bool) -> Option<&Copy> {
        let newer = self.copies.iter().filter(|copy| self.is_news(copy) && counts(copy));
        // Times are in whole seconds, so they do not settle everything.
        let is_live = |claim: &Copy| {
            let has_gone_on = |other: &Copy| {
                matches!(other.place, Place::Branch(_))
                    && !other.path.stage.is_in_flight()
                    && other.path.stage != TaskStage::Todo
                    && claim.task.entries().all(|entry| other.task.has_entry(entry))
            };
            matches!(claim.place, Place::Shared { .. }) && !self.copies.iter().any(has_gone_on)
        };
        newer.max_by_key(|copy| {
            (
                is_live(copy),
                copy.task.entries().next_back().map(|entry| entry.at),
                !copy.path.stage.is_in_flight(),
                !matches!(copy.place, Place::Branch(_)) && copy.path.stage.is_in_flight(),
            )
        })
    }

    /// What a person has done on the base always wins.
    fn is_news(&self, copy: &Copy) -> bool {
        let (Some(file), stage) = (&self.file, &copy.path.stage) else { return true };
        let Some(base) = self.base_task() else { return false };
        match (&file.path.stage, &copy.place) {
            (TaskStage::Todo, Place::Shared { .. }) => true,
            (_, Place::Checkout) => false,
            (TaskStage::Todo, _) => match stage {
                TaskStage::Inbox | TaskStage::Todo => false,
                // That branch was merged, and the task has since been moved back.
                _ if copy.task.last_claim().is_some_and(|claim| base.has_entry(claim)) => false,
                TaskStage::Failed => copy.task.says_the_same_as(base),
                _ => true,
            },
            (TaskStage::InFlight(_), _) => {
                base.entries().all(|entry| copy.task.has_entry(entry))
                    && (*stage != file.path.stage || copy.task != *base)
            }
            _ => false,
        }
    }

    /// The base's text, with what the copies have logged.
    pub fn task_with_whole_log(&self) -> Option<Task> {
        let mut task = self.base_task().or(self.current()?.task)?.clone();
        let mut copies: Vec<_> = self.copies.iter().collect();
        copies.sort_by_key(|copy| copy.task.entries().next_back().map(|entry| entry.at));
        copies.into_iter().for_each(|copy| task.keep_log_of(&copy.task));
        Some(task)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Branch(branch) => write!(f, "on {branch}"),
            Self::Shared { .. } => f.write_str("in the shared folder"),
            Self::Checkout => f.write_str("in your checkout"),
        }
    }
}
