//! A run to start from, for the tests of rules. The worker's tests include this file too.

use nightjar_model::{
    Timestamp,
    branch::BranchName,
    ids::{Revision, RunId, TicketKey, TrackerProject},
    run::{Delivered, Run, RunClaim, RunKind, RunStatus, Stage, Step, Target},
    transcript::Usage,
};

/// The run of a tracker's ticket that has just started.
pub(crate) fn a_run() -> Run {
    let claim = RunClaim {
        commit: a_target().base_tip,
        id: None,
        base: None,
        base_branch: None,
        revision: Revision::of("text"),
        seen_comments: Vec::new(),
        handled_rounds: Vec::new(),
    };
    Run {
        id: RunId(1),
        kind: RunKind::Ticket,
        repo: "app".to_owned().try_into().unwrap(),
        parent: None,
        root: None,
        task_key: TicketKey::new("7"),
        tracker_project: TrackerProject {
            tracker: "gitea".to_owned().into(),
            project: "app".into(),
        },
        ticket_url: None,
        title: "Greet".into(),
        status: RunStatus::Running,
        step: Step::Claim,
        stage: Stage::Setup,
        attempt: 1,
        branch: BranchName::existing("feature/7"),
        kept_on: None,
        pr_url: None,
        pull: None,
        stacked_on: None,
        together: None,
        question: None,
        answer: None,
        merged_at: None,
        reason: None,
        summary: None,
        findings: Vec::new(),
        evidence: Vec::new(),
        follow_up: None,
        drift: Vec::new(),
        started_at: Timestamp::default(),
        ended_at: None,
        usage: Usage::default(),
        agent: None,
        billing: None,
        sandboxed: false,
        runner: None,
        blocked_hosts: Vec::new(),
        denied_tools: Vec::new(),
        head: None,
        close_reason: None,
        claim,
        delivered: Delivered::default(),
        is_read_only: false,
        wait: None,
        cancel_requested: false,
        retry_requested: false,
    }
}

pub(crate) fn a_target() -> Target {
    let base_tip = serde_json::from_value("base".into()).unwrap();
    Target::new(BranchName::existing("main"), base_tip, true)
}
