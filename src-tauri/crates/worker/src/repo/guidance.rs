//! Proposing a repository's lessons as a change to its `AGENTS.md`, where every agent and person finds them.

use nightjar_git::{Index, Signing};
use nightjar_model::{
    branch::{BranchName, CommitId},
    ids::{Revision, TicketKey},
    lesson,
};

use super::{
    OpenRepo,
    proposals::{BRANCH_FOLDER, Proposal, publish},
};
use crate::error::{RepoError, ReviewRefusal};

const FILE: &str = "AGENTS.md";
const TITLE: &str = "Add lessons from reviews to AGENTS.md";
const MAX_BYTES: u64 = 1 << 20;

pub(crate) async fn propose_lessons(repo: &OpenRepo) -> Result<Proposal, RepoError> {
    let remote = repo.fetch().await?;
    let (path, old) = read(repo, &remote.default_tip).await?;
    let new = lesson::added_to(&old, &repo.settings.lessons).ok_or(ReviewRefusal::NoNewLesson)?;
    let style = &repo.conventions(&remote.default_tip).await?.commits;
    let title = style.subject(TITLE, &TicketKey::new(""));

    let index = Index::of_commit(&repo.clone, &remote.default_tip).await?;
    index.edit(&[(&path, Some(&new))]).await?;
    let commit = index.commit(&[&remote.default_tip], &title, Signing::AsConfigured).await?;
    // Asking twice comes to the same branch, and so to the same pull request.
    let branch =
        BranchName::existing(format!("{BRANCH_FOLDER}lessons-{}", Revision::of(&new).short()));
    repo.clone.set_branch(&branch, Some(&commit)).await?;
    let body = "Reviews in this repository have taught these rules. Once this is merged, Nightjar's settings no longer need them.";
    publish(repo, &remote, branch, &title, body.into()).await
}

/// The path and the text of the file, which is empty if there is none yet. Many repositories have it
/// as a link to another agent's file, and that is then the one to change.
async fn read(repo: &OpenRepo, commit: &CommitId) -> Result<(String, String), RepoError> {
    let text_of = async |file: &nightjar_git::TreeFile| {
        if file.size > MAX_BYTES {
            return Err(ReviewRefusal::GuidanceUnreadable.into());
        }
        let bytes = repo.clone.contents(&[file]).await?.concat();
        Ok::<_, RepoError>(String::from_utf8(bytes).map_err(|_| ReviewRefusal::GuidanceUnreadable)?)
    };
    let top = repo.clone.files_in(commit, &["./"]).await?;
    let Some(file) = top.iter().find(|it| it.path.eq_ignore_ascii_case(FILE)) else {
        return Ok((FILE.into(), String::new()));
    };
    let text = text_of(file).await?;
    if !file.is_symlink {
        return Ok((file.path.clone(), text));
    }
    let path = text.trim_start_matches("./");
    let found = repo.clone.files_below(commit, path).await.unwrap_or_default();
    let target = found.iter().find(|it| it.path == path && !it.is_symlink);
    Ok((path.into(), text_of(target.ok_or(ReviewRefusal::GuidanceUnreadable)?).await?))
}
