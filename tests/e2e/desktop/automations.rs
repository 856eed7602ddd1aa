//! How the window shows and edits automations, relays and pull requests.

use nightjar_tests::{
    desktop::Desktop,
    forge_fixture::{ForgeFixture, Verdict},
    json,
    relay::Relay,
    window::{ENTER, Window},
};

use crate::helpers::{github, ship_job};

#[test]
fn the_window_shows_how_pull_requests_stand_and_edits_automations_and_relays() {
    for (theme, gtk_theme) in [("light", "Adwaita"), ("dark", "Adwaita:dark")] {
        let ((github, mut workspace), relay) = (github(), Relay::start());
        workspace.repo.task("a-typo", "# Mend a typo in the help");
        ship_job(&mut workspace);
        workspace.configure(json!({"pull_requests": {"max_review_rounds": 0}}));
        github.set_check(&workspace.repo.fetched("feature/job"), "test", true, "");
        github.review(2, "member", Verdict::RequestChanges, "", &[]);
        github.merge_pull(1);
        workspace.agent(r#"echo '{"summary": "All 41 are current."}' > "$NIGHTJAR_OUTCOME""#);
        workspace.set_variable("GTK_THEME", gtk_theme);
        let _desktop = Desktop::start(&mut workspace, "");
        let window = Window::open(&workspace);

        window.click("Automations");
        window.wait_for("No automation yet");
        window.click("Add an automation");
        window.fill("Name", "deps");
        window.fill("What the agent should do", "Update the dependencies.");
        window.fill("Interval", &format!("weekly{ENTER}"));
        window.wait_for("Write a duration");
        window.audit(&format!("automation-form-{theme}"));
        window.fill("Interval", &format!("7d{ENTER}"));
        window.wait_for_all(&["Reported", "Every 7d · Next on"]);
        window.audit(&format!("automations-{theme}"));

        window.click("Report");
        window.wait_for_all(&[
            "CI passes",
            "Changes requested",
            "Merged after",
            "All 41 are current.",
        ]);
        window.audit(&format!("report-pulls-{theme}"));

        window.click("Settings");
        window.click("Branches and pull requests");
        window.click("Pair a relay");
        window.fill("The relay’s address", &format!("{}{ENTER}", relay.url));
        window.wait_for("They come through");
        window.audit(&format!("settings-relay-{theme}"));
        relay.wait_for_workers(1);

        window.click("Automations");
        window.click("Run deps now");
        workspace.wait_for_run(4, "reported");
        window.click("Edit deps");
        window.click("Remove");
        window.click("Remove it");
        window.wait_for("No automation yet");
    }
}
