//! Choosing the executor that `worker.sandbox` asks for.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nightjar_model::config::Sandbox;

use crate::{
    bubblewrap::{Bubblewrap, NoSandbox},
    environment::Environment,
    local::Local,
    workspace::Executor,
};

/// What the setting comes to on this machine.
#[derive(Clone)]
pub enum ExecutorChoice {
    Sandboxed(Arc<dyn Executor>),
    /// `"off"`.
    TurnedOff(Arc<dyn Executor>),
    /// `"auto"`, where no sandbox works.
    Fallback(Arc<dyn Executor>, NoSandbox),
    /// `"required"`, where no sandbox works.
    Refused(NoSandbox),
}

impl ExecutorChoice {
    pub fn executor(&self) -> Result<&dyn Executor, &NoSandbox> {
        match self {
            Self::Sandboxed(it) | Self::TurnedOff(it) | Self::Fallback(it, _) => Ok(&**it),
            Self::Refused(why) => Err(why),
        }
    }

    /// Why there is no sandbox, if the setting asks for one.
    pub fn missing_sandbox(&self) -> Option<&NoSandbox> {
        match self {
            Self::Fallback(_, why) | Self::Refused(why) => Some(why),
            Self::Sandboxed(_) | Self::TurnedOff(_) => None,
        }
    }
}

/// The executors of this machine. It remembers whether bubblewrap works.
pub struct Executors {
    local: Local,
    probe: Mutex<Probe>,
}

#[derive(Default)]
struct Probe {
    result: Option<Result<Bubblewrap, NoSandbox>>,
    is_current: bool,
}

impl Executors {
    pub fn new(local: Local) -> Self {
        Self { local, probe: Mutex::default() }
    }

    /// Chooses by `setting`. Bubblewrap is tried the first time that it matters, with `user`'s `PATH`.
    pub async fn choose(&self, setting: Sandbox, user: &Environment) -> ExecutorChoice {
        let is_current = self.probe().is_current;
        if let Some(choice) = self.last_choice(setting)
            && (is_current || setting == Sandbox::Off)
        {
            return choice;
        }
        let result = Bubblewrap::probe(self.local.clone(), user).await;
        *self.probe() = Probe { result: Some(result.clone()), is_current: true };
        self.choice_after(result, setting)
    }

    /// Like `choose`, but from what is known already. `None` if bubblewrap has yet to be tried.
    pub fn last_choice(&self, setting: Sandbox) -> Option<ExecutorChoice> {
        if setting == Sandbox::Off {
            return Some(ExecutorChoice::TurnedOff(Arc::new(self.local.clone())));
        }
        let result = self.probe().result.clone()?;
        Some(self.choice_after(result, setting))
    }

    /// Has the next `choose` try bubblewrap again, as it may have been installed or removed.
    pub fn invalidate(&self) {
        self.probe().is_current = false;
    }

    fn choice_after(
        &self,
        probed: Result<Bubblewrap, NoSandbox>,
        setting: Sandbox,
    ) -> ExecutorChoice {
        match probed {
            Ok(bubblewrap) => ExecutorChoice::Sandboxed(Arc::new(bubblewrap)),
            Err(why) if setting == Sandbox::Auto => {
                ExecutorChoice::Fallback(Arc::new(self.local.clone()), why)
            }
            Err(why) => ExecutorChoice::Refused(why),
        }
    }

    fn probe(&self) -> MutexGuard<'_, Probe> {
        self.probe.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;
    use crate::workspace::WorkspaceSpec;

    #[tokio::test]
    async fn the_setting_and_the_probe_decide_and_a_lost_sandbox_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let bwrap = folder.path().join("bwrap");
        let user = Environment::default().with("PATH", folder.path()).with("HOME", folder.path());
        let executors = Executors::new(Local::default());
        let choose = async |setting| executors.choose(setting, &user).await;

        assert!(matches!(choose(Sandbox::Off).await, ExecutorChoice::TurnedOff(_)));
        assert!(executors.last_choice(Sandbox::Auto).is_none(), "off tries nothing");
        assert!(matches!(choose(Sandbox::Auto).await, ExecutorChoice::Fallback(..)));
        assert!(matches!(choose(Sandbox::Required).await.executor(), Err(NoSandbox::NotInstalled)));

        symlink("/bin/sh", &bwrap).unwrap();
        assert!(matches!(choose(Sandbox::Required).await.executor(), Err(NoSandbox::NotInstalled)));
        executors.invalidate();
        let refused = choose(Sandbox::Required).await;
        assert!(matches!(refused.executor(), Err(NoSandbox::DoesNotStart(_))));

        fs::remove_file(&bwrap).unwrap();
        symlink(which::which("true").unwrap(), &bwrap).unwrap();
        executors.invalidate();
        let choice = choose(Sandbox::Auto).await;
        let spec = WorkspaceSpec {
            environment: user.clone(),
            user: &user,
            rules: Vec::new(),
            scratch: folder.path(),
        };
        let executor = choice.executor().unwrap();
        assert!(executor.open(&spec).await.unwrap().is_sandboxed());
        fs::remove_file(&bwrap).unwrap();
        assert!(executor.open(&spec).await.is_err());
    }
}
