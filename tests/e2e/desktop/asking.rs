//! The window says what became of each request to run or retry.

use nightjar_tests::{desktop::Desktop, json, window::Window};

use crate::core::asking::with_tasks;

#[test]
fn the_window_says_what_became_of_each_request() {
    for (theme, gtk_theme) in [("light", "Adwaita"), ("dark", "Adwaita:dark")] {
        let mut workspace = with_tasks(&["a", "b"]);
        workspace.configure(
            json!({"automations": [{"id": "deps", "prompt": "Update", "interval": "1d"}]}),
        );
        workspace.agent("touch new; [ $NIGHTJAR_TASK = deps ] || hold");
        workspace.work_once();
        workspace.set_variable("GTK_THEME", gtk_theme);
        let _desktop = Desktop::start(&mut workspace, "");
        let window = Window::open(&workspace);

        window.click("Automations");
        window.click("Run deps now");
        window.wait_for("Not started: its branch feature/deps is neither merged nor deleted");
        window.click("Queue");
        window.click("Run this one");
        window.wait_for("app:a (Task a). Started as run 2.");
        window.wait_for("Run 2 is working on it");
        window.click("Run this one");
        window.wait_for("app:b (Task b). Waiting to start.");
        window.audit(&format!("requests-{theme}"));
        workspace.nightjar(&["pause"]).ok();
        window.wait_for("app:b (Task b). Not started: Nightjar is paused");
        window.audit(&format!("requests-refused-{theme}"));
        workspace.release();
    }
}
