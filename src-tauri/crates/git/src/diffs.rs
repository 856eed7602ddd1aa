//! The whole diff of a change, for a person to read.

use std::collections::HashSet;

use nightjar_model::{
    branch::CommitId,
    diff::{FileChangeKind, FileDiff, FileMode},
};

use crate::{GitError, Index, ManagedClone};

/// A larger file counts as binary, so that one long line cannot fill the memory.
const LARGEST_TEXT_FILE: &str = "8m";

impl ManagedClone {
    /// The files that differ between `old` and `new`, with no hunks yet.
    pub async fn changed_files(
        &self,
        old: &CommitId,
        new: &CommitId,
    ) -> Result<Vec<FileDiff>, GitError> {
        let listing = self.diff_tree(&["-z", "--raw", "--numstat"], old, new, &[]).await?;
        let mut fields = listing.split('\0').peekable();
        let mut files = Vec::new();
        while let Some(facts) = fields.next_if(|field| field.starts_with(':')) {
            let facts = Vec::from_iter(facts[1..].split(' '));
            let change = match facts.last().and_then(|status| status.chars().next()) {
                Some('A') => FileChangeKind::Added,
                Some('D') => FileChangeKind::Deleted,
                Some('R') => FileChangeKind::Renamed,
                _ => FileChangeKind::Modified,
            };
            let old_path = fields.next_if(|_| change == FileChangeKind::Renamed).map(Into::into);
            let [old_mode, new_mode] =
                [0, 1].map(|side| facts.get(side).copied().and_then(mode_of));
            let mode = new_mode.or(old_mode).unwrap_or(FileMode::Plain);
            files.push(FileDiff {
                path: fields.next().unwrap_or_default().into(),
                old_path,
                change,
                mode,
                old_mode: old_mode.filter(|old| *old != mode),
                lines: None,
                is_generated: false,
                hunks: Vec::new(),
                findings: Vec::new(),
            });
        }
        for file in &mut files {
            let mut counts =
                fields.next().unwrap_or_default().split('\t').map(|it| it.parse().ok());
            file.lines = counts.next().flatten().zip(counts.next().flatten());
            // The two names of a renamed file follow its counts.
            if file.old_path.is_some() {
                fields.nth(1);
            }
        }
        Ok(files)
    }

    /// The patch from `old` to `new`, of every file but those that are `left_out`.
    pub async fn whole_patch(
        &self,
        old: &CommitId,
        new: &CommitId,
        left_out: &[&str],
    ) -> Result<String, GitError> {
        self.diff_tree(&["--patch"], old, new, left_out).await
    }

    async fn diff_tree(
        &self,
        format: &[&str],
        old: &CommitId,
        new: &CommitId,
        left_out: &[&str],
    ) -> Result<String, GitError> {
        let sides = ["-r", "--find-renames", old.as_str(), new.as_str(), "--"];
        let args = format.iter().chain(&sides).map(ToString::to_string);
        let args = args.chain(left_out.iter().map(|path| format!(":(exclude,literal){path}")));
        let git = self.git.clone().setting("core.bigFileThreshold", LARGEST_TEXT_FILE);
        Ok(String::from_utf8_lossy(&git.call("diff-tree", args).bytes().await?).into())
    }

    /// Those of `paths` that the `.gitattributes` of `commit` call generated, as the forges read it.
    pub async fn marked_as_generated(
        &self,
        commit: &CommitId,
        paths: &[&str],
    ) -> Result<HashSet<String>, GitError> {
        let index = Index::of_commit(self, commit).await?;
        let input = String::from_iter(paths.iter().map(|path| format!("{path}\0")));
        let args = ["--cached", "--stdin", "-z", "linguist-generated", "gitlab-generated"];
        let listing = index.git.call("check-attr", args).input(input.as_bytes()).text().await?;
        let fields = Vec::from_iter(listing.split('\0'));
        let marked =
            fields.as_chunks().0.iter().filter(|[_, _, value]| matches!(*value, "set" | "true"));
        Ok(marked.map(|[path, ..]| (*path).to_owned()).collect())
    }
}

/// `None` for the side of a change on which the file does not exist.
fn mode_of(octal: &str) -> Option<FileMode> {
    match octal {
        "000000" => None,
        "100755" => Some(FileMode::Executable),
        "120000" => Some(FileMode::Link),
        "160000" => Some(FileMode::Submodule),
        _ => Some(FileMode::Plain),
    }
}
