//! Pairings with relays.

use nightjar_model::ids::{RepoName, Revision};
use rusqlite::params;
use url::Url;

use crate::{
    Store, StoreError,
    columns::{Text, text},
};

impl Store {
    pub fn webhook_seed(&self) -> Result<String, StoreError> {
        self.one("SELECT hook_seed FROM worker", [], |row| row.get(0))
    }

    /// The hook's address, and a digest of its secret.
    pub fn pairing(&self, repo: &RepoName) -> Result<Option<(Url, Revision)>, StoreError> {
        let found = self.all("SELECT * FROM pairings WHERE repo = ?", [Text(repo)], |row| {
            Ok((text(row, "hook")?, text(row, "digest")?))
        });
        Ok(found?.pop())
    }

    pub fn set_pairing(
        &self,
        repo: &RepoName,
        pairing: Option<&(Url, Revision)>,
    ) -> Result<(), StoreError> {
        match pairing {
            Some((hook, digest)) => self.execute(
                "REPLACE INTO pairings VALUES (?, ?, ?)",
                params![Text(repo), Text(hook), Text(digest)],
            ),
            None => self.execute("DELETE FROM pairings WHERE repo = ?", [Text(repo)]),
        }
    }
}
