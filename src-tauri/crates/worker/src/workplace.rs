//! What a program in a worktree gets: its variables, and what it may read and write.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use nightjar_exec::{Access, ExecutorChoice, PathRule, Workspace, WorkspaceSpec, compose};
use nightjar_model::{branch::BranchName, gate::Refusal, run::Run, ticket::Revision};
use nightjar_services::trackers;

use crate::{
    error::WorkError,
    git::{self, Caches, Places, Worktree},
    project::Project,
};

/// Of the clone, what a commit writes, and what git needs beside that.
const WRITTEN_BY_COMMITS: [&str; 5] = ["objects", "refs", "reftable", "logs", "lfs"];
const ONLY_READ: [&str; 5] = ["info", "HEAD", "packed-refs", "shallow", "refs/remotes"];

impl Project {
    /// The worktree that `branch` has, or would have, with a workspace for its commands.
    pub(crate) async fn worktree(&self, branch: &BranchName) -> Result<Worktree, WorkError> {
        let places = self.places(branch);
        let workspace = self.open_workspace(&places).await?;
        Ok(Worktree::of(&self.clone, places, branch, workspace, self.caches()))
    }

    /// The same with no workspace. It can be moved or removed, but nothing runs in it.
    pub(crate) fn closed_worktree(&self, branch: &BranchName) -> Worktree {
        Worktree::closed(&self.clone, self.places(branch), branch)
    }

    /// The one in the folder called `name`, whichever branch it was made for. Only for clearing it away.
    pub(crate) fn leftover_worktree(&self, name: &str) -> Worktree {
        let places = Places::named(&self.clone, &self.worktrees(), name);
        Worktree::closed(&self.clone, places, &BranchName::existing(name))
    }

    /// Refuses if there is no sandbox, and the settings require one or `run` has begun in one.
    /// Nothing may be run in a worktree until this has passed.
    pub(crate) async fn require_sandbox(&self, run: Option<&Run>) -> Result<(), WorkError> {
        match self.executor().await {
            ExecutorChoice::Refused(why) => Err(Refusal::NoSandbox(why.to_string()).into()),
            ExecutorChoice::Fallback(_, why) if run.is_some_and(|run| run.sandboxed) => {
                Err(WorkError::SandboxGone(why.to_string()))
            }
            _ => Ok(()),
        }
    }

    async fn open_workspace(&self, places: &Places) -> Result<Arc<dyn Workspace>, WorkError> {
        let executor =
            self.executor().await.executor().map_err(|why| Refusal::NoSandbox(why.to_string()))?;
        let environment =
            git::unattended(self.user.ordinary().passing(&self.user, &self.repo.pass_env))
                // If an agent breaks the worktree, git must not go on to find a repository around it.
                .with("GIT_CEILING_DIRECTORIES", self.worktrees())
                .with("GIT_CONFIG_GLOBAL", places.git_settings())
                .with("COMPOSE_PROJECT_NAME", compose_name(&places.files));
        let spec = WorkspaceSpec {
            environment,
            user: &self.user,
            rules: self.rules(places),
            scratch: &places.scratch(),
        };
        Ok(executor.open(&spec).await?)
    }

    fn caches(&self) -> Caches {
        if self.repo.caches.is_empty() {
            return Caches::default();
        }
        let files = self.copies().map(|(name, source)| (name, fs::read(source).ok()));
        let variables = self.repo.pass_env.iter().map(|it| (it, self.user.get_or_from_profile(it)));
        let sources =
            (self.repo.remote.to_string(), Vec::from_iter(files), Vec::from_iter(variables));
        Caches { folders: self.repo.caches.clone(), sources: format!("{sources:?}") }
    }

    pub(crate) fn places(&self, branch: &BranchName) -> Places {
        Places::of(&self.clone, &self.worktrees(), branch)
    }

    fn rules(&self, places: &Places) -> Vec<PathRule> {
        let (home, settings, clone) = (&self.context.home, &self.config.worker, self.clone.path());
        let resolve = |path: &str| self.user.resolve(path, home.root());

        let mut hidden = vec![home.state(), home.clones(), home.worktrees(), home.logs()];
        // Git takes locks beside the clone's settings. In an empty stand-in they do no harm.
        hidden.extend([home.config_file(), clone].map(Path::to_owned));
        hidden.extend(nightjar_agents::private_files(&self.user));
        hidden.extend(self.clone.settings.private_files().map(resolve));
        hidden.extend(self.repo.checkout().map(|folder| resolve(folder).join(".git/config")));
        hidden.extend(settings.sandbox_hidden.iter().map(|path| resolve(path)));

        // Installing husky or Git LFS writes these.
        let throwaway = vec![
            clone.join("config"),
            clone.join("hooks"),
            places.kit.clone(),
            places.git_settings(),
        ];
        let mut read = vec![places.files.join(".git")];
        read.extend(["commondir", "gitdir"].map(|pointer| places.record.join(pointer)));
        read.extend(ONLY_READ.map(|part| clone.join(part)));

        let mut written = vec![places.files.clone(), places.record.clone(), places.scratch()];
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
    fn copies(&self) -> impl Iterator<Item = (&String, PathBuf)> {
        let checkout =
            self.user.resolve(self.repo.checkout().unwrap_or_default(), self.context.home.root());
        self.repo.copy.iter().map(move |name| (name, checkout.join(name)))
    }

    pub(crate) fn copy_into(&self, worktree: &Worktree) -> Result<(), WorkError> {
        for (name, source) in self.copies() {
            let target = worktree.path().join(name);
            let refuse = |cause: String| Err(WorkError::Copy(name.clone(), cause));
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
        Ok(worktree.ignore(self.repo.copy.iter().map(String::as_str))?)
    }

    /// Learns the secrets that a run here can come across.
    pub(crate) async fn note_secrets(&self) {
        for host in trackers::hosts_of(&self.config, &self.repo) {
            self.context.credentials.token(&self.config, &host).await.ok();
        }
        let mut secrets = self.context.credentials.secrets();
        let engines = self.config.org.employees.values().filter_map(|it| self.config.engine_of(it));
        for agent in self.config.agents_for(&self.repo).into_iter().chain(engines) {
            nightjar_agents::note_secrets(&agent, &self.user, &mut secrets);
        }
        for name in &self.repo.pass_env {
            let value = self.user.get_or_from_profile(name).unwrap_or_default();
            secrets.consider(name, &value.to_string_lossy());
        }
        for source in self
            .copies()
            .map(|(_, source)| source)
            .chain(nightjar_exec::files_with_tokens(&self.user))
        {
            secrets.consider_file(&fs::read_to_string(source).unwrap_or_default());
        }
    }

    /// Returns a line about each Compose project that was the worktree's.
    pub(crate) async fn stop_containers(&self, worktree: &Worktree) -> Vec<String> {
        compose::stop(&self.user, &compose_name(worktree.path()), worktree.path()).await
    }
}

fn compose_name(worktree: &Path) -> String {
    format!("nightjar-{}", Revision::of(&worktree.to_string_lossy()).short())
}
