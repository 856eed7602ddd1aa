//! The worker as a service of the user's own, for a machine with no desktop.

mod launchd;
mod systemd;

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use nightjar_model::{ids::Revision, text::one_line};

/// The worker saves its work when it is stopped, which may take a push.
const SECONDS_TO_STOP: u32 = 120;

/// One workspace's service.
pub struct UserService {
    /// The unit or the launch agent.
    pub file: PathBuf,
    /// How a person gives it a variable.
    pub to_add_variables: String,
    text: String,
    commands: Commands,
}

/// What the service runs.
struct Program {
    name: String,
    words: [String; 4],
    /// The `PATH` to run with. A service's own is bare, and no agent would be found on it.
    path: String,
}

type Words = Vec<String>;

struct Commands {
    /// Asks whether the service is running, and fails if it is not.
    status: Words,
    /// Starts it, also when an earlier version of it is running.
    start: Vec<Words>,
    stop: Words,
    /// Tells the service manager that the file has gone.
    reload: Option<Words>,
    /// Has it start at boot, and go on after a logout.
    linger: Option<Words>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ServiceState {
    NotInstalled,
    Stopped,
    Running,
}

#[derive(Debug, thiserror::Error)]
pub enum ServiceError {
    #[error("Windows has no such service. Start the tray app at login instead")]
    Unsupported,
    #[error("this program's path or your home folder is unknown")]
    UnknownPaths,
    #[error(
        "systemd starts no program with a quote or a backslash in its path. Move {0} to another folder"
    )]
    UnsupportedPath(String),
    #[error("{0} cannot be changed: {1}")]
    File(PathBuf, io::Error),
    #[error("`{command}` failed: {said}")]
    Command { command: String, said: String },
}

impl UserService {
    pub fn of(workspace: &Path) -> Result<Self, ServiceError> {
        let own = std::env::current_exe().map_err(|_| ServiceError::UnknownPaths)?;
        let home = std::env::home_dir().ok_or(ServiceError::UnknownPaths)?;
        let text = |path: &Path| path.to_string_lossy().into_owned();
        // The service's name stays the same however the path is spelled, and once the file is gone.
        let folder = workspace.parent().and_then(|folder| folder.canonicalize().ok());
        let place = folder.zip(workspace.file_name()).map(|(folder, name)| folder.join(name));
        let identity = Revision::of(&text(place.as_deref().unwrap_or(workspace)));
        let program = Program {
            name: format!("nightjar-worker-{}", identity.short()),
            words: [text(&own), "worker".into(), "--workspace".into(), text(workspace)],
            path: std::env::var("PATH").unwrap_or_default(),
        };
        match std::env::consts::OS {
            "windows" => Err(ServiceError::Unsupported),
            "macos" => launchd::agent(&program, &home, &run(&words(["/usr/bin/id", "-u"]))?),
            _ => systemd::unit(&program, &home),
        }
    }

    pub fn state(&self) -> ServiceState {
        match self.file.exists().then(|| run(&self.commands.status)) {
            None => ServiceState::NotInstalled,
            Some(Ok(said)) if said == "active" || said.contains("state = running") => {
                ServiceState::Running
            }
            Some(_) => ServiceState::Stopped,
        }
    }

    /// Writes the file and starts the service. If only the start fails, the file stays for
    /// `manual_steps`.
    pub fn install(&self) -> Result<(), ServiceError> {
        if self.file.exists() {
            // It may not be loaded.
            run(&self.commands.stop).ok();
        }
        let folder = self.file.parent().map_or(Ok(()), fs::create_dir_all);
        folder
            .and_then(|()| fs::write(&self.file, &self.text))
            .map_err(|cause| self.file_error(cause))?;
        self.commands.start.iter().try_for_each(|command| run(command).map(drop))
    }

    pub fn linger(&self) -> Result<(), ServiceError> {
        self.commands.linger.as_ref().map_or(Ok(()), |command| run(command).map(drop))
    }

    /// Stops the service and removes its file. Lingering stays, since the user's other services may
    /// need it. A manager that cannot be reached seems to run nothing, so `has_worker` is asked
    /// too.
    pub fn uninstall(&self, has_worker: impl FnOnce() -> bool) -> Result<(), ServiceError> {
        if let Err(error) = run(&self.commands.stop)
            && (self.state() == ServiceState::Running || has_worker())
        {
            return Err(error);
        }
        fs::remove_file(&self.file).map_err(|cause| self.file_error(cause))?;
        if let Some(reload) = &self.commands.reload {
            run(reload).ok();
        }
        Ok(())
    }

    pub fn manual_steps(&self) -> String {
        let commands = self.commands.start.iter().chain(&self.commands.linger);
        let commands: String = commands.map(|command| format!("\n{}", shown(command))).collect();
        format!(
            "To do it by hand, save this as {}:\n\n{}\nThen run, as yourself and in a login of your own:\n{commands}",
            self.file.display(),
            self.text
        )
    }

    fn file_error(&self, cause: io::Error) -> ServiceError {
        ServiceError::File(self.file.clone(), cause)
    }
}

fn words<const N: usize>(words: [&str; N]) -> Words {
    words.map(Into::into).into()
}

fn shown(command: &Words) -> String {
    shlex::try_join(command.iter().map(String::as_str)).unwrap_or_default()
}

fn run(command: &Words) -> Result<String, ServiceError> {
    let failure =
        |said: &str| ServiceError::Command { command: shown(command), said: one_line(said) };
    let output = Command::new(&command[0])
        .args(&command[1..])
        .output()
        .map_err(|cause| failure(&cause.to_string()))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
        false => Err(failure(&String::from_utf8_lossy(&output.stderr))),
    }
}
