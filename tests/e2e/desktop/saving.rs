//! Saving in the real window: the file gets what the window shows, and nothing else changes.

use std::fs;

use nightjar_tests::{
    Value, Workspace, assert_has,
    desktop::Desktop,
    json,
    process::free_port,
    wait_until,
    window::{CONTROL, ENTER, Window},
};

const TAB: &str = "\u{e004}";
const SETTINGS: &str = r#"[workspace]
dashboard_port = 0

[defaults]
agent = ["claude", "mine"]

[worker.schedule]
active = [
  "Mon-Fri 22:00-06:00", # nights
]
blocked = ['00:00-24:00']

[agents.mine]
command = ["true"]

[[repos]]
name = "app"
remote = REMOTE
# base_branch = "old"
base_branch = "trunk"
verify = [
  '''
if true; then
  echo fine
fi''', # the script
]

[[automations]]
id = 'deps'
interval = '7d' # weekly
prompt = 'Update them.'
enabled = false
"#;

/// The text that the file should have, kept in step with each save.
struct Expected<'a> {
    workspace: &'a Workspace,
    text: String,
}

impl Expected<'_> {
    #[track_caller]
    fn change(&mut self, from: &str, to: &str) -> &mut Self {
        assert_has!(self.text, from);
        self.text = self.text.replacen(from, to, 1);
        self
    }

    /// As someone with an editor would.
    fn write(&self) {
        fs::write(self.workspace.settings_file(), &self.text).unwrap();
    }

    #[track_caller]
    fn wait(&self) {
        wait_until(&self.text, || self.workspace.settings_text() == self.text);
    }
}

/// What is said beside the fields that are marked as wrong, with their names.
fn refusals(window: &Window) -> Value {
    let script = "return [...document.querySelectorAll('.field-error')].map((it) => it.parentElement.textContent).join()";
    window.run(script, json!([]))
}

fn edit_settings(window: &Window, file: &mut Expected) {
    window.click("Settings");
    window.click("Add a check");
    window.fill("Checks, 2", "true");
    window.find_setting("base branch");
    window.fill("Base branch", "\u{e003}");
    window.audit("saving-checks");
    window.click("Agents");
    let choose = "const list = document.querySelector('[data-key=\"defaults.agent\"] select');
        list.value = 'mine'; list.dispatchEvent(new Event('change', {bubbles: true}))";
    window.run(choose, json!([]));
    window.click("Add a fallback");
    window.audit("saving-agents");
    window.click("Spending");
    window.fill("Dollars for one run", &format!("$5{CONTROL}s"));
    window.wait_for("Nothing was saved");
    assert_has!(refusals(window), "Dollars for one run", "Write a number");
    window.audit("saving-refused");

    // A repository comes in above the one that is being edited.
    file.change("[[repos]]", "[[repos]]\nname = 'web'\nremote = '/srv/web'\n\n[[repos]]").write();
    window.click("Repositories");
    window.wait_for("/srv/web");
    window.click("Spending");
    // The 7 is typed while the 5 is on its way.
    let save_and_type = "const field = document.activeElement, send = fetch;
        window.fetch = (path, request) => {
          if (request.method === 'PATCH') {
            window.fetch = send;
            field.value = '7'; field.dispatchEvent(new Event('input', {bubbles: true}));
          }
          return send(path, request);
        }";
    window.fill("Dollars for one run", "5");
    window.run(save_and_type, json!([]));
    window.click("Save");
    file.change("# the script\n", "# the script\n  \"true\",\n")
        .change("base_branch = \"trunk\"\n", "")
        .change("\"claude\", \"mine\"", "\"mine\", \"claude\", \"codex\"")
        .change("enabled = false\n", "enabled = false\n\n[worker]\nmax_usd_per_run = 5\n")
        .wait();
    window.press("Dollars for one run", &format!("{CONTROL}s"));
    file.change("run = 5", "run = 7").wait();
}

fn edit_hours(window: &Window, file: &mut Expected) {
    window.click("Hours");
    window.fill("From", &format!("06:00{CONTROL}s"));
    window.wait_for("Nothing was saved");
    assert_has!(refusals(window), "starts when it ends");
    window.fill("Time zone", &format!("Mars{TAB}"));
    window.wait_for("is not a time zone");
    window.audit("saving-hours");
    window.fill("To", &format!("08:00{TAB}"));
    window.fill("Time zone", &format!("Asia/Tokyo{CONTROL}s"));
    file.change("22:00-06:00", "06:00-08:00")
        .change("24:00']\n", "24:00']\ntimezone = \"Asia/Tokyo\"\n")
        .wait();
    window.fill("Time zone", &format!("Europe/Berlin{TAB}"));
    window.click("Save");
    file.change("Asia/Tokyo", "Europe/Berlin").wait();
}

fn edit_automation(window: &Window, file: &mut Expected) {
    window.click("Automations");
    window.click("Edit deps");
    window.fill("Interval", "2d");
    file.change("Update them.", "Update all.").change("'7d'", "'1d'").write();
    window.click("Save it");
    window.wait_for("changed in the file meanwhile");
    assert_has!(refusals(window), "Interval");
    window.audit("saving-automation");
    window.press("Interval", ENTER);
    file.change("'1d'", "\"2d\"").wait();
}

#[test]
fn each_form_saves_what_it_shows_and_changes_no_other_byte() {
    let mut workspace = Workspace::local();
    workspace.set_variable("GTK_THEME", "Adwaita:dark");
    let _desktop = Desktop::start(&mut workspace, "");
    let text = SETTINGS.replace("REMOTE", &json!(workspace.path("remote.git")).to_string());
    let mut file = Expected { workspace: &workspace, text };
    file.write();
    let window = Window::open(&workspace);
    edit_settings(&window, &mut file);
    edit_hours(&window, &mut file);
    edit_automation(&window, &mut file);

    let port = free_port();
    window.click("Settings");
    window.find_setting("port");
    window.fill("Dashboard port", &format!("{port}{CONTROL}s"));
    window.wait_for("Morning report");
    assert_eq!(window.run("return location.port", json!([])), port.to_string());
}
