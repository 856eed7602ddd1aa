//! Trying merges, finding their conflicts, and finding what is left of those.

use std::collections::BTreeSet;

use nightjar_files::replace_file;
use nightjar_model::branch::CommitId;

use crate::{GitError, ManagedClone, Signing, Worktree, plumbing::lost};

pub enum Merged {
    Cleanly(CommitId),
    /// In these files.
    Conflicts(Vec<String>),
}

impl ManagedClone {
    /// `None` if git cannot tell, as before 2.38.
    pub async fn conflicts(&self, one: &CommitId, other: &CommitId) -> Option<bool> {
        let merge = self
            .git
            .call("merge-tree", ["--write-tree", one.as_str(), other.as_str()])
            .output()
            .await
            .ok()?;
        // It prints a tree whether or not that has conflicts.
        (!merge.stdout.is_empty()).then_some(!merge.status.success())
    }

    /// Makes a commit that merges the two, and is on no branch. A conflict in a file that
    /// `is_harmless` stays in it.
    pub async fn try_merge(
        &self,
        one: &CommitId,
        other: &CommitId,
        is_harmless: impl Fn(&str) -> bool,
    ) -> Result<Merged, GitError> {
        let args =
            ["--write-tree", "--name-only", "--no-messages", "-z", one.as_str(), other.as_str()];
        let merge = self.git.call("merge-tree", args).output().await?;
        let printed = String::from_utf8_lossy(&merge.stdout);
        let mut parts = printed.split_terminator('\0');
        let tree = parts.next().ok_or(GitError::CannotTryMerges)?;
        let conflicts = Vec::from_iter(parts.filter(|path| !is_harmless(path)).map(String::from));
        if !conflicts.is_empty() {
            return Ok(Merged::Conflicts(conflicts));
        }
        let commit = self.commit_tree(tree, &[one, other], "Try together", Signing::Never).await?;
        Ok(Merged::Cleanly(commit))
    }

    /// A commit with the files of `theirs`, whose only parent is `merge_base`. To merge it is to merge
    /// `theirs` with `merge_base` as what both sides have in common.
    pub async fn stand_in(
        &self,
        theirs: &CommitId,
        merge_base: &CommitId,
    ) -> Result<CommitId, GitError> {
        let files = format!("{}^{{tree}}", theirs.as_str());
        self.commit_tree(&files, &[merge_base], "Stand in", Signing::Never).await
    }

    /// The name that a commit's files have together.
    pub async fn tree_of(&self, commit: &CommitId) -> Result<CommitId, GitError> {
        let tree = self.plumbing().id_of(&format!("{}^{{tree}}", commit.as_str())).await?;
        tree.map(CommitId::new).ok_or_else(|| lost(commit.as_str()))
    }

    /// A file that has conflict markers in `merged`, and in none of its `sides`.
    pub async fn unresolved_file(
        &self,
        merged: &CommitId,
        sides: &[&CommitId],
    ) -> Result<Option<String>, GitError> {
        let mut files = self.files_with_markers(merged).await?;
        for side in sides.iter().take(if files.is_empty() { 0 } else { sides.len() }) {
            files = &files - &self.files_with_markers(side).await?;
        }
        Ok(files.pop_first())
    }

    async fn files_with_markers(&self, commit: &CommitId) -> Result<BTreeSet<String>, GitError> {
        let found = self
            .git
            .call("grep", ["-lzIE", "^(<{7}|>{7}) ", commit.as_str()])
            .answer()
            .await?
            .unwrap_or_default();
        Ok(found.split('\0').filter_map(|name| Some(name.split_once(':')?.1.to_owned())).collect())
    }
}

impl Worktree {
    /// Like `start_merge`. With a `merge_base`, that counts as what both sides have in common: after
    /// a squash, git would take what they share for two changes to the same lines.
    pub async fn start_merge_from(
        &self,
        theirs: &CommitId,
        merge_base: Option<&CommitId>,
    ) -> Result<(), GitError> {
        let Some(merge_base) = merge_base else { return self.start_merge(theirs).await };
        self.start_merge(&self.clone.stand_in(theirs, merge_base).await?).await?;
        if self.is_merging() {
            // The commit that ends the merge gets the real parent.
            replace_file(&self.paths.record.join("MERGE_HEAD"), &format!("{}\n", theirs.as_str()))?;
        }
        Ok(())
    }

    pub fn is_merging(&self) -> bool {
        self.paths.record.join("MERGE_HEAD").exists()
    }
}
