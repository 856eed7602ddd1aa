//! The Team page.

use nightjar_tests::{
    Workspace, assert_has,
    desktop::Desktop,
    json, wait_until,
    window::{ENTER, Window},
};

use crate::core::team::workflows::with_release;

#[test]
fn a_team_is_hired_watched_answered_and_written_to_in_the_window() {
    for (theme, gtk_theme) in [("light", "Adwaita"), ("dark", "Adwaita:dark")] {
        let mut workspace = Workspace::local();
        workspace.be_quiet();
        workspace.install("curl");
        workspace.repo.task("export", "# Export a report as CSV");
        workspace.team_does(
            r#"lead?implement) give builder "Write the CSV encoder"; give builder "Add the download button" "$LOW"; outcome '"usage": {"costUsd": 0.42}';;
               builder?implement) touch "part-$NIGHTJAR_RUN"; outcome '"usage": {"costUsd": 1.1}'
                 [ $NIGHTJAR_RUN != 3 ] || tool request_approval '{"question": "The icon set costs $29. May I buy it?", "category": "money"}';;
               reviewer*) verdict approve;;"#,
        );
        workspace.set_variable("GTK_THEME", gtk_theme);
        let _desktop = Desktop::start(&mut workspace, "");
        let window = Window::open(&workspace);

        window.click("Team");
        window.wait_for("No employees yet");
        window.audit(&format!("team-empty-{theme}"));
        window.click("Add a starter team");
        window.click("Give tickets to lead");
        window.wait_for("Gets the tickets");
        window.click("Add an employee");
        window.fill("Persona", "You write the manual.");
        let beside = |field: &str, advice: &str| {
            let has_it = "return [...document.querySelectorAll('dialog label')]
                .some(({innerText}) => innerText.startsWith(arguments[0]) && innerText.includes(arguments[1]))";
            wait_until(advice, || window.run(has_it, json!([field, advice])) == true);
        };
        window.fill("Name", &format!("..{ENTER}"));
        beside("Name", "Begin the name with a letter");
        window.fill("Name", &format!("a/b{ENTER}"));
        beside("Name", "letters, digits, spaces");
        window.fill("Name", "writer");
        window.fill("Model", &format!("large{ENTER}"));
        beside("Model", "custom");
        window.audit(&format!("team-employee-{theme}"));
        window.fill("Model", &format!(" {ENTER}"));
        window.wait_for("You write the manual.");

        with_release(&workspace);
        workspace.nightjar(&["worker", "run-now"]).ok();
        window.wait_for("May I buy it?");
        window.wait_for("Prepare a release");
        window.wait_for("$0.42");
        window.audit(&format!("team-{theme}"));
        window.click("Write the CSV encoder");
        window.fill("A message to builder", &format!("Quote every field{ENTER}"));
        window.wait_for("A message from the operator: Quote every field");
        window.audit(&format!("team-session-{theme}"));

        window.click("Team");
        window.fill("A note for builder", "Use a free one");
        window.click("Deny");
        workspace.wait_for_run(1, "shipped");
        assert_has!(workspace.mark("prompt-3"), "has denied", "Use a free one");
        // The worker is ahead of the page, which still grows as it hears of the tree's last sessions.
        window.wait_for("Ended: app · export");
        window.wait_for("Denied by you: Use a free one");
        // The reviewers have reported no cost.
        window.wait_for("At least $");
        window.audit(&format!("team-ended-{theme}"));
        window.click("Start release");
        window.click("Start it");
        window.wait_for("May reviewer begin the step publish?");
    }
}
