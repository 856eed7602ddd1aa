//! Behaviour that only Linear has, such as guests and paged labels.

use nightjar_tests::{
    assert_has,
    doubles::{Double, Service, Trouble},
    json,
    tracker_fixture::{
        TrackerFixture,
        Who::{Member, Outsider},
    },
};

#[test]
fn a_guests_ticket_waits_and_says_when_a_label_will_count() {
    let (linear, workspace) = Double::as_tracker(Service::Linear);
    let key = linear.open(Outsider, "Job");
    linear.add_label(&key, "nightjar");
    assert_has!(
        workspace.why_waiting(&key),
        "written by guest",
        "first 3 minutes",
        "put it on again"
    );

    linear.vouch(&key);
    assert_eq!(workspace.ready(), [key]);
}

#[test]
fn every_label_and_relation_of_a_ticket_is_read() {
    let (linear, mut workspace) = Double::as_tracker(Service::Linear);
    let keys: Vec<_> = (0..17).map(|_| linear.open(Member, "Job")).collect();
    keys[1..].iter().for_each(|blocker| linear.block(&keys[0], blocker));
    keys[1..16].iter().for_each(|blocker| linear.close(blocker));
    (0..20).for_each(|number| linear.add_label(&keys[0], &format!("label {number}")));
    linear.add_label(&keys[0], "web");
    workspace.configure_repo(json!({"routes": [{"label": "web"}]}));

    assert_eq!(workspace.why_waiting(&keys[0]), "blocked by APP-17");
}

#[test]
fn linears_own_failure_is_not_blamed_on_the_query() {
    let (linear, workspace) = Double::as_tracker(Service::Linear);
    linear.world().trouble = Some(Trouble::InternalError);

    let said = workspace.nightjar(&["queue"]).fails();
    assert_has!(said, "has trouble of its own");
    assert!(!said.contains("task_query"));
}

#[test]
fn a_members_ticket_that_a_guest_has_edited_reaches_no_agent() {
    let (linear, workspace) = Double::as_tracker(Service::Linear);
    let key = linear.open(Member, "Job");
    linear.edit(&key, Outsider, "Something else");

    workspace.work_once();
    assert_has!(workspace.nightjar(&["run", &key]).fails(), "edited by guest");
    assert!(workspace.runs().is_empty());

    linear.vouch(&key);
    workspace.work_once();
    workspace.only_run("shipped");
}
