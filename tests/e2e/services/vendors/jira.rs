//! Behaviour that only Jira has, such as internal notes and long change logs.

use nightjar_tests::{
    assert_has,
    doubles::{Double, Service},
    tracker_fixture::{
        TrackerFixture,
        Who::{Member, Outsider},
    },
};

#[test]
fn a_service_desks_internal_notes_stay_inside_and_ours_are_internal() {
    for service in [Service::JiraCloud, Service::JiraDataCenter] {
        let (jira, workspace) = Double::as_tracker(service);
        let key = jira.open(Member, "Job");
        jira.say(&key, Member, "For the customer");
        jira.note_internally(&key, "INSIDE", "INSIDE.png");
        workspace.agent(r#"cat > "$MARKS/prompt"; exit 3"#);
        workspace.work_once();
        // Our own comment must still be found, or it would count as deleted.
        workspace.work_once();

        workspace.only_run("failed");
        assert_has!(workspace.mark("prompt"), "For the customer");
        assert!(!workspace.mark("prompt").contains("INSIDE"), "{service:?}");
        assert_eq!((jira.remarks(&key).len(), jira.public_comments(&key)), (3, 1), "{service:?}");
    }
}

#[test]
fn a_labelling_vouches_however_much_has_changed_since() {
    let (jira, workspace) = Double::as_tracker(Service::JiraCloud);
    let key = jira.open(Outsider, "Job");
    (0..50).for_each(|_| jira.add_label(&key, "web"));
    jira.vouch(&key);
    (0..100).for_each(|_| jira.add_label(&key, "web"));

    assert_eq!(workspace.ready(), [key]);
}
