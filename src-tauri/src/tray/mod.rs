//! The tray icon and its menu. It shows the worker's state, and decides nothing.

mod host;
mod icons;
mod menu;

use std::{
    panic::{self, AssertUnwindSafe},
    sync::atomic::{AtomicBool, AtomicU32, Ordering},
};

use nightjar_model::status::State;
use tauri::{
    AppHandle, Wry,
    menu::{CheckMenuItem, Menu, MenuItem, MenuItemKind, PredefinedMenuItem, Submenu},
    tray::{TrayIcon, TrayIconBuilder},
};
use tokio::sync::mpsc::UnboundedSender;

pub(crate) use host::{has_host, host_appears};
use menu::Entry;
pub(crate) use menu::{Command, View};

/// A menu removes entries by id, and two entries may have the same command.
type Id = (u32, Command);
static SERIAL: AtomicU32 = AtomicU32::new(0);
static IS_FROZEN: AtomicBool = AtomicBool::new(false);

/// Stops all updates. Each waits for the main thread, so call this before that waits for the worker.
pub(crate) fn freeze() {
    IS_FROZEN.store(true, Ordering::SeqCst);
}

pub(crate) struct Tray {
    icon: TrayIcon,
    menu: Menu<Wry>,
    state: State,
    shown: Vec<(Entry, MenuItemKind<Wry>)>,
}

impl Tray {
    /// `None` if there can be none. Without its indicator library, Linux's binding panics.
    pub(crate) fn new(app: &AppHandle, commands: UnboundedSender<Command>) -> Option<Self> {
        let built = panic::catch_unwind(AssertUnwindSafe(|| Self::build(app, commands)));
        let built = built.map_err(|_| "no indicator library is installed".to_owned());
        let built = built.and_then(|built| built.map_err(|error| error.to_string()));
        built.inspect_err(|cause| tracing::warn!("There is no tray icon: {cause}")).ok()
    }

    fn build(app: &AppHandle, commands: UnboundedSender<Command>) -> tauri::Result<Self> {
        let menu = Menu::new(app)?;
        let state = State::Idle;
        let icon = TrayIconBuilder::new()
            .icon(icons::of(state)?)
            .menu(&menu)
            .on_menu_event(move |_, event| {
                // A send fails only when the app is already on its way out.
                serde_json::from_str::<Id>(event.id().as_ref())
                    .map(|(_, command)| commands.send(command))
                    .ok();
            })
            .build(app)?;
        let mut tray = Self { icon, menu, state, shown: Vec::new() };
        tray.update(
            &View { overview: None, is_embedded: false, starts_at_login: false }.entries(),
        )?;
        Ok(tray)
    }

    pub(crate) fn show(&mut self, view: &View<'_>) -> tauri::Result<()> {
        if IS_FROZEN.load(Ordering::SeqCst) {
            return Ok(());
        }
        let state = view.overview.map_or(State::NeedsAttention, |overview| overview.state);
        if std::mem::replace(&mut self.state, state) != state {
            self.icon.set_icon(Some(icons::of(state)?))?;
        }
        self.icon.set_tooltip(Some(format!("Nightjar: {}", view.headline())))?;
        self.update(&view.entries())
    }

    /// Only what differs is replaced, so that an open menu does not move under the pointer.
    fn update(&mut self, wanted: &[Entry]) -> tauri::Result<()> {
        for (place, entry) in wanted.iter().enumerate() {
            let kept = self.shown[place..].iter().position(|(shown, _)| shown == entry);
            for (_, item) in self.shown.drain(place..place + kept.unwrap_or(0)) {
                self.menu.remove(&item)?;
            }
            if kept.is_none() {
                let item = item(self.icon.app_handle(), entry)?;
                self.menu.insert(&item, place)?;
                self.shown.insert(place, (entry.clone(), item));
            }
            // A click flips the tick by itself, whether or not its command succeeds.
            if let (Entry::Switch(_, is_on, _), MenuItemKind::Check(item)) = &self.shown[place] {
                item.set_checked(*is_on)?;
            }
        }
        self.shown.drain(wanted.len()..).try_for_each(|(_, item)| self.menu.remove(&item))
    }
}

fn item(app: &AppHandle, entry: &Entry) -> tauri::Result<MenuItemKind<Wry>> {
    let id = |command: &Command| {
        serde_json::json!((SERIAL.fetch_add(1, Ordering::Relaxed), command)).to_string()
    };
    let no_key = None::<&str>;
    Ok(match entry {
        Entry::Label(text) => MenuItemKind::MenuItem(MenuItem::new(app, text, false, no_key)?),
        Entry::Action(text, command) => {
            MenuItemKind::MenuItem(MenuItem::with_id(app, id(command), text, true, no_key)?)
        }
        Entry::Switch(text, is_on, command) => MenuItemKind::Check(CheckMenuItem::with_id(
            app,
            id(command),
            text,
            true,
            *is_on,
            no_key,
        )?),
        Entry::Separator(_) => MenuItemKind::Predefined(PredefinedMenuItem::separator(app)?),
        Entry::Submenu(text, entries) => {
            let submenu = Submenu::new(app, text, true)?;
            entries.iter().try_for_each(|entry| submenu.append(&item(app, entry)?))?;
            MenuItemKind::Submenu(submenu)
        }
    })
}
