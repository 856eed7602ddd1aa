//! Showing the worker's alerts as the desktop's notifications.

use std::{thread, time::Duration};

use anyhow::Result;
use nightjar_model::alert::{Alert, AlertKind};
use notify_rust::Notification;
use tokio::{
    sync::{mpsc::UnboundedSender, oneshot},
    time::timeout,
};

use crate::tray::Command;

/// As in `tauri.conf.json`.
#[cfg(any(target_os = "macos", windows))]
const IDENTIFIER: &str = "dev.nightjar.app";

/// How long the desktop has to say that it shows a notification.
const ANSWER_WITHIN: Duration = Duration::from_secs(30);

/// A click on the notification opens the window through `commands`.
pub(crate) async fn show(alert: Alert, commands: UnboundedSender<Command>) -> Result<()> {
    let (answer, answered) = oneshot::channel();
    // Waiting for the click blocks a thread for as long as the notification lives.
    thread::spawn(move || {
        match compose(&alert.title, &alert.body).action("default", "Open").show() {
            Err(error) => drop(answer.send(Err(error.to_string()))),
            Ok(shown) => {
                answer.send(Ok(())).ok();
                shown.wait_for_action(|action| {
                    if action != "__closed" {
                        let page = match alert.kind {
                            AlertKind::Approval => "/team",
                            AlertKind::Evening => "/queue",
                            _ => "/",
                        };
                        let route = alert.run.map_or(page.into(), |run| format!("/runs/{run}"));
                        commands.send(Command::Open(Some(route))).ok();
                    }
                });
            }
        }
    });
    timeout(ANSWER_WITHIN, answered).await??.map_err(anyhow::Error::msg)
}

pub(crate) fn last_words(error: &anyhow::Error) {
    compose("Nightjar cannot run", &error.to_string()).show().ok();
}

fn compose(title: &str, body: &str) -> Notification {
    let mut notification = Notification::new();
    notification.appname("Nightjar").icon("nightjar").summary(title).body(&as_text(body));
    // With no sender, the library asks macOS for an app that does not exist, which opens a chooser.
    // Only the first call counts, and a program outside a bundle cannot be a sender.
    #[cfg(target_os = "macos")]
    notify_rust::set_application(if is_installed() { IDENTIFIER } else { "com.apple.Terminal" })
        .ok();
    // Windows drops what comes under an id that no installer has registered. With none, it is shown
    // as PowerShell's.
    #[cfg(windows)]
    if is_installed() {
        notification.app_id(IDENTIFIER);
    }
    notification
}

/// Whether the program came from the `.dmg` or the installer, and not from `cargo`.
#[cfg(any(target_os = "macos", windows))]
fn is_installed() -> bool {
    let sign = if cfg!(windows) { "uninstall.exe" } else { "../Info.plist" };
    std::env::current_exe().is_ok_and(|program| program.with_file_name(sign).exists())
}

/// Most Linux daemons read a body as markup.
fn as_text(body: &str) -> String {
    #[cfg(target_os = "linux")]
    if notify_rust::get_capabilities().is_ok_and(|can| can.iter().any(|it| it == "body-markup")) {
        return body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    }
    body.to_owned()
}
