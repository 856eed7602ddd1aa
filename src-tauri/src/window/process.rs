//! The window's end. It exits when it is closed, or when the tray has gone.

use std::{
    io,
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use tauri::{
    Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder,
    webview::{NewWindowResponse, PageLoadEvent},
};

use super::{Order, browse};

const LONGEST_FIRST_LOAD: Duration = Duration::from_secs(10);

pub(crate) fn run() -> Result<()> {
    let first = next_order().context("only the tray opens the window")?;
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .build(crate::tauri_context())?;
    let home = Arc::new(Mutex::new(first.url.origin()));
    let allowed = home.clone();
    let (loaded, first_load) = mpsc::sync_channel(1);
    let window = WebviewWindowBuilder::new(&app, "main", WebviewUrl::External(first.url))
        .title("Nightjar")
        .inner_size(1120.0, 740.0)
        .min_inner_size(720.0, 480.0)
        .center()
        .on_navigation(move |url: &Url| {
            let is_ours = allowed.lock().is_ok_and(|home| *home == url.origin());
            if !is_ours {
                browse(url);
            }
            is_ours
        })
        .on_page_load(move |_, page| {
            if page.event() == PageLoadEvent::Finished {
                loaded.try_send(()).ok();
            }
        })
        .on_new_window(|url, _| {
            browse(&url);
            NewWindowResponse::Deny
        })
        .build()?;
    #[cfg(target_os = "linux")]
    super::appearance::follow(window.clone());

    let handle = app.handle().clone();
    thread::spawn(move || {
        let mut first_load = Some(first_load);
        while let Some(order) = next_order() {
            // WebKitGTK may end the page's process if a second load overtakes the first.
            if let Some(first_load) = first_load.take() {
                first_load.recv_timeout(LONGEST_FIRST_LOAD).ok();
            }
            home.lock().map(|mut home| *home = order.url.origin()).ok();
            obey(&window, order).ok();
        }
        handle.exit(0);
    });
    app.run(|_, _| {});
    Ok(())
}

fn next_order() -> Option<Order> {
    serde_json::from_str(&io::stdin().lines().next()?.ok()?).ok()
}

fn obey(window: &WebviewWindow, order: Order) -> tauri::Result<()> {
    window.navigate(order.url)?;
    if order.raise {
        window.unminimize().and(window.show()).and(window.set_focus())?;
    }
    Ok(())
}
