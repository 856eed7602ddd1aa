//! Building a commit in an index. Nothing is written to a working tree, so no symbolic link in
//! the repository can lead a write astray.

use nightjar_files::AtPath;
use nightjar_model::branch::CommitId;
use tempfile::TempDir;

use crate::{
    Delta, Entry, Git, GitError, ManagedClone, Signing,
    deltas::{RAW, deltas_in},
};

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

    /// Each file, with its entry unless it has conflicts.
    pub async fn files_below(
        &self,
        folder: &str,
    ) -> Result<Vec<(String, Option<Entry>)>, GitError> {
        let listing = self.git.call("ls-files", ["-z", "--stage", "--", folder]).text().await?;
        let read = |record: &str| {
            let (facts, path) = record.split_once('\t')?;
            let [mode, id, stage] = facts.split(' ').collect::<Vec<_>>()[..] else { return None };
            Some((
                path.to_owned(),
                (stage == "0").then(|| Entry { mode: mode.into(), id: id.into() }),
            ))
        };
        Ok(listing.split_terminator('\0').filter_map(read).collect())
    }

    pub async fn has_conflicts(&self) -> Result<bool, GitError> {
        Ok(!self.git.call("ls-files", ["--unmerged"]).bytes().await?.is_empty())
    }

    /// Gives each path its text, or with `None` removes it.
    pub async fn edit(&self, files: &[(&str, Option<&str>)]) -> Result<(), GitError> {
        self.edit_where_other(files, &[]).await
    }

    /// The same, with no start of git for what `known` shows to be so already.
    pub async fn edit_where_other(
        &self,
        files: &[(&str, Option<&str>)],
        known: &[(String, Option<Entry>)],
    ) -> Result<(), GitError> {
        let mut entries = String::new();
        for (path, blob) in self.clone.write_texts(files).await? {
            let entry = blob.map(|id| Entry { mode: "100644".into(), id });
            if entry.is_none() || known.iter().all(|it| (&*it.0, &it.1) != (path, &entry)) {
                entries += &match entry {
                    Some(Entry { mode, id }) => format!("{mode} {id}\t{path}\0"),
                    // A removal names an object too, though any will do.
                    None => format!("0 {}\t{path}\0", self.clone.plumbing().empty_tree().await?),
                };
            }
        }
        if entries.is_empty() {
            return Ok(());
        }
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
        let args = RAW.into_iter().chain(["--cached", commit.as_str(), "--"]);
        Ok(deltas_in(&self.git.call("diff-index", args).bytes().await?))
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
