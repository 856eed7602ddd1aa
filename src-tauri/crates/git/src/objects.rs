//! Reading files and differences out of commits, with no checkout.

use nightjar_model::branch::CommitId;
use serde::Serialize;
use ts_rs::TS;

use crate::{Git, GitError, ManagedClone};

#[derive(Debug, Clone)]
pub struct TreeFile {
    pub path: String,
    pub is_symlink: bool,
    pub size: u64,
    /// Git's digest of its content.
    pub blob: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct ChangedFile {
    pub path: String,
    /// Lines added and removed. `None` for a binary file.
    pub lines: Option<(u64, u64)>,
}

impl Git {
    /// By their ids and sizes.
    pub(crate) async fn blobs(
        &self,
        wanted: impl Iterator<Item = (&str, u64)>,
    ) -> Result<Vec<Vec<u8>>, GitError> {
        let wanted: Vec<_> = wanted.collect();
        let ids: String = wanted.iter().map(|(id, _)| format!("{id}\n")).collect();
        let batch =
            self.call("cat-file", ["--batch", "--buffer"]).input(ids.as_bytes()).bytes().await?;
        let mut rest = batch.as_slice();
        let mut next = |id: &str, size: u64| {
            let (content, after) = rest
                .strip_prefix(format!("{id} blob {size}\n").as_bytes())?
                .split_at_checked(size as usize)?;
            rest = after.strip_prefix(b"\n")?;
            Some(content.to_vec())
        };
        let missing = |id| GitError::Other {
            subcommand: "cat-file",
            said: format!("the clone has lost the file {id}"),
        };
        wanted.iter().map(|(id, size)| next(id, *size).ok_or_else(|| missing(id))).collect()
    }
}

impl ManagedClone {
    pub async fn files_below(
        &self,
        commit: &CommitId,
        folder: &str,
    ) -> Result<Vec<TreeFile>, GitError> {
        self.list_files(&["-r", commit.as_str(), "--", folder]).await
    }

    /// The files in each of `folders` itself. Their names end in a slash.
    pub async fn files_in(
        &self,
        commit: &CommitId,
        folders: &[&str],
    ) -> Result<Vec<TreeFile>, GitError> {
        self.list_files(&[&[commit.as_str(), "--"], folders].concat()).await
    }

    async fn list_files(&self, args: &[&str]) -> Result<Vec<TreeFile>, GitError> {
        let listing = self.git.call("ls-tree", ["-z", "--long"].iter().chain(args)).text().await?;
        let read = |record: &str| {
            let (facts, path) = record.split_once('\t')?;
            let [mode, "blob", blob, size] = facts.split_whitespace().collect::<Vec<_>>()[..]
            else {
                return None;
            };
            Some(TreeFile {
                path: path.to_owned(),
                is_symlink: mode == "120000",
                size: size.parse().ok()?,
                blob: blob.to_owned(),
            })
        };
        Ok(listing.split('\0').filter_map(read).collect())
    }

    /// The contents of `files`, in order, with one call to git.
    pub async fn contents(&self, files: &[&TreeFile]) -> Result<Vec<Vec<u8>>, GitError> {
        self.git.blobs(files.iter().map(|file| (file.blob.as_str(), file.size))).await
    }

    pub async fn patch(
        &self,
        base: &CommitId,
        tip: &CommitId,
        path: &str,
    ) -> Result<String, GitError> {
        let fork = self.fork(base, tip).await?;
        let path = format!(":(literal){path}");
        self.git
            .call("diff-tree", ["-r", "--patch", fork.as_str(), tip.as_str(), "--", &path])
            .text()
            .await
    }

    /// The commit at which `tip` left `base`, or last took it in.
    pub async fn fork(&self, base: &CommitId, tip: &CommitId) -> Result<CommitId, GitError> {
        self.git.call("merge-base", [base.as_str(), tip.as_str()]).text().await.map(CommitId::new)
    }

    /// What `tip` changes since it left `base`.
    pub async fn changes(
        &self,
        base: &CommitId,
        tip: &CommitId,
    ) -> Result<Vec<ChangedFile>, GitError> {
        let fork = self.fork(base, tip).await?;
        let listing = self
            .git
            .call("diff-tree", ["-r", "-z", "--numstat", fork.as_str(), tip.as_str()])
            .text()
            .await?;
        let read = |record: &str| {
            let [added, removed, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(ChangedFile {
                path: path.to_owned(),
                lines: added.parse().ok().zip(removed.parse().ok()),
            })
        };
        Ok(listing.split('\0').filter_map(read).collect())
    }
}
