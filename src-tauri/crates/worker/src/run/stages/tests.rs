//! The stages and the run loop, on a real repository with a fake agent and fake checks.

use std::fs;

use insta::assert_snapshot;
use nightjar_model::run::{
    FailureCause, RunState, RunStatus,
    Stage::{self, Commit, Implement, Prove, Publish, Review, Verify},
    Wait,
};

use crate::run::{Entry, testing::Fixture};

#[tokio::test]
async fn a_failed_check_goes_back_to_the_agent_and_the_evidence_names_what_passed() {
    let fixture = Fixture::new(
        "verify = ['needs fixed if first']",
        "on implement write first\non fix write fixed",
    );
    fixture.work().await;

    assert_eq!(
        fixture.stages_begun(),
        [Implement, Commit, Verify, Implement, Commit, Verify, Prove, Publish]
    );
    assert_eq!(fixture.state().passed_checks(), ["needs fixed if first"]);
    assert_eq!(fixture.state().evidence.unwrap().commit, fixture.tip().await);
    assert_snapshot!("prompt_of_a_fix", fixture.prompts(Fixture::RUN)[1]);
    assert_snapshot!("pull_request_of_a_task", fixture.pull_request());
}

#[tokio::test]
async fn what_a_check_formats_is_part_of_the_commit_that_passed() {
    let fixture = Fixture::new("verify = ['formats first']", "on implement write first");
    fixture.work().await;

    assert_eq!(fixture.state().evidence.unwrap().commit, fixture.tip().await);
    assert_eq!(fixture.run().status, RunStatus::Waiting);
}

#[tokio::test]
async fn each_fault_ends_the_run_in_its_own_stage_with_its_own_cause() {
    let cases = [
        ("", "", Commit, FailureCause::NoChange),
        ("", "on implement write .env", Commit, FailureCause::PushBlocked),
        (
            "verify = ['needs fixed if first']",
            "on implement write first",
            Verify,
            FailureCause::Command,
        ),
        (
            "verify = ['stamps first']",
            "on implement write first",
            Verify,
            FailureCause::UnstableChecks,
        ),
    ];
    for (settings, script, stage, cause) in cases {
        let fixture = Fixture::new(settings, script);
        fixture.work().await;

        let failures = fixture.context.store.latest_failures(None).unwrap();
        assert_eq!(
            (fixture.run().stage, failures[0].1.cause),
            (stage, cause),
            "{settings} {script}"
        );
    }
}

#[tokio::test]
async fn set_up_that_fails_on_the_base_puts_the_run_off_before_any_agent_starts() {
    let fixture = Fixture::new("setup = ['needs tool']", "");
    fixture.work().await;

    assert_eq!((fixture.run().stage, fixture.run().status), (Stage::Setup, RunStatus::Deferred));
    assert!(fixture.context.setup_failures.error(&fixture.run().repo).is_some());
}

#[tokio::test]
async fn a_check_that_fails_on_the_base_too_costs_no_turn() {
    let fixture = Fixture::new("verify = ['needs fixed']", "on implement write first");
    fixture.work().await;

    assert_eq!(fixture.stages_begun(), [Implement, Commit, Verify, Prove, Publish]);
    assert_snapshot!("pull_request_on_a_red_base", fixture.pull_request());
}

#[tokio::test]
async fn with_no_checks_the_stage_is_skipped_and_the_pull_request_says_so() {
    let fixture = Fixture::new("", "on implement write first");
    fixture.work().await;

    assert_eq!(fixture.state().skipped, [Verify]);
    assert!(fixture.pull_request().contains("Nightjar ran no checks"));
}

#[tokio::test]
async fn approved_work_is_published_without_another_turn() {
    let fixture = Fixture::new("review = 'verify'", "on implement write first\non review approve");
    fixture.work().await;
    assert_eq!(fixture.run().wait, Some(Wait::Reviewers));

    let reviewers = [fixture.wake_next().await, fixture.wake_next().await];
    assert_eq!(fixture.wake_next().await, Fixture::RUN);

    assert_eq!(fixture.stages_begun(), [Implement, Commit, Verify, Prove, Review, Publish]);
    assert_snapshot!("prompt_of_a_reviewer", fixture.prompts(reviewers[0])[0]);
    assert_snapshot!("pull_request_after_a_review", fixture.pull_request());
}

#[tokio::test]
async fn rejected_work_goes_back_to_the_agent_and_through_every_stage_again() {
    let fixture = Fixture::new("review = 'verify'", "on implement write first\non review reject");
    fixture.work().await;
    for _ in 0..3 {
        fixture.wake_next().await;
    }

    assert_eq!(fixture.stages_begun(), [Implement, Commit, Verify, Prove, Review].repeat(2));
    assert!(fixture.prompts(Fixture::RUN)[1].contains("rejects your work"));
}

#[tokio::test]
async fn a_run_that_crashed_after_its_agent_goes_on_once_and_starts_no_agent() {
    for (was_recovered, status) in [(false, RunStatus::Waiting), (true, RunStatus::Failed)] {
        let fixture = Fixture::new("", "");
        let active = fixture.claim().await;
        active.worktree.begin_use().unwrap();
        fs::write(active.worktree.path().join("first"), "").unwrap();
        let crash = |state: &mut RunState| {
            state.stage = Commit;
            state.was_recovered = was_recovered;
        };
        fixture.context.store.update_state(Fixture::RUN, crash).unwrap();

        fixture.enter(Entry::Resumed(active.run.into())).await;
        assert_eq!(fixture.run().status, status);
        assert_eq!(fixture.prompts(Fixture::RUN), [""; 0]);
        assert_ne!(fixture.tip().await, fixture.run().claim.commit, "its work is kept");
    }
}
