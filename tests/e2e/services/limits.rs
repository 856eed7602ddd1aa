//! What a ticket is told of a usage limit, and how its run resumes.

use nightjar_tests::{assert_has, gitea::Gitea, json, simulation::Simulation};

use crate::helpers::speak_as_claude;

#[test]
fn a_limit_is_told_once_and_the_run_resumes_at_the_reset_even_out_of_hours() {
    let (gitea, mut workspace) = Gitea::as_tracker();
    gitea.open_issue("Long", &["nightjar"]);
    gitea.open_issue("Next", &["nightjar"]);
    workspace.configure(json!({"defaults": {"poll_interval": 60}, "worker": {"schedule": {"active": ["22:00-23:00"]}}}));
    // Midnight and 02:00 in Berlin.
    speak_as_claude(
        &mut workspace,
        "touch part-$NIGHTJAR_RUN; case $NIGHTJAR_RUN in 1) limit 1799103600;; 2) limit 1799110800;; esac; result 1",
    );
    let night = Simulation::start(&workspace, "2027-01-04 22:00");
    for (time, runs) in [
        ("04 22:30", 1),
        ("04 23:59", 1),
        ("05 00:00", 2),
        ("05 01:59", 2),
        ("05 02:00", 3),
        ("05 03:00", 3),
    ] {
        night.finish_work();
        night.jump_to(&format!("2027-01-{time}"));
        night.finish_work();
        assert_eq!(workspace.runs().len(), runs, "at {time}");
    }
    assert_eq!(workspace.statuses(), ["deferred", "deferred", "shipped"]);
    assert_eq!(workspace.runs()[2]["attempt"], 1);
    let [deferral, _pull] = &gitea.comments(1)[..] else { panic!("{:?}", gitea.comments(1)) };
    assert_has!(deferral, "usage limit", "Tue 00:00", "no failure");
    assert_has!(workspace.repo.files("feature/1").join(" "), "part-1 part-2 part-3");
}
