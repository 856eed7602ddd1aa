//! The executor that runs commands directly on this machine, with all of the user's rights.

use std::{ffi::OsString, path::PathBuf, process::Output, sync::Arc, time::Duration};

use async_trait::async_trait;
use tokio::process::Command;

use crate::{
    command::CommandSpec,
    environment::Environment,
    process::{Child, ProcessError},
    workspace::{Executor, Workspace, WorkspaceSpec},
};

/// The default one starts no reapers.
#[derive(Clone, Default)]
pub struct Local {
    #[cfg_attr(not(unix), expect(dead_code, reason = "a job object does the reaper's work"))]
    reapers_lock: Option<PathBuf>,
}

impl Local {
    /// One that starts a reaper for each command that needs it. Each shares `lock` while it lives.
    pub fn with_reapers(lock: PathBuf) -> Self {
        Self { reapers_lock: Some(lock) }
    }

    /// A workspace for Nightjar's own commands, such as git in a clone.
    pub fn workspace(&self, environment: Environment) -> Arc<dyn Workspace> {
        Arc::new(LocalWorkspace { local: self.clone(), environment })
    }

    /// Runs one of Nightjar's own commands to its end, and returns what it printed.
    pub async fn capture(command: CommandSpec, limit: Duration) -> Result<Output, ProcessError> {
        Self::default().spawn(&command, false)?.capture(&[], limit).await
    }

    /// Starts `command`. `is_sandbox` tells its reaper that the program is a sandbox.
    pub(crate) fn spawn(
        &self,
        command: &CommandSpec,
        is_sandbox: bool,
    ) -> Result<Child, ProcessError> {
        let mut words = if command.needs_reaper { self.reaper(is_sandbox) } else { Vec::new() };
        words.push(command.program.clone());
        let mut process = Command::new(&words[0]);
        process.args(&words[1..]).current_dir(&command.folder);
        process.env_clear().envs(&command.environment.variables).env("PWD", &command.folder);
        for arg in &command.args {
            #[cfg(windows)]
            if command.is_shell {
                process.raw_arg(arg);
                continue;
            }
            process.arg(arg);
        }
        Child::spawn(process, command.may_prompt)
    }

    /// The words that put a reaper in front of a command. There may be none.
    #[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has a reaper"))]
    fn reaper(&self, is_sandbox: bool) -> Vec<OsString> {
        #[cfg(unix)]
        if let Some(lock) = &self.reapers_lock {
            return crate::reaper::prefix(lock, is_sandbox);
        }
        Vec::new()
    }
}

#[async_trait]
impl Executor for Local {
    async fn open(&self, spec: &WorkspaceSpec<'_>) -> Result<Arc<dyn Workspace>, ProcessError> {
        Ok(self.workspace(spec.environment.clone()))
    }
}

struct LocalWorkspace {
    local: Local,
    environment: Environment,
}

#[async_trait]
impl Workspace for LocalWorkspace {
    fn environment(&self) -> &Environment {
        &self.environment
    }

    async fn spawn(&self, command: CommandSpec) -> Result<Child, ProcessError> {
        self.local.spawn(&command, false)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::{future::pending, path::Path};

    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

    use super::*;
    use crate::process::Ending;

    #[tokio::test]
    async fn a_child_answers_while_its_input_is_still_open() {
        let workspace = Local::default().workspace(Environment::default().with("WORD", "got"));
        let script = r#"while read line; do echo "$WORD $line"; done; exit 3"#;
        let command = CommandSpec::shell(script, Path::new("/"), workspace.environment());
        let Child { mut stdin, stdout, mut process, .. } = workspace.spawn(command).await.unwrap();
        let mut answers = BufReader::new(stdout).lines();
        for question in ["one", "two"] {
            stdin.write_all(format!("{question}\n").as_bytes()).await.unwrap();
            assert_eq!(answers.next_line().await.unwrap(), Some(format!("got {question}")));
        }
        drop(stdin);
        let ending = process.wait_or_stop(pending::<()>()).await.unwrap();
        assert!(matches!(ending, Ending::Exited(status) if status.code() == Some(3)));
    }
}
