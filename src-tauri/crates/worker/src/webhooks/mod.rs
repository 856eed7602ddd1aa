//! Webhooks, which let the worker hear of a change at once. They only say where to look, so none
//! that is lost, repeated or false does harm.

mod link;
mod pairing;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use nightjar_model::{
    hint::Hint,
    ids::{RepoName, Revision},
};
use nightjar_store::{Store, StoreError};
use tokio::sync::Notify;

use crate::{context::Context, pulls::PullHints};
pub(crate) use link::stay_connected;
pub use pairing::PairError;
pub(crate) use pairing::check;

/// Beyond these, the list of what has changed is relied on.
const MAX_HINTED_PULLS: usize = 20;

#[derive(Clone)]
pub struct Webhooks(Arc<Context>);

/// What has been heard, and not yet looked at.
#[derive(Default)]
pub(crate) struct Hints {
    pub of_pulls: BTreeMap<RepoName, PullHints>,
    pub of_tickets: bool,
}

impl Webhooks {
    pub fn new(context: Arc<Context>) -> Self {
        Self(context)
    }

    /// What a forge signs with when it delivers straight to `hooks.listen`.
    pub fn secret(&self) -> Result<String, StoreError> {
        key_for(&self.0.store, "listener")
    }
}

/// What webhooks have said, until the scheduler looks at it.
pub(crate) struct Inbox {
    hints: Mutex<Hints>,
    wake: Arc<Notify>,
}

impl Inbox {
    /// `wake` is told of each hint.
    pub(crate) fn new(wake: Arc<Notify>) -> Self {
        Self { hints: Mutex::default(), wake }
    }

    pub(crate) fn hints(&self) -> MutexGuard<'_, Hints> {
        self.hints.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn add(&self, repo: &RepoName, hint: Hint) {
        let mut hints = self.hints();
        hints.of_tickets |= matches!(hint, Hint::Issue { .. } | Hint::Anything);
        if !matches!(hint, Hint::Issue { .. }) {
            let of_pulls = hints.of_pulls.entry(repo.clone()).or_default();
            of_pulls.of_pushes |= hint == Hint::Anything;
            if let Hint::Pull { number } = hint
                && of_pulls.pulls.len() < MAX_HINTED_PULLS
            {
                of_pulls.pulls.insert(number);
            }
        }
        self.wake.notify_one();
    }
}

/// A secret of this home's for one `purpose`. It is the same each time.
fn key_for(store: &Store, purpose: &str) -> Result<String, StoreError> {
    Ok(Revision::of(&format!("{purpose}\n{}", store.webhook_seed()?)).as_str().into())
}
