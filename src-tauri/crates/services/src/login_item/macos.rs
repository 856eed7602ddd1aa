//! The login item on macOS: a launch agent in `~/Library/LaunchAgents`.

use std::{env, fs, io, path::PathBuf, process::Command};

use serde::Deserialize;
use serde_json::json;

use super::Record;
use crate::launchd;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Agent {
    label: String,
    program_arguments: Vec<String>,
    run_at_load: bool,
}

fn file(name: &str) -> io::Result<PathBuf> {
    let home = env::home_dir().ok_or(io::ErrorKind::NotFound)?;
    Ok(launchd::file(&home, name))
}

/// Where launchd keeps what the user has switched off.
fn domain() -> io::Result<String> {
    let home = env::home_dir().ok_or(io::ErrorKind::NotFound)?;
    Ok(format!("gui/{}", std::os::unix::fs::MetadataExt::uid(&home.metadata()?)))
}

pub(super) fn read(name: &str) -> Option<Record> {
    let agent: Agent = plist::from_file(file(name).ok()?).ok()?;
    let listing =
        Command::new("/bin/launchctl").args(["print-disabled", &domain().ok()?]).output().ok()?;
    let is_off = String::from_utf8_lossy(&listing.stdout)
        .contains(&format!("\"{}\" => disabled", agent.label));
    Some(Record {
        program: agent.program_arguments.first()?.into(),
        is_enabled: agent.run_at_load && !is_off,
    })
}

pub(super) fn write(name: &str, command: &[String; 4]) -> io::Result<()> {
    let path = file(name)?;
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, launchd::property_list(name, command, json!({}))?)?;
    Command::new("/bin/launchctl")
        .args(["enable", &format!("{}/{}", domain()?, launchd::label(name))])
        .output()
        .map(drop)
}

pub(super) fn remove(name: &str) -> io::Result<()> {
    fs::remove_file(file(name)?)
}
