//! A cache of the replies that a conditional request can confirm.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use url::Url;

use super::reply::Reply;

const MAX_BYTES: usize = 4 << 20;

/// Replies by address. That is key enough: a server confirms only what it would send to that token
/// again.
#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<Url, Reply>>);

impl Cache {
    pub(super) fn get(&self, url: &Url) -> Option<Reply> {
        self.replies().get(url).cloned()
    }

    /// Keeps a reply that has an `ETag`. The largest make room, since the small ones are asked for
    /// at every poll.
    pub(super) fn put(&self, url: &Url, reply: &Reply) {
        let size = |reply: &Reply| reply.body.len() + 4096;
        if reply.status.is_success() && reply.header("etag").is_some() {
            let mut replies = self.replies();
            replies.insert(url.clone(), reply.clone());
            while replies.values().map(size).sum::<usize>() > MAX_BYTES
                && let Some(largest) =
                    replies.iter().max_by_key(|(_, it)| size(it)).map(|(url, _)| url.clone())
            {
                replies.remove(&largest);
            }
        }
    }

    fn replies(&self) -> MutexGuard<'_, HashMap<Url, Reply>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
