//! Opening a worktree, and what is put into it and taken down with it.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use nightjar_exec::{PackageFiles, compose};
use nightjar_files::folder;
use nightjar_git::{Caches, Worktree, WorktreePaths};
use nightjar_model::branch::BranchName;
use nightjar_runners::Session;
use nightjar_services::trackers;

use super::{
    OpenRepo,
    sandbox::{self, Trust},
};
use crate::error::RepoError;

/// The worktree that `branch` has, or would have, with a workspace for its commands. It is refused
/// if there is no sandbox, unless the user has turned that off.
pub(crate) async fn open(repo: &OpenRepo, branch: &BranchName) -> Result<Worktree, RepoError> {
    let paths = paths(repo, branch);
    let workspace = sandbox::open(repo, &paths, branch, Trust::Agent).await?;
    Ok(Worktree::of(&repo.clone, paths, branch, workspace, caches(repo)))
}

/// The same with no workspace. It can be moved or removed, but nothing runs in it.
pub(crate) fn closed(repo: &OpenRepo, branch: &BranchName) -> Worktree {
    Worktree::closed(&repo.clone, paths(repo, branch), branch)
}

/// The one in the folder called `name`, whichever branch it was made for. Only for clearing it away.
pub(crate) fn leftover(repo: &OpenRepo, name: &str) -> Worktree {
    let paths = WorktreePaths::named(&repo.clone, &repo.worktrees(), name);
    Worktree::closed(&repo.clone, paths, &BranchName::existing(name))
}

fn caches(repo: &OpenRepo) -> Caches {
    if repo.settings.caches.is_empty() {
        return Caches::default();
    }
    let files = copies(repo).map(|(name, source)| (name, fs::read(source).ok()));
    let variables = repo.settings.pass_env.iter().map(|it| (it, repo.user.get_or_from_profile(it)));
    let sources =
        (repo.settings.remote.to_string(), Vec::from_iter(files), Vec::from_iter(variables));
    Caches { folders: repo.settings.caches.clone(), sources: format!("{sources:?}") }
}

pub(crate) fn paths(repo: &OpenRepo, branch: &BranchName) -> WorktreePaths {
    WorktreePaths::of(&repo.clone, &repo.worktrees(), branch)
}

/// The files of `copy`: each one's path in the repository, and where it is in the checkout.
fn copies(repo: &OpenRepo) -> impl Iterator<Item = (&String, PathBuf)> {
    let checkout =
        repo.user.resolve(repo.settings.checkout().unwrap_or_default(), repo.context.home.root());
    repo.settings.copy.iter().map(move |name| (name, checkout.join(name)))
}

pub(crate) fn copied_texts(repo: &OpenRepo) -> impl Iterator<Item = String> {
    copies(repo).filter_map(|(_, source)| fs::read_to_string(source).ok())
}

pub(crate) fn copy_into(repo: &OpenRepo, worktree: &Worktree) -> Result<(), RepoError> {
    for (name, source) in copies(repo) {
        let target = worktree.path().join(name);
        let refuse = |cause: String| Err(RepoError::Copy(name.clone(), cause));
        if target.ancestors().take(name.split('/').count()).any(Path::is_symlink) {
            return refuse("the repository has a symbolic link on the way to it".into());
        }
        if target.exists() {
            return refuse("the repository has a file of that name already".into());
        }
        let folder = fs::create_dir_all(target.parent().unwrap_or(&target));
        if let Err(cause) = folder.and_then(|()| fs::copy(&source, &target)) {
            return refuse(format!("{}: {cause}", source.display()));
        }
    }
    Ok(worktree.ignore(repo.settings.copy.iter().map(String::as_str))?)
}

pub(crate) async fn check_out_submodules(
    repo: &OpenRepo,
    worktree: &Worktree,
) -> Result<(), RepoError> {
    if worktree.path().join(".gitmodules").exists() {
        worktree.forget_submodules().await?;
        repo.origin().await?.check_out_submodules(worktree.path()).await?;
    }
    Ok(())
}

/// Learns the secrets that a run here can come across.
pub(crate) async fn note_secrets(repo: &OpenRepo) {
    for host in trackers::hosts_of(&repo.config, &repo.settings) {
        repo.context.credentials.token(&repo.config, &host).await.ok();
    }
    let mut secrets = repo.context.credentials.secrets();
    for agent in repo.possible_agents() {
        nightjar_agents::note_secrets(&agent, &repo.user, &mut secrets);
    }
    for name in &repo.settings.pass_env {
        let value = repo.user.get_or_from_profile(name).unwrap_or_default();
        secrets.consider(name, &value.to_string_lossy());
    }
    copied_texts(repo).for_each(|text| secrets.consider_file(&text));
    PackageFiles::read(&repo.user).note_secrets(&mut secrets);
}

/// Removes the container that its commands ran in, or those that they have started on this machine.
/// Returns a line about each Compose project among them.
pub(crate) async fn stop_containers(repo: &OpenRepo, worktree: &Worktree) -> Vec<String> {
    match session(repo, worktree) {
        Some(session) => {
            session.end().await;
            Vec::new()
        }
        None => compose::stop(&repo.user, worktree.path()).await,
    }
}

/// `None` if its commands run on this machine.
pub(crate) fn session(repo: &OpenRepo, worktree: &Worktree) -> Option<Arc<Session>> {
    repo.context.runners.sessions.of(worktree.path())
}

/// Refuses if all worktrees together take more of the disk than the settings allow.
pub(crate) async fn require_room(repo: &OpenRepo) -> Result<(), RepoError> {
    let all = repo.context.home.worktrees();
    let limit = repo.config.worker.max_worktrees_mb;
    let fits = folder::size_of(all.clone()).await <= limit.bytes();
    fits.then_some(()).ok_or(RepoError::WorktreesTooLarge(all, limit))
}
