//! Estimating tickets, one run for each.

use std::collections::HashSet;

use nightjar_model::{
    config::ScheduledJob,
    estimate::SCALE,
    ids::{Revision, TicketKey},
    issue::Issue,
    request::{RequestKind, RequestOutcome},
    retry::LastRun,
    run::{
        Handled, RunKind, RunStatus,
        jobs::{JobSubject, estimate::subject},
    },
};
use nightjar_services::trackers::Tracker;

use super::{JobHistory, JobStart, claim_job, default_branch, ticket::prompt::text_of};
use crate::{
    error::RepoError,
    jobs::Unestimated,
    outbox,
    repo::{OpenRepo, lease},
    run::claim::RunSpec,
    tickets::{self, Brief},
};

/// At one text of one ticket.
const MAX_TRIES: usize = 3;

/// Starts the estimate of the next ticket. With none left in `unestimated`, it lists those that are
/// due. The job counts as having run only once each of them has had its turn.
pub(super) async fn start(
    repo: OpenRepo,
    job: &ScheduledJob,
    mut unestimated: Unestimated,
) -> Result<JobStart, RepoError> {
    let context = repo.context.clone();
    let tracker = repo.tracker().await?.ok_or(RepoError::TrackerChanged)?;
    if unestimated.is_empty() {
        unestimated = changed_tickets(&repo, &*tracker).await?;
    }
    let mut active = None;
    let mut skipped = None;
    let share = repo.config.worker.max_runs_per_day.div_ceil(2);
    if !unestimated.is_empty() && context.store.estimates_of_last_day(context.clock.now())? >= share
    {
        skipped = Some("estimates have had their half of worker.max_runs_per_day");
        unestimated.clear();
    }
    if let Some(key) = unestimated.pop_front() {
        match decide(&repo, &*tracker, &key).await {
            Ok(Some(mut spec)) => {
                spec.new.scheduled_job = Some(job.id.clone());
                active = claim_job(repo, spec).await?;
            }
            Err(RepoError::Waits(why)) => tracing::info!("{} is not estimated: {why}", key.label()),
            other => drop(other?),
        }
    }
    if unestimated.is_empty() {
        context.store.set_started(&job.id, context.clock.now(), skipped)?;
    }
    let outcome = match &active {
        Some(active) => Some(RequestOutcome::Started { run: active.run.id }),
        None => unestimated
            .is_empty()
            .then(|| RequestOutcome::refused(skipped.unwrap_or("no ticket needs an estimate"))),
    };
    if let Some(outcome) = outcome {
        context.store.set_requested(&job.id, false)?;
        context.store.answer_request(RequestKind::Automation, job.id.as_str(), &outcome)?;
    }
    Ok(JobStart { active, unestimated })
}

async fn changed_tickets(repo: &OpenRepo, tracker: &dyn Tracker) -> Result<Unestimated, RepoError> {
    let issues = tracker.matching_issues().await?;
    let mut keys = Unestimated::new();
    repo.fetch().await?;
    let listed: HashSet<_> = issues.iter().map(|issue| &issue.key).collect();
    let claims = repo.clone.claims(|key| listed.contains(key)).await?;
    for issue in issues {
        let JobSubject { tracker_project, key, claim } = subject_of(repo, &issue.key);
        keys.extend(
            is_due(
                &issue,
                lease::last_run_on(repo, &tracker_project, &key, claims.get(&claim))?.as_ref(),
            )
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
        let has_tries = last.attempt.status == RunStatus::Failed
            && last.attempt.handled_rounds.len() < MAX_TRIES;
        !last.is_under_way()
            && (last.is_void() || has_tries || last.attempt.revision != revision(issue))
    })
}

async fn decide(
    repo: &OpenRepo,
    tracker: &dyn Tracker,
    key: &TicketKey,
) -> Result<Option<RunSpec>, RepoError> {
    let Some(issue) = tracker.issue(key).await?.filter(|issue| !issue.is_closed) else {
        return Ok(None);
    };
    if outbox::has_a_persons_points(repo, tracker, &issue).await? {
        return Ok(None);
    }
    let comments = tickets::trusted_comments(repo, tracker, &issue).await?;
    let remote = repo.fetch().await?;
    let history = JobHistory::of(repo, subject_of(repo, key)).await?;
    if !is_due(&issue, history.last.as_ref()) {
        return Ok(None);
    }
    let title = format!("Estimate: {}", issue.title);
    let mut spec = history.next_run(
        repo,
        RunKind::Estimate,
        title,
        &remote.default_tip,
        default_branch(&remote, false),
    );
    let new = &mut spec.new;
    new.attempt.revision = revision(&issue);
    new.ticket_url = Some(issue.url.clone());
    let same_text = history.last.iter().filter(|it| it.attempt.revision == new.attempt.revision);
    let tries = same_text.flat_map(LastRun::handled_rounds);
    new.attempt.handled_rounds =
        tries.chain([Handled::new(RunKind::Estimate, Vec::new())]).collect();
    new.brief = prompt(&text_of(repo, &Brief::Issue(issue.into(), comments)));
    Ok(Some(spec))
}

fn subject_of(repo: &OpenRepo, ticket: &TicketKey) -> JobSubject {
    subject(&repo.tracker_project, lease::claim_project(repo), ticket)
}

fn prompt(ticket: &str) -> String {
    format!(
        "Estimate the ticket below in story points, for the code in the current folder. Do not do the ticket, and change \
         nothing: any change is thrown away. Read enough to see what it would touch.\n\n\
         The scale is {SCALE:?}: 1 is a small change in one known place, 5 takes a few days, and 13 or more should be split. \
         Answer in JSON, in the file that the environment variable NIGHTJAR_OUTCOME names:\n\n\
         {{\"estimate\": {{\"points\": 3, \"confidence\": \"low, medium or high\", \"reasoning\": \"two or three sentences\"}}}}\n\n\
         # The ticket\n\n{ticket}"
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_prompt_has_the_scale_and_the_ticket() {
        insta::assert_snapshot!(super::prompt("## Add a greeting"));
    }
}
