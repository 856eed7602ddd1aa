//! From a reviewer's comment to a line in every prompt, and on to `AGENTS.md`.

use nightjar_tests::{
    Value, Workspace, assert_has, forge_fixture::ForgeFixture, json, repository::DEFAULT_BRANCH,
};

use crate::helpers::{github, ship};

fn offered(workspace: &Workspace) -> Vec<Value> {
    workspace.nightjar(&["lessons", "--json"]).json()["offered"].as_array().unwrap().clone()
}

#[test]
fn a_lesson_is_offered_after_the_merge_and_is_in_prompts_only_once_it_is_accepted() {
    let (github, mut workspace) = github();
    ship(&mut workspace, &["a", "b", "c", "d"]);
    // The round on `b` changes nothing, that on `c` is closed, and that on `d` is turned down.
    workspace.agent(
        r#"[ $NIGHTJAR_TASK = b ] || echo more >> $NIGHTJAR_TASK.txt
        printf '{"lesson": "Rule of\\n%s."}' $NIGHTJAR_TASK > "$NIGHTJAR_OUTCOME""#,
    );
    for pull in 1..=4 {
        github.comment_on(pull, "member", "Always say more");
    }
    github.comment_on(1, "guest", "OUTSIDER");
    workspace.work_once();
    assert_eq!((offered(&workspace).len(), workspace.starts().len()), (0, 8));

    workspace.nightjar(&["merge", "1", "2", "4"]).ok();
    workspace.nightjar(&["close", "3", "No"]).ok();
    let [of_a, of_d] = &offered(&workspace)[..] else { panic!("{:#?}", offered(&workspace)) };
    assert_eq!(
        [&of_a["text"], &of_a["sources"]],
        [&json!("Rule of a."), &json!([{"author": "member", "text": "Always say more"}])]
    );
    assert_has!(
        workspace.nightjar(&["report"]).ok(),
        "Rule of a.",
        "member wrote: Always say more"
    );
    workspace.repo.merge(DEFAULT_BRANCH);
    workspace.repo.task("next", "# Next\n");
    assert!(!workspace.nightjar(&["run", "--dry-run", "next"]).ok().contains("Rule of"));

    workspace.nightjar(&["lessons", "accept", &of_a["run"].to_string()]).ok();
    workspace.nightjar(&["lessons", "decline", &of_d["run"].to_string()]).ok();
    assert_has!(
        workspace.nightjar(&["lessons", "accept", &of_d["run"].to_string()]).fails(),
        "has no lesson"
    );
    assert!(offered(&workspace).is_empty());
    workspace.agent(r#"cat > "$MARKS/prompt"; touch next.txt"#);
    workspace.nightjar(&["run", "next"]).ok();
    assert_eq!(workspace.mark("prompt").matches("Rule of").count(), 1);
    assert_has!(workspace.mark("prompt"), "- Rule of a.\n");
}

#[test]
fn lessons_are_bounded_and_are_proposed_for_the_file_that_agents_md_links_to() {
    let (github, mut workspace) = github();
    for (lessons, advice) in [
        (json!(vec!["Be brief."; 21]), "at most 20 lessons"),
        (json!(["x".repeat(201)]), "at most 200 characters"),
    ] {
        workspace.configure_repo(json!({"lessons": lessons}));
        assert_has!(workspace.nightjar(&["lessons"]).fails(), advice);
    }
    workspace.configure_repo(json!({"lessons": ["Use tabs.", "Log once."]}));
    std::os::unix::fs::symlink("CLAUDE.md", workspace.repo.checkout.join("AGENTS.md")).unwrap();
    workspace.repo.commit(&[("CLAUDE.md", "# Rules\r\n\r\nUse tabs.\r\n")]);

    for _ in 0..2 {
        assert_has!(workspace.nightjar(&["lessons", "propose", "app"]).ok(), "/pull/1");
    }
    assert!(!workspace.repo.file(DEFAULT_BRANCH, "CLAUDE.md").contains("Log once"));
    github.merge_pull(1);
    let expected = "# Rules\r\n\r\nUse tabs.\r\n\r\n## Lessons from reviews\r\n\r\n- Log once.\r\n";
    assert_eq!(workspace.repo.file(DEFAULT_BRANCH, "AGENTS.md"), "CLAUDE.md");
    assert_eq!(workspace.repo.file(DEFAULT_BRANCH, "CLAUDE.md"), expected);
    assert_has!(
        workspace.nightjar(&["lessons", "propose", "app"]).fails(),
        "says all of the lessons already"
    );
}
