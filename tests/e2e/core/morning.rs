//! The morning report, the diff and the outcomes, in a terminal and through the API.

use nightjar_tests::{Value, assert_has, http::Method, json};

use crate::helpers::{ASK, TEST_RUNNER, chain, github, speak_as_claude, to_review};

#[test]
fn the_report_the_status_and_the_outcomes_tell_the_same_night() {
    let (github, mut workspace) = github();
    workspace.repo.commit(&[
        ("run.sh", TEST_RUNNER),
        ("tests/old", "[ ! -e cheat.md ]\n"),
        ("tests/other", "true\n"),
    ]);
    workspace.configure_repo(json!({"verify": "sh run.sh"}));
    workspace.install("seq");
    chain(&workspace, &["base", "top"]);
    for (slug, title) in
        [("ask", "Ask"), ("cheat", "Cheat"), ("fail", "Fail"), ("small", "Ping @all <b>")]
    {
        workspace.repo.task(slug, &format!("# {title}\n"));
    }
    speak_as_claude(
        &mut workspace,
        &format!(
            r#"case $NIGHTJAR_TASK in ask) {ASK};; fail) result 1; exit 1;; cheat) rm -f tests/old; touch cheat.md;;
           small) touch small.md;; *) seq 3 > $NIGHTJAR_TASK.md;; esac; result 1"#
        ),
    );
    workspace.work_once();
    workspace.be_quiet();

    let rows = to_review(&workspace);
    let gist = |row: &Value| {
        format!("{} {} {}", row["taskKey"], row["depth"], row["verdict"]["level"]).replace('"', "")
    };
    assert_eq!(
        Vec::from_iter(rows.iter().map(gist)),
        ["small 0 ready", "base 0 ready", "top 1 ready", "cheat 0 blocked"]
    );
    assert_eq!(rows[2]["size"], json!({"files": 1, "added": 3, "removed": 0}));
    let line = "1 to answer · 3 ready · 1 blocked · 1 failed";
    let shown = workspace.nightjar(&["report"]).ok();
    let order =
        [line, "Red or blue?", "Do base", "└ Do top", "A test is removed.", "nightjar retry"]
            .map(|it| shown.find(it));
    assert!(order[0].is_some() && order.is_sorted(), "{shown}");
    let url = github.world().pulls[0]["html_url"].clone();
    assert_has!(
        workspace.nightjar(&["report", "--markdown"]).ok(),
        line,
        "\n  - [Do top](",
        url.as_str().unwrap(),
        "`@all` \\<b\\>"
    );
    assert_has!(workspace.nightjar(&["status"]).ok(), "No worker is running", line);

    let id = |place: usize| rows[place]["id"].to_string();
    workspace.nightjar(&["merge", &id(0), &id(1)]).ok();
    workspace.nightjar(&["close", &id(3), "No"]).ok();
    let _worker = workspace.start_worker();
    let status = workspace.nightjar(&["status", "--json"]).json();
    assert_eq!([&status["hasWorker"], &status["report"]["failed"]], [&json!(true), &json!(1)]);
    assert_has!(
        workspace.call(Method::GET, "overview", json!({})).1["reportLine"],
        "1 to answer",
        "1 failed"
    );

    let outcomes = workspace.call(Method::GET, "outcomes?weeks=2", json!({})).1[0].take();
    let counts = json!({"mergedUntouched": 2, "mergedAfterRounds": 0, "closed": 1, "open": 1, "branches": 0, "failed": 1});
    assert_eq!([&outcomes["total"], &outcomes["weeks"][1]], [&counts, &counts]);
    let spent: f64 = workspace.runs().iter().filter_map(|run| run["costUsd"].as_f64()).sum();
    assert!(spent >= 6.0);
    assert_eq!([&outcomes["spent"]["costUsd"], &outcomes["usdPerMerged"]], [spent, spent / 2.0]);
    assert_has!(
        workspace.nightjar(&["outcomes"]).ok(),
        "app · scripted",
        "The agent gave up or crashed (1)"
    );
}

#[test]
fn a_diff_has_every_kind_of_change_and_hides_nothing() {
    let (_github, workspace) = github();
    let long = "a line that is long enough to be known again\n".repeat(5);
    workspace.repo.commit(&[
        (".gitattributes", "made/** linguist-generated\n"),
        ("old name é.txt", &long),
        ("dos.txt", "one\r\ntwo\r\n"),
        ("link", "a file\n"),
        ("app.py", "x = 1\n"),
    ]);
    workspace.repo.task("job", "# Job\n");
    ["ln", "seq"].into_iter().for_each(|tool| workspace.install(tool));
    workspace.agent(
        r#"mv "old name é.txt" "new name é.txt"; printf 'one\r\nTWO\r\n' > dos.txt; rm link; ln -s dos.txt link
        mkdir made; echo 1 > made/api.ts; printf '\0\1' > logo.png; seq 50001 > huge.csv; echo '*.py linguist-generated' >> .gitattributes
        printf 'x = 1\ny = 2  # noqa\nz = "\342\200\256"\n' > app.py"#,
    );
    workspace.work_once();

    let diff = workspace.nightjar(&["diff", "1", "--json"]).json();
    let file = |path: &str| {
        diff["files"].as_array().unwrap().iter().find(|it| it["path"] == path).unwrap().clone()
    };
    let lines = |path| file(path)["hunks"][0]["lines"].clone();
    assert_eq!(
        [&file("new name é.txt")["oldPath"], &file("link")["oldMode"], &file("link")["mode"]],
        ["old name é.txt", "plain", "link"]
    );
    assert_eq!(lines("dos.txt"), json!([" one", "-two", "+TWO"]));
    assert_eq!(lines("made/api.ts"), json!(["+1"]));
    assert_eq!(lines("app.py")[2], "+z = \"<U+202E>\"");
    assert_eq!(
        ["logo.png", "huge.csv"].map(|it| (file(it)["lines"].take(), lines(it))),
        [(json!(null), json!(null)), (json!([50001, 0]), json!(null))]
    );
    assert_eq!(
        ["made/api.ts", "backlog/done/job.md", "app.py"].map(|it| file(it)["isGenerated"].take()),
        [true, true, false]
    );
    assert_eq!(
        [&file("app.py")["findings"][0]["kind"], &file("app.py")["findings"][0]["line"]],
        [&json!("lintSilenced"), &json!(2)]
    );
    assert_has!(workspace.nightjar(&["diff", "1"]).ok(), "+TWO\r\n", "+50001\n");
}
