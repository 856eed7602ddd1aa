//! A headless worker tells a real ntfy server of the evening and the morning.

use nightjar_tests::{
    Workspace, assert_has, json,
    ntfy::{Ntfy, TOPIC},
    simulation::Simulation,
    wait_until,
};

use crate::helpers::{ASK, alert_channel};

#[test]
fn the_evening_and_the_morning_arrive_once_across_a_restart_and_an_outage() {
    let (mut ntfy, mut workspace) = (Ntfy::start(), Workspace::local());
    let channel = alert_channel(&mut workspace, "ntfy", &ntfy.address());
    let hours = json!({"schedule": {"active": ["22:00-06:00"]}});
    workspace.configure(json!({"alerts": [channel], "worker": hours}));
    workspace.repo.task("greet", "# Grüße sagen");
    workspace.repo.task("paint", "# Paint it");
    workspace.agent(&format!(r#"touch work; [ "$NIGHTJAR_TASK" = greet ] || {ASK}"#));
    let is_out_of_reach = |worker: &Simulation| worker.log().contains("Alerts do not reach ntfy");

    // The worker is restarted while the server is down.
    ntfy.go_down();
    let worker = Simulation::start(&workspace, "2027-01-04 21:00");
    wait_until("the first try", || is_out_of_reach(&worker));
    drop(worker);
    ntfy.come_back();
    let worker = Simulation::start(&workspace, "2027-01-04 21:10");
    wait_until("the evening's message", || !ntfy.titles().is_empty());
    assert_has!(
        ntfy.messages()[0]["message"],
        "From 22:00 to",
        "1. app:greet Grüße sagen",
        "2. app:paint"
    );
    worker.jump_to("2027-01-04 22:00");
    workspace.wait_for_run(2, "asked");
    worker.finish_work();

    // The server comes back while the worker goes on.
    ntfy.go_down();
    worker.jump_to("2027-01-05 06:00");
    wait_until("the first try", || is_out_of_reach(&worker));
    ntfy.come_back();
    worker.jump_to("2027-01-05 06:05");
    wait_until("the summary", || ntfy.titles().len() > 1);
    assert!(!worker.log().contains(TOPIC));
    drop(worker);
    Simulation::start(&workspace, "2027-01-05 07:00").finish_work();

    assert_eq!(ntfy.titles(), ["Tonight: 2 tickets", "Working hours are over"]);
    assert_has!(
        ntfy.messages()[1]["message"],
        "1 to answer · 1 to look at closely",
        "Red or blue?"
    );
    assert_eq!(workspace.files_holding(TOPIC), "");
}

#[test]
fn a_long_question_arrives_from_the_program_itself() {
    let (ntfy, mut workspace) = (Ntfy::start(), Workspace::local());
    let channel = alert_channel(&mut workspace, "ntfy", &ntfy.address());
    workspace.configure(json!({"alerts": [channel]}));
    workspace.repo.task("paint", "# Färben");
    workspace.agent(&ASK.replace("Red or blue?", &"🎨".repeat(2000)));
    workspace.work_once();

    assert_eq!(ntfy.titles(), ["app:paint has a question: Färben"]);
    assert_has!(ntfy.messages()[0]["message"], "🎨🎨", "…");
}
