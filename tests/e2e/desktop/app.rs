//! The app among the desktop's other programs: its window, other launches, and the login item.

use std::{collections::HashMap, fs, io::Write, process::Stdio, sync::mpsc};

use axum::{
    Router,
    http::{Method, Uri},
    response::Html,
};
use nightjar_tests::{
    Workspace, assert_has,
    desktop::Desktop,
    json,
    process::{Running, Signal, built, is_alive, on_path},
    repository::{copy_program, write},
    server::Port,
    tray::Tray,
    wait_for, wait_until,
    window::Window,
};
use nix::{sys::signal::kill, unistd::Pid};
use zbus::zvariant::Value;

fn on_desktop(without: &str) -> (Workspace, Desktop) {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, without);
    (workspace, desktop)
}

#[test]
fn closing_the_window_ends_its_process_and_a_second_launch_brings_it_back() {
    let (workspace, desktop) = on_desktop("");
    let mut app = desktop.start_app(&workspace, &[]);
    let window = || wait_for("the window", || desktop.windows(&workspace).pop());
    let first = window();
    assert_ne!(first, app.pid().to_string());
    desktop.tool(&workspace, "wmctrl", &["-c", "Nightjar"]);
    wait_until("its process to end", || !is_alive(&first));

    workspace.repo.task("a", "# A");
    Tray::of(&desktop).click("Run now");
    workspace.wait_for_run(1, "shipped");
    assert!(desktop.windows(&workspace).is_empty());

    assert!(desktop.start_app(&workspace, &[]).wait().success());
    let second = window();
    assert!(desktop.start_app(&workspace, &[]).wait().success());
    assert_eq!(desktop.windows(&workspace), [second.as_str()]);
    app.signal(Signal::SIGTERM);
    assert!(app.wait().success());
    wait_until("the window to go with the app", || !is_alive(&second));
}

#[test]
fn a_crash_of_the_window_is_logged_and_it_opens_again() {
    let (workspace, desktop) = on_desktop("");
    let app = desktop.start_app(&workspace, &[]);
    let first = wait_for("the window", || desktop.windows(&workspace).pop());
    kill(Pid::from_raw(first.parse().unwrap()), Signal::SIGKILL).unwrap();
    app.wait_for_log("The window has crashed (signal: 9");

    assert!(desktop.start_app(&workspace, &[]).wait().success());
    wait_until("a new window", || desktop.windows(&workspace).iter().any(|it| *it != first));
}

#[test]
fn the_window_loads_its_first_page_before_it_obeys_a_second_order() {
    let (workspace, _desktop) = on_desktop("keyring notifications tray");
    let (port, (heard, requests)) = (Port::open(), mpsc::channel());
    let host = port.host.clone();
    let _server = port.serve(Router::new().fallback(async move |method: Method, uri: Uri| {
        heard.send(format!("{method} {uri}")).ok();
        Html("Page")
    }));
    let mut window = workspace
        .command(built("nightjar-app"))
        .arg("window")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    for page in ["first", "second"] {
        let url = format!("http://{host}/{page}");
        writeln!(window.stdin.as_ref().unwrap(), "{}", json!({"url": url, "raise": true})).unwrap();
    }
    let mut asked = Vec::new();
    wait_until("the second page", || {
        asked.extend(requests.try_iter());
        asked.iter().any(|line| line.starts_with("GET /second"))
    });
    assert_has!(asked[0], "GET /first");
    assert!(window.wait().unwrap().success());
}

/// A double of the settings portal, on a desktop that is set to dark.
struct Portal;

#[zbus::interface(name = "org.freedesktop.portal.Settings")]
impl Portal {
    fn read_all(&self, namespaces: Vec<String>) -> HashMap<String, HashMap<&str, Value<'_>>> {
        let known = namespaces.into_iter().filter(|name| name == "org.freedesktop.appearance");
        known.map(|name| (name, HashMap::from([("color-scheme", Value::U32(1))]))).collect()
    }
}

#[test]
fn the_window_follows_the_desktop_between_dark_and_light() {
    follow_the_desktop(false);
}

#[test]
fn with_no_preference_the_window_is_as_dark_as_gtk_is_set() {
    follow_the_desktop(true);
}

fn follow_the_desktop(is_gtk_dark: bool) {
    let (workspace, desktop) = on_desktop("");
    let settings = format!("[Settings]\ngtk-application-prefer-dark-theme={is_gtk_dark}\n");
    write(&workspace.path("user/.config/gtk-3.0/settings.ini"), &settings);
    let path = "/org/freedesktop/portal/desktop";
    desktop.bus.object_server().at(path, Portal).unwrap();
    desktop.bus.request_name("org.freedesktop.portal.Desktop").unwrap();
    let choose = |scheme| {
        let change = ("org.freedesktop.appearance", "color-scheme", Value::U32(scheme));
        let interface = "org.freedesktop.portal.Settings";
        desktop.bus.emit_signal(None::<&str>, path, interface, "SettingChanged", &change).unwrap();
    };
    let window = Window::open(&workspace);
    let is_dark =
        || window.run("return matchMedia('(prefers-color-scheme: dark)').matches", json!([]));
    wait_until("the dark theme", || is_dark() == true);
    let (no_preference, dark, light) = (0, 1, 2);
    for (scheme, is_to_be_dark) in
        [(light, false), (no_preference, is_gtk_dark), (dark, true), (no_preference, is_gtk_dark)]
    {
        wait_until(&format!("scheme {scheme}"), || {
            // The window may not be listening yet.
            choose(scheme);
            is_dark() == is_to_be_dark
        });
    }
}

#[test]
fn with_no_tray_the_window_says_why_and_can_quit() {
    let (workspace, _desktop) = on_desktop("tray");
    let window = Window::open(&workspace);
    window.wait_for("No tray was found");
    window.audit("no-tray");
    window.click("Quit Nightjar");
    wait_until("the worker to end", || !workspace.home().join("state/endpoint.json").exists());
}

#[test]
fn with_no_indicator_library_even_a_hidden_start_opens_the_window() {
    let (mut workspace, desktop) = on_desktop("");
    for name in [
        "libayatana-appindicator3.so.1",
        "libayatana-appindicator3.so",
        "libappindicator3.so.1",
        "libappindicator3.so",
    ] {
        write(&workspace.path("broken").join(name), "");
    }
    workspace.set_variable("LD_LIBRARY_PATH", workspace.path("broken"));
    let app = desktop.start_app(&workspace, &["--hidden"]);
    wait_for("the window", || desktop.windows(&workspace).pop());
    drop(app);
    Window::open(&workspace).wait_for("libayatana-appindicator3");
}

#[test]
fn the_app_attaches_to_a_terminal_worker_and_takes_over_when_that_ends() {
    let (mut workspace, desktop) = on_desktop("");
    workspace.be_quiet();
    workspace.repo.task("a", "# A");
    let worker = workspace.start_worker();
    let window = Window::open(&workspace);
    let tray = Tray::of(&desktop);
    tray.wait_for("Quiet");
    tray.click("Run now");
    worker.wait_for_log("Run 1 shipped");
    window.wait_for("1 of 50 runs");

    drop(worker);
    window.wait_for("out of date");
    wait_until("the window to be signed in again", || {
        let text = window.text();
        text.contains("Morning report") && !text.contains("out of date")
    });
    workspace.repo.task("b", "# B");
    window.click("Run now");
    workspace.wait_for_run(2, "shipped");
}

#[test]
fn a_worker_that_fails_is_restarted_with_a_notification() {
    let (workspace, desktop) = on_desktop("");
    let app = desktop.start_app(&workspace, &["--hidden"]);
    let tray = Tray::of(&desktop);
    tray.wait_for("Watching");
    let database = workspace.database();
    database.execute("ALTER TABLE outbox RENAME TO aside", []).unwrap();
    tray.click("Run now");
    app.wait_for_log("starts again in 2 s");
    database.execute("ALTER TABLE aside RENAME TO outbox", []).unwrap();
    assert_has!(
        desktop.wait_for_notification(&workspace, "is being restarted"),
        "the database failed"
    );
    workspace.repo.task("a", "# A");
    tray.click("Run now");
    workspace.wait_for_run(1, "shipped");
}

#[test]
fn the_login_item_starts_the_app_hidden_from_an_odd_path_and_is_repaired() {
    let (workspace, desktop) = on_desktop("");
    let (folder, moved, home) = (
        workspace.path("My Apps"),
        workspace.path("Moved (it's new)"),
        workspace.path("other home"),
    );
    copy_program(&built("nightjar-app"), &folder.join("nightjar-app"));
    fs::rename(workspace.home(), &home).unwrap();
    let settings = home.join("workspace.toml");
    let start = |folder: &std::path::Path| {
        let app = Running::start(
            workspace
                .command(folder.join("nightjar-app"))
                .args(["--hidden", "--workspace"])
                .arg(&settings),
        );
        app.wait_for_log("[schedule] Pickup");
        (app, Tray::of(&desktop))
    };
    let items = || {
        Vec::from_iter(
            fs::read_dir(workspace.path("user/.config/autostart")).into_iter().flatten().flatten(),
        )
    };

    let (app, tray) = start(&folder);
    assert!(!tray.entry("Start at login").is_ticked && items().is_empty());
    tray.click("Start at login");
    wait_until("the item", || items().len() == 1);
    drop(app);
    fs::rename(&folder, &moved).unwrap();
    drop(start(&moved));

    // The app outlives dex, so their output goes to a file rather than a pipe.
    let mut login = workspace.command(on_path("dex"));
    let mut dex =
        Running::start(login.arg("-a").arg("-s").arg(workspace.path("user/.config/autostart")));
    assert!(dex.wait().success());
    dex.wait_for_log(&format!("is working in {}", home.display()));
    let tray = Tray::of(&desktop);
    wait_until("the tick", || tray.entry("Start at login").is_ticked);
    assert!(desktop.windows(&workspace).is_empty());

    let item = items()[0].path();
    fs::write(&item, fs::read_to_string(&item).unwrap() + "Hidden=true\n").unwrap();
    tray.click("Run now");
    wait_until("the system's own switch to show", || !tray.entry("Start at login").is_ticked);
    tray.click("Quit");
    wait_until("the app to end", || !home.join("state/endpoint.json").exists());
}
