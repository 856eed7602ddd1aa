//! A run's plan, its place in that plan, and the rule by which it moves on.
//!
//! These types are stored as JSON, so their names and fields are part of the database's format.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AgentReport, Step};
use crate::{
    branch::{BranchName, CommitId},
    evidence::{Checked, Evidence, Finding},
    lesson::LessonSource,
    pull::Thread,
};

/// A part of a run's work. The worker has a file for each in `run/stages/`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Setup,
    /// The agent works. Whatever a later stage sends back comes here.
    Implement,
    Commit,
    Verify,
    /// Finds out whether the checks passed honestly, and what the new tests are worth.
    Prove,
    Review,
    Publish,
}

impl Stage {
    pub fn step(self) -> Step {
        match self {
            Self::Setup => Step::Claim,
            Self::Implement | Self::Commit => Step::Agent,
            Self::Verify | Self::Prove | Self::Review => Step::Verify,
            Self::Publish => Step::Close,
        }
    }
}

/// What a run waits for. It holds no place and no process meanwhile.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Wait {
    #[strum(to_string = "waiting for an approval")]
    Approval,
    #[strum(to_string = "waiting for its team")]
    Subtasks,
    #[strum(to_string = "waiting for its reviewers")]
    Reviewers,
    #[strum(to_string = "waiting for its turn")]
    Turn,
    /// It was stopped in the middle of a stage, and keeps its worktree. Mail ends the other waits,
    /// and recovery ends this one.
    #[strum(to_string = "waiting to be resumed")]
    Suspended,
}

/// Where a run's result is to go.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub base: BranchName,
    pub base_tip: CommitId,
    pub has_forge: bool,
    /// The threads of a pull request that are owed an answer, as the prompt numbers them. `None`
    /// is the pull request's conversation.
    #[serde(default)]
    pub threads: Vec<Option<Thread>>,
    /// Whether a person has spoken of the pull request's title in those.
    #[serde(default)]
    pub is_title_asked_for: bool,
    /// Whether `base` is the branch of another pull request, and so an agent's work that nobody has
    /// merged yet.
    #[serde(default)]
    pub is_stacked: bool,
    /// For a run that merges `base` in: a commit of the work's whose changes `base` has taken in
    /// as a squash or a rebase, which git cannot tell by itself.
    #[serde(default)]
    pub merge_base: Option<CommitId>,
    /// The comments from which its agent may draw a lesson.
    #[serde(default)]
    pub lesson_sources: Vec<LessonSource>,
}

impl Target {
    pub fn new(base: BranchName, base_tip: CommitId, has_forge: bool) -> Self {
        Self {
            base,
            base_tip,
            has_forge,
            threads: Vec::new(),
            is_title_asked_for: false,
            is_stacked: false,
            merge_base: None,
            lesson_sources: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FailedCommand {
    pub line: String,
    /// How it ended, in words.
    pub status: String,
    /// The end of its output.
    pub tail: String,
    /// The tests that fail and did not before, where they are named.
    #[serde(default)]
    pub tests: Vec<String>,
}

/// Why the work goes back to the agent.
#[derive(Debug, Clone, PartialEq)]
pub enum Feedback {
    FailedCheck(FailedCommand),
    /// The work passes only because it changed its checks. A run is told so once.
    ChangedChecks(Vec<Finding>),
    /// A rejection or a message is in the run's mail. The team's own limit on rounds applies.
    Mail,
    /// A person has written to the run, or has commented on its ticket.
    Steering,
}

/// How a stage ended, unless it ended the whole run.
#[derive(Debug, Clone, PartialEq)]
pub enum StageResult {
    Passed,
    /// It had nothing to do.
    Skipped,
    /// It passed, and has this to add to the run's report.
    Reported(AgentReport),
    Committed(CommitId),
    Proved(Evidence),
    /// The evidence is against the work, which goes back.
    Refuted(Evidence, Feedback),
    SendBack(Feedback),
    Wait(Wait),
}

/// What the run loop is to do.
#[derive(Debug, Clone, PartialEq)]
pub enum Next {
    Run(Stage),
    Park(Wait),
    /// The plan is complete.
    Deliver,
    /// A check fails, and the agent has had all of its tries at it.
    GiveUp(FailedCommand),
}

/// All that is needed to go on with a run, in this process or after a crash.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunState {
    pub plan: Vec<Stage>,
    pub stage: Stage,
    /// A run that is woken keeps this until it has read its mail, so a crash before that costs
    /// nothing.
    #[serde(default)]
    pub wait: Option<Wait>,
    pub target: Target,
    /// What its agent has said in all of its turns so far.
    #[serde(default)]
    pub report: AgentReport,
    /// The work, once it is committed. Whatever else the worktree holds then is a check's.
    #[serde(default)]
    pub commit: Option<CommitId>,
    /// The commit that Nightjar has made of the work. It takes in whatever comes later.
    #[serde(default)]
    pub own_commit: Option<CommitId>,
    /// About the latest commit that was checked.
    #[serde(default)]
    pub evidence: Option<Evidence>,
    /// The findings from tidying and committing, which hold for all of the run's commits.
    #[serde(default)]
    pub remarks: Vec<Finding>,
    /// The stages that had nothing to do.
    #[serde(default)]
    pub skipped: Vec<Stage>,
    /// The check that the agent is to fix now.
    #[serde(default)]
    pub failed_check: Option<FailedCommand>,
    /// The changes to the checks that the agent is to answer for now.
    #[serde(default)]
    pub changed_checks: Vec<Finding>,
    #[serde(default)]
    pub was_asked_about_checks: bool,
    /// The stage that was about to begin when a person's words sent the work back to the agent.
    #[serde(default)]
    pub steered_before: Option<Stage>,
    /// How often a failed check has gone back to the agent since its last ordinary turn.
    #[serde(default)]
    pub repairs: u8,
    /// Whether it has been taken up after a crash. Work that has brought two workers down is not
    /// tried by a third.
    #[serde(default)]
    pub was_recovered: bool,
}

impl RunState {
    pub fn new(plan: Vec<Stage>, target: Target) -> Self {
        Self {
            plan,
            stage: Stage::Setup,
            wait: None,
            target,
            report: AgentReport::default(),
            commit: None,
            own_commit: None,
            evidence: None,
            remarks: Vec::new(),
            skipped: Vec::new(),
            failed_check: None,
            changed_checks: Vec::new(),
            was_asked_about_checks: false,
            steered_before: None,
            repairs: 0,
            was_recovered: false,
        }
    }

    /// Takes the result of the current stage in, and says what follows.
    pub fn advance(&mut self, result: StageResult, max_repairs: u8) -> Next {
        let current = self.stage;
        self.skipped.retain(|stage| *stage != current);
        match result {
            StageResult::Passed => {}
            StageResult::Skipped => self.skipped.push(current),
            StageResult::Reported(report) => {
                self.report.merge(report);
                if !self.has_feedback() {
                    self.repairs = 0;
                }
                self.forget_feedback();
            }
            StageResult::Committed(commit) => {
                self.commit = Some(commit);
                self.evidence = None;
            }
            StageResult::Proved(evidence) => {
                self.commit = Some(evidence.commit.clone());
                self.evidence = Some(evidence);
            }
            StageResult::Refuted(evidence, feedback) => {
                self.evidence = Some(evidence);
                return self.send_back(feedback, max_repairs);
            }
            StageResult::SendBack(feedback) => return self.send_back(feedback, max_repairs),
            StageResult::Wait(wait) => {
                self.park(wait);
                return Next::Park(wait);
            }
        }
        match self.plan.iter().skip_while(|stage| **stage != current).nth(1) {
            Some(&next) => {
                self.stage = next;
                Next::Run(next)
            }
            None => Next::Deliver,
        }
    }

    /// The one way back: the agent works again, and every stage after it is run again.
    fn send_back(&mut self, feedback: Feedback, max_repairs: u8) -> Next {
        match feedback {
            Feedback::FailedCheck(failed) if self.repairs >= max_repairs => {
                return Next::GiveUp(failed);
            }
            Feedback::FailedCheck(failed) => {
                self.repairs += 1;
                self.failed_check = Some(failed);
            }
            Feedback::ChangedChecks(findings) => {
                self.was_asked_about_checks = true;
                self.changed_checks = findings;
            }
            Feedback::Steering => self.steered_before = Some(self.stage),
            Feedback::Mail => {}
        }
        self.return_to_agent();
        Next::Run(self.stage)
    }

    /// Has the run wait. Only a wait for reviewers leaves the work as it is: after any other, the
    /// agent takes a turn to read its mail.
    pub fn park(&mut self, wait: Wait) {
        self.wait = Some(wait);
        self.was_recovered = false;
        if wait != Wait::Reviewers {
            self.forget_feedback();
            self.return_to_agent();
        }
    }

    /// Whether a later stage has sent the work back with something to mend.
    pub fn has_feedback(&self) -> bool {
        self.failed_check.is_some() || !self.changed_checks.is_empty()
    }

    fn forget_feedback(&mut self) {
        self.failed_check = None;
        self.changed_checks.clear();
        self.steered_before = None;
    }

    fn return_to_agent(&mut self) {
        self.stage = Stage::Implement;
        self.commit = None;
    }

    /// Whether it is between two turns of its team, and mail will wake it.
    pub fn is_parked(&self) -> bool {
        self.wait.is_some_and(|wait| wait != Wait::Suspended)
    }

    /// Whether only Nightjar's own stages are left, so that going on after a stop costs nothing.
    pub fn has_agent_finished(&self) -> bool {
        !self.is_parked() && !matches!(self.stage, Stage::Setup | Stage::Implement)
    }

    /// The checks that passed on the work as it is now.
    pub fn passed_checks(&self) -> Vec<&str> {
        let current = self.evidence.iter().filter(|it| self.commit.as_ref() == Some(&it.commit));
        let checks = current.flat_map(|evidence| evidence.checks_on(Checked::Change));
        checks.filter(|check| !check.has_failed()).map(|check| check.command.as_str()).collect()
    }

    /// All that a reviewer should know, with what blocks first.
    pub fn findings(&self) -> Vec<Finding> {
        Finding::all(self.evidence.as_ref(), &self.remarks)
    }

    /// Notes that the work's files are now those of `commit`, with another message or a signature.
    pub fn move_to(&mut self, commit: CommitId) {
        self.evidence.iter_mut().for_each(|evidence| evidence.move_to(&commit));
        self.commit = self.commit.take().and(Some(commit));
    }

    /// Adds what was said and remarked in another run, whose work has become part of this one's.
    pub fn take_over_from(&mut self, other: Self) {
        self.report.explanations.splice(..0, other.report.explanations);
        other.remarks.into_iter().for_each(|finding| self.remark(finding));
    }

    /// Notes a finding once, however often its cause comes up.
    pub fn remark(&mut self, finding: Finding) {
        if !self.remarks.contains(&finding) {
            self.remarks.push(finding);
        }
    }
}

#[cfg(test)]
mod tests {
    use Stage::{Commit, Implement, Publish, Review, Setup, Verify};

    use super::*;

    const MAX_REPAIRS: u8 = 2;

    fn commit(id: &str) -> CommitId {
        serde_json::from_value(id.into()).unwrap()
    }

    fn at(stage: Stage) -> RunState {
        let target = Target::new(BranchName::existing("main"), CommitId::new("base"), true);
        let plan = vec![Setup, Implement, Commit, Verify, Review, Publish];
        RunState { stage, ..RunState::new(plan, target) }
    }

    fn failed() -> FailedCommand {
        let (line, status) = ("test".into(), "exit code 1".into());
        FailedCommand { line, status, tail: String::new(), tests: Vec::new() }
    }

    fn failed_check() -> StageResult {
        StageResult::SendBack(Feedback::FailedCheck(failed()))
    }

    fn checks_passed(id: &str) -> StageResult {
        StageResult::Proved(Evidence::of(commit(id)))
    }

    fn reported() -> StageResult {
        StageResult::Reported(AgentReport::default())
    }

    #[test]
    fn each_result_leads_to_its_own_next_stage() {
        let cases = [
            (Setup, StageResult::Passed, Next::Run(Implement), Implement),
            (Implement, reported(), Next::Run(Commit), Commit),
            (Implement, StageResult::Wait(Wait::Subtasks), Next::Park(Wait::Subtasks), Implement),
            (Commit, StageResult::Committed(commit("a")), Next::Run(Verify), Verify),
            (Commit, failed_check(), Next::Run(Implement), Implement),
            (Verify, StageResult::Skipped, Next::Run(Review), Review),
            (Verify, checks_passed("a"), Next::Run(Review), Review),
            (Verify, failed_check(), Next::Run(Implement), Implement),
            (Review, StageResult::Wait(Wait::Reviewers), Next::Park(Wait::Reviewers), Review),
            (Review, StageResult::Wait(Wait::Approval), Next::Park(Wait::Approval), Implement),
            (Review, StageResult::SendBack(Feedback::Mail), Next::Run(Implement), Implement),
            (Publish, StageResult::Wait(Wait::Turn), Next::Park(Wait::Turn), Implement),
            (Publish, StageResult::Passed, Next::Deliver, Publish),
        ];
        for (from, result, next, to) in cases {
            let mut state = at(from);
            let found = state.advance(result.clone(), MAX_REPAIRS);
            assert_eq!((found, state.stage), (next, to), "{from:?}, {result:?}");
        }
    }

    #[test]
    fn a_stage_that_is_not_in_the_plan_is_passed_over() {
        let mut state = RunState { plan: vec![Setup, Implement, Publish], ..at(Implement) };
        assert_eq!(state.advance(reported(), MAX_REPAIRS), Next::Run(Publish));
    }

    /// From the checks, through the agent, and back to the checks.
    fn go_round(state: &mut RunState, result: StageResult, id: &str) {
        assert_eq!(state.advance(result, MAX_REPAIRS), Next::Run(Implement));
        state.advance(reported(), MAX_REPAIRS);
        state.advance(StageResult::Committed(commit(id)), MAX_REPAIRS);
    }

    #[test]
    fn repairs_are_capped_and_an_ordinary_turn_gets_its_own() {
        let mut state = at(Verify);
        go_round(&mut state, failed_check(), "a");
        go_round(&mut state, failed_check(), "b");
        assert_eq!(state.clone().advance(failed_check(), MAX_REPAIRS), Next::GiveUp(failed()));

        go_round(&mut state, StageResult::SendBack(Feedback::Mail), "c");
        assert_eq!(state.advance(failed_check(), MAX_REPAIRS), Next::Run(Implement));
        assert_eq!(state.failed_check, Some(failed()));
    }

    #[test]
    fn evidence_holds_for_its_own_commit_alone() {
        let mut state = at(Verify);
        state.advance(checks_passed("a"), MAX_REPAIRS);
        assert_eq!(state.evidence, Some(Evidence::of(commit("a"))));

        go_round(&mut state, StageResult::SendBack(Feedback::Mail), "b");
        assert_eq!(state.evidence, None);
    }

    #[test]
    fn a_question_about_the_checks_neither_uses_a_repair_nor_gives_new_ones() {
        let mut state = at(Verify);
        go_round(&mut state, failed_check(), "a");
        let finding = crate::evidence::FindingKind::TestSkipped.saying("It skips one.");
        go_round(&mut state, StageResult::SendBack(Feedback::ChangedChecks(vec![finding])), "b");
        assert_eq!(
            (state.repairs, state.was_asked_about_checks, state.has_feedback()),
            (1, true, false)
        );
    }

    #[test]
    fn only_a_run_whose_agent_has_finished_can_go_on_for_free() {
        let cases = [
            (Setup, None, false),
            (Implement, None, false),
            (Implement, Some(Wait::Suspended), false),
            (Commit, None, true),
            (Verify, Some(Wait::Suspended), true),
            (Review, Some(Wait::Reviewers), false),
            (Publish, None, true),
        ];
        for (stage, wait, expected) in cases {
            assert_eq!(RunState { wait, ..at(stage) }.has_agent_finished(), expected, "{stage:?}");
        }
    }
}
