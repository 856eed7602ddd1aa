//! The manual in the window, and the way to it from a message.

use nightjar_tests::{
    Workspace,
    desktop::Desktop,
    json, wait_until,
    window::{ESCAPE, Window},
};

use super::morning::audit;

#[test]
fn a_failure_and_a_hold_lead_to_their_entries_and_the_manual_is_searched() {
    for theme in ["light", "dark"] {
        let mut workspace = Workspace::local();
        workspace.repo.task("job", "# Job");
        workspace.agent("exit 3");
        workspace.work_once();
        workspace.set_variable("GTK_THEME", format!("Adwaita:{theme}"));
        let desktop = Desktop::start(&mut workspace, "");
        let window = Window::open(&workspace);
        let look = |workspace: &Workspace, name| {
            audit(&desktop, workspace, &window, &format!("help-{theme}-{name}"))
        };

        window.wait_for("job failed");
        look(&workspace, "report");
        window.click("What to do");
        window.wait_for("The agent gave up or crashed");
        look(&workspace, "entry");
        window.type_keys(ESCAPE);
        window.click("app:job failed: Job");
        window.wait_for("Transcript");
        window.click("What to do");
        window.double_click("Open in the manual");
        window.wait_for("A run failed");
        let place = "return document.getElementById('the-agent-gave-up-or-crashed').getBoundingClientRect().top";
        wait_until("the entry to be at the top", || {
            window.run(place, json!([])).as_f64() < Some(120.0)
        });
        look(&workspace, "page");

        window.fill("Search the manual", "why did nothing run last night?");
        window.wait_for("Nothing ran last night");
        look(&workspace, "search");
        window.click("Help");
        window.wait_for("Troubleshooting");
        look(&workspace, "contents");
        window.click("Configuration");
        window.wait_for("max_usd_per_run");
        look(&workspace, "reference");

        workspace.configure_repo(json!({"base_branch": "gone"}));
        window.click("Queue");
        window.wait_for("the remote has no branch gone");
        window.click("What to do");
        window.wait_for("The base branch is missing");
    }
}
