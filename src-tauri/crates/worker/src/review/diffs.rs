//! The diff of a result, whole or since an earlier look.

use nightjar_git::Merged;
use nightjar_model::{
    backlog::is_bookkeeping,
    branch::CommitId,
    diff::{FileDiff, hunks_of_each_file, looks_generated},
    run::Run,
};

use crate::{
    error::{RepoError, ReviewRefusal},
    repo::OpenRepo,
};

/// A file that changes more lines is listed without them.
const MAX_LINES_OF_FILE: u64 = 50_000;
const MAX_LINES: u64 = 200_000;

/// Every file that differs between `old` and `new`, with its hunks and with `run`'s findings.
/// The generated ones come last.
pub(crate) async fn files(
    repo: &OpenRepo,
    run: &Run,
    old: &CommitId,
    new: &CommitId,
) -> Result<Vec<FileDiff>, RepoError> {
    let clone = &repo.clone;
    let mut files = clone.changed_files(old, new).await?;
    let size = |file: &FileDiff| file.lines.map_or(0, |(added, removed)| added + removed);
    let is_shown = |file: &FileDiff| size(file) <= MAX_LINES_OF_FILE;
    if files.iter().filter(|it| is_shown(it)).map(size).sum::<u64>() > MAX_LINES {
        return Err(ReviewRefusal::TooLarge(MAX_LINES).into());
    }
    let left_out = files.iter().filter(|it| !is_shown(it));
    let left_out = left_out.flat_map(|it| it.old_path.iter().chain([&it.path]));
    let patch = clone.whole_patch(old, new, &Vec::from_iter(left_out.map(String::as_str))).await?;
    let hunks = hunks_of_each_file(&repo.context.credentials.mask(&patch));
    for (file, hunks) in files.iter_mut().filter(|it| is_shown(it)).zip(hunks) {
        file.hunks = hunks;
    }

    // As the base has them, so that a change cannot fold itself away.
    let attributes = run.claim.base.as_ref().unwrap_or(old);
    let paths = Vec::from_iter(files.iter().map(|it| it.path.as_str()));
    let marked = clone.marked_as_generated(attributes, &paths).await?;
    for file in &mut files {
        file.is_generated = marked.contains(&file.path)
            || looks_generated(&file.path)
            || is_bookkeeping(&file.path, &run.task_key);
        file.pin(&run.findings);
    }
    files.sort_by_key(|file| file.is_generated);
    Ok(files)
}

/// What `seen` would be on top of `base`. A diff from that leaves out what the base has gained since.
pub(crate) async fn on_todays_base(
    repo: &OpenRepo,
    seen: &CommitId,
    base: &CommitId,
) -> Result<CommitId, RepoError> {
    Ok(match repo.clone.try_merge(seen, base, |_| true).await? {
        Merged::Cleanly(commit) => commit,
        Merged::Conflicts(_) => seen.clone(),
    })
}
