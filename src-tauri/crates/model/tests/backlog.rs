//! Reading task files as people write them.

#![cfg(test)]

use nightjar_model::{
    backlog::{
        Backlog, Conventions, Copy, File, Owner, Place, Roadmap, Task, TaskError, TaskPath,
        TaskStage, Verb,
    },
    branch::BranchName,
    ids::TicketKey,
};

const CLEAN: &str = "---\npriority: 2\narc: sync\ndependencies:\n  a: \"needs its table\"\n  b:\n---\n\n# Replay edits\n\nText.\n";
const CLAIM: &str = "- 2027-01-04T09:00:00Z advanced to=doing claimer=me@elm branch=feature/t";

fn task(text: &str) -> Task {
    Task::parse(text.into()).unwrap()
}

fn key() -> TicketKey {
    TicketKey::new("t")
}

#[test]
fn a_task_reads_the_same_however_it_was_saved() {
    let with_dependencies =
        |yaml| format!("---\npriority: 2\ndependencies: {yaml}\n---\n# Replay edits");
    for text in [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\r") + "\n",
        CLEAN.replacen('\n', "\r", 2),
        format!("\n{}", CLEAN.replace('\n', "  \n")),
        CLEAN.replace("priority: 2", "# why\nPriority: \"2\" # soon\ntopic: other"),
        CLEAN.replace(
            "# Replay edits",
            "```sh\n# a comment\n```\n#tag\n##  Replay\u{a0}edits\n\n---\nkey: value\n---",
        ),
        with_dependencies("[a, b]"),
        with_dependencies("['a', \"b\"]"),
        with_dependencies("{a: why, b: }"),
        with_dependencies("\n- a\n- b: why"),
        with_dependencies("a, b"),
    ] {
        let task = task(&text);
        assert_eq!(task.text(), text);
        assert_eq!(
            (task.priority(), task.title(&key()).as_str()),
            (Some(2), "Replay edits"),
            "{text}"
        );
        assert_eq!(task.dependencies(), ["a", "b"], "{text}");
    }
}

#[test]
fn front_matter_and_title_are_optional() {
    for text in ["Just do it.", "---\n---\nJust do it.", "---\n# nothing\ndependencies: {}\n---\nx"]
    {
        let task = task(text);
        assert_eq!((task.priority(), task.title(&key()).as_str()), (None, "t"));
        assert!(task.dependencies().is_empty());
    }
}

#[test]
fn an_unreadable_task_names_the_line_and_the_cause() {
    let error = |text: &[u8]| Task::parse(text.to_vec()).unwrap_err().to_string();
    assert!(error(b"---\narc: a\npriority: high\n---\nx").starts_with("line 3: priority must be"));
    assert!(
        error(b"---\narc: a\ntopic: @a\n---\nx").starts_with("line 3: the front matter is not")
    );
    assert!(error(b"---\npriority: 1\n# Title").contains("never closed"));
    assert_eq!(error(b"caf\xe9"), TaskError::NotUtf8.to_string());
    assert_eq!(error(b"---\npriority: 1\n---\n\n---\n"), TaskError::Empty.to_string());
    let nested = format!("---\ndependencies: {}\n---\nx", "[".repeat(5000));
    assert!(error(nested.as_bytes()).starts_with("line "));
}

#[test]
fn entries_go_below_one_divider_in_the_files_own_line_ends() {
    for (before, added) in [
        ("# T", "\n\n---\nE\n"),
        ("# T\n\n---\n", "E\n"),
        ("---\narc: a\n---\n# T\n", "\n---\nE\n"),
        ("# T\n\n---\n\nMore.\n", "\n---\nE\n"),
        ("# T\r\n", "\r\n---\r\nE\r\n"),
        ("# T\rDo it.\r", "\r---\rE\r"),
        ("# T\rDo it.\n", "\n---\nE\n"),
        (&format!("# T\n\n---\n{CLAIM}\n"), "E\n"),
    ] {
        let mut task = task(before);
        task.append("E");
        assert_eq!(task.text(), format!("{before}{added}"));
    }
}

#[test]
fn verbs_are_written_as_the_format_says() {
    let claim = Verb::Claim {
        to: TaskStage::doing(),
        owner: Owner { claimer: "me@elm".into(), branch: BranchName::existing("feature/t") },
    };
    let finish = Verb::Finish { pull_request: Some("https://x/1".into()) };
    for (verb, entry, subject) in [
        (claim, &CLAIM[23..], "advance(t) → doing (me@elm @ feature/t)"),
        (finish, "advanced to=done | PR=https://x/1", "advance(t) → done PR=https://x/1"),
        (Verb::Finish { pull_request: None }, "advanced to=done", "advance(t) → done"),
        (Verb::Fail("two\nlines".into()), "failed | two lines", "fail(t) two lines"),
        (Verb::Retry("edited".into()), "retried | edited", "retry(t) edited"),
    ] {
        let at = "2027-01-04T09:00:00.5Z".parse().unwrap();
        assert_eq!(verb.entry(at).unwrap(), format!("- 2027-01-04T09:00:00Z {entry}"));
        assert_eq!(verb.commit_subject(&key()), subject);
    }
}

/// The ready keys, then each waiting key with its reason. `copy` is task `t` on a branch.
fn queue(files: &[(&str, &str)], copy: Option<(TaskStage, &str)>) -> Vec<String> {
    let mut backlog = Backlog::new(Conventions::parse("").unwrap(), Roadmap::default());
    let now = "2027-01-05T00:00:00Z".parse().unwrap();
    for (path, text) in files {
        backlog.add_file(File {
            path: TaskPath::parse(&format!("backlog/{path}.md")).unwrap(),
            task: Some(Task::parse((*text).into())),
            committed_at: Some(now),
        });
    }
    if let Some((stage, text)) = copy {
        backlog.add_copy(Copy {
            place: Place::Branch(BranchName::existing("feature/t")),
            path: TaskPath::new(stage, &key()),
            task: task(text),
        });
    }
    let queue = backlog.queue(&"app".to_owned().try_into().unwrap(), now);
    let waiting = queue.waiting.iter().map(|task| format!("{}: {}", task.key, task.reason));
    queue.ready.iter().map(|ticket| ticket.key.to_string()).chain(waiting).collect()
}

#[test]
fn the_lowest_priority_goes_first_then_the_slug() {
    let two = "---\npriority: 2\n---\nx";
    let ten = "---\npriority: 10\n---\nx";
    let files =
        [("todo/a", "x"), ("todo/b", ten), ("todo/d", two), ("todo/c", two), ("inbox/e", "x")];
    assert_eq!(queue(&files, None), ["c", "d", "b", "a"]);
}

#[test]
fn a_marked_task_waits_with_that_reason() {
    for (yaml, expected) in [
        ("ready-for-human: true", "t: marked ready-for-human"),
        ("Needs_Info: which API?", "t: marked needs-info: which API?"),
        ("out-of-scope:", "t: marked out-of-scope"),
        ("ready-for-human: No", "t"),
    ] {
        assert_eq!(queue(&[("todo/t", &format!("---\n{yaml}\n---\nx"))], None), [expected]);
    }
}

#[test]
fn only_done_on_the_default_branch_meets_a_dependency() {
    let needs = "---\ndependencies: [Café]\n---\nx";
    let beside = |other| queue(&[("todo/t", needs), (other, "x")], None).pop().unwrap();
    assert_eq!(beside("done/2026/cafe\u{301}"), "t");
    assert_eq!(beside("failed/café"), "t: depends on Café, which failed");
    assert_eq!(beside("doing/café"), "t: depends on Café, which is not done and merged yet");
    assert!(beside("done/other").contains("not in the backlog"));
}

#[test]
fn a_branch_that_has_moved_the_task_keeps_it_and_its_dependants_waiting() {
    let files = [("todo/t", "# T"), ("todo/u", "---\ndependencies: t\n---\nx")];
    let claimed = format!("# T\n\n---\n{CLAIM}\n");
    let done = format!("{claimed}- 2027-01-04T10:00:00Z advanced to=done | PR=https://x/1\n");
    assert_eq!(
        queue(&files, Some((TaskStage::Done, &done))),
        [
            "t: finished, but not merged yet: https://x/1",
            "u: depends on t, which is finished but not merged yet"
        ]
    );
    assert_eq!(
        queue(&files, Some((TaskStage::doing(), &claimed)))[0],
        "t: claimed on feature/t by me@elm"
    );
    assert!(
        queue(&files, Some((TaskStage::Failed, &claimed)))[0].starts_with("t: failed on feature/t")
    );
}

#[test]
fn new_wording_reopens_a_failure_and_moving_a_merged_task_back_reopens_it() {
    let claimed = format!("# T\n\n---\n{CLAIM}\n");
    assert_eq!(queue(&[("todo/t", "# T\nClearer.")], Some((TaskStage::Failed, &claimed))), ["t"]);
    assert_eq!(queue(&[("todo/t", &claimed)], Some((TaskStage::Done, &claimed))), ["t"]);
}

#[test]
fn a_slug_used_twice_waits_rather_than_overwrite_the_other() {
    let waiting = queue(&[("todo/t", "x"), ("done/t", "y")], None);
    assert!(waiting[0].starts_with("t: backlog/done/t.md has the same slug"));
}

#[test]
fn front_matter_is_not_overlooked_for_its_line_ends() {
    let saved = "---\rready-for-human: true\r---\r# Mine\r";
    assert_eq!(task(saved).mark().unwrap().to_string(), "ready-for-human");
}
