//! Trying a repository's open results together.

use std::fs;

use nightjar_tests::{Workspace, assert_has, forge_fixture::ForgeFixture, json};

use crate::helpers::github;

/// It fails if two migrations have one number, and counts its runs on more than one result.
const CHECK: &str = r#"[ "$(ls work-* | wc -l)" -lt 2 ] || echo >> "$MARKS/together"
[ "$(ls 007-* | wc -l)" -lt 2 ] || { echo "007 is there twice"; exit 1; }"#;

/// The results `a` to `h`, each smaller than the one before. `extra` are branches of a shell `case`.
fn eight_results(workspace: &mut Workspace, extra: &str) {
    let slugs = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let paths = slugs.map(|slug| format!("backlog/todo/{slug}.md"));
    workspace.repo.commit(&paths.each_ref().map(|path| (path.as_str(), "# Job")));
    workspace.configure_repo(json!({"verify": CHECK}));
    workspace.agent(&format!(
        r#"n=$NIGHTJAR_RUN; while [ $n -lt 10 ]; do printf '1\n2\n3\n4\n'; n=$((n + 1)); done > "work-$NIGHTJAR_TASK"
        case $NIGHTJAR_TASK in {extra} esac"#
    ));
    workspace.work_once();
}

fn merge_order(workspace: &Workspace) -> String {
    let mut runs = workspace.runs();
    runs.retain(|run| run["together"]["place"].is_number() && run["mergedAt"].is_null());
    runs.sort_by_key(|run| run["together"]["place"].as_u64());
    runs.iter().map(|run| run["taskKey"].as_str().unwrap()).collect()
}

fn runs_of_the_checks(workspace: &Workspace) -> usize {
    fs::read_to_string(workspace.path("marks/together")).unwrap().len()
}

#[test]
fn eight_that_agree_cost_one_run_of_the_checks() {
    let (github, mut workspace) = github();
    eight_results(&mut workspace, "");
    assert_eq!(merge_order(&workspace), "hgfedcba");

    github.merge_pull(8);
    workspace.work_once();
    assert_eq!(merge_order(&workspace), "gfedcba");
    assert_eq!((runs_of_the_checks(&workspace), workspace.starts().len()), (1, 8));
    assert!((1..=8).all(|pull| github.answers(pull).is_empty()));
}

#[test]
fn among_eight_only_the_two_pairs_are_named_and_only_once() {
    let (github, mut workspace) = github();
    eight_results(
        &mut workspace,
        r##"b|g) touch "007-$NIGHTJAR_TASK.sql";; c|e) echo "# $NIGHTJAR_TASK" > README.md;;"##,
    );
    assert_eq!(merge_order(&workspace), "hgfeda");
    github.merge_pull(8);
    workspace.work_once();
    assert_eq!(merge_order(&workspace), "gfeda");

    let said = Vec::from_iter((1..=8).map(|pull| github.answers(pull)));
    assert_eq!(Vec::from_iter(said.iter().map(Vec::len)), [0, 1, 1, 0, 1, 0, 1, 0]);
    for (pull, other, cause) in
        [(2, 7, "007 is there twice"), (7, 2, "twice"), (3, 5, "README.md"), (5, 3, "conflict")]
    {
        assert_has!(said[pull - 1][0].1, format!("/pull/{other}"), cause);
    }
    assert_eq!(workspace.starts().len(), 8);
    assert_eq!(fs::read_dir(workspace.home().join("worktrees/app")).unwrap().count(), 0);
}

#[test]
fn with_no_forge_the_runs_have_the_clash_and_a_pause_holds_the_checks_back() {
    let mut workspace = Workspace::local();
    workspace.configure_repo(json!({"verify": CHECK}));
    workspace.repo.task("a", "# Job");
    workspace.repo.task("b", "# Job");
    workspace.agent(
        r#"touch "work-$NIGHTJAR_TASK" "007-$NIGHTJAR_TASK.sql"; [ $NIGHTJAR_TASK = a ] || hold"#,
    );
    let mut worker = workspace.start(&["worker", "--once"]);
    workspace.mark("held");
    workspace.nightjar(&["pause"]).ok();
    workspace.release();
    worker.wait();
    assert!(!workspace.path("marks/together").exists());

    workspace.nightjar(&["resume"]).ok();
    workspace.work_once();
    let clashes = Vec::from_iter(
        workspace.runs().iter().map(|run| run["together"]["clashes"][0]["key"].clone()),
    );
    assert_eq!(clashes, ["b", "a"]);
}
