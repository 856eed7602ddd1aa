//! The hosts that a repository's base branch needs, and what each run was refused.

use nightjar_model::{
    ids::{RepoName, Revision, RunId},
    network::HostPattern,
};
use rusqlite::params;
use serde_json::json;

use crate::{
    Store, StoreError,
    columns::{self, Text, text},
};

/// For each list of one run. More would tell a person nothing new.
const MAX_REFUSALS: i64 = 50;

/// What set-up and the checks contacted on the untouched base.
pub struct BaseHosts {
    /// Of the lock files and the commands, which decide the hosts.
    pub digest: Revision,
    pub hosts: Vec<HostPattern>,
}

impl Store {
    pub fn base_hosts(&self, repo: &RepoName) -> Result<Option<BaseHosts>, StoreError> {
        let found = self.all("SELECT * FROM base_hosts WHERE repo = ?", [Text(repo)], |row| {
            Ok(BaseHosts { digest: text(row, "digest")?, hosts: columns::json(row, "hosts")? })
        });
        Ok(found?.pop())
    }

    pub fn set_base_hosts(&self, repo: &RepoName, base: &BaseHosts) -> Result<(), StoreError> {
        let values = params![Text(repo), Text(&base.digest), json!(base.hosts)];
        self.execute("REPLACE INTO base_hosts VALUES (?, ?, ?)", values)
    }

    pub fn forget_base_hosts(&self, repo: &RepoName) -> Result<(), StoreError> {
        self.execute("DELETE FROM base_hosts WHERE repo = ?", [Text(repo)])
    }

    /// Returns whether it is news.
    pub fn add_blocked_host(&self, run: RunId, host: &HostPattern) -> Result<bool, StoreError> {
        self.add_refusal(run, "blocked_hosts", &host.to_string())
    }

    pub fn add_denied_tool(&self, run: RunId, call: &str) -> Result<(), StoreError> {
        self.add_refusal(run, "denied_tools", call).map(drop)
    }

    /// A session's are its root's too, because that is the run that a person looks at.
    fn add_refusal(&self, run: RunId, list: &str, entry: &str) -> Result<bool, StoreError> {
        let sql = format!(
            "UPDATE runs SET {list} = json_insert({list}, '$[#]', ?2)
             WHERE id IN (?1, (SELECT root_id FROM runs WHERE id = ?1))
               AND json_array_length({list}) < ?3 AND ?2 NOT IN (SELECT value FROM json_each({list}))"
        );
        self.with(|db| Ok(db.execute(&sql, params![run.0, entry, MAX_REFUSALS])? > 0))
    }
}
