//! The machine is kept awake for a run, and before the working hours.

use std::{
    io::{PipeReader, Read, pipe},
    os::fd::OwnedFd,
    sync::mpsc::{Receiver, Sender, channel},
};

use chrono::{TimeDelta, Utc};
use nightjar_tests::{Workspace, desktop::Desktop, json, process::Running, wait_for};

use crate::{core::laptop::on_battery, helpers::with_task};

/// A double of logind. As there, a lock lasts until its holder closes the descriptor.
struct Logind(Sender<PipeReader>);

#[zbus::interface(name = "org.freedesktop.login1.Manager")]
impl Logind {
    fn inhibit(&self, what: &str, _who: &str, _why: &str, mode: &str) -> zbus::zvariant::OwnedFd {
        assert_eq!((what, mode), ("idle:sleep", "block"));
        let (reader, writer) = pipe().unwrap();
        self.0.send(reader).unwrap();
        OwnedFd::from(writer).into()
    }
}

fn with_logind(workspace: &mut Workspace) -> (Desktop, Receiver<PipeReader>) {
    let (desktop, (sender, locks)) =
        (Desktop::start(workspace, "tray notifications keyring"), channel());
    desktop.bus.object_server().at("/org/freedesktop/login1", Logind(sender)).unwrap();
    desktop.bus.request_name("org.freedesktop.login1").unwrap();
    let bus = workspace.variables["DBUS_SESSION_BUS_ADDRESS"].clone();
    workspace.set_variable("DBUS_SYSTEM_BUS_ADDRESS", bus);
    (desktop, locks)
}

/// A window of an hour, which opens that many hours from now.
fn window_in(hours: i64) -> String {
    let at = |hours| (Utc::now() + TimeDelta::hours(hours)).format("%H:%M");
    format!("{}-{}", at(hours), at(hours + 1))
}

#[test]
fn the_machine_stays_awake_for_a_run_and_no_longer() {
    let mut workspace = with_task();
    let (_desktop, locks) = with_logind(&mut workspace);
    workspace.agent("touch new; hold");
    let _worker = workspace.start_worker();
    let mut lock = wait_for("a lock", || locks.try_recv().ok());
    workspace.release();
    lock.read_to_end(&mut Vec::new()).unwrap();
    workspace.only_run("shipped");
}

#[test]
fn the_machine_stays_awake_when_a_window_is_near_unless_that_is_turned_off() {
    let mut workspace = Workspace::local();
    let (_desktop, locks) = with_logind(&mut workspace);
    let near = json!({"worker": {"keep_awake": true, "schedule": {"active": [window_in(2)]}}});
    let far = json!({"worker": {"schedule": {"active": [window_in(8)]}}});
    let _worker = Running::start(on_battery(&workspace, "Charging", 50).arg("worker"));
    for change in [far, json!({"worker": {"keep_awake": false}})] {
        workspace.configure(near.clone());
        let mut lock = wait_for("a lock", || locks.try_recv().ok());
        workspace.configure(change);
        lock.read_to_end(&mut Vec::new()).unwrap();
    }
}
