//! Reading files and differences out of commits, with no checkout.

use nightjar_model::branch::CommitId;
use serde::Serialize;
use ts_rs::TS;

use crate::{GitError, ManagedClone, plumbing::lost};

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

impl ManagedClone {
    /// `folder` ends in a slash, or is `.`.
    pub async fn files_below(
        &self,
        commit: &CommitId,
        folder: &str,
    ) -> Result<Vec<TreeFile>, GitError> {
        let Some(name) = folder.strip_suffix('/') else {
            return self.list_files("", &["-r", commit.as_str()]).await;
        };
        // By the folder's own id, which many commits share.
        let names = [commit.as_str(), &format!("{}:{name}", commit.as_str())];
        match &self.plumbing().facts(&names).await?[..] {
            [None, _] => Err(lost(commit.as_str())),
            [_, Some(tree)] if tree.kind == "tree" => {
                self.list_files(folder, &["-r", &tree.id]).await
            }
            _ => Ok(Vec::new()),
        }
    }

    /// The files in each of `folders` itself. Their names end in a slash.
    pub async fn files_in(
        &self,
        commit: &CommitId,
        folders: &[&str],
    ) -> Result<Vec<TreeFile>, GitError> {
        self.list_files("", &[&[commit.as_str(), "--"], folders].concat()).await
    }

    /// Each path gets `prefix`.
    async fn list_files(&self, prefix: &str, args: &[&str]) -> Result<Vec<TreeFile>, GitError> {
        let listing =
            self.plumbing().lasting("ls-tree", &[&["-z", "--long"], args].concat()).await?;
        let listing = String::from_utf8_lossy(&listing);
        let read = |record: &str| {
            let (facts, path) = record.split_once('\t')?;
            let [mode, "blob", blob, size] = facts.split_whitespace().collect::<Vec<_>>()[..]
            else {
                return None;
            };
            Some(TreeFile {
                path: format!("{prefix}{path}"),
                is_symlink: mode == "120000",
                size: size.parse().ok()?,
                blob: blob.to_owned(),
            })
        };
        Ok(listing.split('\0').filter_map(read).collect())
    }

    /// The contents of `files`, in order.
    pub async fn contents(&self, files: &[&TreeFile]) -> Result<Vec<Vec<u8>>, GitError> {
        self.plumbing().contents(&Vec::from_iter(files.iter().map(|file| &file.blob))).await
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
        if self.is_close_behind(base, tip).await? {
            return Ok(base.clone());
        }
        let fork = self.plumbing().lasting("merge-base", &[base.as_str(), tip.as_str()]).await?;
        Ok(CommitId::new(String::from_utf8_lossy(&fork).trim_end()))
    }

    /// What `tip` changes since it left `base`.
    pub async fn changes(
        &self,
        base: &CommitId,
        tip: &CommitId,
    ) -> Result<Vec<ChangedFile>, GitError> {
        let fork = self.fork(base, tip).await?;
        let listing = self.differences(&fork, tip).await?;
        let listing = String::from_utf8_lossy(&listing);
        let mut fields = listing.split('\0').peekable();
        // Each of these is followed by its path.
        while fields.next_if(|it| it.starts_with(':')).is_some() {
            fields.next();
        }
        let read = |record: &str| {
            let [added, removed, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(ChangedFile {
                path: path.to_owned(),
                lines: added.parse().ok().zip(removed.parse().ok()),
            })
        };
        Ok(fields.filter_map(read).collect())
    }
}
