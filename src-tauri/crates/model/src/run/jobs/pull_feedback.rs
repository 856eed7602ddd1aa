//! A round of work on an open pull request: a review, a mention, a failed check, a conflict,
//! checking it again on a base that was red, or bringing it up to date in its stack.

use super::{
    Destination, IfUnchanged, Job, JobSubject, NoResult, Policy, Publicity, TrackerClaims, Work,
    clean_up_after, deliver_and_clean_up, pseudo_project,
};
use crate::{
    branch::ClaimName,
    ids::{RepoName, TicketKey},
    run::{AgentReport, Effect, Run, RunStatus},
};

pub(super) enum PullFeedback {
    Review,
    Mention,
    FailedCheck,
    Conflict,
    Recheck,
    Restack,
}

/// What the rounds on pull request `number` go by. `opener` is the run that opened it, if one
/// on this machine did.
pub fn subject(repo: &RepoName, number: u32, opener: Option<&Run>) -> JobSubject {
    let key = match opener {
        Some(run) => run.task_key.clone(),
        None => TicketKey::new(format!("pull-{number}")),
    };
    JobSubject {
        tracker_project: pseudo_project("pull", format!("{repo}#{number}")),
        key,
        claim: claim_of(number),
    }
}

pub fn claim_of(number: u32) -> ClaimName {
    ClaimName::of("pull", "", &TicketKey::new(number.to_string()))
}

impl Job for PullFeedback {
    fn policy(&self) -> Policy {
        let usual = Policy::to(Destination::OpenPull);
        match self {
            Self::Review => Policy { agent_stage: "revise", ..usual },
            Self::Mention => Policy { agent_stage: "mention", ..usual },
            Self::FailedCheck => Policy { agent_stage: "ci", ..usual },
            Self::Conflict => Policy {
                agent_stage: "conflict",
                merges_base: true,
                if_unchanged: IfUnchanged::Check,
                ..usual
            },
            Self::Recheck => Policy { is_recheck: true, ..Self::Restack.policy() },
            Self::Restack => Policy { starts_without_agent: true, ..Self::Conflict.policy() },
        }
    }

    fn claim_name(&self, run: &Run, _tracker: &TrackerClaims<'_>) -> Option<ClaimName> {
        run.delivered.pr_number.map(claim_of)
    }

    /// Every thread gets an answer, if only the summary.
    fn effects_of_result(&self, _run: &Run, work: &Work) -> Vec<Effect> {
        let AgentReport { replies, summary, lesson, .. } = &work.report;
        let answers = work.target.threads.iter().zip(1..).map(|(thread, number)| {
            let own = replies.iter().find(|it| it.thread == number && !it.text.trim().is_empty());
            Effect::Reply {
                thread: thread.clone(),
                words: own.map(|it| it.text.clone()).or(summary.clone()),
            }
        });
        let update = work.update.clone().map(|update| Effect::UpdatePull(update.into()));
        let pictures = work.has_pictures.then_some(Effect::AttachPictures);
        let sources = work.target.lesson_sources.clone();
        let lesson = lesson.clone().filter(|_| work.has_changes && !sources.is_empty());
        let lesson = lesson.and_then(|text| text.try_into().ok());
        let lesson = lesson.map(|text| Effect::KeepLesson { text, sources });
        let effects = update.into_iter().chain(pictures).chain(answers).chain(lesson);
        deliver_and_clean_up(work.has_changes, effects)
    }

    /// Unfinished work does not belong on an open pull request, so it stays on this machine.
    fn effects_of_no_result(&self, run: &Run, end: &NoResult) -> Vec<Effect> {
        let mut effects = Vec::from_iter((!run.is_read_only).then_some(Effect::KeepLocally));
        if end.publicity != Publicity::Nothing && end.status != RunStatus::Deferred {
            effects.push(Effect::CommentFailure);
        }
        clean_up_after(effects, end)
    }
}
