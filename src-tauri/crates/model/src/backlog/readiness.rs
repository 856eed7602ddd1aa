//! Which tasks may be taken.

use std::collections::HashMap;

use super::{Backlog, Copy, Place, Record, Task, TaskPath, TaskStage};
use crate::{
    Timestamp,
    branch::BranchName,
    ids::{RepoName, TicketKey},
    queue::{Queue, WaitReason, Waiting},
    retry::{self, Case, LastRun},
    stack::OpenBlockers,
    ticket::Ticket,
};

impl Backlog {
    /// The tasks of `todo/`, ranked or waiting, and what needs a person.
    pub fn queue(&self, repo: &RepoName, now: Timestamp) -> Queue {
        let mut queue = Queue::default();
        let mut ready = Vec::new();
        let cycles = self.cycles();
        for record in self.records.values().filter(|record| record.is_offered()) {
            match self.takeable(record, &cycles, now) {
                Ok(task) => ready.push((
                    &record.key,
                    task,
                    record.file.as_ref().and_then(|it| it.committed_at).unwrap_or_default(),
                )),
                Err(reason) => {
                    let is_blocked = matches!(
                        reason,
                        WaitReason::DependencyOpen(_) | WaitReason::DependencyUnmerged(_)
                    );
                    let blockers =
                        if is_blocked { self.blockers_of(record).tickets } else { Vec::new() };
                    let title = record.base_task().map(|task| task.title(&record.key));
                    let run = record.last_run.as_ref().and_then(LastRun::run);
                    queue.waiting.push(Waiting {
                        blockers,
                        ..Waiting::new(repo, &record.key, title, run, reason)
                    })
                }
            }
        }
        let ranked = self.rank(ready.into_iter());
        for (place, it) in ranked.iter().enumerate() {
            let record = self.get(it.key.as_str());
            queue.ready.push(Ticket {
                priority: it.priority,
                reason: Some(it.reason(ranked.get(place + 1))),
                resumes: record
                    .and_then(|it| it.last_run.as_ref())
                    .is_some_and(LastRun::is_deferred),
                stacks_on: record.and_then(|it| Some(it.stack.as_ref()?.blocker.key.clone())),
                is_named: record.is_some_and(|it| it.is_named),
                ..Ticket::new(repo, it.key, it.task.title(it.key))
            });
        }
        queue
    }

    fn takeable<'a>(
        &self,
        record: &'a Record,
        cycles: &HashMap<&TicketKey, String>,
        now: Timestamp,
    ) -> Result<&'a Task, WaitReason> {
        if let Some(file) = record.file.as_ref().filter(|file| file.path.is_loose()) {
            return Err(WaitReason::Loose(file.path.to_string()));
        }
        let task = self.untouched(record, now)?;
        if let Some(mark) = task.mark() {
            return Err(WaitReason::Marked(mark.to_string()));
        }
        if let Some(twin) = record.twins.first() {
            return Err(WaitReason::Duplicate(twin.to_string()));
        }
        if !record.is_named && record.stack.is_none() {
            cycles
                .get(&record.key)
                .map_or(Ok(()), |cycle| Err(WaitReason::Cycle(cycle.clone())))?;
            self.dependencies_of(&record.key, task)
                .iter()
                .try_for_each(|slug| self.dependency_is_met(slug, now))?;
        }
        Ok(task)
    }

    /// The dependencies of a task that are not done and merged yet.
    pub fn blockers_of(&self, record: &Record) -> OpenBlockers {
        let slugs = record.base_task().map(|task| self.dependencies_of(&record.key, task));
        let unless_done = |slug: String| match self.get(&slug) {
            Some(other) => (!other.is_on_base_in(&TaskStage::Done)).then(|| other.key.clone()),
            None => Some(TicketKey::new(slug)),
        };
        let all = Vec::from_iter(slugs.into_iter().flatten().map(unless_done));
        OpenBlockers {
            has_closed: all.contains(&None),
            tickets: all.into_iter().flatten().collect(),
        }
    }

    /// Those of its front matter, and the tasks that a line such as "Depends on first-task" names.
    /// In such a line, a word that is no task's slug is taken for prose.
    pub(super) fn dependencies_of(&self, key: &TicketKey, task: &Task) -> Vec<String> {
        let slug = |name: &String| {
            let slug = name.rsplit('/').next()?.trim_start_matches('#');
            Some(&self.get(slug)?.key).filter(|other| *other != key).map(ToString::to_string)
        };
        let mut all = task.dependencies().to_vec();
        all.extend(task.written_dependencies().iter().filter_map(slug));
        all
    }

    pub(super) fn dependency_is_met(&self, slug: &str, now: Timestamp) -> Result<(), WaitReason> {
        let reason = match self.get(slug) {
            None => WaitReason::DependencyUnknown,
            Some(record) if record.is_on_base_in(&TaskStage::Done) => return Ok(()),
            Some(record) => {
                match (self.untouched(record, now), record.current().map(|it| &it.path.stage)) {
                    (Err(WaitReason::Unmerged(_)), _) | (_, Some(TaskStage::Done)) => {
                        WaitReason::DependencyUnmerged
                    }
                    (Err(reason), _) if reason.is_retry_rule() => WaitReason::DependencyFailed,
                    _ if record.is_on_base_in(&TaskStage::Failed) => WaitReason::DependencyFailed,
                    _ => WaitReason::DependencyOpen,
                }
            }
        };
        Err(reason(slug.to_owned()))
    }

    /// The task, unless a run or a person has already dealt with it as it stands.
    fn untouched<'a>(&self, record: &'a Record, now: Timestamp) -> Result<&'a Task, WaitReason> {
        let file = record.file.as_ref().ok_or(WaitReason::NotPushed)?;
        let task = file.task.as_ref().ok_or(WaitReason::Withdrawn)?.as_ref();
        let task = task.map_err(|cause| WaitReason::Unreadable {
            path: file.path.to_string(),
            cause: cause.to_string(),
        })?;
        if let Some(last) = &record.last_run {
            let case =
                Case { revision: &task.revision(), comments: None, is_named: record.is_named };
            retry::obstacle(last, case).map_or(Ok(()), Err)?;
        }
        let (path, latest, place) = match record.newer_copy(|copy| !record.overrules(copy)) {
            Some(copy) => (&copy.path, &copy.task, Some(&copy.place)),
            None if file.path.stage != TaskStage::Todo => (&file.path, task, None),
            None => return file.committed_at.map(|_| task).ok_or(WaitReason::NotCommitted),
        };
        // Asking for it by name rescues it.
        let is_lost =
            self.is_stale(latest, now) || place == Some(&Place::Shared { is_orphaned: true });
        if record.is_named && path.stage.is_in_flight() && is_lost {
            return Ok(task);
        }
        Err(obstacle(path, latest, place))
    }
}

impl Record {
    /// The stage in flight that somebody else has it in.
    pub fn stuck_in(&self) -> Option<&TaskStage> {
        let path = self
            .newer_copy(|copy| !self.overrules(copy))
            .map(|copy| &copy.path)
            .or(self.file.as_ref().map(|file| &file.path))?;
        Some(&path.stage).filter(|stage| stage.is_in_flight())
    }

    fn is_offered(&self) -> bool {
        match &self.file {
            Some(file) => {
                file.path.stage == TaskStage::Todo
                    || (self.is_named && file.path.stage.is_in_flight())
            }
            None => self.copies.iter().all(|copy| copy.place == Place::Checkout),
        }
    }

    /// The record of an attempt knows more than any branch: Retry may have been pressed.
    pub(super) fn overrules(&self, copy: &Copy) -> bool {
        let Place::Branch(branch) = &copy.place else { return false };
        // A finished task is also on each branch that is stacked on its own.
        let claimed = copy.task.last_claim().and_then(|claim| claim.field("branch"));
        let claimed =
            claimed.filter(|_| copy.path.stage == TaskStage::Done).map(BranchName::existing);
        let is_another_tasks = |own: &BranchName| own.names(&self.key) && !branch.names(&self.key);
        let branch = claimed.as_ref().filter(|own| is_another_tasks(own)).unwrap_or(branch);
        let is_past = |last: &LastRun| match copy.path.stage {
            TaskStage::Failed => true,
            // Its machine got as far as that, and only the outcome is missing.
            TaskStage::Done if last.is_abandoned() && last.attempt.branch == *branch => false,
            TaskStage::Done if last.attempt.number > 1 && branch.names(&self.key) => true,
            _ => last.attempt.branch == *branch,
        };
        self.last_run.as_ref().is_some_and(|last| last.is_unfinished() && is_past(last))
            || (self.is_named && copy.path.stage == TaskStage::Failed)
            || self.declined.contains(branch)
    }
}

fn obstacle(path: &TaskPath, task: &Task, place: Option<&Place>) -> WaitReason {
    let claim = |field| task.last_claim().and_then(|claim| claim.field(field));
    let branch = match place {
        Some(Place::Branch(branch)) => branch.clone(),
        _ => BranchName::existing(claim("branch").unwrap_or("an unknown branch")),
    };
    match path.stage {
        TaskStage::Failed => WaitReason::FailedElsewhere(branch),
        TaskStage::Done => WaitReason::Unmerged(
            task.pull_request().map_or_else(|| format!("branch {branch}"), str::to_owned),
        ),
        _ => WaitReason::Claimed {
            branch,
            claimer: claim("claimer").unwrap_or("someone").to_owned(),
        },
    }
}
