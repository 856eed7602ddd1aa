//! What differs between two trees, file by file, with the ids that can put either side back.

use std::sync::Arc;

use nightjar_model::branch::CommitId;

use crate::{GitError, ManagedClone};

/// The flags for a listing that `deltas_in` reads.
pub(crate) const RAW: [&str; 5] = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames"];

/// A file as a tree or an index has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub mode: String,
    pub id: String,
}

impl Entry {
    /// It is neither a link nor a submodule.
    pub fn is_file(&self) -> bool {
        self.mode.starts_with("100")
    }

    pub fn is_executable(&self) -> bool {
        self.mode == "100755"
    }
}

/// A side is `None` where the file does not exist.
#[derive(Debug, Clone)]
pub struct Delta {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

pub(crate) fn deltas_in(listing: &[u8]) -> Vec<Delta> {
    let fields: Vec<_> = listing.split(|byte| *byte == 0).collect();
    let read = |[facts, path]: &[&[u8]; 2]| {
        let facts: Vec<_> =
            str::from_utf8(facts).ok()?.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, _] = facts[..] else { return None };
        let entry = |mode: &str, id: &str| {
            (mode != "000000").then(|| Entry { mode: mode.into(), id: id.into() })
        };
        // A name that is not UTF-8 could not be given back to git, so that file is left as it is.
        let path = str::from_utf8(path).ok()?.to_owned();
        Some(Delta { path, old: entry(old_mode, old_id), new: entry(new_mode, new_id) })
    };
    let pairs = fields.as_chunks().0.iter();
    pairs.take_while(|[facts, _]| facts.starts_with(b":")).filter_map(read).collect()
}

impl ManagedClone {
    pub async fn deltas(&self, old: &CommitId, new: &CommitId) -> Result<Vec<Delta>, GitError> {
        Ok(deltas_in(&self.differences(old, new).await?))
    }

    /// Each file's two sides, and after all of those each one's counts of lines.
    pub(crate) async fn differences(
        &self,
        old: &CommitId,
        new: &CommitId,
    ) -> Result<Arc<[u8]>, GitError> {
        let args = [&RAW[..], &["--numstat", old.as_str(), new.as_str(), "--"]].concat();
        self.plumbing().lasting("diff-tree", &args).await
    }

    /// The content of each entry, unless it is no plain file or is larger than `limit`.
    pub async fn read_entries(
        &self,
        entries: &[&Entry],
        limit: u64,
    ) -> Result<Vec<Option<Vec<u8>>>, GitError> {
        let ids: Vec<_> =
            entries.iter().filter(|it| it.is_file()).map(|it| it.id.clone()).collect();
        let mut contents = self.log().files(&ids, limit).await?.into_iter();
        Ok(entries
            .iter()
            .map(|it| it.is_file().then(|| contents.next()).flatten().flatten())
            .collect())
    }

    /// Stores `content` as it is, and returns its id.
    pub async fn write_blob(&self, content: &[u8]) -> Result<String, GitError> {
        self.plumbing().write_blob(content, self.path()).await
    }
}
