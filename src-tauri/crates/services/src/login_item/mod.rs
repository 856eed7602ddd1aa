//! Starting the app at login. The system's own record is the only one, so it is always the truth.

use std::{
    env, io,
    path::{Path, PathBuf},
};

use nightjar_model::ids::Revision;

#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "macos", windows)), path = "xdg.rs")]
mod system;

const APP: &str = "nightjar-app";

/// One workspace's login item.
#[derive(Debug, Clone)]
pub struct LoginItem {
    name: String,
    program: PathBuf,
    workspace: PathBuf,
}

/// What the system has on record.
struct Record {
    program: PathBuf,
    /// The system's settings can switch an item off and leave it there.
    is_enabled: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("the login item cannot be changed: {0}")]
pub struct LoginItemError(#[from] io::Error);

/// Whether this session has a display, and so whether the tray app can start in it.
pub fn has_desktop() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

impl LoginItem {
    /// The item for a workspace. Returns `None` if this program is not the app, and the app is not
    /// installed beside it.
    pub fn of(workspace: &Path) -> Option<Self> {
        let beside =
            env::current_exe().ok()?.with_file_name(format!("{APP}{}", env::consts::EXE_SUFFIX));
        // An AppImage's own files are mounted somewhere new at each start.
        let is_mounted = env::var_os("APPDIR").is_some_and(|mount| beside.starts_with(mount));
        let image = env::var_os("APPIMAGE").filter(|_| is_mounted).map(PathBuf::from);
        let program = Some(image.unwrap_or(beside)).filter(|program| program.is_file())?;
        let name = format!("nightjar-{}", Revision::of(&workspace.to_string_lossy()).short());
        Some(Self { name, program, workspace: workspace.to_owned() })
    }

    pub fn is_on(&self) -> bool {
        system::read(&self.name).is_some_and(|record| record.is_enabled && record.program.exists())
    }

    pub fn set(&self, is_on: bool) -> Result<(), LoginItemError> {
        if is_on {
            let text = |path: &Path| path.to_string_lossy().into_owned();
            let command = [
                text(&self.program),
                "--hidden".into(),
                "--workspace".into(),
                text(&self.workspace),
            ];
            return Ok(system::write(&self.name, &command)?);
        }
        match system::remove(&self.name) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Points the item at this program if the one it names is gone. Another copy is left its item.
    pub fn repair(&self) -> Result<(), LoginItemError> {
        match system::read(&self.name) {
            Some(record) if record.is_enabled && !record.program.exists() => self.set(true),
            _ => Ok(()),
        }
    }
}
