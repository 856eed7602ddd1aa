//! Firing an estimation, one ticket at a time.

use std::collections::HashSet;

use nightjar_model::{
    config::Routine,
    estimate::SCALE,
    issue::Issue,
    request::{RequestKind, RequestOutcome},
    retry::LastRun,
    round::Handled,
    run::{RunKind, RunStatus},
    ticket::{Revision, TicketKey},
};
use nightjar_services::trackers::Tracker;

use super::{Begun, Commission, Target};
use crate::{
    errands::{Subject, Unestimated},
    error::WorkError,
    outbox,
    pipeline::prompt,
    project::Project,
    tickets::{self, Brief},
};

/// At one text of one ticket.
const MAX_TRIES: usize = 3;

/// With nothing in `rest`, the firing begins. It counts as one only once every ticket has had its turn.
pub(super) async fn begin(
    project: Project,
    routine: &Routine,
    mut rest: Unestimated,
) -> Result<Begun, WorkError> {
    let (context, tracker) =
        (project.context.clone(), project.tracker().await?.ok_or(WorkError::TrackerChanged)?);
    if rest.is_empty() {
        rest = changed_tickets(&project, &*tracker).await?;
    }
    let (mut claimed, mut skipped) = (None, None);
    let share = project.config.worker.max_runs_per_day.div_ceil(2);
    if !rest.is_empty() && context.store.estimates_of_last_day(context.clock.now())? >= share {
        skipped = Some("estimates have had their half of worker.max_runs_per_day");
        rest.clear();
    }
    if let Some(key) = rest.pop_front() {
        match commission(&project, &*tracker, &key).await {
            Ok(Some(mut commission)) => {
                commission.new.routine = Some(routine.id.clone());
                claimed = commission.claim(project).await?;
            }
            Err(WorkError::Waits(why)) => tracing::info!("{} is not estimated: {why}", key.label()),
            other => drop(other?),
        }
    }
    if rest.is_empty() {
        context.store.set_fired(&routine.id, context.clock.now(), skipped)?;
    }
    let outcome = match &claimed {
        Some(claimed) => Some(RequestOutcome::Started { run: claimed.run.id }),
        None => rest
            .is_empty()
            .then(|| RequestOutcome::refused(skipped.unwrap_or("no ticket needs an estimate"))),
    };
    if let Some(outcome) = outcome {
        context.store.set_requested(&routine.id, false)?;
        context.store.answer_request(RequestKind::Automation, routine.id.as_str(), &outcome)?;
    }
    Ok(Begun { claimed, rest })
}

async fn changed_tickets(
    project: &Project,
    tracker: &dyn Tracker,
) -> Result<Unestimated, WorkError> {
    let (issues, mut keys) = (tracker.matching_issues().await?, Unestimated::new());
    project.fetch().await?;
    let listed: HashSet<_> = issues.iter().map(|issue| &issue.key).collect();
    let claims = project.clone.claims(|key| listed.contains(key)).await?;
    for issue in issues {
        let Subject { board, key, claim } = Subject::estimate(project, &issue.key);
        keys.extend(
            is_due(&issue, project.last_run_on(&board, &key, claims.get(&claim))?.as_ref())
                .then_some(key),
        );
    }
    Ok(keys)
}

/// Labels and comments are no change: an estimate makes those itself.
fn revision(issue: &Issue) -> Revision {
    Revision::of(&format!("{}\n{}", issue.title, issue.description))
}

fn is_due(issue: &Issue, last: Option<&LastRun>) -> bool {
    last.is_none_or(|last| {
        let has_tries =
            last.attempt.status == RunStatus::Failed && last.attempt.ledger.len() < MAX_TRIES;
        !last.is_under_way()
            && (last.is_void() || has_tries || last.attempt.revision != revision(issue))
    })
}

async fn commission(
    project: &Project,
    tracker: &dyn Tracker,
    key: &TicketKey,
) -> Result<Option<Commission>, WorkError> {
    let Some(issue) = tracker.issue(key).await?.filter(|issue| !issue.is_closed) else {
        return Ok(None);
    };
    if outbox::has_a_persons_points(project, tracker, &issue).await? {
        return Ok(None);
    }
    let (subject, comments) = (
        Subject::estimate(project, key),
        tickets::trusted_comments(project, tracker, &issue).await?,
    );
    let remote = project.fetch().await?;
    let (last, judged) = subject.history(project).await?;
    if !is_due(&issue, last.as_ref()) {
        return Ok(None);
    }
    let mut new = subject.new_run(
        project,
        RunKind::Estimate,
        format!("Estimate: {}", issue.title),
        last.as_ref(),
        &remote.default_tip,
    );
    (new.attempt.revision, new.ticket_url) = (revision(&issue), Some(issue.url.clone()));
    let tries = last
        .iter()
        .filter(|it| it.attempt.revision == new.attempt.revision)
        .flat_map(LastRun::ledger);
    new.attempt.ledger = tries.chain([Handled::new(RunKind::Estimate, Vec::new())]).collect();
    let prompt = format!(
        "Estimate the ticket below in story points, for the code in the current folder. Do not do the ticket, and change \
         nothing: any change is thrown away. Read enough to see what it would touch.\n\n\
         The scale is {SCALE:?}: 1 is a small change in one known place, 5 takes a few days, and 13 or more should be split. \
         Answer in JSON, in the file that the environment variable NIGHTJAR_OUTCOME names:\n\n\
         {{\"estimate\": {{\"points\": 3, \"confidence\": \"low, medium or high\", \"reasoning\": \"two or three sentences\"}}}}\n\n\
         # The ticket\n\n{}",
        prompt::text_of(project, &Brief::Issue(issue.into(), comments))
    );
    Ok(Some(Commission {
        subject,
        judged,
        new,
        target: Target::default_branch(remote, false),
        prompt,
        charge: None,
    }))
}
