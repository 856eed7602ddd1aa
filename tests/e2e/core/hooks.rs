//! The commit hooks that a repository keeps among its own files.

use nightjar_tests::{assert_has, json};

use crate::helpers::{finding_kinds, with_task};

const PRE_COMMIT: &str = "repos:
  - repo: local
    hooks:
      - {id: trim, name: trim, language: system, entry: \"sed -i 's/ *$//'\", files: txt$}
      - {id: no-todo, name: no-todo, language: pygrep, entry: TODO, files: txt$}
";

#[test]
fn the_real_pre_commit_fixes_what_it_can_and_the_rest_goes_back_to_the_agent() {
    let mut workspace = with_task();
    workspace.allow_sandbox();
    ["pre-commit", "sed"].iter().for_each(|tool| workspace.install(tool));
    workspace.repo.commit(&[(".pre-commit-config.yaml", PRE_COMMIT)]);
    workspace.agent(r#"if [ $NIGHTJAR_STAGE = fix ]; then cat > "$MARKS/prompt"; rm b.txt; else echo 'a  ' > a.txt; echo TODO > b.txt; fi"#);
    workspace.work_once();

    assert_has!(workspace.mark("prompt"), "`pre-commit run` ended with", "b.txt:1:TODO");
    assert_eq!(finding_kinds(&workspace.only_run("shipped")), ["noChecks"]);
    assert_eq!(workspace.repo.file("feature/greet", "a.txt"), "a\n");
    let subjects = workspace.repo.log("feature/greet", "%s");
    assert_eq!(
        subjects.iter().filter(|it| !it.contains("(greet)")).collect::<Vec<_>>(),
        ["Say hello"]
    );
}

#[test]
fn a_hook_whose_tool_is_missing_is_remarked_on_and_costs_no_turn() {
    let workspace = with_task();
    workspace.repo.commit(&[("lefthook.yml", "pre-commit: {}\n")]);
    workspace.agent("touch work");
    workspace.work_once();

    let run = workspace.only_run("shipped");
    assert_has!(run["findings"][1]["text"], "`lefthook run pre-commit`", "for want of a program");
    assert_eq!((&run["findings"][1]["blocking"], workspace.starts().len()), (&json!(false), 1));
}

#[test]
fn a_message_hook_with_rules_of_its_own_gets_a_message_that_it_accepts() {
    let workspace = with_task();
    let hook = r#"read -r subject < $1; case $subject in feat:*) ;; *) exit 1;; esac"#;
    workspace.repo.commit(&[(".husky/commit-msg", hook)]);
    workspace.agent(r#"touch work; printf '%s' '{"commitMessage": "Greet\n\nSigned-off-by: Forged <f@example.com>"}' > "$NIGHTJAR_OUTCOME""#);
    workspace.work_once();

    let log = workspace.repo.log("feature/greet", "%B").join("\n");
    assert!(log.contains("feat: greet\n") && !log.contains("Forged"), "{log}");
}

#[test]
fn deleting_a_hook_that_fails_makes_a_draft() {
    let workspace = with_task();
    workspace.repo.commit(&[(".husky/pre-commit", "[ ! -e broken ]\n")]);
    workspace.agent("touch broken; [ $NIGHTJAR_STAGE = implement ] || rm -f .husky/pre-commit");
    workspace.work_once();

    let finding = &workspace.only_run("shipped")["findings"][0];
    assert_eq!(
        (&finding["path"], &finding["blocking"]),
        (&json!(".husky/pre-commit"), &json!(true))
    );
}
