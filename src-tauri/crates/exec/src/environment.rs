//! The variables that child processes get.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use crate::process::ProcessError;

/// A child's whole environment. It is a value, so the process's own is never changed.
#[derive(Clone, Default)]
pub struct Environment {
    pub(crate) variables: BTreeMap<OsString, OsString>,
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

    /// The user's home folder.
    pub fn home(&self) -> PathBuf {
        self.resolve("~", Path::new("/"))
    }

    /// The folder that the variable `name` gives, or else `default`, which starts with `~`.
    pub fn folder(&self, name: &str, default: &str) -> PathBuf {
        let named = self.get(name).filter(|folder| !folder.is_empty());
        named.map_or_else(|| self.resolve(default, Path::new("/")), PathBuf::from)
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
}

/// Whether one of the space-separated `patterns` names the variable, in any letter case. A pattern
/// that ends in `*` stands for all names that begin so.
pub(crate) fn is_among(name: &str, patterns: &str) -> bool {
    let name = name.to_ascii_uppercase();
    patterns.split_whitespace().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    })
}

/// A name as it is stored. Windows ignores the case of names, and spells one of them `Path`.
fn key(name: impl AsRef<OsStr>) -> OsString {
    if cfg!(windows) { name.as_ref().to_ascii_uppercase() } else { name.as_ref().to_owned() }
}
