//! The container of one worktree. It starts when it is first needed, and runs one command at a time.

use std::sync::Arc;

use nightjar_exec::Environment;
use nightjar_git::Transfer;
use nightjar_model::{ids::Name, runner::RunnerError};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{
    container::Container,
    copies::{Copies, Record},
    engine::{self, Launch},
    paths::Places,
};

pub struct Session {
    pub(crate) runner: Name,
    /// An error counts only once a container is needed: work can be saved without one.
    pub(crate) launch: Result<Launch, RunnerError>,
    pub(crate) user: Environment,
    pub(crate) transfer: Transfer,
    pub(crate) places: Places,
    pub(crate) state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub(crate) struct State {
    pub running: Option<Running>,
    /// After one, nothing more is started: a new container would lack what set-up has made.
    pub error: Option<RunnerError>,
}

pub(crate) struct Running {
    pub container: Container,
    pub copies: Copies,
    pub has_run_a_command: bool,
}

impl Session {
    pub async fn is_started(&self) -> bool {
        self.turn().await.running.is_some()
    }

    /// Returns where its container is.
    pub async fn start(&self) -> Result<String, RunnerError> {
        let mut state = self.turn().await;
        Ok(self.running(&mut state).await?.container.place.description.clone())
    }

    /// Has the next command find nothing that an earlier one has left outside the worktree.
    pub async fn start_afresh(&self) {
        let mut state = self.turn().await;
        if let Some(used) = state.running.take_if(|it| it.has_run_a_command) {
            used.container.remove().await;
        }
    }

    pub async fn end(&self) {
        if let Some(running) = self.turn().await.running.take() {
            running.container.remove().await;
        }
    }

    /// What has gone wrong with its container, if anything has.
    pub async fn error(&self) -> Option<RunnerError> {
        self.turn().await.error.clone()
    }

    /// Ends when no command runs, and the last one's work is home.
    pub(crate) async fn turn(&self) -> OwnedMutexGuard<State> {
        self.state.clone().lock_owned().await
    }

    pub(crate) async fn running<'a>(
        &self,
        state: &'a mut State,
    ) -> Result<&'a mut Running, RunnerError> {
        if let Some(error) = &state.error {
            return Err(error.clone());
        }
        let running = match state.running.take() {
            Some(running) => running,
            None => self.launch().await.inspect_err(|why| state.error = Some(why.clone()))?,
        };
        Ok(state.running.insert(running))
    }

    async fn launch(&self) -> Result<Running, RunnerError> {
        let launch = self.launch.as_ref().map_err(Clone::clone)?;
        let container = Container::start(engine::of(&launch.settings, &self.user)?, launch).await?;
        let record = Record {
            runner: self.runner.clone(),
            container: container.lease.name.clone(),
            place: container.place.clone(),
            places: self.places.clone(),
            agreed: None,
            files: Vec::new(),
        };
        let copies = Copies::new(self.transfer.clone(), record);
        Ok(Running { container, copies, has_run_a_command: false })
    }
}

impl State {
    /// Notes `error`, or its cause if the engine knows one, and returns that. If only the connection
    /// was lost and the container `may_have_work`, that is brought home over a new one.
    pub(crate) async fn fail(
        &mut self,
        mut error: RunnerError,
        may_have_work: bool,
    ) -> RunnerError {
        if let Some(Running { container, copies, .. }) = &mut self.running
            && container.link.require_connection().is_err()
        {
            match container.reconnect().await {
                Ok(()) if may_have_work => drop(bring_home(copies, container).await),
                Ok(()) => {}
                Err(cause) => error = cause.unwrap_or(error),
            }
        }
        self.error.insert(error).clone()
    }
}

/// The worktree comes first, since it holds the work.
pub(crate) async fn bring_home(
    copies: &mut Copies,
    container: &Container,
) -> Result<(), RunnerError> {
    let worktree = copies.bring_worktree_home(&container.link).await;
    worktree.and(copies.bring_files_home(&container.link).await)
}
