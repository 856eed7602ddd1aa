//! Reading tokens as early as the keychain allows, so that it may lock before the night begins.

use std::{mem, time::Duration};

use nightjar_model::{Timestamp, alert::AlertKind, backoff::Backoff};
use nightjar_services::keychain::KeychainError;
use nightjar_store::{Store, StoreError};

use super::{tasks::BackgroundTasks, tick::Tick};
use crate::context::Context;

const RETRY: Backoff = Backoff::new(Duration::from_secs(2), Duration::from_secs(32));
/// At login the keychain is often only a little late, so each delay is used this many times.
const TRIES_AT_EACH_DELAY: u32 = 30;

pub(super) struct TokenReader {
    state: Reading,
    /// The store counts up whenever a token is stored or removed.
    generation: i64,
}

enum Reading {
    Owed,
    /// With the trouble, if any, that the last try met.
    UnderWay(Option<KeychainTrouble>),
    Failed(KeychainTrouble),
    Done,
}

#[derive(Clone)]
pub(super) struct KeychainTrouble {
    pub cause: KeychainError,
    pub retry_at: Timestamp,
    tries: u32,
}

impl KeychainTrouble {
    pub(super) fn has_lasted(&self) -> bool {
        self.tries >= TRIES_AT_EACH_DELAY
    }
}

impl TokenReader {
    pub(super) fn new(store: &Store) -> Result<Self, StoreError> {
        Ok(Self { state: Reading::Owed, generation: store.tokens_generation()? })
    }

    pub(super) fn are_read(&self) -> bool {
        matches!(self.state, Reading::Done)
    }

    pub(super) fn trouble(&self) -> Option<&KeychainTrouble> {
        match &self.state {
            Reading::UnderWay(trouble) => trouble.as_ref(),
            Reading::Failed(trouble) => Some(trouble),
            Reading::Owed | Reading::Done => None,
        }
    }

    /// Has the tokens read again if they or the settings have changed. Returns whether so.
    pub(super) fn forget_if_changed(
        &mut self,
        context: &Context,
        has_reloaded: bool,
    ) -> Result<bool, StoreError> {
        let generation = context.store.tokens_generation()?;
        let has_changed =
            mem::replace(&mut self.generation, generation) != generation || has_reloaded;
        if has_changed {
            context.credentials.invalidate();
            self.state = Reading::Owed;
        }
        Ok(has_changed)
    }

    pub(super) fn read_if_due(&mut self, tick: &Tick, tasks: &mut BackgroundTasks) {
        let trouble = match &self.state {
            Reading::Owed => None,
            Reading::Failed(trouble) if trouble.retry_at <= tick.now => Some(trouble.clone()),
            _ => return,
        };
        self.state = Reading::UnderWay(trouble);
        tasks.read_tokens(&tick.config);
    }

    /// Takes the result of a reading. Returns whether the keychain answers again after trouble.
    pub(super) fn were_read(
        &mut self,
        tick: &Tick,
        cause: Option<KeychainError>,
    ) -> Result<bool, StoreError> {
        // Otherwise the settings or the tokens have changed since, and another reading follows.
        let Reading::UnderWay(before) = &self.state else { return Ok(false) };
        let before = before.clone();
        let Some(cause) = cause else {
            self.state = Reading::Done;
            if before.is_some() {
                tracing::info!("The keychain answers again");
            }
            return Ok(before.is_some());
        };
        if before.as_ref().is_none_or(|before| before.cause != cause) {
            tracing::warn!("Tokens cannot be read: {cause}");
            if cause == KeychainError::Locked {
                let advice =
                    "Nightjar cannot read its tokens. Unlock it, and work goes on by itself.";
                tick.context.post(&AlertKind::Keychain.saying("The keychain is locked", advice))?;
            }
        }
        let tries = before.map_or(0, |before| before.tries + 1);
        let retry_at = tick.now + RETRY.delay(tries / TRIES_AT_EACH_DELAY + 1);
        self.state = Reading::Failed(KeychainTrouble { cause, tries, retry_at });
        Ok(false)
    }
}
