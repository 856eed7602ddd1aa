//! An agent's questions, and what people say to a run that is at work.

use nightjar_tests::{
    assert_has,
    doubles::{Double, Service},
    forge_fixture::ForgeFixture,
    http::Method,
    json,
    tracker_fixture::{TrackerFixture, Who::Member},
};

use crate::helpers::{ASK, github, kinds, ship_job, with_task};

#[test]
fn a_question_keeps_the_work_and_waits_for_its_answer() {
    let workspace = with_task();
    workspace.agent(&format!("echo half > half.txt; {ASK}"));
    workspace.work_once();
    workspace.work_once();

    assert_eq!(workspace.only_run("asked")["question"], "Red or blue?");
    assert_eq!(workspace.notices(), ["app:greet has a question: Say hello"]);
    assert_has!(workspace.why_waiting("greet"), "Red or blue?", "nightjar answer");
    assert_has!(workspace.nightjar(&["answer", "greet", " "]).fails(), "empty");
    assert_has!(
        workspace.nightjar(&["answer", "other", "Blue"]).fails(),
        "nothing on this machine"
    );

    workspace.nightjar(&["answer", "App:Greet", "Blue, $(please)"]).ok();
    workspace.agent(r#"cat > "$MARKS/prompt"; cp half.txt whole.txt"#);
    workspace.work_once();

    assert_eq!(workspace.statuses(), ["asked", "shipped"]);
    assert_has!(workspace.mark("prompt"), "Red or blue?", "Blue, $(please)");
    assert_eq!(workspace.repo.file("feature/greet", "whole.txt"), "half\n");
    assert_has!(workspace.nightjar(&["answer", "greet", "Red"]).fails(), "nothing on this machine");
}

#[test]
fn an_edit_of_the_task_answers_it_for_every_machine() {
    let workspace = with_task();
    let teammate = workspace.teammate("other");
    workspace.agent(&format!("echo half > half.txt; {ASK}"));
    workspace.work_once();
    assert_has!(teammate.why_waiting("greet"), "Red or blue?", "editing the task");

    workspace.repo.task("greet", "# Say hello\n\nIn blue.\n");
    teammate.work_once();
    let branch = teammate.only_run("shipped")["branch"].take();
    assert_eq!(workspace.repo.file(branch.as_str().unwrap(), "half.txt"), "half\n");
}

#[test]
fn an_answer_from_the_terminal_and_an_idle_agents_last_words_reach_the_ticket() {
    let (github, workspace) = Double::as_tracker(Service::GitHub);
    let key = github.open(Member, "Paint it");
    workspace.agent(ASK);
    workspace.work_once();
    workspace.nightjar(&["answer", &format!("#{key}"), "Blue"]).ok();
    workspace.agent(r#"echo '{"summary": "It is blue already"}' > "$NIGHTJAR_OUTCOME""#);
    workspace.work_once();
    workspace.work_once();

    assert_eq!(workspace.statuses(), ["asked", "failed"]);
    let [question, answer, ending] = &github.remarks(&key)[..] else {
        panic!("not three comments")
    };
    assert_has!(question, "Red or blue?");
    assert_has!(answer, "answered in Nightjar", "Blue");
    assert_has!(ending, "It is blue already");
}

#[test]
fn a_comment_from_before_the_question_is_read_and_is_no_answer() {
    let (github, workspace) = Double::as_tracker(Service::GitHub);
    let key = github.open(Member, "Paint it");
    workspace.agent(&format!(r#"cat > "$MARKS/prompt"; hold; {ASK}"#));
    let mut worker = workspace.start(&["worker", "--once"]);
    workspace.mark("held");
    github.say(&key, Member, "Mind the corners");
    workspace.release();
    worker.wait();

    assert_has!(workspace.mark("prompt"), "Mind the corners", "ask it again");
    assert_eq!((workspace.statuses(), workspace.starts().len()), (vec!["asked".into()], 2));
    assert_has!(workspace.why_waiting(&key), "waits for an answer");
}

#[test]
fn work_that_waits_for_an_answer_outlasts_a_conflict() {
    let (_github, workspace) = github();
    workspace.repo.task("paint", "# Paint it");
    workspace.agent(&format!("touch half.txt; echo ours > README.md; {ASK}"));
    workspace.work_once();
    workspace.repo.commit(&[("README.md", "theirs\n")]);
    workspace.nightjar(&["answer", "paint", "Blue"]).ok();
    workspace.agent("cp half.txt whole.txt; echo both > README.md");
    workspace.work_once();
    workspace.work_once();

    assert_eq!(kinds(&workspace), ["ticket asked", "ticket shipped", "conflict shipped"]);
    assert!(workspace.repo.files("feature/paint").contains(&"whole.txt".into()));
}

#[test]
fn questions_are_no_failures_in_a_row() {
    let workspace = with_task();
    for slug in ["a", "b", "c", "d"] {
        workspace.repo.task(slug, "# Job");
    }
    workspace.agent(ASK);
    workspace.work_once();
    assert_eq!(workspace.statuses(), ["asked"; 5]);
}

#[test]
fn a_question_in_a_round_is_asked_and_answered_on_the_pull_request() {
    let (github, mut workspace) = github();
    ship_job(&mut workspace);
    github.comment_on(1, "member", "Paint it");
    workspace.agent(ASK);
    workspace.work_once();
    assert_has!(github.answers(1)[0].1, "has a question", "Red or blue?");

    github.comment_on(1, "member", "Blue");
    workspace.agent(r#"cat > "$MARKS/prompt"; echo blue > a.txt"#);
    workspace.work_once();
    assert_eq!(kinds(&workspace), ["ticket shipped", "review asked", "review shipped"]);
    assert_has!(workspace.mark("prompt"), "Red or blue?", "Blue");
}

#[test]
fn a_message_reaches_the_agent_before_the_run_is_published() {
    let mut workspace = with_task();
    workspace.configure_repo(
        json!({"verify": r#"cat said.txt >> "$MARKS/checked"; echo $$ > "$MARKS/held"
        until [ -e "$MARKS/released" ]; do sleep 0.05; done"#}),
    );
    workspace
        .agent(r#"case $(cat) in *"In French"*) echo bonjour;; *) echo hello;; esac > said.txt"#);
    let _worker = workspace.start_worker();
    workspace.mark("held");
    workspace.nightjar(&["message", "1", "In French"]).ok();
    workspace.release();

    workspace.wait_for_run(1, "shipped");
    assert_eq!(workspace.repo.file("feature/greet", "said.txt"), "bonjour\n");
    assert_eq!(workspace.mark("checked"), "hello\nbonjour\n");
    let (status, refusal) = workspace.call(Method::POST, "runs/1/message", json!({"text": "Late"}));
    assert_eq!(status, 409);
    assert_has!(refusal, "takes no more messages");
}
