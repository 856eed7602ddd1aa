//! The app's real window, driven through WebKit's own WebDriver. Elements are found by their words.

use std::{cell::RefCell, env, fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{
    Workspace,
    http::{self, Method},
    process::{Running, built, free_port, on_path, tool},
    wait_for, wait_until,
};

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
pub const ENTER: &str = "\u{e007}";
pub const TAB: &str = "\u{e004}";
pub const ESCAPE: &str = "\u{e00c}";
pub const SHIFT: &str = "\u{e008}";
pub const CONTROL: &str = "\u{e009}";
pub const RIGHT: &str = "\u{e014}";
pub const DOWN: &str = "\u{e015}";

/// The control with that name, in the topmost dialog if there is one.
const FIND: &str = "
    const words = (node) => (node.ariaLabel ?? node.labels?.[0]?.innerText ?? node.innerText).trim().split('\\n')[0];
    const all = ([...document.querySelectorAll('dialog[open]')].at(-1) ?? document).querySelectorAll('a, button, input, select, summary, textarea, [role=grid]');
    return [...all].find((node) => words(node) === arguments[0] && !node.disabled && node.ariaBusy !== 'true' && !node.closest('[hidden]')) ?? null;";

/// Notes what becomes of the next click, which is meant for the control that is given.
const WATCH_CLICK: &str = "
    // The driver would click the edge of a control that is half hidden under the header.
    arguments[0].scrollIntoView({block: 'nearest'});
    window.lastClick = null;
    addEventListener('click', ({target, defaultPrevented}) => {
        const missed = !arguments[0].contains(target) && target.outerHTML.slice(0, 200);
        window.lastClick = {ignored: defaultPrevented, missed};
    }, {capture: true, once: true});";

/// For `double_click`. A second click that an overloaded machine sends late is no double click, and
/// is dropped.
const WATCH_DOUBLE_CLICK: &str = "
    const control = arguments[0];
    let first;
    control.scrollIntoView({block: 'nearest'});
    Object.assign(window, {clicksSeen: 0, wasTaken: false, wasClickedAgain: false, watching: new AbortController()});
    addEventListener('click', (click) => {
        clicksSeen += 1;
        if (first && (!wasTaken || performance.now() - first > 400)) click.stopPropagation();
        if (first) return;
        first = performance.now();
        wasTaken = !click.defaultPrevented;
        if (wasTaken) new MutationObserver((_, observer) => {
            if (control.isConnected) return;
            observer.disconnect();
            const {clientX, clientY} = click;
            const again = new MouseEvent('click', {clientX, clientY, detail: 2, bubbles: true, cancelable: true});
            document.elementFromPoint(clientX, clientY).dispatchEvent(again);
            wasClickedAgain = true;
        }).observe(document.body, {subtree: true, childList: true});
    }, {capture: true, signal: watching.signal});";

pub struct Window {
    session: String,
    driver: Running,
    /// The driver says why a session has ended only once, and a wait would swallow it.
    refusals: RefCell<Vec<Value>>,
}

impl Window {
    /// Starts the app, as its icon would. The workspace must be on a `Desktop`.
    pub fn open(workspace: &Workspace) -> Self {
        Self::of_program(workspace, &built("nightjar-app"))
    }

    /// The same for another build of the app.
    pub fn of_program(workspace: &Workspace, program: &Path) -> Self {
        let port = free_port();
        let mut driver = workspace.command(on_path("WebKitWebDriver"));
        let driver = Running::start(
            driver.arg(format!("--port={port}")).env("TAURI_WEBVIEW_AUTOMATION", "true"),
        );
        let url = format!("http://127.0.0.1:{port}");
        wait_until("the driver", || http::get(&format!("{url}/status")).send().is_ok());
        let app = json!({"webkitgtk:browserOptions": {"binary": program, "args": []}});
        let request = http::request(Method::POST, &format!("{url}/session"));
        let (_, answer) =
            http::answer(request.json(&json!({"capabilities": {"alwaysMatch": app}})));
        let id = answer["value"]["sessionId"].as_str().unwrap_or_else(|| panic!("{answer}"));
        Self { session: format!("{url}/session/{id}"), driver, refusals: RefCell::default() }
    }

    fn post(&self, command: &str, body: Value) -> Result<Value, Value> {
        let (status, mut answer) = http::answer(
            http::request(Method::POST, &format!("{}/{command}", self.session)).json(&body),
        );
        if status == 200 {
            return Ok(answer["value"].take());
        }
        let mut refusals = self.refusals.borrow_mut();
        if refusals.last() != Some(&answer) {
            refusals.push(answer.clone());
        }
        Err(answer)
    }

    /// Runs `script` in the page. It may return a promise.
    #[track_caller]
    pub fn run(&self, script: &str, arguments: Value) -> Value {
        self.post("execute/sync", json!({"script": script, "args": arguments})).unwrap()
    }

    pub fn text(&self) -> String {
        let text = self
            .post("execute/sync", json!({"script": "return document.body.innerText", "args": []}));
        text.ok().and_then(|text| text.as_str().map(Into::into)).unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_for(&self, words: &str) {
        wait_until(&format!("{words:?} in the window"), || self.text().contains(words));
    }

    /// The parts of a page load one by one, so the words of one do not prove that another is there.
    #[track_caller]
    pub fn wait_for_all(&self, parts: &[&str]) {
        wait_until(&format!("{parts:?} in the window"), || {
            let text = self.text();
            parts.iter().all(|words| text.contains(words))
        });
    }

    /// A click that closes the window may get no answer.
    fn is_closed(&self) -> bool {
        self.post("execute/sync", json!({"script": "", "args": []})).is_err()
    }

    #[track_caller]
    fn act_on(&self, name: &str, action: &str, body: &Value) {
        wait_until(&format!("{name:?} to take a {action}"), || {
            let found = self
                .post("execute/sync", json!({"script": FIND, "args": [name]}))
                .unwrap_or_default();
            found[ELEMENT].as_str().is_some_and(|id| {
                self.post(&format!("element/{id}/{action}"), body.clone()).is_ok()
                    || self.is_closed()
            })
        });
    }

    /// The page ignores a click on a control that has only just taken another's place, so this
    /// waits until it takes one. A click that lands on something else fails the test at once.
    #[track_caller]
    pub fn click(&self, name: &str) {
        let script = |script: &str, args: Value| {
            self.post("execute/sync", json!({"script": script, "args": args})).unwrap_or_default()
        };
        let click = wait_for(&format!("{name:?} to take a click"), || {
            let found = script(FIND, json!([name]));
            let id = found[ELEMENT].as_str()?;
            script(WATCH_CLICK, json!([found]));
            let is_sent =
                self.post(&format!("element/{id}/click"), json!({})).is_ok() || self.is_closed();
            let click = is_sent.then(|| script("return window.lastClick", json!([])))?;
            (click["ignored"] != true).then_some(click)
        });
        if let Some(other) = click["missed"].as_str() {
            panic!("the page moved, and the click on {name:?} landed on {other}");
        }
    }

    /// A double click with the pointer, which stays where it is. When the control has left the page,
    /// that spot is clicked once more: the worst moment at which a second click could come.
    #[track_caller]
    pub fn double_click(&self, name: &str) {
        wait_until(&format!("{name:?} to take a double click"), || {
            let Some(control) = Some(self.run(FIND, json!([name]))).filter(Value::is_object) else {
                return false;
            };
            self.run(WATCH_DOUBLE_CLICK, json!([control]));
            let button = |kind: &str| json!({"type": kind, "button": 0});
            let (down, up) = (button("pointerDown"), button("pointerUp"));
            let move_there = json!({"type": "pointerMove", "origin": control, "x": 0, "y": 0});
            self.use_pointer(json!([move_there, down, up, down, up]));
            // The driver may answer before the page has the clicks, and none may arrive unwatched.
            wait_until("the clicks to arrive", || {
                self.run("return window.wasTaken || window.clicksSeen >= 2", json!([])) == true
            });
            self.run("window.watching.abort(); return window.wasTaken", json!([])) == true
        });
        wait_until(&format!("{name:?} to leave the page"), || {
            self.run("return window.wasClickedAgain", json!([])) == true
        });
    }

    fn use_pointer(&self, steps: Value) {
        let mouse = json!({"type": "pointer", "id": "mouse", "actions": steps});
        self.post("actions", json!({"actions": [mouse]})).unwrap();
    }

    /// Sends keys to a control. A modifier stays down to the end.
    #[track_caller]
    pub fn press(&self, name: &str, keys: &str) {
        self.act_on(name, "value", &json!({"text": keys}));
    }

    /// Types on the keyboard, wherever the focus is.
    pub fn type_keys(&self, keys: &str) {
        let stroke =
            |key: char| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": Vec::from_iter(keys.chars().flat_map(stroke))});
        self.post("actions", json!({"actions": [keyboard]})).unwrap();
    }

    /// The name of the control that has the focus.
    pub fn focused(&self) -> String {
        let script = "const it = document.activeElement; return it.ariaLabel ?? it.labels?.[0]?.innerText ?? it.innerText";
        self.run(script, json!([])).as_str().unwrap_or_default().trim().into()
    }

    #[track_caller]
    pub fn fill(&self, name: &str, text: &str) {
        let field = wait_for(name, || Some(self.run(FIND, json!([name]))).filter(Value::is_object));
        self.run("arguments[0].focus(); arguments[0].select()", json!([field]));
        self.press(name, text);
    }

    /// On the Settings page, goes to a setting by way of the search.
    #[track_caller]
    pub fn find_setting(&self, words: &str) {
        wait_until("the settings", || {
            self.run("return !!document.querySelector('[data-place]')", json!([])) == true
        });
        self.fill("Search settings", &format!("{words}{ENTER}"));
    }

    /// Drags from the middle of one element to the middle of another, each named by its id.
    pub fn drag(&self, from: &str, to: &str) {
        let move_to = |id: &str| {
            let find = || {
                Some(self.run("return document.getElementById(arguments[0])", json!([id])))
                    .filter(Value::is_object)
            };
            json!({"type": "pointerMove", "origin": wait_for(id, find), "x": 0, "y": 0})
        };
        let button = |kind: &str| json!({"type": kind, "button": 0});
        let steps = [move_to(from), button("pointerDown"), move_to(to), button("pointerUp")];
        self.use_pointer(json!(steps));
    }

    /// Has axe-core check the page. With `SCREENSHOTS` set to a folder, its picture is kept there.
    #[track_caller]
    pub fn audit(&self, name: &str) {
        wait_until("the page to load", || !self.text().contains("Loading"));
        if let Some(folder) = env::var_os("SCREENSHOTS") {
            self.run("return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))", json!([]));
            // WebKit takes the picture at its next frame, which a page at rest never has.
            self.run("window.stir = document.body.animate({opacity: [1, 0.999]}, {duration: 500, iterations: Infinity})", json!([]));
            let (_, picture) = http::answer(http::get(&format!("{}/screenshot", self.session)));
            self.run("window.stir.cancel()", json!([]));
            let picture = BASE64_STANDARD.decode(picture["value"].as_str().unwrap()).unwrap();
            fs::create_dir_all(&folder).unwrap();
            fs::write(Path::new(&folder).join(format!("{name}.png")), picture).unwrap();
        }
        if self.run("return !window.axe", json!([])) == true {
            self.run(
                &fs::read_to_string(tool("node_modules/axe-core/axe.min.js")).unwrap(),
                json!([]),
            );
        }
        let audit = "return axe.run().then(({violations}) => violations.map((it) => [it.id, it.nodes.map((node) => node.html + node.failureSummary)]))";
        assert_eq!(self.run(audit, json!([])), json!([]), "on {name}");
    }

    pub fn log(&self) -> String {
        self.driver.log()
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the window ---\n{}", self.text());
            let page = json!({"script": "return location.href + document.body.innerHTML.slice(0, 500)", "args": []});
            eprintln!("{:?}", self.post("execute/sync", page));
            eprintln!("--- the driver's refusals ---\n{:#}", json!(*self.refusals.borrow()));
        }
        // This ends the app that the driver started.
        http::request(Method::DELETE, &self.session).send().ok();
    }
}
