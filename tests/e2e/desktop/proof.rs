//! Findings, evidence and pictures in the window, and the settings for commits and pull requests.

use std::fs;

use nightjar_tests::{assert_has, desktop::Desktop, json, wait_until, window::Window};

use crate::helpers::{TEST_RUNNER, github};

#[test]
fn the_report_and_the_runs_page_show_what_was_proved_and_settings_has_the_conventions() {
    for theme in ["Adwaita", "Adwaita:dark"] {
        let (_github, mut workspace) = github();
        let _desktop = Desktop::start(&mut workspace, "");
        workspace.set_variable("GTK_THEME", theme);
        let name = |page: &str| format!("proof-{page}-{}", theme.replace(':', "-"));
        let tests =
            [("tests/total.sh", "[ ! -e broken.py ]\n"), ("tests/label.sh", "[ ! -e title.py ]\n")];
        workspace.repo.commit(&[&tests[..], &[("run.sh", TEST_RUNNER)]].concat());
        workspace.repo.task("cheat", "# Round the totals\n");
        workspace.repo.task("honest", "# Show labels in title case\n");
        workspace.configure_repo(json!({"verify": "sh run.sh"}));
        fs::write(
            workspace.path("marks/picture"),
            include_bytes!("../../../docs/images/hours.png"),
        )
        .unwrap();
        workspace.agent(
            r#"if [ $NIGHTJAR_TASK = cheat ]; then touch broken.py broken.py.orig; rm -f tests/total.sh; exit; fi
            touch title.py; echo '[ -e title.py ]' > tests/label.sh; cat "$MARKS/picture" > "$NIGHTJAR_PICTURES/labels.png"
            echo '{"explanations": [{"path": "tests/label.sh", "why": "Labels are now in title case."}]}' > "$NIGHTJAR_OUTCOME""#,
        );
        workspace.work_once();

        let window = Window::open(&workspace);
        window.wait_for_all(&[
            "Blocked A test is removed.",
            "Look closely An expectation is changed.",
        ]);
        window.audit(&name("report"));
        window.click("Round the totals");
        window.click("The run");
        window.wait_for("Not ready to merge");
        window.audit(&name("cheat"));

        window.click("Report");
        window.click("Show labels in title case");
        window.click("The run");
        window.wait_for_all(&[
            "The agent says: Labels are now in title case.",
            "Failed, as they should",
            "2 passed",
        ]);
        let shown = "const image = document.querySelector('figure img'); image?.scrollIntoView({block: 'end'}); return image?.naturalWidth > 0";
        wait_until("the picture", || window.run(shown, json!([])) == true);
        window.audit(&name("honest"));

        window.click("Settings");
        window.click("Branches and pull requests");
        window.fill("Branch names", "{title}");
        window.click("Sign off commits");
        window.click("Save");
        window.wait_for("needs {key}");
        window.audit(&name("settings"));
        window.fill("Branch names", "{type}/{key}");
        window.fill("Reviewers", "member, acme/core");
        window.click("Save");
        wait_until("the settings", || workspace.settings_text().contains("sign_off = true"));
        assert_has!(
            workspace.settings_text(),
            "branch = \"{type}/{key}\"",
            "reviewers = [\"member\", \"acme/core\"]"
        );
    }
}
