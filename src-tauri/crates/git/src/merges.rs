//! Finding conflicts, and what is left of them.

use std::collections::BTreeSet;

use nightjar_model::branch::CommitId;

use crate::{GitError, ManagedClone, Worktree};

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
    pub fn is_merging(&self) -> bool {
        self.paths.record.join("MERGE_HEAD").exists()
    }
}
