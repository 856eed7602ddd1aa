//! Making sure that a forge's merge of a branch gives the right files.
//!
//! After the pull request below it is squashed, git no longer knows what the two have in common. The
//! forge would then report a conflict, or silently bring back a line that the upper one has removed.

use nightjar_git::{Merged, Signing};
use nightjar_model::{merge::MergeMethod, run::Run};

use crate::{error::RepoError, repo::OpenRepo, review::Fetched};

pub(super) enum Readiness {
    Mergeable,
    /// Its base has just been merged into it and pushed, which leaves its own diff as it was.
    Updated,
    /// It lacks commits of its base, and the method needs it to have all.
    Behind,
    /// In these files.
    Conflicts(Vec<String>),
}

pub(super) async fn prepare(
    repo: &OpenRepo,
    opener: &Run,
    Fetched { head, into, into_tip, diff_base }: &Fetched,
    method: MergeMethod,
) -> Result<Readiness, RepoError> {
    let (clone, tip) = (&repo.clone, &head.latest.commit);
    if method == MergeMethod::FastForward && !clone.is_ancestor(into_tip, tip).await? {
        return Ok(Readiness::Behind);
    }
    let as_forge_would = clone.try_merge(tip, into_tip, |_| false).await?;
    let is_after_squash = !clone.is_ancestor(diff_base, into_tip).await?;
    let right = match &as_forge_would {
        _ if is_after_squash => {
            clone.try_merge(tip, &clone.stand_in(into_tip, diff_base).await?, |_| false).await?
        }
        Merged::Cleanly(_) => return Ok(Readiness::Mergeable),
        Merged::Conflicts(paths) => return Ok(Readiness::Conflicts(paths.clone())),
    };
    let files = match right {
        Merged::Cleanly(commit) => clone.tree_of(&commit).await?,
        Merged::Conflicts(paths) => return Ok(Readiness::Conflicts(paths)),
    };
    // A push would start the checks again, and might dismiss an approval. A rebase replays each
    // commit, so it needs the push only to get past a conflict that the forge believes in.
    if let Merged::Cleanly(commit) = &as_forge_would
        && (matches!(method, MergeMethod::Rebase | MergeMethod::RebaseMerge)
            || clone.tree_of(commit).await? == files)
    {
        return Ok(Readiness::Mergeable);
    }

    let message = format!("Merge branch '{into}' into {}", opener.branch);
    let merged = clone
        .commit_tree(files.as_str(), &[tip, into_tip], &message, Signing::AsConfigured)
        .await?;
    let has_same_files = clone.tree_of(tip).await? == files;
    let store = &repo.context.store;
    // Noted first, so that after a crash the push is not taken for someone else's.
    store.update_head(opener.id, &head.latest, |head| head.note_base_merged(tip, &merged))?;
    clone.set_branch(&opener.branch, Some(&merged)).await?;
    repo.push(&opener.branch).await?;
    store.update_head(opener.id, &head.latest, |head| {
        head.latest.commit = merged.clone();
        if has_same_files && head.delivered.commit == *tip {
            head.delivered.commit = merged.clone();
        }
    })?;
    Ok(Readiness::Updated)
}
