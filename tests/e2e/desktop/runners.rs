//! Choosing a runner in the wizard, changing it in Settings, and seeing where a run has run.

use nightjar_tests::{
    assert_has,
    desktop::Desktop,
    json,
    places::{IMAGE, Place},
    wait_until,
    window::{ENTER, Window},
};

use super::wizard::first_launch;
use crate::helpers::with_task;

fn choose(window: &Window, option: &str) {
    let script = "const option = [...document.querySelectorAll('option')].find((it) => it.text === arguments[0]);
        if (option) { option.selected = true; option.parentNode.dispatchEvent(new Event('change', {bubbles: true})) } return !!option";
    wait_until(option, || window.run(script, json!([option])) == true);
}

#[test]
fn the_wizard_tries_a_runner_and_says_what_it_lacks() {
    for theme in ["light", "dark"] {
        let mut workspace = with_task();
        Place::StandIn.install_client(&mut workspace);
        workspace.set_variable("GTK_THEME", format!("Adwaita:{theme}"));
        let (_desktop, window) = first_launch(&mut workspace);
        window.click("Set up Nightjar");
        let remote = workspace.path("remote.git");
        window.fill("Folder or address", &format!("{}{ENTER}", remote.display()));
        window.click("Change runner");
        choose(&window, "In containers of Kubernetes");
        window.click("Try the runner");
        window.wait_for("the repository has no devcontainer.json");
        window.fill("Image", IMAGE);
        window.click("Try the runner");
        window.wait_for("ubectl is not installed");
        window.audit(&format!("wizard-runner-{theme}"));

        choose(&window, "In containers of Docker");
        window.click("Try the runner");
        window.wait_for("A container has started");
        window.audit(&format!("wizard-runner-tried-{theme}"));
        window.click("Finish");
        wait_until("the settings", || workspace.settings_text().contains("[[repos]]"));
        assert_has!(workspace.settings_text(), "runner = \"docker\"", "[runners.docker]", IMAGE);
    }
}

#[test]
fn a_run_shows_its_runner_and_settings_adds_changes_and_removes_one() {
    for theme in ["light", "dark"] {
        let mut workspace = with_task();
        Place::StandIn.serve(&mut workspace);
        workspace.agent("touch new");
        workspace.work_once();
        workspace.set_variable("GTK_THEME", format!("Adwaita:{theme}"));
        let _desktop = Desktop::start(&mut workspace, "");
        let window = Window::open(&workspace);
        window.click("History");
        window.click("Say hello");
        window.wait_for_all(&["far", "Docker", IMAGE]);
        window.audit(&format!("run-on-runner-{theme}"));

        window.click("Settings");
        window.click("Runners");
        window.fill("Memory", "12");
        window.click("Save");
        window.wait_for("at least 64");
        window.fill("Memory", "2048");
        window.click("Save");
        wait_until("the save", || workspace.settings_text().contains("2048"));
        window.click("Add Kubernetes");
        window.wait_for("not used yet");
        window.audit(&format!("settings-runners-{theme}"));
        window.click("Remove kubernetes");
        window.click("Remove the runner");
        wait_until("its removal", || !workspace.settings_text().contains("kubernetes"));
        assert_has!(workspace.settings_text(), IMAGE);
    }
}
