//! The retry rule: when a ticket that has had a run may be taken again.

#![allow(clippy::unwrap_used, reason = "the helpers here are test code too")]

#[allow(dead_code, reason = "these tests need only a run")]
mod examples;

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    claim::Attempt,
    ids::{CommentId, Revision, RunId},
    issue::{Comment, Marker},
    pull::PullEnd,
    queue::WaitReason,
    retry::{Case, LastRun, Place, Reopening, obstacle, reopening},
    run::RunStatus::{self, Cancelled, Deferred, Failed, Running, Shipped, Waiting},
    trust::Person,
};

const HERE: Place = Place::Here { run: RunId(1), is_undelivered: false, is_retried: false };

fn minute(number: i64) -> Timestamp {
    Timestamp::default() + TimeDelta::minutes(number)
}

/// A run that ended in minute 10, and left the comment `ours`.
fn last(status: RunStatus, place: Place) -> LastRun {
    let attempt = Attempt {
        status,
        ended_at: Some(minute(10)),
        comment: Some(CommentId("ours".into())),
        seen_comments: vec![CommentId("seen".into())],
        ..Attempt::of(&examples::a_run())
    };
    LastRun { attempt, place }
}

fn comment(id: &str, at: i64) -> Comment {
    let marker = (id == "ours").then(|| Marker::of(id));
    Comment {
        id: CommentId(id.into()),
        author: Person { name: "ann".into(), ..Person::default() },
        body: String::new(),
        at: minute(at),
        marker,
    }
}

#[test]
fn only_a_persons_act_reopens_a_ticket() {
    let retried = Place::Here { run: RunId(1), is_undelivered: false, is_retried: true };
    let ours = || comment("ours", 10);
    let cases = [
        (Failed, HERE, "text", vec![ours(), comment("seen", 1)], None),
        (Failed, HERE, "text \r\n", vec![ours()], None),
        (Failed, HERE, "new text", vec![ours()], Some(Reopening::Edited)),
        (Failed, HERE, "text", vec![ours(), comment("new", 5)], Some(Reopening::Commented)),
        (Cancelled, HERE, "text", vec![ours(), comment("new", 5)], None),
        (Cancelled, HERE, "text", vec![ours(), comment("new", 11)], Some(Reopening::Commented)),
        (Failed, HERE, "text", vec![], Some(Reopening::CommentDeleted)),
        (Failed, retried, "text", vec![ours()], Some(Reopening::Retried)),
        (Deferred, HERE, "text", vec![ours()], Some(Reopening::Resumed)),
        (Running, Place::Expired("a@b".into()), "text", vec![ours()], Some(Reopening::Abandoned)),
    ];
    for (status, place, text, comments, why) in cases {
        assert_eq!(
            reopening(&last(status, place), &Revision::of(text), &comments),
            why,
            "{status}, {comments:?}"
        );
    }
}

#[test]
fn a_last_run_is_in_the_way_until_it_is_over_and_answered() {
    let ask = |last: &LastRun, is_named| {
        let case = Case {
            revision: &Revision::of("text"),
            comments: Some(&[comment("ours", 10)]),
            is_named,
        };
        obstacle(last, case)
    };
    let undelivered = Place::Here { run: RunId(1), is_undelivered: true, is_retried: false };
    let mut merged = last(Shipped, HERE);
    merged.attempt.pull_end = Some(PullEnd::Merged);

    assert_eq!(ask(&last(Running, HERE), true), Some(WaitReason::Running(RunId(1))));
    assert_eq!(ask(&last(Waiting, HERE), true), Some(WaitReason::Delivering(RunId(1))));
    assert_eq!(
        ask(&last(Failed, undelivered), true),
        Some(WaitReason::OutcomeUndelivered(RunId(1)))
    );
    assert!(matches!(
        ask(&last(Running, Place::Held("a@b".into())), true),
        Some(WaitReason::Claimed { .. })
    ));
    assert!(matches!(ask(&last(Shipped, HERE), true), Some(WaitReason::Unmerged(_))));
    assert!(matches!(ask(&last(Failed, HERE), false), Some(WaitReason::LastRunEnded { .. })));
    assert!(matches!(
        ask(&last(Failed, Place::Released("a@b".into())), false),
        Some(WaitReason::EndedElsewhere { .. })
    ));
    assert_eq!(ask(&last(Failed, HERE), true), None);
    assert_eq!(ask(&last(Running, Place::Unused), false), None);
    assert_eq!(ask(&merged, false), None);
}
