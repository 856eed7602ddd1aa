//! Whether a result can be merged, in one word and one reason.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    evidence::{Checked, FindingKind},
    pull::CheckState,
    run::{Run, RunStatus},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS, strum::Display)]
#[serde(rename_all = "camelCase")]
pub enum VerdictLevel {
    #[strum(to_string = "ready")]
    Ready,
    #[strum(to_string = "look closely")]
    LookClosely,
    #[strum(to_string = "blocked")]
    Blocked,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "ResultVerdict")]
pub struct Verdict {
    pub level: VerdictLevel,
    /// One sentence or two, of Markdown.
    pub reason: String,
}

/// What a verdict rests on beside the run itself.
#[derive(Default)]
pub struct Surroundings<'a> {
    /// The round that is at work on its pull request.
    pub round: Option<&'a Run>,
    /// Whether the result that it is stacked on is blocked.
    pub is_below_blocked: bool,
}

impl Verdict {
    /// `None` for a run that has changed nothing, and so has nothing to merge.
    pub fn of(run: &Run, around: &Surroundings<'_>) -> Option<Self> {
        let with = |level| move |reason| Self { level, reason };
        (run.status != RunStatus::Reported).then(|| {
            (blocker(run, around).map(with(VerdictLevel::Blocked)))
                .or_else(|| doubt(run).map(with(VerdictLevel::LookClosely)))
                .unwrap_or_else(|| with(VerdictLevel::Ready)(assurance(run)))
        })
    }

    pub fn is_blocked(&self) -> bool {
        self.level == VerdictLevel::Blocked
    }
}

fn say(applies: bool, words: &str) -> Option<String> {
    applies.then(|| words.to_owned())
}

/// The first thing that has to change before it is merged.
fn blocker(run: &Run, around: &Surroundings<'_>) -> Option<String> {
    let pull = run.pull.clone().unwrap_or_default();
    let below = run.stacked_on.as_ref();
    let unplaced = run.together.as_ref().filter(|it| it.place.is_none());
    let is_being_changed = around.round.is_some_and(|it| !it.policy().starts_without_agent);
    say(is_being_changed, "Nightjar is working on it.")
        .or_else(|| run.findings.iter().find(|it| it.blocking).map(|it| format!("{}.", it.title)))
        .or_else(|| {
            let below = below.filter(|it| it.is_set_aside)?.blocker.key.label();
            Some(format!("It builds on {below}, which was closed unmerged."))
        })
        .or_else(|| pull.objection().map(str::to_owned))
        // A squash below it looks like a conflict, until the stack is brought up to date.
        .or_else(|| say(pull.conflicts && below.is_none(), "It conflicts with its base."))
        .or_else(|| say(pull.checks == Some(CheckState::Failing), "A check fails on the forge."))
        .or_else(|| {
            let clash = unplaced?.clashes.first()?;
            Some(format!("It clashes with {}, which comes first.", clash.key.label()))
        })
        .or_else(|| {
            let below = below.filter(|_| around.is_below_blocked)?.blocker.key.label();
            Some(format!("It builds on {below}, which is blocked."))
        })
        .or_else(|| unplaced?.remark.clone())
}

/// The first thing that a person should weigh.
fn doubt(run: &Run) -> Option<String> {
    let pull = run.pull.clone().unwrap_or_default();
    let head = run.head.as_ref();
    let is_housekeeping = |kind| matches!(kind, FindingKind::DebrisLeftOut | FindingKind::Restored);
    let unchecked = head.and_then(|head| match head.is_still(&head.delivered) {
        false => Some("It has changes that Nightjar has not checked."),
        true if head.latest.commit == head.delivered.commit => None,
        true => Some("Its base was merged in after Nightjar's checks."),
    });
    unchecked
        .map(str::to_owned)
        .or_else(|| {
            let has_changed = head.is_some_and(|it| it.has_changed_since_seen());
            say(has_changed, "It has changed since you looked.")
        })
        .or_else(|| {
            let clash = run.together.as_ref()?.clashes.first()?;
            Some(format!("Only one of it and {} can be merged.", clash.key.label()))
        })
        .or_else(|| {
            let finding = run.findings.iter().find(|it| !is_housekeeping(it.kind))?;
            Some(format!("{}.", finding.title))
        })
        .or_else(|| say(pull.is_draft, "It is a draft."))
        .or_else(|| say(run.status == RunStatus::Sliced, "It does only a part of its ticket."))
        .or(pull.stuck)
        .or_else(|| run.together.as_ref()?.remark.clone())
        .or_else(|| say(run.evidence.is_empty(), "Nightjar has no record of its checks."))
}

fn assurance(run: &Run) -> String {
    let is_proved = run.evidence.iter().any(|it| it.on == Checked::OldCode && it.has_failed());
    let proof = if is_proved { ", and its new tests fail without it" } else { "" };
    let is_pending = run.pull.as_ref().is_some_and(|it| it.checks == Some(CheckState::Pending));
    let pending = if is_pending { " The forge's checks are still running." } else { "" };
    format!("It passed the checks{proof}.{pending}")
}
