//! How each stage of a run's plan went, as the run's page shows it.

use nightjar_model::{
    Timestamp,
    run::{Run, RunState, Stage},
};
use serde::Serialize;
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum StageState {
    /// The run has not got this far.
    NotReached,
    /// It had nothing to do, such as when the repository has no checks.
    Skipped,
    /// The run is in it, or ended in it. The run's status says how it went.
    Current,
    Passed,
    /// It sent the work back to the agent, and has not seen it again.
    SentBack,
    /// It passed, but a later stage has sent the work back since.
    Outdated,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StageView {
    pub stage: Stage,
    pub state: StageState,
    /// When each of its rounds began and ended. The last has no end while it lasts.
    pub rounds: Vec<(i64, Option<i64>)>,
}

/// One for each stage of the plan. `begun` has each stage that the run began, in order, and when.
pub(super) fn of_plan(run: &Run, state: &RunState, begun: &[(Stage, Timestamp)]) -> Vec<StageView> {
    let ends = begun.iter().skip(1).map(|(_, at)| Some(*at)).chain([run.ended_at]);
    let spans: Vec<_> = begun.iter().zip(ends).collect();
    let place_of = |stage| state.plan.iter().position(|it| *it == stage);
    let is_ahead = |stage| place_of(stage) > place_of(state.stage);
    let sent_back_by = begun.iter().map(|(stage, _)| *stage).rfind(|stage| is_ahead(*stage));
    // A subtask that has delivered can be given more to do, which is no fault of its work.
    let sent_back_by = sent_back_by.filter(|stage| *stage != Stage::Publish);
    let has_result = run.status.has_ended() && !run.status.has_no_result();

    let view = |&stage: &Stage| {
        let own = spans.iter().filter(|((begun, _), _)| *begun == stage);
        let rounds: Vec<_> = own
            .map(|((_, start), end)| {
                (start.timestamp_millis(), end.map(|end| end.timestamp_millis()))
            })
            .collect();
        let state = if state.skipped.contains(&stage) {
            StageState::Skipped
        } else if stage == state.stage && !has_result {
            StageState::Current
        } else if has_result || !is_ahead(stage) {
            if rounds.is_empty() { StageState::Skipped } else { StageState::Passed }
        } else if rounds.is_empty() {
            StageState::NotReached
        } else if sent_back_by == Some(stage) {
            StageState::SentBack
        } else {
            StageState::Outdated
        };
        StageView { stage, state, rounds }
    };
    state.plan.iter().map(view).collect()
}

#[cfg(test)]
mod tests {
    use RunStatus::{Failed, Running, Shipped};
    use Stage::{Commit, Implement, Publish, Setup, Verify};
    use StageState::{Current, NotReached, Outdated, Passed, SentBack, Skipped};

    use super::*;
    use nightjar_model::run::RunStatus;

    fn at(millis: i64) -> Timestamp {
        Timestamp::from_timestamp_millis(millis).unwrap()
    }

    fn of(stages: &[Stage], skipped: &[Stage], status: RunStatus) -> Vec<StageView> {
        let begun: Vec<_> = stages.iter().copied().zip((0..).map(at)).collect();
        let run = Run {
            status,
            ended_at: status.has_ended().then(|| at(100)),
            ..crate::run::testing::a_run()
        };
        let plan = vec![Setup, Implement, Commit, Verify, Publish];
        let state = RunState {
            stage: *stages.last().unwrap(),
            skipped: skipped.to_vec(),
            ..RunState::new(plan, crate::run::testing::a_target())
        };
        of_plan(&run, &state, &begun)
    }

    #[test]
    fn a_stage_has_passed_only_if_the_run_stayed_past_it() {
        let cases: [(&[Stage], &[Stage], _, _); 6] = [
            (
                &[Setup, Implement, Commit, Verify, Publish, Implement],
                &[],
                Running,
                [Passed, Current, Outdated, Outdated, Outdated],
            ),
            (
                &[Setup, Implement],
                &[],
                Failed,
                [Passed, Current, NotReached, NotReached, NotReached],
            ),
            (
                &[Setup, Implement, Commit, Verify],
                &[],
                Failed,
                [Passed, Passed, Passed, Current, NotReached],
            ),
            (
                &[Setup, Implement, Commit, Verify, Implement],
                &[],
                Running,
                [Passed, Current, Outdated, SentBack, NotReached],
            ),
            (
                &[Setup, Implement, Commit, Verify, Implement, Commit, Verify, Publish],
                &[],
                Shipped,
                [Passed; 5],
            ),
            (
                &[Setup, Implement, Commit, Verify, Publish],
                &[Verify],
                Shipped,
                [Passed, Passed, Passed, Skipped, Passed],
            ),
        ];
        for (stages, skipped, status, states) in cases {
            let found: Vec<_> = of(stages, skipped, status).iter().map(|it| it.state).collect();
            assert_eq!(found, states, "{stages:?}, {status}");
        }
    }

    #[test]
    fn a_round_lasts_until_the_next_stage_or_the_end() {
        let stages = [Setup, Implement, Commit, Implement];
        assert_eq!(of(&stages, &[], Running)[1].rounds, [(1, Some(2)), (3, None)]);
        assert_eq!(of(&stages, &[], Failed)[1].rounds, [(1, Some(2)), (3, Some(100))]);
    }
}
