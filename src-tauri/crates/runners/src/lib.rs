//! Running a worktree's commands in a container of Docker, Podman or Kubernetes.
//!
//! The worker stays where it is, with its tokens and the worktree. An [`engine`] starts the container,
//! a [`link`] to the [`helper`] inside carries everything, and [`copies`] keeps the files in step.

mod command;
mod container;
mod copies;
pub mod devcontainer;
mod engine;
mod files;
mod helper;
mod link;
mod paths;
mod request;
mod session;
mod trial;
mod workspace;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use nightjar_exec::{Environment, Workspace};
use nightjar_git::Transfer;
use nightjar_model::{
    config::{Config, RunnerSettings},
    ids::{Name, RepoName},
    runner::RunnerError,
};

use container::Container;
use copies::{Copies, Record};
pub use engine::{Launch, Owner};
use paths::Places;
pub use session::Session;
pub use trial::try_out;
use workspace::ContainerWorkspace;
pub use workspace::WorkspaceSpec;

/// The sessions of this process, by their worktrees. Each lasts as long as one of its workspaces.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<PathBuf, Weak<Session>>>);

/// What a worktree's container is made from.
pub struct SessionSpec<'a> {
    pub runner: &'a Name,
    pub launch: Result<Launch, RunnerError>,
    pub repository: &'a RepoName,
    pub transfer: Transfer,
    pub user: &'a Environment,
}

impl Sessions {
    /// It starts nothing yet. All workspaces of one worktree share its container.
    pub fn open(&self, session: SessionSpec<'_>, workspace: WorkspaceSpec) -> Arc<dyn Workspace> {
        let SessionSpec { runner, launch, repository, transfer, user } = session;
        let paths = transfer.paths.clone();
        let mut all = self.all();
        all.retain(|_, it| it.strong_count() > 0);
        let session = all.get(&paths.files).and_then(Weak::upgrade).unwrap_or_else(|| {
            Arc::new(Session {
                runner: runner.clone(),
                launch,
                user: user.clone(),
                places: Places::new(
                    &paths.files,
                    repository.as_str(),
                    &paths.meta_dir,
                    user.home(),
                ),
                transfer,
                state: Arc::default(),
            })
        });
        all.insert(paths.files, Arc::downgrade(&session));
        Arc::new(ContainerWorkspace::new(session, workspace))
    }

    pub fn of(&self, worktree: &Path) -> Option<Arc<Session>> {
        self.all().get(worktree)?.upgrade()
    }

    fn all(&self) -> MutexGuard<'_, HashMap<PathBuf, Weak<Session>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// If a worker died while a command ran in the worktree's container, brings that command's work home
/// and removes the container. Returns where that was.
pub async fn adopt(
    config: &Config,
    user: &Environment,
    transfer: Transfer,
) -> Result<Option<String>, RunnerError> {
    let Some(record) = Record::left_for(&transfer) else { return Ok(None) };
    let (name, place) = (record.container.clone(), record.place.clone());
    let removed = RunnerError::Removed(format!("{} is no longer a runner", record.runner));
    let settings = config.runners.get(&record.runner).ok_or(removed);
    let mut copies = Copies::new(transfer, record);
    let adopting = async {
        let container = Container::adopt(engine::of(settings?, user)?, name, place).await?;
        let brought = session::bring_home(&mut copies, &container).await;
        let description = container.place.description.clone();
        container.remove().await;
        brought.map(|()| Some(description))
    };
    let outcome = adopting.await;
    copies.remove_record();
    outcome
}

/// Removes the containers that have the label of `owner`, and no others.
pub async fn remove_all_of(
    owner: &Owner,
    settings: &RunnerSettings,
    user: &Environment,
) -> Result<(), RunnerError> {
    engine::of(settings, user)?.remove_all_of(owner).await
}
