//! Licences. `./dev release-check` tries it in a build that was given the key.

use nightjar_model::check::{Subject, Verdict};
use nightjar_tests::{Workspace, assert_has, simulation::Simulation};
use nightjar_worker::setup::Setup;
use tokio::runtime::Runtime;

/// Its private key, and its public one.
fn distributor(workspace: &Workspace) -> (String, String) {
    let keys = workspace.nightjar(&["license", "keygen"]);
    (keys.stdout, keys.stderr.split_once('=').unwrap().1.into())
}

fn issue(workspace: &Workspace, private_key: &str, expires: &str) -> String {
    workspace
        .nightjar_reading(
            private_key,
            &["license", "issue", "--tier", "team", "--expires", expires],
        )
        .ok()
}

/// Adds a task and lets the worker work at `time`. Returns whether the task was taken.
fn takes_a_task(workspace: &Workspace, public_key: &str, time: &str) -> bool {
    let before = workspace.starts().len();
    workspace.repo.task(&format!("task-{before}"), "# Task");
    Simulation::start_with(workspace, time, |context| {
        nightjar_worker::license::require(context, public_key)
    })
    .finish_work();
    workspace.starts().len() > before
}

#[test]
fn the_pilot_lasts_fourteen_days_and_then_only_a_named_ticket_runs() {
    let workspace = Workspace::local();
    let (_, public) = distributor(&workspace);
    assert!(takes_a_task(&workspace, &public, "2027-01-01 12:00"));
    assert!(takes_a_task(&workspace, &public, "2027-01-15 11:59"));
    assert!(!takes_a_task(&workspace, &public, "2027-01-15 12:01"));

    let simulation = Simulation::start_with(&workspace, "2027-01-16 12:00", |context| {
        nightjar_worker::license::require(context, &public)
    });
    assert_has!(simulation.log(), "the pilot or the licence has ended", "LICENSE_KEY");
    let (control, config) = (&simulation.worker.control, simulation.worker.config.borrow().clone());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    assert_has!(
        runtime.block_on(control.run_now(&config, None)).unwrap_err().to_string(),
        "nightjar license set"
    );
    assert_has!(workspace.nightjar(&["run", "task-2"]).ok(), "Claimed task-2");
}

#[test]
fn only_its_distributors_key_opens_it_and_only_until_its_last_day() {
    let mut workspace = Workspace::local();
    let ((private, public), (strangers, _)) = (distributor(&workspace), distributor(&workspace));
    assert!(takes_a_task(&workspace, &public, "2027-01-01 12:00"));
    let (key, longer) =
        (issue(&workspace, &private, "2027-06-30"), issue(&workspace, &private, "2099-01-01"));
    let altered =
        format!("{}.{}", longer.split_once('.').unwrap().0, key.split_once('.').unwrap().1);
    for refused in [issue(&workspace, &strangers, "2099-01-01"), altered, "words".into()] {
        workspace.set_variable("LICENSE_KEY", refused);
        assert!(!takes_a_task(&workspace, &public, "2027-02-01 12:00"));
    }
    workspace.set_variable("LICENSE_KEY", format!("\u{feff}{}\r\n {}", &key[..40], &key[40..]));
    assert!(takes_a_task(&workspace, &public, "2027-06-30 23:00"));
    assert!(!takes_a_task(&workspace, &public, "2027-07-01 03:00"));
}

#[test]
fn a_distributor_is_warned_of_a_last_day_that_has_passed() {
    let workspace = Workspace::local();
    let (private, _) = distributor(&workspace);
    let warning = |day| {
        let issue = ["license", "issue", "--tier", "team", "--expires", day];
        workspace.nightjar_reading(&private, &issue).stderr
    };
    assert_has!(warning("2020-01-01"), "2020-01-01 has passed");
    assert_eq!(warning("2999-01-01"), "");
}

#[test]
fn the_doctor_warns_a_week_before_the_end() {
    let workspace = Workspace::local();
    let (_, public) = distributor(&workspace);
    let verdicts = ["2027-01-01 12:00", "2027-01-09 12:00", "2027-01-16 12:00"].map(|time| {
        let simulation = Simulation::start_with(&workspace, time, |context| {
            nightjar_worker::license::require(context, &public)
        });
        let setup = Setup::new(simulation.worker.context().clone());
        let doctor = Runtime::new().unwrap().block_on(setup.doctor());
        doctor[0].checks.iter().find(|it| it.subject == Subject::License).unwrap().verdict
    });
    assert_eq!(verdicts, [Verdict::Pass, Verdict::Warn, Verdict::Fail]);
}

#[test]
fn a_build_with_no_public_key_never_asks() {
    let workspace = Workspace::local();
    drop(Simulation::start(&workspace, "2027-01-01 12:00"));
    workspace.repo.task("job", "# Job");
    Simulation::start(&workspace, "2037-01-01 12:00").finish_work();
    workspace.only_run("shipped");
    assert_has!(workspace.nightjar(&["license", "status"]).ok(), "is free");
    assert_has!(workspace.nightjar_reading("key", &["license", "set"]).fails(), "needs no licence");
}
