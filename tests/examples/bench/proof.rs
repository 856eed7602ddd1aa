//! How often the checks run for one ticket.

use std::path::Path;

use nightjar_tests::{Workspace, json, process::Ran};

use crate::{add_tasks, row};

/// It notes each run, and whether that is on the base, on both results merged, or on one ticket's work.
const RUNNER: &str = r#"if [ $(git rev-parse HEAD) = $(git rev-parse origin/trunk) ]; then echo base
elif git rev-parse --quiet --verify HEAD^2 > /dev/null; then echo merged; else echo work; fi >> "$MARKS/checks"
n=0; for test in tests/*; do n=$((n + 1)); sh $test || exit; echo "ok $n"; done; echo "1..$n"
"#;

pub(crate) fn measure(build: &Path) {
    let mut workspace = Workspace::local();
    workspace.repo.commit(&[("run.sh", RUNNER), ("tests/old.sh", "true\n")]);
    workspace.configure_repo(json!({"verify": "sh run.sh"}));
    add_tasks(&workspace, 0..2);
    let runs_on =
        |workspace: &Workspace, files: &str| workspace.mark("checks").matches(files).count();
    let work = |key: &str, script: &str| {
        workspace.agent(script);
        Ran::of(workspace.command(build.join("nightjar")).args(["run", key]), "").ok();
        runs_on(&workspace, "work")
    };
    let plain = work("task-0", "touch code.py");
    let tested = work("task-1", "touch code.py; echo '[ -e code.py ]' >> tests/old.sh") - plain;
    let [base, merged] = ["base", "merged"].map(|files| runs_on(&workspace, files));
    row(
        "Runs of the checks: a ticket that touches no tests, and one that does",
        format!("{plain}, {tested}. Both share {base} on the base and {merged} on their merge."),
        "1, 3",
    );
}
