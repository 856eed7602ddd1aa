//! Opening a worktree: the variables that its commands get, and what they may read and write.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use nightjar_exec::{Access, ExecutorChoice, PathRule, Workspace, WorkspaceSpec, compose};
use nightjar_files::folder;
use nightjar_git::{Caches, Worktree, WorktreePaths};
use nightjar_model::{branch::BranchName, ids::Revision, run::Run, start_conditions::StartRefusal};
use nightjar_services::trackers;

use crate::{error::RepoError, repo::OpenRepo};

/// Of the clone, what a commit writes, and what git needs beside that.
const WRITTEN_BY_COMMITS: [&str; 5] = ["objects", "refs", "reftable", "logs", "lfs"];
const ONLY_READ: [&str; 5] = ["info", "HEAD", "packed-refs", "shallow", "refs/remotes"];

/// The worktree that `branch` has, or would have, with a workspace for its commands.
pub(crate) async fn open(repo: &OpenRepo, branch: &BranchName) -> Result<Worktree, RepoError> {
    let paths = paths(repo, branch);
    let workspace = open_workspace(repo, &paths).await?;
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

/// Refuses if there is no sandbox, and the settings require one or `run` has begun in one.
/// Nothing may be run in a worktree until this has passed.
pub(crate) async fn require_sandbox(repo: &OpenRepo, run: Option<&Run>) -> Result<(), RepoError> {
    match repo.executor().await {
        ExecutorChoice::Refused(why) => Err(StartRefusal::NoSandbox(why.to_string()).into()),
        ExecutorChoice::Fallback(_, why) if run.is_some_and(|run| run.sandboxed) => {
            Err(RepoError::SandboxGone(why.to_string()))
        }
        _ => Ok(()),
    }
}

async fn open_workspace(
    repo: &OpenRepo,
    paths: &WorktreePaths,
) -> Result<Arc<dyn Workspace>, RepoError> {
    let executor =
        repo.executor().await.executor().map_err(|why| StartRefusal::NoSandbox(why.to_string()))?;
    let environment =
        nightjar_git::unattended(repo.user.ordinary().passing(&repo.user, &repo.settings.pass_env))
            // If an agent breaks the worktree, git must not go on to find a repository around it.
            .with("GIT_CEILING_DIRECTORIES", repo.worktrees())
            .with("GIT_CONFIG_GLOBAL", paths.git_settings())
            .with("COMPOSE_PROJECT_NAME", compose_name(&paths.files));
    let spec = WorkspaceSpec {
        environment,
        user: &repo.user,
        rules: rules(repo, paths),
        scratch: &paths.scratch(),
    };
    Ok(executor.open(&spec).await?)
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

fn rules(repo: &OpenRepo, paths: &WorktreePaths) -> Vec<PathRule> {
    let home = &repo.context.home;
    let settings = &repo.config.worker;
    let clone = repo.clone.path();
    let resolve = |path: &str| repo.user.resolve(path, home.root());

    let mut hidden = vec![home.state(), home.clones(), home.worktrees(), home.logs()];
    // Git takes locks beside the clone's settings. In an empty stand-in they do no harm.
    hidden.extend([home.config_file(), clone].map(Path::to_owned));
    hidden.extend(nightjar_agents::private_files(&repo.user));
    hidden.extend(repo.clone.settings.private_files().map(resolve));
    hidden.extend(repo.settings.checkout().map(|folder| resolve(folder).join(".git/config")));
    hidden.extend(settings.sandbox_hidden.iter().map(|path| resolve(path)));

    // Installing husky or Git LFS writes these.
    let throwaway = vec![
        clone.join("config"),
        clone.join("hooks"),
        paths.meta_dir.clone(),
        paths.git_settings(),
    ];
    let mut read = vec![paths.files.join(".git")];
    read.extend(["commondir", "gitdir"].map(|pointer| paths.record.join(pointer)));
    read.extend(ONLY_READ.map(|part| clone.join(part)));

    let mut written = vec![paths.files.clone(), paths.record.clone(), paths.scratch()];
    written.extend(WRITTEN_BY_COMMITS.map(|part| clone.join(part)));
    written.extend(settings.sandbox_writable.iter().map(|path| resolve(path)));

    [
        (hidden, Access::Hidden),
        (throwaway, Access::Throwaway),
        (read, Access::Read),
        (written, Access::Write),
    ]
    .into_iter()
    .flat_map(|(paths, access)| paths.into_iter().map(move |path| (path, access)))
    .collect()
}

/// The files of `copy`: each one's path in the repository, and where it is in the checkout.
fn copies(repo: &OpenRepo) -> impl Iterator<Item = (&String, PathBuf)> {
    let checkout =
        repo.user.resolve(repo.settings.checkout().unwrap_or_default(), repo.context.home.root());
    repo.settings.copy.iter().map(move |name| (name, checkout.join(name)))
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

/// Learns the secrets that a run here can come across.
pub(crate) async fn note_secrets(repo: &OpenRepo) {
    for host in trackers::hosts_of(&repo.config, &repo.settings) {
        repo.context.credentials.token(&repo.config, &host).await.ok();
    }
    let mut secrets = repo.context.credentials.secrets();
    let engines = repo.config.org.employees.values().filter_map(|it| repo.config.engine_of(it));
    for agent in repo.config.agents_for(&repo.settings).into_iter().chain(engines) {
        nightjar_agents::note_secrets(&agent, &repo.user, &mut secrets);
    }
    for name in &repo.settings.pass_env {
        let value = repo.user.get_or_from_profile(name).unwrap_or_default();
        secrets.consider(name, &value.to_string_lossy());
    }
    for source in
        copies(repo).map(|(_, source)| source).chain(nightjar_exec::files_with_tokens(&repo.user))
    {
        secrets.consider_file(&fs::read_to_string(source).unwrap_or_default());
    }
}

/// Returns a line about each Compose project that was the worktree's.
pub(crate) async fn stop_containers(repo: &OpenRepo, worktree: &Worktree) -> Vec<String> {
    compose::stop(&repo.user, &compose_name(worktree.path()), worktree.path()).await
}

fn compose_name(worktree: &Path) -> String {
    format!("nightjar-{}", Revision::of(&worktree.to_string_lossy()).short())
}

/// Refuses if all worktrees together take more of the disk than the settings allow.
pub(crate) async fn require_room(repo: &OpenRepo) -> Result<(), RepoError> {
    let all = repo.context.home.worktrees();
    let limit = repo.config.worker.max_worktrees_mb;
    let fits = folder::size_of(all.clone()).await <= limit.bytes();
    fits.then_some(()).ok_or(RepoError::WorktreesTooLarge(all, limit))
}
