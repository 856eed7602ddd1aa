//! Bubblewrap around whatever runs in a worktree. The machine is there to read, less its secrets,
//! and little of it can be written. The network stays open.

mod mounts;
mod places;

use std::path::{Path, PathBuf};

use nightjar_model::text::one_line;

use crate::Environment;
pub use places::files_with_tokens;

/// A bubblewrap that has been seen to work.
#[derive(Debug, Clone)]
pub struct Sandbox(PathBuf);

#[derive(Debug, Clone, thiserror::Error)]
pub enum NoSandbox {
    #[error("Nightjar has a sandbox on Linux only")]
    NotLinux,
    #[error("bubblewrap is not installed. Install the package of that name")]
    NotInstalled,
    #[error("bubblewrap does not start ({0}). Allow it unprivileged user namespaces")]
    DoesNotStart(String),
}

/// What may be done with a path and all below it. The rule for a deeper path wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// An empty folder or file stands in its place.
    Hidden,
    /// A file is a copy, and a folder takes new entries, for one command only.
    Throwaway,
}

#[derive(Clone)]
pub(crate) struct Walls {
    bwrap: PathBuf,
    /// Where the throwaway copies of files go.
    scratch: PathBuf,
    rules: Vec<(PathBuf, Access)>,
}

impl Sandbox {
    /// Finds bubblewrap, and makes a trial launch.
    pub fn find(environment: &Environment) -> Result<Self, NoSandbox> {
        if !cfg!(target_os = "linux") {
            return Err(NoSandbox::NotLinux);
        }
        let root = Path::new("/");
        let sandbox = Self(environment.locate("bwrap", root).map_err(|_| NoSandbox::NotInstalled)?);
        let mut trial =
            sandbox.around(environment.clone(), environment, [], root).shell("true", root);
        match trial.as_std_mut().output() {
            Ok(output) if output.status.success() => Ok(sandbox),
            Ok(output) => Err(one_line(&String::from_utf8_lossy(&output.stderr))),
            Err(error) => Err(error.to_string()),
        }
        .map_err(NoSandbox::DoesNotStart)
    }

    /// Puts every command of `environment` inside. `user` is the user's whole environment, which
    /// says where their secrets are. Of two `rules` for one path, the later wins.
    pub fn around(
        &self,
        environment: Environment,
        user: &Environment,
        rules: impl IntoIterator<Item = (PathBuf, Access)>,
        scratch: &Path,
    ) -> Environment {
        let rules = places::usual(user).into_iter().chain(rules).collect();
        let mut inside = environment.without(["TMPDIR"]);
        inside.sandbox = Some(Walls { bwrap: self.0.clone(), scratch: scratch.to_owned(), rules });
        inside
    }
}

impl Environment {
    /// Adds to the rules of its sandbox, if it has one.
    #[must_use]
    pub fn with_rules(mut self, rules: Vec<(PathBuf, Access)>) -> Self {
        if let Some(walls) = &mut self.sandbox {
            walls.rules.extend(rules);
        }
        self
    }
}
