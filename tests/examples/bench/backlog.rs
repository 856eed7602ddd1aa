//! Measures how long it takes to read and rank a large backlog.

use std::{path::Path, time::Duration};

use nightjar_tests::{Workspace, process::Ran};

use crate::{median, ms, row, timed};

pub(crate) fn measure(build: &Path) {
    for (count, target) in [(1_000, ""), (10_000, "500 ms"), (20_000, "linear"), (40_000, "linear")]
    {
        row(
            format_args!("{count} tasks read and ranked"),
            ms(rank_backlog(&build.join("nightjar"), count)),
            target,
        );
    }
}

/// A whole `nightjar queue --json` on a warm clone. A tenth of the tasks wait for another.
fn rank_backlog(program: &Path, count: usize) -> Duration {
    let workspace = Workspace::local();
    let task = |number: usize| {
        let needs = if number % 10 == 9 {
            format!("dependencies:\n  task-{}: \"first\"\n", number - 1)
        } else {
            String::new()
        };
        let text = format!(
            "---\npriority: {}\narc: arc-{}\n{needs}---\n\n# Task {number}\n\n{}\n\n---\n",
            number % 5,
            number % 20,
            "Some words. ".repeat(80)
        );
        (format!("backlog/todo/task-{number}.md"), text)
    };
    let roadmap = (
        "backlog/ROADMAP.md".to_owned(),
        "## Current Focus\narc-3\n## Priorities\n1. arc-1\n2. arc-2\n".to_owned(),
    );
    let files: Vec<_> = (0..count).map(task).chain([roadmap]).collect();
    workspace.repo.commit(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    let queue = || Ran::of(workspace.command(program.into()).args(["queue", "--json"]), "");
    assert_eq!(queue().json()["ready"].as_array().unwrap().len(), count / 10 * 9);
    median(7, |_| timed(|| drop(queue().ok())))
}
