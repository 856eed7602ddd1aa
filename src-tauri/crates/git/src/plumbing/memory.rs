//! Answers of git's that need not be asked for twice.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

/// When it is full, all is forgotten. One ticket needs a few KiB.
const MAX_BYTES: usize = 128 * 1024;
/// A longer answer is asked for again.
pub(crate) const MAX_ANSWER_BYTES: usize = MAX_BYTES / 2;

#[derive(Default)]
pub(super) struct Memory(Mutex<Answers>);

#[derive(Default)]
struct Answers {
    /// By the question, each with the version of the refs that it holds for.
    known: HashMap<String, (String, Arc<[u8]>)>,
    bytes: usize,
}

impl Memory {
    pub(super) fn get(&self, question: &str, version: &str) -> Option<Arc<[u8]>> {
        let answers = self.answers();
        answers.known.get(question).filter(|(then, _)| then == version).map(|(_, it)| it.clone())
    }

    pub(super) fn note(&self, question: String, version: String, answer: &Arc<[u8]>) {
        let size = question.len() + answer.len();
        if size > MAX_ANSWER_BYTES {
            return;
        }
        let mut answers = self.answers();
        if answers.bytes + size > MAX_BYTES {
            *answers = Answers::default();
        }
        answers.bytes += size;
        answers.known.insert(question, (version, answer.clone()));
    }

    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
