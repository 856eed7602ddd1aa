//! Questions, stacks, clashes, Tonight and the alert channels, in the window and the tray.

use nightjar_tests::{
    Workspace,
    desktop::Desktop,
    doubles::{Chat, ChatKind, ChatTrouble},
    json,
    tray::Tray,
    wait_until,
    window::Window,
};

use crate::helpers::{ASK, chain, github};

#[test]
fn a_question_is_answered_a_run_is_steered_and_the_night_is_arranged() {
    let (_github, mut workspace) = github();
    let desktop = Desktop::start(&mut workspace, "");
    workspace.set_variable("GTK_THEME", "Adwaita:dark");
    chain(&workspace, &["schema", "export"]);
    workspace.repo.task("rename", "# Rename the columns");
    workspace.repo.task("paint", "# Paint the button");
    workspace.agent(&format!(
        r#"if [ $NIGHTJAR_TASK = paint ]; then {ASK}; else echo $NIGHTJAR_TASK >> list.txt; fi"#
    ));
    workspace.work_once();
    workspace.be_quiet();
    workspace.repo.task("zebra", "# Stripe the rows");
    workspace.agent(r#"cat >> "$MARKS/prompt"; touch painted; hold"#);

    let window = Window::open(&workspace);
    window.wait_for_all(&[
        "Red or blue?",
        "Builds on schema",
        "Clashes with rename",
        "which comes first",
    ]);
    window.audit("night-report");
    window.click("Paint the button");
    window.wait_for("Let it decide");
    window.audit("night-question");
    window.fill("Your answer", "Blue <b>and</b> bold");
    window.double_click("Answer");
    window.wait_for("You answered: Blue <b>and</b> bold");

    window.click("Queue");
    window.wait_for("2 tickets should run");
    let tray = Tray::of(&desktop);
    tray.wait_for("2. Stripe the rows");
    tray.click("Leave out");
    window.wait_for("left it out");
    window.audit("night-queue");
    window.click("Put back");
    tray.wait_for("1. Paint the button");

    workspace.configure(json!({"worker": {"schedule": {"blocked": []}}}));
    workspace.mark("held");
    window.run("location.hash = '#/runs/5'", json!([]));
    window.fill("A message to the agent", "And round");
    window.audit("night-steering");
    window.click("Send");
    window.wait_for("A message from the operator: And round");
    workspace.release();
    workspace.wait_for_run(5, "shipped");
    wait_until("the message", || workspace.files_holding("And round").contains("marks/prompt"));
}

#[test]
fn a_channel_is_added_and_tested_in_settings_and_its_address_stays_in_the_keychain() {
    let (slack, mut workspace) = (Chat::start(ChatKind::Slack), Workspace::local());
    let desktop = Desktop::start(&mut workspace, "");
    let window = Window::open(&workspace);
    window.click("Settings");
    window.click("Alerts");
    window.click("Add a channel");
    window.press("Service", "Slack");
    window.fill("Address", "hooks.slack.com");
    window.click("Add the channel");
    window.wait_for("beginning with https://");
    window.audit("night-channel-form");
    window.fill("Address", &format!(" {} ", slack.address));
    window.double_click("Add the channel");
    window.click("Send a test");
    window.wait_for("slack has taken the test message");
    assert_eq!(
        (slack.texts().len(), workspace.settings_text().matches("[[alerts]]").count()),
        (1, 1)
    );
    assert_eq!(desktop.stored_token(&workspace, "alerts@slack"), slack.address);
    assert_eq!(workspace.files_holding(Chat::TOKEN), "");

    slack.room().trouble = Some(ChatTrouble::Revoked);
    // The button ignores a click that comes as soon as the second of a double click would.
    wait_until("the refusal", || {
        window.click("Send a test");
        window.text().contains("may have been revoked")
    });
    window.audit("night-channels");
    window.click("Remove slack");
    window.double_click("Remove the channel");
    window.wait_for("No alert leaves this machine");
    // The window follows the settings file, which is saved before the keychain is changed.
    wait_until("the address to go", || desktop.stored_token(&workspace, "alerts@slack").is_empty());
}
