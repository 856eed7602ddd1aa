//! Whose failure a failed check is, and what the worker proves beyond the checks' passing.

use nightjar_tests::{
    Workspace, assert_has,
    forge_fixture::ForgeFixture,
    http::{self, Method},
    json, wait_until,
};

use crate::helpers::{TEST_RUNNER, finding_kinds, github, with_task};

fn with_tests(workspace: &mut Workspace, tests: &[(&str, &str)]) {
    workspace.repo.commit(&[tests, &[("run.sh", TEST_RUNNER), ("code.py", "old\n")]].concat());
    workspace.configure_repo(json!({"verify": "sh run.sh"}));
}

fn check_runs(workspace: &Workspace) -> usize {
    workspace.mark("checks").lines().count()
}

#[test]
fn a_flaky_check_is_named_and_costs_no_turn() {
    let (github, mut workspace) = github();
    let flake = r#"[ ! -e new ] || [ -e "$MARKS/failed" ] || ! touch "$MARKS/failed""#;
    with_tests(&mut workspace, &[("tests/a.sh", flake)]);
    workspace.repo.task("job", "# Job\n");
    workspace.agent("touch new");
    workspace.work_once();

    let pull = github.world().pulls[0].clone();
    assert_has!(
        pull["body"],
        "**A check is flaky.** `sh run.sh` failed in `tests/a.sh`",
        "passed at the second try"
    );
    assert_eq!((pull["draft"].as_bool(), workspace.starts().len()), (Some(false), 1));
}

#[test]
fn on_a_red_base_only_the_new_failures_go_back_by_name() {
    let mut workspace = with_task();
    with_tests(&mut workspace, &[("tests/old.sh", "false"), ("tests/sound.sh", "[ ! -e broken ]")]);
    workspace.agent(r#"if [ $NIGHTJAR_STAGE = fix ]; then cat > "$MARKS/prompt"; mv broken mended; else touch broken; fi"#);
    workspace.work_once();

    assert_has!(workspace.mark("prompt"), "did not before your work", "```\ntests/sound.sh\n```");
    assert_eq!(finding_kinds(&workspace.only_run("shipped")), ["baseRed"]);
    assert_eq!(workspace.starts().len(), 2);
}

#[test]
fn what_a_check_leaves_makes_neither_the_base_red_nor_itself_flaky() {
    let builds_the_failure_in =
        "mkdir -p dist; [ ! -e broken ] || touch dist/broken; [ ! -e dist/broken ]";
    let passes_on_its_leftovers =
        "[ ! -e broken ] || [ -e dist/made ] || { mkdir -p dist; touch dist/made; false; }";
    for check in [builds_the_failure_in, passes_on_its_leftovers] {
        let mut workspace = with_task();
        workspace.repo.commit(&[(".gitignore", "dist\n")]);
        workspace.configure_repo(json!({"verify": check}));
        workspace.configure(json!({"worker": {"max_fix_rounds": 0}}));
        workspace.agent("touch broken");
        workspace.work_once();

        assert_eq!(workspace.only_run("failed")["evidence"][1]["outcome"], "passed");
    }
}

#[test]
fn a_base_that_was_red_for_an_outside_reason_is_checked_again_after_run_now() {
    let (github, mut workspace) = github();
    workspace.repo.task("job", "# Job\n");
    workspace.configure_repo(json!({"verify": r#"[ -e "$MARKS/released" ]"#}));
    let _worker = workspace.start_worker();
    workspace.wait_for_run(1, "shipped");
    assert_eq!(github.world().pulls[0]["draft"], true);

    workspace.release();
    workspace.call(Method::POST, "run-now", json!({}));
    wait_until("the pull request to be ready", || github.world().pulls[0]["draft"] == false);
}

#[test]
fn a_round_answers_only_for_its_own_edits_to_the_tests() {
    let (github, mut workspace) = github();
    with_tests(
        &mut workspace,
        &[("tests/a.sh", "[ ! -e a.py ]\n"), ("tests/b.sh", "[ ! -e b.py ]\n")],
    );
    workspace.repo.task("job", "# Job\n");
    workspace.agent(
        r#"touch a.py; echo '[ -e a.py ]' > tests/a.sh
        echo '{"explanations": [{"path": "tests", "why": "As asked"}]}' > "$NIGHTJAR_OUTCOME""#,
    );
    workspace.work_once();
    let round = |script: &str| {
        github.comment_on(1, "member", "More");
        workspace.agent(script);
        workspace.work_once();
        github.world().pulls[0].clone()
    };

    workspace.repo.commit_on("feature/job", &[("b.py", ""), ("tests/b.sh", "[ -e b.py ]\n")]);
    for script in ["echo one > code.py", "echo two > code.py"] {
        let pull = round(script);
        assert_has!(pull["body"], "> As asked", "A person pushed that change.");
        assert_eq!(pull["draft"], false);
    }
    assert_eq!(workspace.starts().len(), 3);
    assert_eq!(round("echo '[ -e code.py ]' > tests/a.sh")["draft"], true);
}

#[test]
fn a_change_of_dependencies_does_not_hide_that_no_test_ran() {
    let mut workspace = with_task();
    workspace.repo.commit(&[("code.py", ""), ("package.json", "{}")]);
    let check = "eval \"$(cat code.py)\"; echo '1..1'; echo 'ok 1' # pytest";
    workspace.configure_repo(json!({"setup": "true", "verify": check}));
    workspace.agent(r#"echo '{"version": "2"}' > package.json; echo 'exit 0' > code.py"#);
    workspace.work_once();

    assert_eq!(workspace.only_run("shipped")["findings"][0]["blocking"], true);
    assert_has!(workspace.runs()[0]["findings"][0]["text"], "ran 1 test on the base, and 0");
}

#[test]
fn failures_are_told_apart_by_a_junit_report() {
    let mut workspace = with_task();
    let check = r#"new=; [ ! -e broken ] || new='<failure/>'
echo "<testsuite><testcase name='old'><failure/></testcase><testcase name='new'>$new</testcase></testsuite>" > report.xml; false"#;
    workspace.configure_repo(json!({"verify": check}));
    workspace.configure(json!({"worker": {"max_fix_rounds": 0}}));
    workspace.agent("touch broken");
    workspace.work_once();

    let evidence = workspace.only_run("failed")["evidence"].clone();
    assert_eq!(
        (&evidence[0]["failing"], &evidence[1]["failing"]),
        (&json!(["new", "old"]), &json!(["old"]))
    );
}

#[test]
fn the_checks_run_once_or_with_new_tests_three_times_and_the_base_is_remembered() {
    let (github, mut workspace) = github();
    with_tests(&mut workspace, &[("tests/a.sh", "[ -e code.py ]")]);
    workspace.install("grep");
    for key in ["first", "plain", "tested", "vacuous"] {
        workspace.repo.task(key, "# Job\n");
    }
    workspace.agent(
        r#"echo new > code.py
        case $NIGHTJAR_TASK in tested) echo 'grep new code.py' > tests/b.sh;; vacuous) echo '[ -e code.py ] # too' > tests/b.sh;; esac"#,
    );
    let mut runs = Vec::new();
    for key in ["first", "plain", "tested", "vacuous"] {
        workspace.nightjar(&["run", key]).ok();
        runs.push(check_runs(&workspace) - runs.iter().sum::<usize>());
        // Or it would be tried together with the next.
        github.world().close_pull(runs.len());
    }

    assert_eq!(runs, [2, 1, 3, 3]);
    let findings: Vec<_> = workspace.runs().iter().map(finding_kinds).collect();
    assert_eq!(findings[1..], [vec!["noTestChanged"], vec![], vec!["testsPassWithoutChange"]]);
    let body = github.world().pulls[2]["body"].clone();
    assert_has!(
        body,
        "(tests: 2 passed). On the base it passed (tests: 1 passed).",
        "fail without the change: `tests/b.sh`"
    );
    assert!(github.world().pulls.iter().all(|pull| pull["draft"] == false));
}

#[test]
fn an_agent_that_is_asked_about_its_checks_may_mend_them_or_give_up() {
    let give_up =
        r#"echo '{"outcome": "failed", "reason": "It cannot be done"}' > "$NIGHTJAR_OUTCOME""#;
    for (answer, status) in
        [("git checkout origin/trunk -- tests; mv broken mended", "shipped"), (give_up, "failed")]
    {
        let mut workspace = with_task();
        with_tests(
            &mut workspace,
            &[("tests/a.sh", "[ ! -e broken ]\n"), ("tests/b.sh", "true\n")],
        );
        workspace.agent(&format!(r#"if [ $NIGHTJAR_STAGE = fix ]; then cat > "$MARKS/prompt"; {answer}; else touch broken; rm tests/a.sh; fi"#));
        workspace.work_once();

        assert_has!(
            workspace.mark("prompt"),
            "A test is removed: `tests/a.sh` is deleted",
            "You may give up"
        );
        assert_eq!(finding_kinds(&workspace.only_run(status)).is_empty(), status == "shipped");
    }
}

#[test]
fn set_up_that_fails_on_the_base_holds_the_repository_and_fails_no_ticket() {
    let mut workspace = with_task();
    workspace.repo.task("other", "# Other\n");
    workspace.configure_repo(json!({"setup": "[ -e installer ]"}));
    workspace.agent("touch work");
    assert_has!(workspace.work_once(), "app is held");
    assert_eq!((workspace.statuses(), workspace.starts().len()), (vec!["deferred".into()], 0));
    assert_eq!(workspace.notices(), ["app is held"]);

    workspace.repo.commit(&[("installer", "")]);
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["deferred", "shipped", "shipped"]);
}

#[test]
fn an_agents_pictures_are_served_with_its_run_and_no_other_file_is() {
    let workspace = with_task();
    workspace.install("ln");
    workspace.agent(
        r#"touch work; cd "$NIGHTJAR_PICTURES"; printf 'GIF89a' > 'a b.gif'; echo '<svg/>' > c.svg
        printf 'GIF89a' > "$MARKS/private.gif"; ln -s "$MARKS/private.gif" link.gif"#,
    );
    let _worker = workspace.start_worker();
    workspace.wait_for_run(1, "shipped");

    assert_eq!(
        workspace.call(Method::GET, "runs/1", json!(null)).1["pictures"],
        json!(["a-b.gif"])
    );
    let status = |name: &str| {
        http::answer(workspace.request(Method::GET, &format!("runs/1/pictures/{name}"))).0
    };
    assert_eq!(["a-b.gif", "c.svg", "..%2F..%2F1.jsonl"].map(status), [200, 404, 404]);
}
