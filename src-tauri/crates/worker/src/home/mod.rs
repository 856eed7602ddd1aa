//! The folder that holds everything of one workspace's.

pub(crate) mod caches;
pub(crate) mod disk;
mod holder;
mod org_files;
mod schema;
mod settings_file;

use std::{
    collections::BTreeSet,
    env, fs,
    io::{self, Read},
    path::{self, Path, PathBuf},
};

pub use holder::Holder;
use nightjar_files::{AtPath, PathError};
use nightjar_model::{
    config::{Config, ConfigError, Folder, MAX_CONFIG_BYTES, OrgError},
    ids::{RepoName, RunId},
    text::without_bom,
};
pub(crate) use org_files::OrgFiles;
pub use schema::SETTINGS_SCHEMA;
pub use settings_file::{SaveError, SettingsFile};

#[derive(Debug, Clone)]
pub struct Home {
    root: PathBuf,
    config_file: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("there is no workspace at {0} yet. Run `nightjar worker init`, or try `nightjar demo`")]
    Missing(PathBuf),
    #[error("{0} is empty. Give it a [[repos]] table with a name and a remote")]
    Empty(PathBuf),
    #[error("{0} is larger than 1 MiB, which no workspace needs. Check that it is the right file")]
    TooLarge(PathBuf),
    #[error(transparent)]
    Unreadable(#[from] PathError),
    #[error("{path}, {cause}")]
    Invalid { path: PathBuf, cause: ConfigError },
    #[error(transparent)]
    Org(#[from] OrgError),
    #[error("{0}: {1}")]
    Misfiled(PathBuf, &'static str),
}

impl Home {
    /// The folder of `workspace`, or else `NIGHTJAR_HOME`, or else `~/.nightjar`.
    pub fn locate(workspace: Option<&Path>) -> io::Result<Self> {
        let named = env::var_os("NIGHTJAR_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let unknown = || io::Error::other("your home folder is unknown. Set NIGHTJAR_HOME");
        let chosen = path::absolute(match (workspace, named) {
            (Some(file), _) => file.to_owned(),
            (None, Some(folder)) => return path::absolute(folder).map(Self::at),
            (None, None) => {
                return Ok(Self::at(env::home_dir().ok_or_else(unknown)?.join(".nightjar")));
            }
        })?;
        Ok(match chosen.parent() {
            Some(root) if !chosen.is_dir() => Self { root: root.to_owned(), config_file: chosen },
            _ => Self::at(chosen),
        })
    }

    pub fn at(root: PathBuf) -> Self {
        Self { config_file: root.join("workspace.toml"), root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn config_file(&self) -> &Path {
        &self.config_file
    }

    /// Whether it has settings, or has been worked in.
    pub fn exists(&self) -> bool {
        self.config_file.exists() || self.state().exists()
    }

    pub fn read_config(&self) -> Result<Config, SettingsError> {
        let text = self.read_settings_text()?;
        let path = self.config_file.clone();
        // Valid TOML, but more likely an editor caught between emptying and writing.
        if without_bom(&text).trim().is_empty() {
            return Err(SettingsError::Empty(path));
        }
        OrgFiles::read(self)?.add_to(self.parse_settings(&text)?, &text)
    }

    pub(crate) fn parse_settings(&self, text: &str) -> Result<Config, SettingsError> {
        settings_file::parse(text)
            .map_err(|cause| SettingsError::Invalid { path: self.config_file.clone(), cause })
    }

    pub(crate) fn folder(&self, folder: Folder) -> PathBuf {
        self.root.join(folder.to_string())
    }

    /// What the sessions below `root` have published.
    pub(crate) fn files_of(&self, root: RunId) -> PathBuf {
        self.state().join("files").join(root.to_string())
    }

    pub(crate) fn read_settings_text(&self) -> Result<String, SettingsError> {
        let mut text = String::new();
        let path = self.config_file.clone();
        match fs::File::open(&path)
            .and_then(|file| file.take(MAX_CONFIG_BYTES + 1).read_to_string(&mut text))
        {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(SettingsError::Missing(path))
            }
            Err(cause) => Err(PathError { path, cause }.into()),
            Ok(size) if size as u64 > MAX_CONFIG_BYTES => Err(SettingsError::TooLarge(path)),
            Ok(_) => Ok(text),
        }
    }

    /// Makes the folders that hold code and ticket text, for the user alone.
    pub fn prepare(&self) -> Result<(), PathError> {
        let mut builder = fs::DirBuilder::new();
        builder.recursive(true);
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let folders = [
            self.dry_runs(),
            self.clones(),
            self.worktrees(),
            self.caches(),
            self.logs().join("runs"),
        ];
        folders.iter().try_for_each(|folder| builder.create(folder).at(folder))
    }

    pub fn run_now_marker(&self) -> PathBuf {
        self.root.join(".run-now")
    }

    pub fn endpoint_file(&self) -> PathBuf {
        self.state().join("endpoint.json")
    }

    pub fn owner_token_file(&self) -> PathBuf {
        self.state().join("token")
    }

    /// Held by the tray app, whether or not it is also the worker.
    pub fn app_lock(&self) -> PathBuf {
        self.state().join("app.lock")
    }

    pub(crate) fn state(&self) -> PathBuf {
        self.root.join("state")
    }

    /// Shared by every reaper, and so free once all that any run started has ended.
    pub(crate) fn reapers_lock(&self) -> PathBuf {
        self.state().join("reapers.lock")
    }

    /// Throwaway clones of the checks.
    pub(crate) fn dry_runs(&self) -> PathBuf {
        self.state().join("trials")
    }

    /// Written to tell the worker that another process has changed the store.
    pub(crate) fn wake_file(&self) -> PathBuf {
        self.state().join("wake")
    }

    pub(crate) fn logs(&self) -> PathBuf {
        self.root.join("logs")
    }

    pub(crate) fn transcript(&self, run: RunId) -> PathBuf {
        self.logs().join("runs").join(format!("{run}.jsonl"))
    }

    /// Holds what is kept for as long as the run's transcript.
    pub(crate) fn kept_with(&self, run: RunId) -> PathBuf {
        self.logs().join("runs").join(run.to_string())
    }

    pub(crate) fn transcribed_runs(&self) -> BTreeSet<RunId> {
        let files = fs::read_dir(self.logs().join("runs")).into_iter().flatten().flatten();
        files.filter_map(|file| file.path().file_stem()?.to_str()?.parse().ok()).collect()
    }

    /// Held by the process that is carrying out a merge.
    pub(crate) fn merges_lock(&self) -> PathBuf {
        self.state().join("merges.lock")
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.state().join("nightjar.db")
    }

    pub(crate) fn reserve(&self) -> PathBuf {
        self.state().join("reserve")
    }

    pub(crate) fn clones(&self) -> PathBuf {
        self.root.join("repos")
    }

    pub fn clone_of(&self, repo: &RepoName) -> PathBuf {
        self.clones().join(format!("{repo}.git"))
    }

    pub(crate) fn caches(&self) -> PathBuf {
        self.root.join("caches")
    }

    pub(crate) fn worktrees(&self) -> PathBuf {
        self.root.join("worktrees")
    }

    pub(crate) fn worktrees_of(&self, repo: &RepoName) -> PathBuf {
        self.worktrees().join(repo.as_str())
    }
}
