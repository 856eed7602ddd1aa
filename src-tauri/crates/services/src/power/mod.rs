//! The battery, and keeping the machine awake.

#[cfg(target_os = "linux")]
mod linux;

use std::{sync::mpsc, thread};

#[cfg(target_os = "linux")]
use linux::inhibit;
use starship_battery::{Manager, State};

const APP: &str = "Nightjar";
const WHY: &str = "Working on tickets, or about to";

/// The charge in percent, if the machine is running on its battery.
pub fn discharging_percent() -> Option<u8> {
    let batteries: Vec<_> = Manager::new().ok()?.batteries().ok()?.flatten().collect();
    batteries.iter().find(|battery| battery.state() == State::Discharging)?;
    let full: f32 = batteries.iter().map(|battery| battery.energy_full().value).sum();
    let left: f32 = batteries.iter().map(|battery| battery.energy().value).sum();
    (full > 0.0).then(|| (left / full * 100.0).round() as u8)
}

/// Keeps the machine from going to sleep until it is dropped. A closed lid still sends it to sleep.
pub struct SleepInhibitor {
    _until_dropped: mpsc::Sender<()>,
}

impl SleepInhibitor {
    /// Asks the system to stay awake. `on_refusal` is told the cause if it will not.
    pub fn begin(on_refusal: impl FnOnce(String) + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        // A thread of its own, because asking may block, and Windows ties the request to the thread.
        thread::spawn(move || match inhibit() {
            Ok(_held) => drop(receiver.recv()),
            Err(cause) => on_refusal(cause.to_string()),
        });
        Self { _until_dropped: sender }
    }
}

#[cfg(not(target_os = "linux"))]
fn inhibit() -> Result<keepawake::KeepAwake, keepawake::Error> {
    keepawake::Builder::default().idle(true).reason(WHY).app_name(APP).create()
}
