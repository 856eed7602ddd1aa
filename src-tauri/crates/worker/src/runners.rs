//! What the worker remembers of its runners. A new worker tries each again.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use nightjar_model::{
    Timestamp,
    backoff::Backoff,
    ids::{RepoName, Revision, TicketKey},
    queue::WaitReason,
    runner::RunnerError,
};
use nightjar_runners::Sessions;

/// Each try of a ticket may cost money.
const RETRY: Backoff = Backoff::new(Duration::from_mins(10), Duration::from_mins(320));

#[derive(Default)]
pub(crate) struct Runners {
    pub sessions: Sessions,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    trials: BTreeMap<RepoName, Trial>,
    setbacks: BTreeMap<(RepoName, TicketKey), Setback>,
}

/// A trial launch that has passed.
#[derive(Clone)]
pub(crate) struct Trial {
    /// Of the runner's settings and its image.
    pub digest: Revision,
    /// The agents' programs that the image does not have.
    pub lacking: Vec<String>,
}

/// The errors that a ticket's runs have met, one after another.
struct Setback {
    last: RunnerError,
    in_a_row: u32,
    retry_at: Timestamp,
}

impl Runners {
    pub(crate) fn trial(&self, repo: &RepoName) -> Option<Trial> {
        self.memory().trials.get(repo).cloned()
    }

    pub(crate) fn note_trial(&self, repo: &RepoName, trial: Trial) {
        self.memory().trials.insert(repo.clone(), trial);
    }

    pub(crate) fn forget_trial(&self, repo: &RepoName) {
        self.memory().trials.remove(repo);
    }

    /// After an `error` the runner has to pass a trial again. The ticket waits too, unless this is the
    /// first time that it has lost a container. Returns whether it waits.
    pub(crate) fn note_end_of_run(
        &self,
        repo: &RepoName,
        key: &TicketKey,
        error: Option<RunnerError>,
        now: Timestamp,
    ) -> bool {
        let mut memory = self.memory();
        let ticket = (repo.clone(), key.clone());
        let before = memory.setbacks.remove(&ticket).map_or(0, |it| it.in_a_row);
        let Some(last) = error else { return false };
        memory.trials.remove(repo);
        let in_a_row = before + 1;
        let waits = in_a_row > 1 || matches!(last, RunnerError::OutOfMemory(_));
        let retry_at = if waits { now + RETRY.delay(in_a_row) } else { now };
        memory.setbacks.insert(ticket, Setback { last, in_a_row, retry_at });
        waits
    }

    pub(crate) fn wait(
        &self,
        repo: &RepoName,
        key: &TicketKey,
        now: Timestamp,
    ) -> Option<WaitReason> {
        let memory = self.memory();
        let setback = memory.setbacks.get(&(repo.clone(), key.clone()))?;
        (now < setback.retry_at).then(|| WaitReason::AfterRunnerError(setback.last.clone()))
    }

    /// When the next ticket's wait is over.
    pub(crate) fn next_try(&self, now: Timestamp) -> Option<Timestamp> {
        self.memory().setbacks.values().map(|it| it.retry_at).filter(|at| now < *at).min()
    }

    pub(crate) fn forget_all(&self) {
        *self.memory() = Memory::default();
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;
    use nightjar_model::config::Megabytes;

    use super::*;

    #[test]
    fn a_ticket_is_tried_again_at_once_only_after_its_first_lost_container() {
        let (runners, now) = (Runners::default(), Timestamp::UNIX_EPOCH);
        let repo = RepoName::try_from("app".to_owned()).unwrap();
        let minutes_of_wait = |key: &str, error| {
            let key = TicketKey::new(key);
            runners.note_end_of_run(&repo, &key, error, now);
            (0..).find(|it| runners.wait(&repo, &key, now + TimeDelta::minutes(*it)).is_none())
        };
        let lost = || Some(RunnerError::Removed("evicted".into()));
        let waits = [lost(), lost(), lost(), None, lost()].map(|it| minutes_of_wait("a", it));
        assert_eq!(waits, [0, 20, 40, 0, 0].map(Some));
        assert_eq!(minutes_of_wait("b", Some(RunnerError::OutOfMemory(Megabytes(64)))), Some(10));
    }
}
