//! Reading the queue of every repository.

use std::{collections::HashMap, sync::Arc};

use futures_util::future::join_all;
use nightjar_git::Claims;
use nightjar_model::{
    Timestamp,
    config::{Config, Repo},
    ids::RepoName,
    queue::Queue,
    tonight,
};
use nightjar_services::trackers::Tracker;
use nightjar_store::StoreError;

use super::{
    TicketCache,
    cache::{Listing, TrackerCache},
    checker::TicketChecker,
    issues::{self, SiblingRepo, SiblingRepos},
    open_pulls,
    retire::{self, Tickets},
};
use crate::{
    backlog,
    context::Context,
    error::RepoError,
    pulls::ends::{self, PullEnds, Reach},
    repo::{OpenRepo, problems},
};

/// A repository, and for one with a tracker what its query matches.
struct Opened {
    repo: OpenRepo,
    listed: Option<(Box<dyn Tracker>, Listing)>,
    /// As of its last fetch. Read only if it has siblings, which look at them.
    claims: Claims,
}

/// Why the queue is read, which decides what the reading may change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To show it. No run, ticket or alert changes.
    Show,
    /// Also to record what has become of earlier results: merged, closed or dropped.
    Refresh,
    /// To take tickets. It records too, and each backlog is maintained first.
    Pickup,
}

impl Purpose {
    pub(super) fn records(self) -> bool {
        self != Self::Show
    }
}

/// The queue of the whole workspace. A repository that cannot be read is held, and the rest go on.
pub(crate) async fn read_all_queues(
    context: &Arc<Context>,
    config: &Arc<Config>,
    cache: &TicketCache,
    purpose: Purpose,
) -> Queue {
    let reading = cache.begin_reading();
    let began = context.clock.now();
    context.forges.forget_open_pulls();
    let hold = |name: &RepoName, error: RepoError| {
        let reason = if purpose.records() {
            problems::report(context, name, &error)
        } else {
            problems::describe(context, &error)
        };
        problems::hold(name, &error, reason)
    };
    // Every list comes first, since a ticket that two repositories see has to be routed.
    let opening = config.repos.iter().map(async |settings| {
        let opened = async {
            list(OpenRepo::open(context, config, &settings.name).await?, cache, reading).await
        };
        opened.await.map_err(|error| hold(&settings.name, error))
    });
    let all = join_all(opening).await;
    let queues = all.iter().map(async |opened| {
        let opened = opened.as_ref().map_err(Clone::clone)?;
        let sorting = async {
            let mut queue = sort_out(opened, all.iter().flatten(), cache, purpose).await?;
            if purpose.records() {
                let seen_at = opened.listed.as_ref().map_or(began, |(_, listing)| listing.at);
                dismiss_runs_of_closed_tickets(&opened.repo, &queue, seen_at)?;
            }
            let issues = opened.listed.iter().flat_map(|(_, listing)| listing.issues.iter());
            let urls: HashMap<_, _> =
                issues.map(|issue| (&issue.key, issue.url.as_str())).collect();
            open_pulls::hold_back(&opened.repo, &mut queue, |key| urls.get(key).copied()).await;
            Ok(queue)
        };
        sorting.await.map_err(|error| hold(&opened.repo.settings.name, error))
    });
    let or_held = |queue: Result<_, _>| {
        queue.unwrap_or_else(|hold| Queue { held: vec![hold], ..Queue::default() })
    };
    let mut queue = Queue::in_turns(join_all(queues).await.into_iter().map(or_held));
    queue.hold_back(|ticket| context.runners.wait(&ticket.repo, &ticket.key, began));
    // The claim looks again, and fails if the store does.
    tonight::apply(&context.store.night_choices(began).unwrap_or_default(), &mut queue);
    queue
}

/// One repository's queue, with nothing taken from the cache or left in it.
pub(crate) async fn read_queue(repo: &OpenRepo) -> Result<Queue, RepoError> {
    let Some(tracker) = repo.tracker().await? else {
        return backlog::queue(repo, &repo.fetch().await?, &PullEnds::new()).await;
    };
    let mut cache = TrackerCache::default();
    let listing = cache.list(&*tracker, 0, repo.context.clock.now()).await?;
    let mut checker = TicketChecker { repo, tracker: &*tracker, cache: &mut cache };
    checker.read_queue(&listing, &issues::siblings_by_query(repo), Purpose::Show).await
}

/// Asks the repository's tracker, if it has one, for the tickets that its query matches.
async fn list(repo: OpenRepo, cache: &TicketCache, reading: u64) -> Result<Opened, RepoError> {
    let Some(tracker) = repo.tracker().await? else {
        return Ok(Opened { repo, listed: None, claims: Claims::new() });
    };
    let now = repo.context.clock.now();
    let listing = cache.of(&repo).lock().await.list(&*tracker, reading, now).await?;
    let has_siblings = issues::with_same_project(&repo).count() > 1;
    let claims = if has_siblings { repo.clone.claims(|_| true).await? } else { Claims::new() };
    Ok(Opened { repo, listed: Some((tracker, listing)), claims })
}

/// Which of one repository's tickets are ready, and why the others wait.
async fn sort_out<'a>(
    Opened { repo, listed, .. }: &'a Opened,
    all: impl Iterator<Item = &'a Opened> + Clone,
    cache: &TicketCache,
    purpose: Purpose,
) -> Result<Queue, RepoError> {
    let cache = cache.of(repo);
    let Some((tracker, listing)) = listed else {
        let now = repo.context.clock.now();
        let one_by_one = cache.lock().await.is_pull_sweep_due(&repo.settings.name, purpose, now);
        let pull_ends = ends::look(repo, Reach { for_other_machines: false, one_by_one }).await?;
        if purpose.records() {
            ends::record(repo, &pull_ends).await?;
        }
        let remote = repo.fetch().await?;
        if purpose.records() {
            let due = cache.lock().await.due_sweep(&repo.settings.name, &remote.default_tip, now);
            retire::sweep(repo, &remote, Tickets::Backlog, due).await;
        }
        return match purpose {
            Purpose::Show | Purpose::Refresh => backlog::queue(repo, &remote, &pull_ends).await,
            Purpose::Pickup => backlog::maintain(repo, &remote).await,
        };
    };
    let by_query = issues::siblings_by_query(repo);
    let sibling = |other: &'a Repo| match all.clone().find(|it| it.repo.settings.name == other.name)
    {
        Some(Opened { listed: Some((_, listing)), claims, .. }) => Some(SiblingRepo {
            repo: other,
            keys: Some(listing.issues.iter().map(|issue| &issue.key).collect()),
            claims: Some(claims),
        }),
        // The routes of one that is held still hold.
        _ => (!other.routes.is_empty() || by_query.iter().any(|it| it.repo.name == other.name))
            .then_some(SiblingRepo { repo: other, keys: None, claims: None }),
    };
    let siblings: SiblingRepos<'_> = issues::with_same_project(repo).filter_map(sibling).collect();
    let mut cache = cache.lock().await;
    TicketChecker { repo, tracker: &**tracker, cache: &mut cache }
        .read_queue(listing, &siblings, purpose)
        .await
}

/// Takes off the morning report the runs of tickets that have left the queue, and the questions that
/// have been answered on their tickets.
fn dismiss_runs_of_closed_tickets(
    repo: &OpenRepo,
    queue: &Queue,
    seen_at: Timestamp,
) -> Result<(), StoreError> {
    let ready = queue.ready.iter().map(|it| &it.key);
    let waiting = queue.waiting.iter().map(|it| &it.key);
    if !queue.ready.is_empty() && !repo.context.store.open_questions()?.is_empty() {
        repo.context.store.settle_questions(&repo.settings.name, &Vec::from_iter(ready.clone()))?;
    }
    let open: Vec<_> = ready.chain(waiting).chain(queue.chores.iter().map(|it| &it.key)).collect();
    repo.context.store.dismiss_all_but(
        &repo.settings.name,
        &open,
        seen_at,
        !issues::moves_by_status(repo),
    )
}
