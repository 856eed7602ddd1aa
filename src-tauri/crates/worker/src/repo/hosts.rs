//! The hosts that a repository's commands may reach from the sandbox.

use nightjar_exec::{Environment, PackageFiles};
use nightjar_model::{
    config::Repo,
    network::{AllowReason, AllowedHost, Endpoint},
};
use nightjar_store::{Store, StoreError};

/// Those that the user's own settings name.
pub(crate) fn configured(repo: &Repo, user: &Environment) -> Vec<AllowedHost> {
    let named = repo.allow_hosts.iter().map(|host| AllowReason::Setting.allowing(host.clone()));
    let forge = repo.addresses().filter_map(|url| Endpoint::of(&url));
    let registries = PackageFiles::read(user).hosts().into_iter();
    named
        .chain(forge.map(|host| AllowReason::Forge.allowing(host)))
        .chain(registries.map(|host| AllowReason::PackageManager.allowing(host)))
        .collect()
}

/// Those that its set-up and checks have contacted on the untouched base.
pub(crate) fn recorded(store: &Store, repo: &Repo) -> Result<Vec<AllowedHost>, StoreError> {
    let hosts = store.base_hosts(&repo.name)?.into_iter().flat_map(|base| base.hosts);
    Ok(hosts.map(|host| AllowReason::Base.allowing(host)).collect())
}
