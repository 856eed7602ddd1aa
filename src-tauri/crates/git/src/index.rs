//! Building a commit in an index. Nothing is written to a working tree, so no symbolic link in
//! the repository can lead a write astray.

use futures_util::future::try_join_all;
use nightjar_files::AtPath;
use nightjar_model::branch::CommitId;
use tempfile::TempDir;

use crate::{Delta, Entry, Git, GitError, ManagedClone, Signing};

pub struct Index<'a> {
    clone: &'a ManagedClone,
    pub(crate) git: Git,
    _scratch: Option<TempDir>,
}

impl<'a> Index<'a> {
    /// An index of its own that starts out as `commit`.
    pub async fn of_commit(clone: &'a ManagedClone, commit: &CommitId) -> Result<Self, GitError> {
        let scratch = tempfile::tempdir_in(clone.path()).at(clone.path())?;
        let git = clone.git.with("GIT_INDEX_FILE", scratch.path().join("index"));
        git.call("read-tree", [commit.as_str()]).run().await?;
        Ok(Self { clone, git, _scratch: Some(scratch) })
    }

    pub(crate) fn of_worktree(clone: &'a ManagedClone, git: Git) -> Self {
        Self { clone, git, _scratch: None }
    }

    pub async fn paths_below(&self, folder: &str) -> Result<Vec<String>, GitError> {
        let listing = self.git.call("ls-files", ["-z", "--", folder]).text().await?;
        Ok(listing.split_terminator('\0').map(str::to_owned).collect())
    }

    pub async fn has_conflicts(&self) -> Result<bool, GitError> {
        Ok(!self.git.call("ls-files", ["--unmerged"]).bytes().await?.is_empty())
    }

    /// Gives each path its text, or with `None` removes it.
    pub async fn edit(&self, files: &[(&str, Option<&str>)]) -> Result<(), GitError> {
        let entries = try_join_all(files.iter().map(async |(path, text)| {
            let (mode, store, text) = match text {
                Some(text) => ("100644", Some("-w"), *text),
                // A removal names an object too, though any will do.
                None => ("0", None, ""),
            };
            let args = ["--no-filters", "--stdin"].into_iter().chain(store);
            let id = self.git.call("hash-object", args).input(text.as_bytes()).text().await?;
            Ok::<_, GitError>(format!("{mode} {id}\t{path}\0"))
        }));
        let entries = entries.await?.concat();
        self.git.call("update-index", ["-z", "--index-info"]).input(entries.as_bytes()).run().await
    }

    /// Gives each file the old side of its delta.
    pub async fn revert(&self, deltas: &[&Delta]) -> Result<(), GitError> {
        let line = |Delta { path, old, new }: &Delta| match (old, new) {
            (Some(Entry { mode, id }), _) => format!("{mode} {id}\t{path}\0"),
            (None, Some(Entry { id, .. })) => format!("0 {id}\t{path}\0"),
            (None, None) => String::new(),
        };
        let entries: String = deltas.iter().map(|delta| line(delta)).collect();
        self.git.call("update-index", ["-z", "--index-info"]).input(entries.as_bytes()).run().await
    }

    /// What is staged, against `commit`.
    pub async fn deltas(&self, commit: &CommitId) -> Result<Vec<Delta>, GitError> {
        self.git.deltas("diff-index", ["--cached", commit.as_str()]).await
    }

    pub async fn differs_from(&self, commit: &CommitId) -> Result<bool, GitError> {
        let same = self
            .git
            .call("diff-index", ["--cached", "--quiet", commit.as_str(), "--"])
            .answer()
            .await?;
        Ok(same.is_none())
    }

    /// Commits the index without running hooks. It moves no branch.
    pub async fn commit(
        &self,
        parents: &[&CommitId],
        message: &str,
        signing: Signing,
    ) -> Result<CommitId, GitError> {
        let tree = self.git.call("write-tree", [""; 0]).text().await?;
        self.clone.commit_tree(&tree, parents, message, signing).await
    }
}
