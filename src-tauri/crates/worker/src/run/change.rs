//! Reading a change out of git, and making commits that mix its files with the base's.

use std::collections::{HashMap, HashSet};

use nightjar_git::{Delta, Entry, GitError, Index, Signing};
use nightjar_model::{
    backlog::is_bookkeeping,
    branch::CommitId,
    change::{Change, Content, FileChange, Replacement, Scripts},
    run::Run,
    text::without_bom,
};

use crate::repo::OpenRepo;

const MAX_FILE_BYTES: u64 = 1024 * 1024;
/// Past this, the other files go by their names alone.
const MAX_TOTAL_BYTES: usize = 64 * 1024 * 1024;
const BATCH: usize = 50;

/// What `tip` changes in `base`, less Nightjar's own entries in a backlog.
pub(super) struct CommittedChange<'a> {
    pub change: Change,
    repo: &'a OpenRepo,
    base: &'a CommitId,
    tip: &'a CommitId,
    deltas: Vec<Delta>,
}

impl<'a> CommittedChange<'a> {
    pub(super) async fn read(
        repo: &'a OpenRepo,
        run: &Run,
        base: &'a CommitId,
        tip: &'a CommitId,
    ) -> Result<Self, GitError> {
        let (mut deltas, sizes, scripts) = tokio::try_join!(
            repo.clone.deltas(base, tip),
            repo.clone.changes(base, tip),
            scripts(repo, base)
        )?;
        deltas.retain(|delta| !is_bookkeeping(&delta.path, &run.task_key));
        let sizes: HashMap<_, _> = sizes.into_iter().map(|file| (file.path, file.lines)).collect();
        let mut files = Vec::new();
        let mut bytes_read = 0;
        for batch in deltas.chunks(BATCH) {
            let entries: Vec<_> =
                batch.iter().flat_map(|it| it.old.iter().chain(&it.new)).collect();
            let limit = if bytes_read < MAX_TOTAL_BYTES { MAX_FILE_BYTES } else { 0 };
            let contents = repo.clone.read_entries(&entries, limit).await?;
            bytes_read += contents.iter().flatten().map(Vec::len).sum::<usize>();
            let mut contents = contents.into_iter();
            let mut side = |entry: &Option<Entry>| match entry {
                Some(_) => content_of(contents.next().flatten()),
                None => Content::Absent,
            };
            files.extend(batch.iter().map(|Delta { path, old, new }| FileChange {
                path: path.clone(),
                old: side(old),
                new: side(new),
                // A file that has moved is not listed under either of its names.
                lines: sizes.get(path).copied().unwrap_or(Some((0, 0))),
            }));
        }
        Ok(Self { change: Change::new(files, &scripts), repo, base, tip, deltas })
    }

    /// A commit of the work's files with these replaced. It is on no branch.
    pub(super) async fn mixed(
        &self,
        replacements: &[(&str, Replacement)],
    ) -> Result<CommitId, GitError> {
        let mut of_base = HashSet::new();
        let mut texts = Vec::new();
        for (path, replacement) in replacements {
            match replacement {
                Replacement::Base => drop(of_base.insert(*path)),
                Replacement::Text(text) => texts.push((*path, Some(text.as_str()))),
            }
        }
        let index = Index::of_commit(&self.repo.clone, self.tip).await?;
        index
            .revert(&Vec::from_iter(self.deltas.iter().filter(|it| of_base.contains(&*it.path))))
            .await?;
        index.edit(&texts).await?;
        // Were the work its parent, it could be taken for more work.
        index.commit(&[self.base], "Files for one run of the checks", Signing::Never).await
    }
}

fn content_of(bytes: Option<Vec<u8>>) -> Content {
    match bytes.filter(|it| !it.contains(&0)) {
        Some(bytes) => Content::Text(without_bom(&String::from_utf8_lossy(&bytes)).to_owned()),
        None => Content::Unread,
    }
}

/// The scripts that the checks run on `base`.
async fn scripts(repo: &OpenRepo, base: &CommitId) -> Result<Scripts, GitError> {
    let mut scripts = Scripts::of(&repo.settings.verify);
    loop {
        let paths = scripts.take_unread();
        if paths.is_empty() {
            return Ok(scripts);
        }
        let names: Vec<_> = paths.iter().map(|path| format!("{}:{path}", base.as_str())).collect();
        for (path, content) in
            paths.iter().zip(repo.clone.log().files(&names, MAX_FILE_BYTES).await?)
        {
            if let Content::Text(text) = content_of(content) {
                scripts.follow(path, &text);
            }
        }
    }
}
