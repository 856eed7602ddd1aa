//! The notes that an agent makes of its progress.

use std::{convert::Infallible, time::Duration};

use nightjar_agents::PROGRESS_FILE;
use nightjar_files::read_within;
use nightjar_model::{
    run::Run,
    text::{clip, one_line, without_bom},
};

use crate::{
    backlog,
    error::RepoError,
    repo::{OpenRepo, worktrees},
    transcript::Transcript,
};

const MAX_NOTES: usize = 100;
const MAX_BYTES: u64 = 256 * 1024;
const LOOK_INTERVAL: Duration = Duration::from_secs(2);

pub(super) async fn follow(repo: &OpenRepo, run: &Run) -> Infallible {
    loop {
        tokio::time::sleep(LOOK_INTERVAL).await;
        collect(repo, run, false).await;
    }
}

/// Stores those that are new. Until `is_over`, a line that has no end may be half written.
pub(super) async fn collect(repo: &OpenRepo, run: &Run, is_over: bool) {
    let context = &repo.context;
    let scratch = worktrees::paths(repo, &run.branch).scratch();
    let bytes = read_within(&scratch, PROGRESS_FILE.as_ref(), MAX_BYTES).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines =
        without_bom(&text).split_inclusive('\n').filter(|line| is_over || line.ends_with('\n'));
    let notes: Vec<_> = lines
        .map(|line| clip(&one_line(&context.credentials.mask(line)), 1000))
        .filter(|it| !it.is_empty())
        .take(MAX_NOTES)
        .collect();
    let keep = async {
        let known = context.store.notes(run.id)?;
        let new: Vec<_> =
            notes.iter().filter(|note| known.iter().all(|(_, it)| it != *note)).collect();
        for note in &new {
            context.store.add_note(run.id, note, context.clock.now())?;
            Transcript::open(context, run.id).note(format!("Progress: {note}"));
        }
        if run.is_backlog_task() && !new.is_empty() {
            backlog::log_notes(repo, run, true).await?;
        }
        Ok::<_, RepoError>(())
    };
    if !notes.is_empty()
        && let Err(error) = keep.await
    {
        tracing::warn!("A note of run {} was not kept: {error}", run.id);
    }
}
