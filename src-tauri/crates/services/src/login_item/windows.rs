//! The login item on Windows: a value under the user's `Run` key.

use std::io;

use windows_registry::CURRENT_USER;

use super::Record;

const RUN: &str = r"Software\Microsoft\Windows\CurrentVersion\Run";
/// Task Manager's switch: an odd first byte is off.
const APPROVED: &str = r"Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run";

pub(super) fn read(name: &str) -> Option<Record> {
    let line = CURRENT_USER.open(RUN).ok()?.get_string(name).ok()?;
    let switch = CURRENT_USER.open(APPROVED).and_then(|key| key.get_value(name));
    let is_off = switch.is_ok_and(|bytes| bytes.first().is_some_and(|first| first % 2 == 1));
    Some(Record { program: line.split('"').nth(1)?.into(), is_enabled: !is_off })
}

pub(super) fn write(name: &str, command: &[String; 4]) -> io::Result<()> {
    // A Windows path cannot hold a quotation mark.
    let line = command.each_ref().map(|word| format!("\"{word}\"")).join(" ");
    CURRENT_USER
        .create(RUN)
        .and_then(|key| key.set_string(name, line))
        .map_err(io::Error::other)?;
    // With no switch on record, it is on.
    CURRENT_USER.create(APPROVED).and_then(|key| key.remove_value(name)).ok();
    Ok(())
}

pub(super) fn remove(name: &str) -> io::Result<()> {
    read(name).ok_or(io::ErrorKind::NotFound)?;
    CURRENT_USER.create(RUN).and_then(|key| key.remove_value(name)).map_err(io::Error::other)
}
