//! Real projects install, build and pass their tests inside, with what the wizard wrote and no more.

use nightjar_tests::{Workspace, assert_has, internet::Internet, projects};

use crate::helpers::with_task;

/// Runs a ticket that fails and one that ships. Returns the second's transcript.
fn second_ticket(make: impl Fn(&mut Workspace, &Internet), cache: &str) -> String {
    let mut workspace = with_task();
    let internet = Internet::start(&mut workspace);
    make(&mut workspace, &internet);
    projects::set_up_by_wizard(&workspace, "touch new; [ $NIGHTJAR_TASK = second ]");
    workspace.work_once();
    workspace.repo.task("second", "# Second");
    workspace.work_once();

    let transcript = workspace.nightjar(&["logs", "2"]).ok();
    let first = workspace.nightjar(&["logs", "1"]).ok();
    assert_eq!(workspace.statuses(), ["failed", "shipped"], "{first}{transcript}");
    assert_has!(transcript, "in a sandbox", "Checking with", format!("Took {cache} over"));
    assert!(!transcript.contains("blocked") && !transcript.contains("afresh"), "{transcript}");
    for own in [".npm", ".cache", ".cargo"] {
        assert!(!workspace.path("user").join(own).exists(), "{own}");
    }
    transcript
}

#[test]
fn a_node_project_keeps_its_modules() {
    assert_has!(second_ticket(projects::node, "node_modules"), "up to date");
}

#[test]
fn a_python_project_keeps_its_virtual_environment() {
    assert_has!(second_ticket(projects::python, ".venv"), "Requirement already satisfied: pytest");
}

#[test]
fn a_rust_project_compiles_its_dependencies_once() {
    let transcript =
        second_ticket(|workspace, internet| projects::rust(workspace, internet, 1), "target");
    assert_has!(transcript, "1 passed");
    assert!(
        !transcript.contains("Compiling greeting") && !transcript.contains("Downloaded"),
        "{transcript}"
    );
}
