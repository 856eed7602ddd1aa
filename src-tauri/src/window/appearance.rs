//! Follows the desktop's choice of light or dark on Linux. Tauri's `dbus` feature would too, but
//! with a thread that wakes every 5 seconds, in the tray's process as well.

use std::collections::HashMap;

use anyhow::Result;
use futures_util::StreamExt;
use tauri::{Theme, WebviewWindow};
use zbus::zvariant::{OwnedValue, Value};

const NAMESPACE: &str = "org.freedesktop.appearance";
const KEY: &str = "color-scheme";
const PREFERS_DARK: u32 = 1;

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

/// Fails on a desktop with no settings portal, where the GTK theme alone decides.
pub(super) async fn follow(window: WebviewWindow) -> Result<()> {
    let settings = SettingsProxy::new(&zbus::Connection::session().await?).await?;
    let mut changes =
        settings.receive_setting_changed_with_args(&[(0, NAMESPACE), (1, KEY)]).await?;
    let current = settings.read_all(&[NAMESPACE]).await?;
    if let Some(scheme) = current.get(NAMESPACE).and_then(|appearance| appearance.get(KEY)) {
        window.set_theme(Some(theme_of(scheme)))?;
    }
    while let Some(change) = changes.next().await {
        window.set_theme(Some(theme_of(&change.args()?.value)))?;
    }
    Ok(())
}

fn theme_of(scheme: &Value<'_>) -> Theme {
    match scheme {
        Value::U32(PREFERS_DARK) => Theme::Dark,
        _ => Theme::Light,
    }
}
