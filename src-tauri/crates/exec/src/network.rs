//! What the commands of one workspace may reach, and what they have asked for.

use std::{
    collections::BTreeSet,
    mem,
    sync::{Mutex, MutexGuard, PoisonError},
};

use nightjar_model::network::{AllowList, AllowedHost, HostPattern};
use tokio::sync::Notify;

/// Far more than any build contacts. A command that asks for more is not remembered further.
const MAX_RECORDED: usize = 200;

#[derive(Default)]
pub struct Network {
    state: Mutex<State>,
    has_blocked: Notify,
}

#[derive(Default)]
struct State {
    list: AllowList,
    reached: BTreeSet<HostPattern>,
    blocked: BTreeSet<HostPattern>,
    had_outage: bool,
}

impl Network {
    pub fn new(list: AllowList) -> Self {
        Self { state: Mutex::new(State { list, ..State::default() }), ..Self::default() }
    }

    /// For the commands that start from now on.
    pub fn allow(&self, hosts: impl IntoIterator<Item = AllowedHost>) {
        self.state().list.hosts.extend(hosts);
    }

    /// The hosts that were reached only because the list allows every public one.
    pub fn unlisted_reached(&self) -> Vec<HostPattern> {
        self.state().reached.iter().cloned().collect()
    }

    /// Whether a host that is allowed could not be reached.
    pub fn had_outage(&self) -> bool {
        self.state().had_outage
    }

    /// The hosts that were refused since this was last asked.
    pub fn take_blocked(&self) -> Vec<HostPattern> {
        mem::take(&mut self.state().blocked).into_iter().collect()
    }

    /// Ends when `take_blocked` may have something to give.
    pub async fn has_blocked(&self) {
        self.has_blocked.notified().await;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The list for one command, which may reach its own `hosts` too.
    pub(crate) fn list_with(&self, hosts: &[AllowedHost]) -> AllowList {
        let mut list = self.state().list.clone();
        list.hosts.extend_from_slice(hosts);
        list
    }

    pub(crate) fn note_unlisted_reached(&self, host: HostPattern) {
        record(&mut self.state().reached, host);
    }

    pub(crate) fn note_outage(&self) {
        self.state().had_outage = true;
    }

    pub(crate) fn note_blocked(&self, host: HostPattern) {
        record(&mut self.state().blocked, host);
        self.has_blocked.notify_one();
    }
}

fn record(hosts: &mut BTreeSet<HostPattern>, host: HostPattern) {
    if hosts.len() < MAX_RECORDED {
        hosts.insert(host);
    }
}
