//! Who may call the tools: each agent that is running has a token, which is kept in memory alone.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use nightjar_git::Worktree;
use nightjar_model::ids::RunId;
use uuid::Uuid;

/// Where agents reach the MCP server, and the tokens that it admits.
#[derive(Default)]
pub struct ToolAccess {
    url: Mutex<Option<String>>,
    bearers: Mutex<HashMap<String, Bearer>>,
}

/// The agent that a token was given to.
pub(super) struct Bearer {
    pub run: RunId,
    pub worktree: PathBuf,
    /// The same folder, as the agent knows it.
    pub worktree_inside: PathBuf,
    pub scratch: PathBuf,
}

/// It works until it is dropped.
pub(crate) struct SessionToken<'a> {
    access: &'a ToolAccess,
    token: String,
}

impl ToolAccess {
    pub fn set_url(&self, url: String) {
        *self.url.lock().unwrap_or_else(PoisonError::into_inner) = Some(url);
    }

    /// `None` if no MCP server listens.
    pub(crate) fn url(&self) -> Option<String> {
        self.url.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn issue(&self, run: RunId, worktree: &Worktree) -> SessionToken<'_> {
        let token = Uuid::new_v4().simple().to_string();
        let bearer = Bearer {
            run,
            worktree: worktree.path().to_owned(),
            worktree_inside: worktree.path_inside().to_owned(),
            scratch: worktree.paths.scratch(),
        };
        self.bearers().insert(token.clone(), bearer);
        SessionToken { access: self, token }
    }

    /// Whether it is the token of an agent that is running.
    pub fn admits(&self, token: &str) -> bool {
        self.bearers().contains_key(token)
    }

    /// Held for a whole call, so that calls go one at a time and none outlasts its session.
    pub(super) fn bearers(&self) -> MutexGuard<'_, HashMap<String, Bearer>> {
        self.bearers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SessionToken<'_> {
    pub(crate) fn as_str(&self) -> &str {
        &self.token
    }
}

impl Drop for SessionToken<'_> {
    fn drop(&mut self) {
        self.access.bearers().remove(&self.token);
    }
}
