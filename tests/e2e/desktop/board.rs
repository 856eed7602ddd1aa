//! The board, in the real window.

use nightjar_tests::{Workspace, desktop::Desktop, json, window::Window};

use crate::helpers::OLD_CLAIM;

#[test]
fn the_board_shows_stages_arcs_and_logs_and_adds_a_task() {
    for theme in ["light", "dark"] {
        let mut workspace = Workspace::local();
        workspace.repo.commit(&[
            ("backlog/ROADMAP.md", "## Current Focus\nGet offline-sync out, queue-store first.\n## Priorities\n1. search"),
            ("backlog/todo/queue-store.md", "---\narc: offline-sync\n---\n# Store edits in a queue"),
            ("backlog/todo/replay.md", "---\narc: offline-sync\ndependencies: [queue-store, schema]\n---\n# Replay queued edits\n\nIn order."),
            ("backlog/todo/ranking.md", "---\narc: search\npriority: 1\n---\n# Rank results by recency"),
            ("backlog/todo/typos.md", "# Forgive typos <b>in search</b>"),
            ("backlog/doing/export.md", &format!("# Export to CSV\n\nWith a header row.{OLD_CLAIM}- 2020-01-02T09:00:00Z progress | quoting is done\n")),
            ("backlog/done/schema.md", "# Design the schema"),
        ]);
        workspace.be_quiet();
        workspace.nightjar(&["run", "queue-store"]).ok();
        workspace
            .set_variable("GTK_THEME", if theme == "dark" { "Adwaita:dark" } else { "Adwaita" });
        let _desktop = Desktop::start(&mut workspace, "tray");
        let window = Window::open(&workspace);
        window.wait_for_all(&[
            "app:export has timed out: Export to CSV",
            "Drift: backlog/ROADMAP.md:2",
            "Rescue it",
        ]);
        window.audit(&format!("report-backlog-{theme}"));

        window.click("Board");
        window.wait_for_all(&[
            "on feature/queue-store",
            "after queue-store",
            "Forgive typos <b>in search</b>",
            "dev@elm",
        ]);
        window.audit(&format!("board-{theme}"));
        window.run("document.querySelector('[aria-label=Doing] button').click()", json!([]));
        window.wait_for_all(&["progress | quoting is done", "2 Jan 2020"]);
        window.audit(&format!("board-task-{theme}"));
        window.click("Close");

        window.click("Add a task");
        window.fill("Title", "Sync on reconnect");
        window.fill("Arc", "offline-sync");
        window.audit(&format!("board-add-{theme}"));
        window.click("Push it");
        window.wait_for_all(&["on nightjar/add-sync-on-reconnect", "Merge that into trunk"]);
        workspace.repo.merge("nightjar/add-sync-on-reconnect");
        assert_eq!(workspace.ready()[0], "sync-on-reconnect");
    }
}

#[test]
fn a_repository_with_no_backlog_is_given_one_on_a_branch() {
    let mut workspace = Workspace::local();
    workspace.repo.git(&["rm", "-r", "backlog"]);
    workspace.repo.commit(&[]);
    workspace.be_quiet();
    let _desktop = Desktop::start(&mut workspace, "tray");
    let window = Window::open(&workspace);
    window.click("Board");
    window.wait_for("has no backlog yet");
    window.audit("board-none");
    window.click("Set up a backlog");
    window.wait_for("Merge that into trunk");

    let branch = &workspace.repo.branches()[0];
    assert_eq!(workspace.repo.log(branch, "%s"), ["setup backlog (maildir-git)"]);
    workspace.repo.merge(branch);
    assert!(workspace.ready().is_empty());
}
