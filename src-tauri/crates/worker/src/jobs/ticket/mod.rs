//! Starting the run of a ticket.

pub(super) mod branch;
mod preview;
pub(super) mod prompt;

use std::sync::Arc;

use nightjar_git::RemoteState;
use nightjar_model::{
    branch::BranchName,
    claim::Attempt,
    config::{Assignee, Config, ReviewLevel},
    queue::WaitReason,
    retry::LastRun,
    routing,
    run::{RunKind, Target},
    stack::{OpenBlockers, StackedOn},
    team::TaskTerms,
    ticket::Ticket,
};
use nightjar_services::{forges::Forge, trackers::Tracker};
use nightjar_store::NewRun;
use tokio_util::sync::CancellationToken;

use super::default_branch;
use crate::{
    context::Context,
    error::RepoError,
    repo::{OpenRepo, base_results, lease},
    run::{
        ActiveRun,
        claim::{self, RunSpec, TicketClaim},
    },
    tickets::{self, Brief, ReadyTicket, TicketCache},
    transcript::Transcript,
};
use branch::{BranchChooser, ChosenBranch};
pub use preview::Preview;
pub(crate) use preview::{preview, ticket_to_run};

/// Judges the ticket afresh, and claims it. `None` if the worker is stopping. An error leaves the
/// ticket as it was.
pub(crate) async fn start(
    context: &Arc<Context>,
    config: &Arc<Config>,
    cache: &TicketCache,
    wanted: &Ticket,
    shutdown: &CancellationToken,
) -> Result<Option<Box<ActiveRun>>, RepoError> {
    let repo = OpenRepo::open(context, config, &wanted.repo).await?;
    let looking = shutdown.run_until_cancelled(look(&repo, cache, wanted));
    let Some(Situation { remote, ready, target, forge, tracker }) = looking.await.transpose()?
    else {
        return Ok(None);
    };
    let local = repo.clone.local_branches().await?;
    let chooser = BranchChooser {
        repo: &repo,
        remote: &remote,
        target: &target,
        forge: forge.as_deref(),
        ready: &ready,
        local: &local,
    };
    let ChosenBranch { branch, target, is_checked_out } = chooser.choose().await?;

    let key = wanted.key.label();
    let mut notes = vec![format!("Claimed {key} on {branch}, from {}", target.base)];
    if let Some(LastRun { place: nightjar_model::retry::Place::Expired(holder), .. }) = &ready.last
    {
        notes.push(format!("Taken over from {holder}, whose claim had run out"));
    }
    let warnings = warnings(&repo, forge.is_some()).await;
    let spec = RunSpec {
        new: new_run(&repo, &ready, &branch, target),
        claim: lease::claim_name(&repo, &wanted.key),
        judged_at: ready.claim_tip.clone(),
        ticket: Some(TicketClaim {
            ready,
            tracker,
            is_checked_out,
            local_tip: local.get(&branch).cloned(),
            remote_tip: remote.branches.get(&branch).cloned(),
        }),
    };
    let active = claim::claim(repo, spec).await?;

    tracing::info!("Run {} takes {key} on {branch}: {}", active.run.id, active.run.title);
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    let mut transcript = Transcript::open(context, active.run.id);
    notes.into_iter().chain(warnings).for_each(|note| transcript.note(note));
    Ok(Some(active.into()))
}

/// A ticket that is ready, and the services around it, which are known to answer.
struct Situation {
    remote: RemoteState,
    ready: ReadyTicket,
    target: Target,
    forge: Option<Box<dyn Forge>>,
    tracker: Option<Arc<dyn Tracker>>,
}

/// Hours may have passed since the queue was read, so everything is asked again.
async fn look(
    repo: &OpenRepo,
    cache: &TicketCache,
    wanted: &Ticket,
) -> Result<Situation, RepoError> {
    claim::check_machine(repo, &Assignee::Usual).await?;
    let remote = repo.fetch().await?;
    let ready = tickets::ready_ticket(repo, cache, &remote, wanted).await?;
    base_results::require_working_setup(repo, &remote.default_tip)?;
    let forge = repo.forge().await?;
    let tracker = repo.tracker().await?;
    if let Some(forge) = &forge {
        forge.check().await?;
    }
    if let Some(tracker) = &tracker {
        tracker.check().await?;
    }
    tickets::require_wanted(repo, &ready).await?;
    let target = target_of(&ready, &remote, forge.is_some())?;
    repo.fetch_large_files(&remote.default_tip).await?;
    if target.is_stacked {
        repo.fetch_large_files(&target.base_tip).await?;
    }
    Ok(Situation { remote, ready, target, forge, tracker: tracker.map(Arc::from) })
}

/// The default branch, or in a stack the branch of the ticket's blocker.
fn target_of(
    ready: &ReadyTicket,
    remote: &RemoteState,
    has_forge: bool,
) -> Result<Target, WaitReason> {
    let Some(StackedOn { blocker, .. }) = &ready.stack else {
        return Ok(default_branch(remote, has_forge));
    };
    let just_merged =
        || WaitReason::Blocked { names: blocker.key.label(), blockers: OpenBlockers::default() };
    let tip = remote.branches.get(&blocker.branch).ok_or_else(just_merged)?;
    Ok(Target { is_stacked: true, ..Target::new(blocker.branch.clone(), tip.clone(), has_forge) })
}

fn new_run(repo: &OpenRepo, ready: &ReadyTicket, branch: &BranchName, target: Target) -> NewRun {
    let ReadyTicket { ticket, brief, last, .. } = ready;
    let number = last.as_ref().map_or(1, LastRun::next_number);
    let attempt = Attempt {
        seen_comments: brief.comments().iter().map(|comment| comment.id.clone()).collect(),
        base: Some(target.base_tip.clone()),
        is_stacked: target.is_stacked,
        ..Attempt::begun(number, branch.clone(), target.base_tip.clone(), brief.revision())
    };
    NewRun {
        kind: RunKind::Ticket,
        repo: ticket.repo.clone(),
        tracker_project: repo.tracker_project.clone(),
        key: ticket.key.clone(),
        title: ticket.title.clone(),
        ticket_url: brief.url().map(Into::into),
        attempt,
        base: target.base_tip.clone(),
        base_branch: Some(target.base.clone()),
        parent: None,
        scheduled_job: None,
        pull: None,
        is_read_only: false,
        brief: prompt::for_ticket(repo, ready, branch, &target.base),
        terms: terms_for(repo, ready),
        stacked_on: ready
            .stack
            .clone()
            .map(|it| StackedOn { tip: Some(target.base_tip.clone()), ..it }),
        target,
    }
}

/// Who does the ticket, and how it is reviewed. `None` for a plain one, which has no employee and
/// asks for no review.
fn terms_for(repo: &OpenRepo, ready: &ReadyTicket) -> Option<TaskTerms> {
    let OpenRepo { config, settings, .. } = repo;
    let (routed, asked) = match &ready.brief {
        Brief::Task(brief) => (None, brief.task.review()),
        Brief::Issue(issue, _) => (
            routing::employee_for(issue, settings),
            issue.labels.iter().filter_map(|it| ReviewLevel::in_label(it)).max(),
        ),
    };
    let employee = routed.or(config.employee_for(settings));
    let assignee = employee.cloned().map_or(Assignee::Usual, Assignee::Employee);
    let review = config.review_for(settings).max(asked.unwrap_or_default());
    Some(TaskTerms { assignee, review, ..TaskTerms::default() })
        .filter(|it| *it != TaskTerms::default())
}

/// What the user may not expect of this repository's results.
async fn warnings(repo: &OpenRepo, has_forge: bool) -> Vec<String> {
    let mut warnings = Vec::from_iter(repo.clone.identity_notice().await.ok().flatten());
    if !has_forge && repo.settings.site().is_some() {
        let warning = "No forge was found and no token is stored, so the result will be a pushed branch. \
                       Set the repository's forge to have pull requests";
        warnings.push(warning.into());
    }
    warnings
}
