//! The last look at a run's commits before they leave the machine.

use std::collections::HashSet;

use nightjar_model::{
    config::Megabytes,
    run::Run,
    secrets::{Found, is_env_file},
    text::clip,
};

use super::{OpenRepo, worktrees};
use crate::error::RepoError;

/// Files, folders and commits. A vendored `node_modules` has more.
const MAX_OBJECTS: usize = 20_000;

#[derive(Debug, thiserror::Error)]
pub(crate) enum PushBlocker {
    #[error(
        "the change is larger than {0}. Have git ignore what is generated, or raise worker.max_diff_mb"
    )]
    TooLarge(Megabytes),
    #[error("the change has more than {MAX_OBJECTS} files. Have git ignore what is generated")]
    TooManyFiles,
    #[error("the change adds {0}, which may hold secrets")]
    PrivateFile(String),
    #[error("the change holds a secret ({0})")]
    Secret(String),
}

/// Why the run's commits must not be pushed, if they must not.
pub(crate) async fn blocker(repo: &OpenRepo, run: &Run) -> Result<Option<PushBlocker>, RepoError> {
    let unpushed = repo.clone.unpushed(&run.branch, &run.claim.commit);
    let limit = repo.config.worker.max_diff_mb;
    let (objects, added) = tokio::try_join!(unpushed.objects(), unpushed.added_files())?;
    if objects.bytes > limit.bytes() {
        return Ok(Some(PushBlocker::TooLarge(limit)));
    }
    if objects.count > MAX_OBJECTS {
        return Ok(Some(PushBlocker::TooManyFiles));
    }
    let is_private = |path: &&String| is_env_file(path) || repo.settings.copy.contains(path);
    if let Some(file) = added.iter().find(is_private) {
        return Ok(Some(PushBlocker::PrivateFile(clip(file, 200))));
    }
    worktrees::note_secrets(repo).await;
    let Some(content) = unpushed.content(&objects, limit.bytes()).await? else {
        return Ok(Some(PushBlocker::TooLarge(limit)));
    };
    let secrets = repo.context.credentials.secrets().clone();
    let mut seen = HashSet::new();
    for Found { name, value, place } in secrets.found_in(&content) {
        // What the repository has already, in either form, is no secret from it.
        let as_written = str::from_utf8(&content[place]).ok().filter(|it| !it.contains('\n'));
        if seen.insert(value)
            && !repo.clone.holds_text(&run.claim.commit, value).await?
            && !repo.clone.holds_text(&run.claim.commit, as_written.unwrap_or(value)).await?
        {
            return Ok(Some(PushBlocker::Secret(name.to_string())));
        }
    }
    Ok(None)
}
