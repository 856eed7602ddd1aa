//! Keeping Linux awake.
//!
//! GNOME keeps its own list of what forbids an idle suspend. Other desktops go by logind's.

use zbus::{blocking::Connection, zvariant::OwnedFd};

use super::{APP, WHY};

const GNOME_SUSPEND: u32 = 4;

/// Asks both logind and GNOME. Each request lasts as long as what it returned is kept.
pub(super) fn inhibit() -> zbus::Result<(Option<OwnedFd>, Option<Connection>)> {
    match (logind(), gnome()) {
        (Err(cause), Err(_)) => Err(cause),
        (logind, gnome) => Ok((logind.ok(), gnome.ok())),
    }
}

fn logind() -> zbus::Result<OwnedFd> {
    let bus = Connection::system()?;
    let ask = |what: &str| {
        let name = "org.freedesktop.login1";
        let interface = "org.freedesktop.login1.Manager";
        let request = (what, APP, WHY, "block");
        bus.call_method(Some(name), "/org/freedesktop/login1", Some(interface), "Inhibit", &request)
    };
    // Only a user who sits at the machine may forbid sleep.
    ask("idle:sleep").or_else(|_| ask("idle"))?.body().deserialize()
}

fn gnome() -> zbus::Result<Connection> {
    let bus = Connection::session()?;
    let name = "org.gnome.SessionManager";
    let request = (APP, 0_u32, WHY, GNOME_SUSPEND);
    bus.call_method(Some(name), "/org/gnome/SessionManager", Some(name), "Inhibit", &request)?;
    Ok(bus)
}
