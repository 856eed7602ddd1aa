//! A private desktop: a display, a session bus, a panel, a keyring and a notification daemon.

use std::process::Command;

use serde_json::Value;
use zbus::blocking::{Connection, Proxy, connection::Builder};

use crate::{
    Workspace,
    needs::assert_test_is_in,
    process::{Ran, Running, Tethered, built, on_path, tool},
    repository::{write, write_script},
    tray::proxy,
    wait_for, wait_until,
};

const SECRETS: &str = "org.freedesktop.secrets";

const VARIABLES: [&str; 6] = [
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "XDG_RUNTIME_DIR",
    "GDK_BACKEND",
    "NO_AT_BRIDGE",
    "GSETTINGS_BACKEND",
];

pub struct Desktop {
    pub bus: Connection,
    _process: Tethered,
}

impl Desktop {
    /// Logs the workspace's user in. `without` may name `keyring`, `notifications` and `tray`.
    pub fn start(workspace: &mut Workspace, without: &str) -> Self {
        assert_test_is_in(&["desktop"], "A desktop");
        let report = format!("echo ${}; read -r _", VARIABLES.join(" $"));
        let mut desktop = Command::new(tool("with-desktop"));
        let (process, values) =
            Tethered::start(desktop.env("DESKTOP_WITHOUT", without).args(["sh", "-c", &report]));
        let values: Vec<_> = values.split(' ').collect();
        VARIABLES.iter().zip(&values).for_each(|(name, value)| workspace.set_variable(name, value));
        // The display has no GPU, and emulating one is most of a window's cost.
        workspace.set_variable("WEBKIT_DISABLE_DMABUF_RENDERER", "1");
        workspace.set_variable("WEBKIT_SKIA_ENABLE_CPU_RENDERING", "1");
        set_login_profile(workspace, "");
        Self { bus: Builder::address(values[0]).unwrap().build().unwrap(), _process: process }
    }

    pub fn start_app(&self, workspace: &Workspace, args: &[&str]) -> Running {
        Running::start(workspace.command(built("nightjar-app")).args(args))
    }

    /// Starts a daemon that the desktop was started without.
    pub fn start_keyring(&self, workspace: &Workspace) -> Running {
        let script = format!(
            "exec {:?} --foreground --unlock --components=secrets < password",
            on_path("gnome-keyring-daemon")
        );
        write(&workspace.path("user/password"), "throwaway");
        let daemon = Running::start(workspace.command(on_path("sh")).args(["-c", &script]));
        wait_until("the keyring", || self.collection().get_property("Locked") == Ok(false));
        daemon
    }

    pub fn lock_keyring(&self) {
        let service =
            proxy(&self.bus, SECRETS, "/org/freedesktop/secrets", "org.freedesktop.Secret.Service");
        service.call_method("Lock", &(vec![self.collection().path()],)).unwrap();
    }

    fn collection(&self) -> Proxy<'static> {
        proxy(
            &self.bus,
            SECRETS,
            "/org/freedesktop/secrets/aliases/default",
            "org.freedesktop.Secret.Collection",
        )
    }

    /// Runs one of the desktop's own tools, such as `wmctrl`.
    pub fn tool(&self, workspace: &Workspace, program: &str, args: &[&str]) -> String {
        let mut command = workspace.command(on_path(program));
        Ran::of(command.env("PATH", "/usr/bin:/bin").args(args), "").stdout
    }

    /// The process behind each open window of Nightjar's.
    pub fn windows(&self, workspace: &Workspace) -> Vec<String> {
        let listing = self.tool(workspace, "wmctrl", &["-lp"]);
        let ours = listing.lines().filter(|line| line.ends_with("Nightjar"));
        ours.map(|line| line.split_whitespace().nth(2).unwrap().into()).collect()
    }

    #[track_caller]
    pub fn wait_for_notifications(&self, workspace: &Workspace) {
        wait_until("a notification", || {
            !matches!(self.tool(workspace, "dunstctl", &["count", "displayed"]).trim(), "" | "0")
        });
    }

    /// Closes the notifications, and returns all that there have been as `title: body`, newest first.
    pub fn notifications(&self, workspace: &Workspace) -> Vec<String> {
        self.tool(workspace, "dunstctl", &["close-all"]);
        let history: Value = serde_json::from_str(&self.tool(workspace, "dunstctl", &["history"]))
            .unwrap_or_default();
        let text = |one: &Value| {
            [&one["summary"], &one["body"]].map(|it| it["data"].as_str().unwrap()).join(": ")
        };
        history["data"][0].as_array().into_iter().flatten().map(text).collect()
    }

    #[track_caller]
    pub fn wait_for_notification(&self, workspace: &Workspace, words: &str) -> String {
        wait_for(words, || self.notifications(workspace).into_iter().find(|it| it.contains(words)))
    }

    /// What the keyring holds for `host`, as another program sees it.
    pub fn stored_token(&self, workspace: &Workspace, host: &str) -> String {
        let mut lookup = workspace.command(on_path("secret-tool"));
        Ran::of(lookup.args(["lookup", "service", "nightjar", "username", host]), "").stdout
    }
}

/// Gives the user a login shell that reads `profile` and none of the machine's.
pub fn set_login_profile(workspace: &mut Workspace, profile: &str) {
    let shell = workspace.path("login-shell");
    write_script(&shell, &format!("[ \"$1 $2 $3\" = '-l -i -c' ]\n{profile}\neval \"$4\""));
    workspace.set_variable("SHELL", shell);
}
