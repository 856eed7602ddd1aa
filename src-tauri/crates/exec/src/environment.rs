//! The variables that child processes get.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use tokio::process::Command;

use crate::{process::ProcessError, sandbox::Walls};

/// A child's whole environment. It is a value, so the process's own is never changed.
#[derive(Clone, Default)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
    reapers_lock: Option<PathBuf>,
    pub(crate) sandbox: Option<Walls>,
    /// What the login shell exports, if it has been asked. A child gets only the settings of
    /// package managers from it, and what `pass_env` names.
    pub(crate) profile: Option<BTreeMap<String, String>>,
}

impl Environment {
    pub fn inherited() -> Self {
        env::vars_os().fold(Self::default(), |all, (name, value)| all.with(name, value))
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(&key(name)).map(OsString::as_os_str)
    }

    pub fn get_or_from_profile(&self, name: &str) -> Option<&OsStr> {
        self.get(name).or_else(|| Some(self.profile.as_ref()?.get(name)?.as_ref()))
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &OsStr)> {
        self.variables.iter().filter_map(|(name, value)| Some((name.to_str()?, value.as_os_str())))
    }

    /// The folder that the variable `name` gives, or else `usual`, which starts with `~`.
    pub fn folder(&self, name: &str, usual: &str) -> PathBuf {
        let named = self.get(name).filter(|folder| !folder.is_empty());
        named.map_or_else(|| self.resolve(usual, Path::new("/")), PathBuf::from)
    }

    #[must_use]
    pub fn with(mut self, name: impl AsRef<OsStr>, value: impl Into<OsString>) -> Self {
        self.variables.insert(key(name), value.into());
        self
    }

    #[must_use]
    pub fn without(mut self, names: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for name in names {
            self.variables.remove(&key(name));
        }
        self
    }

    /// `path` with a leading `~` meaning the user's home, and otherwise seen from `base`.
    pub fn resolve(&self, path: &str, base: &Path) -> PathBuf {
        let home = self.get("HOME").or_else(|| self.get("USERPROFILE"));
        match (Path::new(path).strip_prefix("~"), home) {
            (Ok(below), Some(home)) => Path::new(home).join(below),
            _ => base.join(path),
        }
    }

    /// Finds a bare name on this environment's `PATH`, and a path from `base`.
    pub fn locate(&self, program: &str, base: &Path) -> Result<PathBuf, ProcessError> {
        let is_path = program.contains(std::path::is_separator);
        let wanted = if is_path { self.resolve(program, base) } else { program.into() };
        which::which_in(wanted, self.get("PATH"), base)
            .map_err(|_| ProcessError::NotFound(program.to_owned()))
    }

    /// Has programs that may leave others running run under a reaper, where there is one. Each
    /// reaper shares `lock` while it lives.
    #[must_use]
    pub fn with_reapers(self, lock: PathBuf) -> Self {
        Self { reapers_lock: Some(lock), ..self }
    }

    pub fn is_sandboxed(&self) -> bool {
        self.sandbox.is_some()
    }

    /// A command that runs in `folder` with these variables and no others.
    pub fn command(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        self.launch(program.as_ref(), folder, self.is_sandboxed())
    }

    /// Like `command`, for a program that may start others and leave them running.
    pub fn reaped(&self, program: impl AsRef<OsStr>, folder: &Path) -> Command {
        self.launch(program.as_ref(), folder, true)
    }

    fn launch(&self, program: &OsStr, folder: &Path, is_reaped: bool) -> Command {
        let mut words = Vec::new();
        if let Some(_lock) = self.reapers_lock.as_ref().filter(|_| is_reaped) {
            #[cfg(unix)]
            words.extend(crate::reaper::prefix(_lock, self.is_sandboxed()));
        }
        words.extend(self.sandbox.iter().flat_map(|walls| walls.prefix(program.as_ref(), folder)));
        words.push(program.to_owned());
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(folder);
        command.env_clear().envs(&self.variables).env("PWD", folder);
        command
    }

    /// A command line of the user's own, for the system's shell to read.
    pub fn shell(&self, line: &str, folder: &Path) -> Command {
        let mut command = self.reaped(if cfg!(windows) { "cmd" } else { "/bin/sh" }, folder);
        #[cfg(windows)]
        command.arg("/C").raw_arg(line);
        #[cfg(not(windows))]
        command.args(["-c", line]);
        command
    }
}

/// Windows ignores the case of names, and spells one of them `Path`.
fn key(name: impl AsRef<OsStr>) -> OsString {
    if cfg!(windows) { name.as_ref().to_ascii_uppercase() } else { name.as_ref().to_owned() }
}
