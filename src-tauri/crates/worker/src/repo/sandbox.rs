//! The workspace of a worktree: the variables that its commands get, and what they may read, write
//! and reach.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use nightjar_exec::{
    Access, Local, Network, PackageFiles, PathRule, SandboxFolders, Workspace, WorkspaceSpec,
    compose,
};
use nightjar_files::{AtPath, PathError, folder};
use nightjar_git::WorktreePaths;
use nightjar_model::{
    branch::BranchName, config::NetworkSetting, network::AllowList, packages::Logins,
};

use super::{OpenRepo, hosts, runner};
use crate::{credentials, error::RepoError};

/// Of the clone, what a commit writes, and what git needs beside that.
const WRITTEN_BY_COMMITS: [&str; 5] = ["objects", "refs", "reftable", "logs", "lfs"];
const ONLY_READ: [&str; 6] =
    ["info", "HEAD", "packed-refs", "shallow", "refs/remotes", "objects/info"];

/// Whose code the commands of a workspace run.
pub(crate) enum Trust<'a> {
    /// An agent's, or what an agent may have changed.
    Agent,
    /// That of the untouched base alone. It may reach any public host, and has `packages` for its
    /// caches, in which no agent has been.
    Base { packages: &'a Path, logins: Logins },
}

pub(crate) async fn open(
    repo: &OpenRepo,
    paths: &WorktreePaths,
    branch: &BranchName,
    trust: Trust<'_>,
) -> Result<Arc<dyn Workspace>, RepoError> {
    let runner = runner::of(repo);
    let executor = match repo.executor().await {
        // With a runner only Nightjar's own git runs here, on files that git itself has written.
        Err(_) if runner.is_some() => &Local::with_reapers(repo.context.home.reapers_lock()),
        other => other?,
    };
    let caches = repo.caches().await?;
    let user = &repo.user;
    let mut list =
        AllowList { hosts: hosts::configured(&repo.settings, user), allows_public: false };
    let mut environment = user.ordinary().passing(user, &repo.settings.pass_env);
    let (packages, logins) = match trust {
        Trust::Agent => {
            list.hosts.extend(hosts::recorded(&repo.context.store, &repo.settings)?);
            (caches.packages(), Logins::Withheld)
        }
        Trust::Base { packages, logins } => {
            list.allows_public = true;
            (packages.to_owned(), logins)
        }
    };
    if logins == Logins::Given {
        let names = Vec::from_iter(PackageFiles::read(user).login_variables());
        environment =
            environment.passing(&credentials::without_tokens(user.clone(), &repo.config), &names);
    }
    let network = Arc::new(Network::new(list));
    let is_listed = repo.config.network_for(&repo.settings) == NetworkSetting::Listed;
    let spec = WorkspaceSpec {
        environment: nightjar_git::unattended(environment)
            // If an agent breaks the worktree, git must not go on to find a repository around it.
            .with("GIT_CEILING_DIRECTORIES", repo.worktrees())
            .with("GIT_CONFIG_GLOBAL", paths.git_settings())
            .with("COMPOSE_PROJECT_NAME", compose::project_of(&paths.files)),
        user,
        rules: [of_user(repo), of_worktree(repo, paths)].concat(),
        worktree: paths.files.clone(),
        worktree_inside: repo.worktrees().join(repo.settings.name.as_str()),
        folders: SandboxFolders { run: run_folder(paths), packages, agents: caches.agents() },
        logins,
        network: is_listed.then(|| network.clone()),
    };
    let here = executor.open(&spec).await?;
    match runner {
        Some(runner) => runner::open(repo, runner, (paths, branch), here, network).await,
        None => Ok(here),
    }
}

/// Whether set-up on the base could be tried again with the logins of package managers. They never
/// leave this machine, since what set-up has made of them in a container could not be cleared away.
pub(crate) fn has_logins_to_give(repo: &OpenRepo) -> bool {
    runner::of(repo).is_none() && PackageFiles::read(&repo.user).has_logins()
}

/// Holds the home that the worktree's commands have.
pub(crate) fn run_folder(paths: &WorktreePaths) -> PathBuf {
    paths.meta_dir.join("sandbox")
}

pub(crate) async fn empty_home(repo: &OpenRepo, paths: &WorktreePaths) -> Result<(), PathError> {
    if let Some(container) = repo.context.runners.sessions.of(&paths.files) {
        container.start_afresh().await;
    }
    let folder = run_folder(paths);
    if folder.exists() { folder::remove(folder.clone()).await.at(&folder) } else { Ok(()) }
}

/// The paths in the user's own command `line` that exist here, and not inside.
pub(crate) fn paths_out_of_reach(repo: &OpenRepo, line: &str) -> Vec<String> {
    let line = line.replace("${HOME}", "~").replace("$HOME", "~");
    let words = line.split(|c: char| c.is_whitespace() || "\"'=:;,()<>|&".contains(c));
    let rules = of_user(repo);
    let is_missed = |word: &&str| {
        let path = repo.user.resolve(word, Path::new("/"));
        // The sandbox has its own of these.
        let is_own = ["/dev", "/proc"].iter().any(|it| path.starts_with(it))
            || [Path::new("/"), Path::new("/tmp"), &repo.user.home()].contains(&&*path);
        !is_own && path.exists() && !nightjar_exec::sandbox_admits(&repo.user, &rules, &path)
    };
    words.filter(|it| it.starts_with(['/', '~'])).filter(is_missed).map(str::to_owned).collect()
}

/// What the user's settings open, and what stays closed even so.
fn of_user(repo: &OpenRepo) -> Vec<PathRule> {
    let home = &repo.context.home;
    let settings = &repo.config.worker;
    let resolve = |path: &str| repo.user.resolve(path, home.root());
    let listed = |paths: &[String]| Vec::from_iter(paths.iter().map(|it| resolve(it)));

    let mut hidden =
        vec![home.state(), home.clones(), home.worktrees(), home.caches(), home.logs()];
    hidden.push(home.config_file().to_owned());
    hidden.extend(nightjar_agents::private_files(&repo.user));
    hidden.extend(repo.clone.settings.private_files().map(resolve));
    hidden.extend(repo.settings.checkout().map(|folder| resolve(folder).join(".git/config")));
    rules([
        (hidden, Access::Hidden),
        (repo.clone.settings.needed_files().map(resolve).collect(), Access::Read),
        (listed(&settings.sandbox_readable), Access::Read),
        (listed(&settings.sandbox_writable), Access::Write),
        (listed(&settings.sandbox_hidden), Access::Hidden),
    ])
}

fn of_worktree(repo: &OpenRepo, paths: &WorktreePaths) -> Vec<PathRule> {
    let clone = repo.clone.path();
    // Git takes locks beside the clone's settings. In an empty stand-in they do no harm.
    let hidden = vec![clone.to_owned(), paths.meta_dir.clone()];
    // Installing husky or Git LFS writes these.
    let throwaway = vec![clone.join("config"), clone.join("hooks"), paths.git_settings()];

    let mut read = vec![paths.files.join(".git")];
    read.extend(paths.ignore_lists());
    read.extend(["commondir", "gitdir"].map(|pointer| paths.record.join(pointer)));
    read.extend(ONLY_READ.map(|part| clone.join(part)));

    let mut written = vec![paths.files.clone(), paths.record.clone(), paths.scratch()];
    written.extend(WRITTEN_BY_COMMITS.map(|part| clone.join(part)));
    rules([
        (hidden, Access::Hidden),
        (throwaway, Access::Throwaway),
        (read, Access::Read),
        (written, Access::Write),
    ])
}

fn rules(groups: impl IntoIterator<Item = (Vec<PathBuf>, Access)>) -> Vec<PathRule> {
    let each = |(paths, access): (Vec<_>, Access)| {
        paths.into_iter().map(move |path| (path, access.clone()))
    };
    groups.into_iter().flat_map(each).collect()
}
