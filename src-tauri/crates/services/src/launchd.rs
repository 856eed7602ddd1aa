//! Launch agents on macOS, which both the login item and the worker's service are.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

pub(crate) fn label(name: &str) -> String {
    format!("dev.nightjar.{name}")
}

pub(crate) fn file(home: &Path, name: &str) -> PathBuf {
    home.join(format!("Library/LaunchAgents/{}.plist", label(name)))
}

/// The property list of an agent that runs `command` when it is loaded. `keys` is an object with
/// any further keys.
pub(crate) fn property_list(name: &str, command: &[String], mut keys: Value) -> io::Result<String> {
    keys["Label"] = label(name).into();
    keys["ProgramArguments"] = json!(command);
    keys["RunAtLoad"] = true.into();
    let mut xml = Vec::new();
    plist::to_writer_xml(&mut xml, &keys).map_err(io::Error::other)?;
    Ok(String::from_utf8_lossy(&xml).into_owned() + "\n")
}
