//! A result's verdict, and the order of the morning report.

#![allow(clippy::unwrap_used, reason = "the helpers here are test code too")]

mod examples;

use nightjar_model::{
    branch::{BranchName, CommitId},
    evidence::{CheckOutcome, CheckResult, Checked, FindingKind},
    ids::{RunId, TicketKey},
    morning::{Tally, judge},
    pull::{CheckState, PullState, ReviewState},
    run::{Run, RunKind, RunStatus},
    stack::{PullBelow, StackedOn},
    together::Together,
    verdict::{Surroundings, Verdict, VerdictLevel},
};

/// It has passed one check, and its pull request has its own number.
fn result(id: u32) -> Run {
    let check = CheckResult {
        command: "test".into(),
        on: Checked::Change,
        commit: CommitId::new("a"),
        outcome: CheckOutcome::Passed,
        millis: 1,
        tests: None,
        failing: Vec::new(),
        is_cached: false,
    };
    let mut run = Run {
        id: RunId(id.into()),
        status: RunStatus::Shipped,
        evidence: vec![check],
        ..examples::a_run()
    };
    run.delivered.pr_number = Some(id);
    run
}

fn on_top_of(number: u32, run: Run) -> Run {
    let below = PullBelow {
        key: TicketKey::new("1"),
        number,
        url: String::new(),
        branch: BranchName::existing("b"),
    };
    Run { stacked_on: StackedOn::on(&[below]), ..run }
}

#[test]
fn the_gravest_fact_gives_the_verdict() {
    use VerdictLevel::{Blocked, LookClosely, Ready};
    let finding = |kind: FindingKind| Run { findings: vec![kind.saying("")], ..result(1) };
    let forge = |change: fn(&mut PullState)| {
        let mut pull = PullState::default();
        change(&mut pull);
        Run { pull: Some(pull), ..result(1) }
    };
    let cheat = Run {
        findings: vec![FindingKind::TestRemoved.saying("").into_blocking()],
        ..forge(|it| it.is_draft = true)
    };
    for (run, level, reason) in [
        (result(1), Ready, "It passed the checks."),
        (finding(FindingKind::DebrisLeftOut), Ready, "It passed the checks."),
        (
            forge(|it| it.checks = Some(CheckState::Pending)),
            Ready,
            "It passed the checks. The forge's checks are still running.",
        ),
        (
            Run { evidence: Vec::new(), ..result(1) },
            LookClosely,
            "Nightjar has no record of its checks.",
        ),
        (finding(FindingKind::NewDependency), LookClosely, "A dependency is new."),
        (forge(|it| it.is_draft = true), LookClosely, "It is a draft."),
        (cheat, Blocked, "A test is removed."),
        (forge(|it| it.conflicts = true), Blocked, "It conflicts with its base."),
        (forge(|it| it.checks = Some(CheckState::Failing)), Blocked, "A check fails on the forge."),
        (
            forge(|it| it.review = Some(ReviewState::ChangesRequested)),
            Blocked,
            "A reviewer has asked for changes.",
        ),
    ] {
        assert_eq!(
            Verdict::of(&run, &Surroundings::default()),
            Some(Verdict { level, reason: reason.into() })
        );
    }
}

#[test]
fn a_stack_stays_together_and_is_blocked_from_the_bottom_up() {
    let placed = |place, run| Run {
        together: Some(Together { place: Some(place), ..Together::default() }),
        ..run
    };
    let results = vec![
        Run { status: RunStatus::Reported, ..result(1) },
        on_top_of(3, result(2)),
        result(3),
        placed(3, on_top_of(6, result(4))),
        placed(2, result(5)),
        placed(1, result(6)),
    ];
    let round = |kind, opener| Run { kind, parent: Some(RunId(opener)), ..examples::a_run() };
    let judged = judge(results, &[round(RunKind::Review, 3), round(RunKind::Restack, 4)]);
    let order = Vec::from_iter(judged.iter().map(|it| (it.run.id.0, it.depth)));
    assert_eq!(order, [(6, 0), (4, 1), (5, 0), (3, 0), (2, 1), (1, 0)]);
    assert_eq!(judged[4].verdict.as_ref().unwrap().reason, "It builds on #1, which is blocked.");
    let verdicts = judged.iter().map(|it| it.verdict.as_ref());
    assert_eq!(Tally::of(0, verdicts, 2).to_string(), "3 ready · 2 blocked · 1 report · 2 failed");
}
