//! Finding a setting among the parts of the Settings page.

use nightjar_tests::{Workspace, assert_has, desktop::Desktop, wait_until, window::Window};

use super::morning::audit;

#[test]
fn a_setting_is_found_by_its_words_or_its_key_and_a_refusal_leads_back_to_it() {
    for theme in ["light", "dark"] {
        let mut workspace = Workspace::local();
        workspace.allow_sandbox();
        workspace.set_variable("GTK_THEME", format!("Adwaita:{theme}"));
        let desktop = Desktop::start(&mut workspace, "");
        let window = Window::open(&workspace);
        let look =
            |name: &str| audit(&desktop, &workspace, &window, &format!("settings-{theme}-{name}"));
        window.click("Settings");
        for (part, words) in [
            ("Agents", "Runs at once"),
            ("Spending", "Dollars in 24 hours"),
            ("Pull requests", "Name to mention"),
            ("Sandbox", "Allowed hosts"),
            ("Alerts", "Notify me when"),
            ("Machine", "Least battery"),
            ("Doctor", "Will tonight work?"),
            ("Repositories", "Add a check"),
        ] {
            assert!(part == "Repositories" || !window.text().contains(words), "{words}");
            window.click(part);
            window.wait_for(words);
            look(part);
        }

        window.fill("Search settings", "DATABASE");
        window.wait_for_all(&["Allowed hosts", "Sandbox › app"]);
        look("search");
        window.click("Allowed hosts");
        wait_until("the field", || window.focused() == "Allowed hosts");

        window.find_setting("max_ci_rounds");
        wait_until("the field", || window.focused().starts_with("Rounds for failed checks"));
        window.fill("Rounds for failed checks", "many");
        window.click("How many rounds");
        window.click("Spending");
        window.click("Save");
        window.wait_for_all(&["Rounds for failed checks", "Write a"]);
        window.fill("Rounds for failed checks", "5");
        window.click("Save");
        wait_until("the save", || workspace.settings_text().contains("max_ci_rounds"));
        assert_has!(workspace.settings_text(), "max_ci_rounds = 5");

        window.fill("Search settings", "max_logs_mb");
        window.click("Look in the manual");
        window.wait_for("Configuration");
    }
}
