//! A whole morning in the real window, against real Gitea, by the keyboard alone.

use nightjar_tests::{
    assert_has,
    desktop::Desktop,
    forge_fixture::ForgeFixture,
    gitea::Gitea,
    http::Method,
    json,
    repository::DEFAULT_BRANCH,
    tracker_fixture::TrackerFixture,
    tray::Tray,
    wait_until,
    window::{ENTER, TAB, Window},
};

use crate::helpers::ASK;

/// Presses J, from the top of the report, until the focus is on the row with `title`.
fn go_to_row(window: &Window, title: &str) {
    window.type_keys("gr");
    wait_until(title, || {
        let is_there =
            window.text().contains("Morning report") && window.focused().ends_with(title);
        if !is_there {
            window.type_keys("j");
        }
        is_there
    });
}

#[test]
fn a_morning_is_finished_without_the_mouse() {
    let (gitea, mut workspace) = Gitea::as_tracker();
    let desktop = Desktop::start(&mut workspace, "");
    gitea.allow_only_squash();
    for title in ["Add the schema", "Export the rows", "Paint the button", "Rename everything"] {
        gitea.open_issue(title, &["nightjar"]);
    }
    gitea.block("2", "1");
    workspace.configure_repo(json!({"verify": "true"}));
    workspace.agent(&format!(
        r#"case $NIGHTJAR_TASK in 1) echo schema > list.md;; 2) echo export >> list.md;; 3) {ASK};; 4) touch renamed.md;; esac"#
    ));
    workspace.work_once();
    workspace.be_quiet();
    let window = Window::open(&workspace);
    Tray::of(&desktop).wait_for("1 to answer · 3 ready");

    go_to_row(&window, "Paint the button");
    window.type_keys(&format!("{TAB}blue{ENTER}"));
    wait_until("the answer on the ticket", || {
        gitea.comments(3).iter().any(|it| it.contains("blue"))
    });

    workspace.agent(
        r#"echo "export, as CSV" > more.md; echo '{"summary": "It names the format now", "lesson": "Name the format."}' > "$NIGHTJAR_OUTCOME""#,
    );
    go_to_row(&window, "Export the rows");
    window.type_keys(ENTER);
    window.wait_for("Line 1");
    window.type_keys("jjjc");
    wait_until("the box", || window.focused() == "Your comment on line 2");
    window.type_keys(&format!("in which format{ENTER}a"));
    wait_until("the dialog", || window.focused().starts_with("About the change"));
    window.type_keys(ENTER);
    window.wait_for("It names the format now");
    window.wait_for("has moved since you opened");
    assert!(!window.text().contains("as CSV"));
    window.type_keys("l");
    window.wait_for("export, as CSV");
    assert_eq!(gitea.answers(6).len(), 1);
    window.audit("morning-since");

    go_to_row(&window, "Add the schema");
    wait_until("the verdicts", || window.text().contains("3 ready"));
    window.type_keys("xjxm");
    window.wait_for("Method");
    window.audit("morning-merge-these");
    window.type_keys(ENTER);
    window.wait_for("A lesson for app: Name the format.");
    assert_eq!(workspace.repo.file(DEFAULT_BRANCH, "list.md"), "schema\nexport\n");
    go_to_row(&window, "Name the format.");
    window.audit("morning-lesson");
    window.type_keys(&format!("{TAB}{ENTER}"));
    wait_until("the lesson", || workspace.settings_text().contains("Name the format."));

    go_to_row(&window, "Rename everything");
    window.type_keys(ENTER);
    window.wait_for("renamed.md");
    window.type_keys("x");
    wait_until("the dialog", || window.focused().starts_with("Why"));
    window.type_keys(&format!("too much{ENTER}"));
    window.wait_for("Nothing to review");

    let pulls = gitea.pulls();
    assert_eq!(Vec::from_iter(pulls.iter().map(|it| it["merged"].clone())), [true, true, false]);
    assert_has!(gitea.answers(7)[0].1, "too much");
    let state =
        |issue| gitea.call(Method::GET, &format!("/issues/{issue}"), json!({}))["state"].take();
    wait_until("the tickets", || [1, 2, 4, 7].map(state) == ["closed", "closed", "open", "closed"]);
}
