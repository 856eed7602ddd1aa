//! The owner's token, and the one-use codes that a browser trades for it.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use subtle::ConstantTimeEq;
use uuid::Uuid;

/// A code passes through a browser's argument list, so it does not last.
const CODE_LIFE: Duration = Duration::from_mins(2);

pub(crate) struct Owner {
    token: String,
    codes: Mutex<Vec<(String, Instant)>>,
}

impl Owner {
    pub(crate) fn new() -> Self {
        Self { token: secret(), codes: Mutex::default() }
    }

    pub(crate) fn token(&self) -> &str {
        &self.token
    }

    pub(crate) fn accepts(&self, token: &[u8]) -> bool {
        self.token.as_bytes().ct_eq(token).into()
    }

    pub(crate) fn new_code(&self) -> String {
        let code = secret();
        let mut codes = self.codes.lock().unwrap_or_else(PoisonError::into_inner);
        codes.retain(|(_, made)| made.elapsed() < CODE_LIFE);
        codes.push((code.clone(), Instant::now()));
        code
    }

    pub(crate) fn redeem(&self, code: &str) -> Option<&str> {
        let mut codes = self.codes.lock().unwrap_or_else(PoisonError::into_inner);
        let place =
            codes.iter().position(|(own, _)| own.as_bytes().ct_eq(code.as_bytes()).into())?;
        (codes.swap_remove(place).1.elapsed() < CODE_LIFE).then_some(&self.token)
    }
}

fn secret() -> String {
    Uuid::new_v4().simple().to_string()
}
