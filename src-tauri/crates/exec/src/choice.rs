//! Choosing the executor that `worker.sandbox` asks for.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use nightjar_model::config::Sandbox;

use crate::{environment::Environment, local::Local, no_sandbox::NoSandbox, workspace::Executor};

/// What the setting comes to on this machine.
#[derive(Clone)]
pub enum ExecutorChoice {
    Sandboxed(Arc<dyn Executor>),
    /// The user has chosen `"off"`.
    TurnedOff(Arc<dyn Executor>),
    /// No sandbox works, so nothing may run.
    Refused(NoSandbox),
}

impl ExecutorChoice {
    pub fn executor(&self) -> Result<&dyn Executor, &NoSandbox> {
        match self {
            Self::Sandboxed(it) | Self::TurnedOff(it) => Ok(&**it),
            Self::Refused(why) => Err(why),
        }
    }
}

/// The executors of this machine. It remembers whether the sandbox works.
pub struct Executors {
    local: Local,
    /// Where a trial launch keeps its files.
    #[cfg_attr(not(unix), expect(dead_code, reason = "there is no sandbox to try"))]
    trials: PathBuf,
    probe: Mutex<Probe>,
}

#[derive(Default)]
struct Probe {
    result: Option<ExecutorChoice>,
    is_current: bool,
}

impl Executors {
    pub fn new(local: Local, trials: PathBuf) -> Self {
        Self { local, trials, probe: Mutex::default() }
    }

    /// Chooses by `setting`. The sandbox is tried the first time that it matters, with `user`'s `PATH`.
    pub async fn choose(&self, setting: Sandbox, user: &Environment) -> ExecutorChoice {
        let is_current = self.probe().is_current;
        if let Some(choice) = self.last_choice(setting)
            && (is_current || setting == Sandbox::Off)
        {
            return choice;
        }
        let choice = self.try_sandbox(user).await;
        *self.probe() = Probe { result: Some(choice.clone()), is_current: true };
        choice
    }

    /// Like `choose`, but from what is known already. `None` if the sandbox has yet to be tried.
    pub fn last_choice(&self, setting: Sandbox) -> Option<ExecutorChoice> {
        match setting {
            Sandbox::Off => Some(ExecutorChoice::TurnedOff(Arc::new(self.local.clone()))),
            Sandbox::Auto | Sandbox::Required => self.probe().result.clone(),
        }
    }

    /// Has the next `choose` try the sandbox again, as it may have been installed or removed.
    pub fn invalidate(&self) {
        self.probe().is_current = false;
    }

    #[cfg(unix)]
    async fn try_sandbox(&self, user: &Environment) -> ExecutorChoice {
        match crate::sandbox::Sandbox::probe(self.local.clone(), user, &self.trials).await {
            Ok(sandbox) => ExecutorChoice::Sandboxed(Arc::new(sandbox)),
            Err(why) => ExecutorChoice::Refused(why),
        }
    }

    #[cfg(not(unix))]
    async fn try_sandbox(&self, _: &Environment) -> ExecutorChoice {
        ExecutorChoice::Refused(NoSandbox::Unsupported)
    }

    fn probe(&self) -> MutexGuard<'_, Probe> {
        self.probe.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[tokio::test]
    async fn only_off_runs_without_a_sandbox_that_has_been_proved() {
        crate::sandbox::enable();
        let folder = tempfile::tempdir().unwrap();
        let user = Environment::default().with("PATH", folder.path()).with("HOME", folder.path());
        let executors = Executors::new(Local::default(), folder.path().into());
        let choose = async |setting| executors.choose(setting, &user).await;

        assert!(matches!(choose(Sandbox::Off).await, ExecutorChoice::TurnedOff(_)));
        assert!(executors.last_choice(Sandbox::Auto).is_none(), "off tries nothing");
        for setting in [Sandbox::Auto, Sandbox::Required] {
            assert!(matches!(choose(setting).await.executor(), Err(NoSandbox::NotInstalled)));
        }

        symlink(which::which("true").unwrap(), folder.path().join("bwrap")).unwrap();
        assert!(matches!(choose(Sandbox::Auto).await.executor(), Err(NoSandbox::NotInstalled)));
        executors.invalidate();
        let refused = choose(Sandbox::Auto).await;
        let why = refused.executor().err();
        assert!(matches!(why, Some(NoSandbox::DoesNotStart(_) | NoSandbox::AppArmor { .. })));
    }
}
