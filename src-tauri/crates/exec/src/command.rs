//! A command to run, as plain data that any workspace can start.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use nightjar_model::network::AllowedHost;

use crate::environment::Environment;

#[derive(Clone)]
#[must_use]
pub struct CommandSpec {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub folder: PathBuf,
    /// All of its variables. It inherits none.
    pub environment: Environment,
    /// Added to the rules of its workspace, for this command alone.
    pub rules: Vec<PathRule>,
    /// Files among its arguments that it runs. A sandbox admits them as it does the program.
    pub scripts: Vec<PathBuf>,
    /// Added to the hosts of its workspace, for this command alone.
    pub hosts: Vec<AllowedHost>,
    /// Whether it is an agent, or runs the repository's commands or hooks. In a sandbox only such a
    /// command can reach any host.
    pub runs_users_code: bool,
    /// Whether it may start other programs and leave them running, so that it needs a reaper.
    pub needs_reaper: bool,
    /// Whether it might ask a question, so that it must be kept from the terminal. A command that
    /// never does starts sooner, because Nightjar need not fork for it.
    pub may_prompt: bool,
    /// Whether `args` are for the system's shell, which on Windows must get them unquoted.
    pub is_shell: bool,
}

/// What a sandboxed command may do with a path and all below it. The rule for a deeper path wins.
pub type PathRule = (PathBuf, Access);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// It is kept out, even if a folder around it is inside.
    Hidden,
    /// Changes last for one command: a file is a copy, and a folder takes new entries.
    Throwaway,
    /// This file or folder of Nightjar's stands in its place, and may be written.
    Private(PathBuf),
    /// A file with this text stands in its place. Changes last for one command.
    Text(String),
}

impl CommandSpec {
    pub fn new(program: impl AsRef<OsStr>, folder: &Path, environment: &Environment) -> Self {
        Self {
            program: program.as_ref().to_owned(),
            args: Vec::new(),
            folder: folder.to_owned(),
            environment: environment.clone(),
            rules: Vec::new(),
            scripts: Vec::new(),
            hosts: Vec::new(),
            runs_users_code: false,
            needs_reaper: false,
            may_prompt: true,
            is_shell: false,
        }
    }

    /// A command line of the user's own, for the system's shell to read.
    pub fn shell(line: &str, folder: &Path, environment: &Environment) -> Self {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
        let command = Self::new(shell, folder, environment).args([flag, line]);
        Self { runs_users_code: true, needs_reaper: true, is_shell: true, ..command }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }
}
