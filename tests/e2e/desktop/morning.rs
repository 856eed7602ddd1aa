//! The report, the review screen and the outcomes in the real window: light, dark and narrow.

use nightjar_tests::{
    Workspace, assert_has,
    desktop::Desktop,
    forge_fixture::{ForgeFixture, Verdict},
    json,
    repository::DEFAULT_BRANCH,
    wait_until,
    window::{CONTROL, ENTER, ESCAPE, Window},
};

use crate::helpers::{github, landed, ship};

fn resize(desktop: &Desktop, workspace: &Workspace, window: &Window, width: u32) {
    desktop.tool(workspace, "wmctrl", &["-r", "Nightjar", "-e", &format!("0,0,0,{width},740")]);
    wait_until("the new size", || window.run("return innerWidth", json!([])) == width);
}

/// Has axe check the page at both widths. At neither may it scroll sideways.
pub(super) fn audit(desktop: &Desktop, workspace: &Workspace, window: &Window, name: &str) {
    for width in [720, 1120] {
        resize(desktop, workspace, window, width);
        window.audit(&format!("{name}-{width}"));
        let overflow =
            "const it = document.querySelector('main'); return it.scrollWidth - it.clientWidth";
        assert_eq!(window.run(overflow, json!([])), 0, "{name} at {width}");
    }
}

fn the_demo_is_a_whole_morning(theme: &str) {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, "");
    workspace.set_variable("GTK_THEME", format!("Adwaita:{theme}"));
    workspace.be_new();
    let window = Window::open(&workspace);
    let audit = |name: &str| audit(&desktop, &workspace, &window, &format!("{theme}-{name}"));
    window.click("Try the demo");
    window.wait_for("1 to answer · 3 ready · 1 blocked · 1 failed");
    window.wait_for("Watching for tickets");
    audit("report");

    window.click("Greet in French");
    window.click("Comment on line 5 of greet.sh");
    window.type_keys(&format!("keep hello{ENTER}"));
    audit("review");
    window.click("Split");
    window.wait_for("Not sent yet");
    audit("split");
    window.click("Split");
    window.click("Ask for changes (1)");
    audit("ask");
    window.double_click("Send the review");
    window.wait_for("The test is back");
    window.click("Show what is new");
    window.wait_for("greets in French");
    audit("answered");

    window.click("Report");
    window.wait_for("4 ready");
    window.wait_for("Watching for tickets");
    window.click("Choose all that are ready");
    window.click("Merge these in order");
    window.wait_for("Method");
    audit("merge");
    window.type_keys(ESCAPE);
    window.click("Choose “Greet in French”");
    window.click("Merge these in order");
    window.double_click("Merge them");
    wait_until("three merges", || window.text().matches("Merged after").count() == 3);

    window.click("Outcomes");
    window.wait_for("3 of 3 decided");
    audit("outcomes");
    window.click("Hours");
    window.click("Nights and weekends");
    window.click("Save");
    window.wait_for("Saved to");
    wait_until("that message to go", || !window.text().contains("Saved to"));
    audit("hours");
}

#[test]
fn the_demo_is_a_whole_morning_in_light() {
    the_demo_is_a_whole_morning("light");
}

#[test]
fn the_demo_is_a_whole_morning_in_dark() {
    the_demo_is_a_whole_morning("dark");
}

#[test]
fn a_long_diff_draws_only_what_is_in_view_and_peoples_words_stay_text() {
    let (github, mut workspace) = github();
    let _desktop = Desktop::start(&mut workspace, "");
    workspace.install("seq");
    workspace
        .repo
        .task("big", "# Big\n\n<img src=x onerror=alert(1)> [a link](javascript:alert(1))\n");
    workspace.agent(
        r#"seq -f 'const n%.0f = "<b>text</b>";' 20000 > big.ts; echo '{}' > package-lock.json"#,
    );
    workspace.work_once();
    github.review(
        1,
        "member",
        Verdict::RequestChanges,
        "",
        &[("big.ts", "**Why** <script>x</script>so many?")],
    );
    workspace.configure(json!({"pull_requests": {"max_review_rounds": 0}}));
    let window = Window::open(&workspace);
    let count = |selector: &str| {
        window.run("return document.querySelectorAll(arguments[0]).length", json!([selector]))
    };
    let chunks = "return performance.getEntriesByType('resource').filter((it) => it.name.includes('/Review-')).length";
    window.wait_for("+20,001");
    assert_eq!(window.run(chunks, json!([])), 0);

    window.click("Big");
    window.wait_for_all(&["const n1 = \"<b>text</b>\";", "<img src=x", "Why so many?"]);
    assert_eq!(count("main img, main b, main script, main a[href^=javascript]"), 0);
    assert!(count("[data-syntax=keyword]").as_u64() > Some(10));
    window.type_keys("nnnn");
    window.wait_for_all(&["const n20000 =", "generated"]);
    assert!(count("pre").as_u64() < Some(200));
}

#[test]
fn a_push_while_the_diff_is_open_is_not_merged_and_an_unsent_comment_is_kept() {
    let (_github, mut workspace) = github();
    let _desktop = Desktop::start(&mut workspace, "");
    ship(&mut workspace, &["a"]);
    let window = Window::open(&workspace);
    window.click("Do a");
    window.click("Comment on line 1 of a.txt");
    window.type_keys(&format!("later{ENTER}"));
    window.click("Report");
    window.click("Do a");
    window.wait_for("Ask for changes (1)");

    window.click("Merge");
    workspace.repo.commit_on("feature/a", &[("unseen.txt", "late\n")]);
    window.double_click("Merge it");
    window.wait_for("Not merged. The branch has moved");
    assert!(landed(&workspace).is_empty());
    window.click("Show what is new");
    window.wait_for("late");
    window.click("Merge");
    window.double_click("Merge it");
    window.wait_for("Nothing to review");
    assert_eq!(landed(&workspace), ["a", "unseen"]);
}

#[test]
fn a_sloppy_agents_files_are_all_shown_and_with_no_forge_the_git_command_is_copied() {
    let mut workspace = Workspace::local();
    let desktop = Desktop::start(&mut workspace, "");
    workspace.install("ln");
    workspace.install("chmod");
    let files = [("old.txt", "one\ntwo\n"), ("gone.txt", "gone\n"), ("run.sh", "true\n")];
    workspace.repo.commit(&files);
    workspace.repo.task("mess", "# Make a mess\n");
    workspace.agent(
        r#"mv old.txt 'néw "name".txt'; rm gone.txt; echo '#!/bin/sh' > run.sh; chmod +x run.sh; ln -s run.sh link; : > empty
        printf 'from\r\nWindows\r\n' > crlf.txt; printf 'caf\351' > latin1.txt; printf '\0\1' > blob.bin
        printf 'if admin \342\200\256 then\n' > bidi.txt"#,
    );
    workspace.work_once();
    workspace.be_quiet();
    let window = Window::open(&workspace);
    window.click("Make a mess");
    window.wait_for_all(&["néw \"name\".txt", "gone.txt", "link", "empty", "blob.bin"]);
    window.wait_for_all(&["if admin <U+202E> then", "Windows", "git merge"]);
    audit(&desktop, &workspace, &window, "sloppy");
    window.click("link");
    window.wait_for_all(&["new · symbolic link", "was old.txt", "plain file → executable"]);
    window.audit("sloppy-end");

    window.click("Copy");
    window.wait_for("The command is copied.");
    window.click("History");
    window.press("Search runs", &format!("{CONTROL}v"));
    let pasted = "return document.activeElement.value.includes('git merge')";
    wait_until("the pasted command", || window.run(pasted, json!([])) == true);
}

#[test]
fn lessons_are_edited_in_settings_and_proposed_for_agents_md() {
    let (github, mut workspace) = github();
    let desktop = Desktop::start(&mut workspace, "");
    workspace.set_variable("GTK_THEME", "Adwaita:dark");
    workspace.configure_repo(json!({"lessons": ["Use tabs.", "Log once, where it is handled."]}));
    let window = Window::open(&workspace);
    window.click("Settings");
    window.fill("Lessons", "Indent with <spaces>.");
    window.click("Save");
    wait_until("the lesson", || workspace.settings_text().contains("Indent with <spaces>."));
    window.double_click("Propose them for AGENTS.md");
    window.wait_for("you can remove the lessons here");
    audit(&desktop, &workspace, &window, "lessons");
    assert_eq!(github.world().pulls.len(), 1);
    github.merge_pull(1);
    assert_has!(workspace.repo.file(DEFAULT_BRANCH, "AGENTS.md"), "- Indent with <spaces>.\n- Log");
}
