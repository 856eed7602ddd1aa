//! Follows the desktop's choice of light or dark on Linux. Tauri's `dbus` feature would too, but
//! with a thread that wakes every 5 seconds, in the tray's process as well.

use std::collections::HashMap;

use anyhow::Result;
use futures_util::StreamExt;
use gtk::prelude::GtkSettingsExt;
use tauri::{Theme, WebviewWindow};
use zbus::zvariant::{OwnedValue, Value};

const NAMESPACE: &str = "org.freedesktop.appearance";
const KEY: &str = "color-scheme";
const PREFERS_DARK: u32 = 1;
const PREFERS_LIGHT: u32 = 2;

#[zbus::proxy(
    interface = "org.freedesktop.portal.Settings",
    default_service = "org.freedesktop.portal.Desktop",
    default_path = "/org/freedesktop/portal/desktop",
    gen_blocking = false
)]
trait Settings {
    fn read_all(
        &self,
        namespaces: &[&str],
    ) -> zbus::Result<HashMap<String, HashMap<String, OwnedValue>>>;

    #[zbus(signal)]
    fn setting_changed(&self, namespace: &str, key: &str, value: Value<'_>) -> zbus::Result<()>;
}

/// To be called on the main thread, as GTK demands.
pub(super) fn follow(window: WebviewWindow) {
    let is_dark =
        gtk::Settings::default().is_some_and(|it| it.is_gtk_application_prefer_dark_theme());
    let usual = if is_dark { Theme::Dark } else { Theme::Light };
    tauri::async_runtime::spawn(listen(window, usual));
}

/// Fails on a desktop with no settings portal, where the GTK theme alone decides.
async fn listen(window: WebviewWindow, usual: Theme) -> Result<()> {
    let apply = |scheme: &Value<'_>| {
        window.set_theme(Some(match scheme {
            Value::U32(PREFERS_DARK) => Theme::Dark,
            Value::U32(PREFERS_LIGHT) => Theme::Light,
            _ => usual,
        }))
    };
    let settings = SettingsProxy::new(&zbus::Connection::session().await?).await?;
    let mut changes =
        settings.receive_setting_changed_with_args(&[(0, NAMESPACE), (1, KEY)]).await?;
    let current = settings.read_all(&[NAMESPACE]).await?;
    if let Some(scheme) = current.get(NAMESPACE).and_then(|appearance| appearance.get(KEY)) {
        apply(scheme)?;
    }
    while let Some(change) = changes.next().await {
        apply(&change.args()?.value)?;
    }
    Ok(())
}
