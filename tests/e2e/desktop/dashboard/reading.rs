//! Finding and reading things in the real window.

use std::{fs, io::Write};

use nightjar_tests::{
    Value, Workspace,
    desktop::Desktop,
    json,
    process::free_port,
    wait_until,
    window::{ENTER, Window},
};

#[track_caller]
fn wait_for_value(window: &Window, expression: &str, wanted: Value) {
    wait_until(&format!("{expression} to be {wanted}"), || {
        window.run(&format!("return {expression}"), json!([])) == wanted
    });
}

/// Adds `count` entries to the transcript of run 1, as a talkative agent would.
fn print_lines(workspace: &Workspace, word: &str, count: usize) {
    let line = |number| {
        let text = format!("{word} {number}.");
        format!("{}\n", json!({"at": "2020-01-01T00:00:00Z", "kind": "output", "text": text}))
    };
    let file = fs::File::options().append(true).open(workspace.home().join("logs/runs/1.jsonl"));
    file.unwrap().write_all((0..count).map(line).collect::<String>().as_bytes()).unwrap();
}

#[test]
fn reasons_times_rows_and_transcripts_can_be_read_in_a_small_window() {
    let mut workspace = Workspace::local();
    let tasks = ["a", "b", "c", "d", "e", "f", "g", "h"];
    tasks.iter().for_each(|slug| workspace.repo.task(slug, &format!("# Task {slug}")));
    workspace.repo.task("odd", "---\ndependencies: [nothing]\n---\n# Odd one");
    workspace.agent(
        r#"printf '\033[31mFAIL\033[0m see https://ci.example.com/%s.\n' $NIGHTJAR_RUN >&2; exit 1"#,
    );
    workspace.work_once();
    workspace.configure(json!({"worker": {"schedule": {"timezone": "Asia/Kathmandu"}}}));
    workspace.nightjar(&["pause", "--for", "1h"]).ok();
    workspace.configure(json!({"workspace": {"dashboard_port": free_port()}}));
    let worker = workspace.start_worker();
    let desktop = Desktop::start(&mut workspace, "");
    let window = Window::open(&workspace);
    window.wait_for("app:odd needs an edit: Odd one");
    desktop.tool(&workspace, "wmctrl", &["-r", "Nightjar", "-e", "0,0,0,720,480"]);
    wait_for_value(&window, "innerWidth", json!(720));

    window.wait_for_all(&["(Asia/Kathmandu)", "Times in UTC", "FAIL see https://"]);
    let count = |selector| format!("document.querySelector('{selector}').innerText.trim()");
    wait_for_value(&window, &count("nav .count"), json!("9"));
    let listed = "document.querySelectorAll(':is([aria-label=\"Needs you\"], [aria-label=Failed]) .row').length";
    wait_for_value(&window, listed, json!(9));
    let heights =
        "new Set([...document.querySelectorAll('nav a')].map((it) => it.offsetHeight)).size";
    wait_for_value(&window, heights, json!(1));
    window.audit("report-small");
    window.click("https://ci.example.com/8");
    assert_eq!(workspace.mark("browsed"), "https://ci.example.com/8\n");

    window.click("Queue");
    window.wait_for("choose Retry on its page");
    assert!(!window.text().contains("nightjar retry"));
    window.press("Refresh", "jj");
    wait_for_value(&window, "document.activeElement.innerText.includes('Task b')", json!(true));
    window.audit("queue-small");

    print_lines(&workspace, "Early", 4000);
    window.click("History");
    window.click("Task a");
    window.wait_for("Early 3999.");
    assert!(!window.text().contains("Early 0."));
    window.click("Show earlier entries");
    window.wait_for("FAIL see https://ci.example.com/1.\n");
    print_lines(&workspace, "Late", 1);
    window.click("Take off the report");
    window.wait_for_all(&["Put back on the report", "Early 0."]);
    window.run("document.querySelector('[role=log]').scrollTop = 1e9", json!([]));
    window.wait_for("Late 0.");

    window.run("history.back()", json!([]));
    wait_for_value(&window, "document.activeElement.innerText", json!("Task a"));
    wait_for_value(&window, "document.querySelector('main').scrollTop > 0", json!(true));

    // One request fails as it does with no worker. The app then takes the worker's place.
    let fail_resume = "const real = fetch; window.isSamePage = true;
        fetch = (path, ...rest) => path.endsWith('resume') ? Promise.reject() : real(path, ...rest)";
    window.run(fail_resume, json!([]));
    window.click("Resume");
    window.wait_for("Check that Nightjar is running");
    drop(worker);
    wait_until("the worker to answer again", || {
        let text = window.text();
        text.contains("History") && !text.contains("does not answer")
    });
    wait_for_value(&window, "window.isSamePage", json!(true));
}

#[test]
fn the_board_shows_only_the_chosen_repository_and_all_of_an_arc_and_a_task() {
    let mut workspace = Workspace::local();
    let long = format!("---\narc: last\n---\n# Long one\n\n{}The end.", "Many words. ".repeat(500));
    let many: Vec<_> = (0..200).map(|number| format!("backlog/todo/{number}.md")).collect();
    let files = many.iter().map(|path| (&**path, "---\npriority: 1\n---\n# Task"));
    workspace.repo.commit(&files.chain([("backlog/todo/long.md", &*long)]).collect::<Vec<_>>());
    workspace.add_repo("site", json!({}));
    fs::remove_dir_all(workspace.path("site.git")).unwrap();
    workspace.be_quiet();
    let _desktop = Desktop::start(&mut workspace, "tray");
    let window = Window::open(&workspace);
    let choose = |name: &str, option: &str| {
        let script = "const list = document.querySelector(`select[aria-label=${arguments[0]}]`);
            list.value = arguments[1]; list.dispatchEvent(new Event('change', {bubbles: true}))";
        window.run(script, json!([name, option]));
    };
    window.click("Board");
    window.wait_for("And 1 more");
    choose("Arc", "last");
    window.click("Long one");
    window.wait_for("The end.");
    wait_for_value(&window, "document.querySelector('dialog pre').scrollTop", json!(0));
    window.audit("board-long-task");
    window.click("Close");

    window.click("Add a task");
    window.fill("Title", "Later");
    window.fill("Depends on", &format!("long, lnog{ENTER}"));
    window.wait_for("no task \"lnog\" to depend on");
    assert_eq!(workspace.repo.branches(), ["trunk"]);
    window.click("Cancel");

    choose("Repository", "site");
    window.wait_for("Try again");
    window.audit("board-unreadable");
    assert!(!window.text().contains("Long one") && !window.text().contains("Add a task"));
}
