//! Having two independent agents review the work. They are subtasks, so the run waits for their
//! verdicts and enters this stage again to count them.

use nightjar_model::{
    config::{Assignee, ReviewLevel},
    ids::RunId,
    run::{Feedback, ReviewVerdict, Run, RunKind, RunState, StageResult, Wait},
    team::{ApprovalSubject, Category, Effort, Mail, TaskTerms, TeamMember},
    text::{clip, code_span, counted, one_line},
};
use nightjar_store::{NewSubtask, Question, StoreError, StoredMail};

use super::StageContext;
use crate::{
    context::Context,
    delegation::approvals,
    repo::OpenRepo,
    run::{RunEnd, budget, commits, team},
    start_conditions,
};

const REVIEWERS: usize = 2;

pub(super) fn run(cx: &mut StageContext<'_>, state: &RunState) -> Result<StageResult, RunEnd> {
    let member = cx.repo.context.store.existing_member(cx.run.id)?;
    if state.is_parked() {
        count_verdicts(cx, state, &member)
    } else {
        request_review(cx, state, &member)
    }
}

fn request_review(
    cx: &mut StageContext<'_>,
    state: &RunState,
    member: &TeamMember,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, .. } = *cx;
    let context = &repo.context;
    // With no money left, every reviewer would fail.
    budget::require_some(repo, run)?;
    let brief = context.store.brief(run.id)?.unwrap_or_default();
    let brief =
        team::prompt::for_reviewer(commits::diff_base(run, &state.target), &brief, &state.report);
    let effort = (member.terms.review == ReviewLevel::Thorough).then_some(Effort::High);
    let reviewers = choose_reviewers(repo, member)?.map(|assignee| NewSubtask {
        kind: RunKind::Reviewer,
        title: format!("Review: {}", member.title),
        brief: brief.clone(),
        terms: TaskTerms {
            assignee,
            effort,
            attachments: member.terms.attachments.clone(),
            ..TaskTerms::default()
        },
        is_read_only: true,
    });
    cx.transcript.note("The work goes to two reviewers");
    context.store.add_reviewers(run.id, &reviewers, context.clock.now())?;
    Ok(StageResult::Wait(Wait::Reviewers))
}

fn count_verdicts(
    cx: &mut StageContext<'_>,
    state: &RunState,
    member: &TeamMember,
) -> Result<StageResult, RunEnd> {
    let StageContext { run, repo, .. } = *cx;
    let store = &repo.context.store;
    let unread = store.mail(run.id)?.into_iter().filter(|it| !it.is_read);
    let (verdicts, others): (Vec<_>, Vec<_>) =
        unread.partition(|it| matches!(it.mail, Mail::Verdict { .. }));
    // A message may change the work, so the agent reads that first.
    if others.iter().any(|it| it.wakes) {
        return Ok(StageResult::SendBack(Feedback::Mail));
    }
    let approvers = reviewers_who(ReviewVerdict::Approve, &verdicts);
    let rejections = reviewers_who(ReviewVerdict::Reject, &verdicts).len();
    cx.transcript.note(format!(
        "Of its {REVIEWERS} reviewers, {} approved and {rejections} rejected",
        approvers.len()
    ));
    if approvers.len() == REVIEWERS {
        store.begin_turn(run.id, &verdicts, &[])?;
        return Ok(StageResult::Passed);
    }
    budget::require_some(repo, run)?;
    if member.rounds >= member.terms.max_rounds() {
        ask_for_more_rounds(&repo.context, member, escalation(run, state, member, &verdicts))?;
        return Ok(StageResult::Wait(Wait::Approval));
    }
    store.count_round(run.id)?;
    if rejections > 0 {
        return Ok(StageResult::SendBack(Feedback::Mail));
    }
    // Nothing has been said against the work, so it is the reviewers who go again.
    store.begin_turn(run.id, &verdicts, &[])?;
    request_review(cx, state, member)
}

fn reviewers_who(wanted: ReviewVerdict, verdicts: &[StoredMail]) -> Vec<RunId> {
    let reviewer = |stored: &StoredMail| match stored.mail {
        Mail::Verdict { session, verdict, .. } if verdict == Some(wanted) => Some(session),
        _ => None,
    };
    verdicts.iter().filter_map(reviewer).collect()
}

/// The organisation's reviewers, or else the producer's engine in a session of its own.
fn choose_reviewers(
    OpenRepo { config, context, settings: repo, .. }: &OpenRepo,
    producer: &TeamMember,
) -> Result<[Assignee; REVIEWERS], StoreError> {
    let staff = config.org.reviewers().filter(|(name, _)| producer.employee.as_ref() != Some(name));
    let staff = staff.map(|(name, _)| Assignee::Employee(name.clone()));
    let others = config
        .org
        .employees
        .values()
        .map(|it| &it.engine)
        .chain(repo.agent.as_ref().unwrap_or(&config.defaults.agent));
    let mut able = Vec::new();
    for assignee in staff.chain(producer.agent.iter().chain(others).cloned().map(Assignee::Engine))
    {
        let installed =
            start_conditions::installed_agents(context, repo, config.agents_of(&assignee, repo))?
                .pop();
        able.extend(installed.map(|it| (assignee, it.agent.name.to_lowercase())));
    }
    let Some((first, engine)) = able.first() else { return Ok([Assignee::Usual, Assignee::Usual]) };
    let is_second = |(assignee, other): &&(Assignee, String)| match producer.terms.review {
        ReviewLevel::Thorough => other != engine,
        _ => assignee != first && assignee.employee().is_some(),
    };
    let second = able
        .iter()
        .find(is_second)
        .or(able.iter().skip(1).find(|(assignee, _)| assignee.employee().is_some()));
    Ok([first.clone(), second.map_or(first, |(assignee, _)| assignee).clone()])
}

/// Puts `text` to the operator. The verdicts stay unread until the answer wakes the run.
fn ask_for_more_rounds(
    context: &Context,
    member: &TeamMember,
    text: String,
) -> Result<(), StoreError> {
    if let Some(parent) = member.parent {
        context.store.post_mail(parent, &Mail::Note { text: text.clone() }, false)?;
    }
    let matter = ApprovalSubject::MoreRounds { session: member.id };
    approvals::ask(
        context,
        &Question { asker: member, addressee: None, category: Category::Escalation, text, matter },
    )?;
    context.store.silence_verdicts(member.id)
}

/// What has passed and what has failed, for the operator to decide on.
fn escalation(run: &Run, state: &RunState, member: &TeamMember, verdicts: &[StoredMail]) -> String {
    let checks = state.passed_checks();
    let mut passed: Vec<_> = checks.iter().map(|check| code_span(check)).collect();
    let mut failed = Vec::new();
    for stored in verdicts {
        if let Mail::Verdict { session, verdict, text } = &stored.mail {
            let said = clip(&one_line(text), 1000);
            match verdict {
                Some(ReviewVerdict::Approve) => {
                    passed.push(format!("the review of session {session}"))
                }
                Some(ReviewVerdict::Reject) => {
                    failed.push(format!("session {session} rejects it ({said})"))
                }
                None => failed.push(format!("session {session} gave no verdict ({said})")),
            }
        }
    }
    let todo = member.work_item_id.map_or(run.task_key.label(), |id| format!("Todo {}", id.0));
    let rounds = member.terms.max_rounds();
    format!(
        "{todo}, session {}, has had its {} of feedback.\nPassed: {}.\nFailed: {}.\n\
         Decision: allow {rounds} more, or deny to stop it.",
        member.id,
        counted(rounds.into(), "round"),
        if passed.is_empty() { "nothing".into() } else { passed.join(", ") },
        failed.join("; ")
    )
}
