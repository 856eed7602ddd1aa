//! Reading the queue of every repository.

use std::sync::Arc;

use futures_util::future::join_all;
use nightjar_model::{
    config::{Config, Repo},
    queue::Queue,
};
use nightjar_services::trackers::Tracker;

use super::{
    issues::{self, Rival, Rivals},
    judge::Judge,
    memory::{Listing, Memory},
    pulls,
};
use crate::{Context, backlog, error::WorkError, git::Claims, project::Project};

/// A repository, and for one with a tracker what its query matches.
struct Opened {
    project: Project,
    listed: Option<(Box<dyn Tracker>, Listing)>,
    /// As of its last fetch. Read only if it has rivals, who look at them.
    claims: Claims,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Look,
    /// Each backlog is maintained first.
    Drain,
}

/// One that cannot be read is held, and the rest go on.
pub(crate) async fn survey_all(
    context: Arc<Context>,
    config: Arc<Config>,
    purpose: Purpose,
) -> Queue {
    let (survey, began) = (context.boards.begin_survey(), context.clock.now());
    // Every list comes first, since a ticket that two repositories see has to be routed.
    let opening = config.repos.iter().map(async |repo| {
        open(&context, &config, repo, survey)
            .await
            .map_err(|error| context.hold_for(&repo.name, &error))
    });
    let all = join_all(opening).await;
    let queues = all.iter().map(async |opened| {
        let opened = opened.as_ref().map_err(Clone::clone)?;
        let (project, seen_at) =
            (&opened.project, opened.listed.as_ref().map_or(began, |(_, listing)| listing.at));
        let judged = async {
            let queue = judge(opened, all.iter().flatten(), purpose).await?;
            let open: Vec<_> = queue
                .ready
                .iter()
                .map(|it| &it.key)
                .chain(queue.waiting.iter().map(|it| &it.key))
                .chain(queue.chores.iter().map(|it| &it.finding.key))
                .collect();
            context.store.dismiss_all_but(
                &project.repo.name,
                &open,
                seen_at,
                !issues::moves_by_status(project),
            )?;
            Ok(queue)
        };
        judged.await.map_err(|error| context.hold_for(&project.repo.name, &error))
    });
    let or_held = |queue: Result<_, _>| {
        queue.unwrap_or_else(|hold| Queue { held: vec![hold], ..Queue::default() })
    };
    Queue::in_turns(join_all(queues).await.into_iter().map(or_held))
}

/// One repository's queue, with nothing taken from memory or left in it.
pub(crate) async fn survey(project: &Project) -> Result<Queue, WorkError> {
    let Some(tracker) = project.tracker().await? else {
        return backlog::queue(project, &project.fetch().await?).await;
    };
    let mut memory = Memory::default();
    let listing = memory.list(&*tracker, 0, project.context.clock.now()).await?;
    Judge { project, tracker: &*tracker, memory: &mut memory }
        .survey(&listing, &issues::rivals_unasked(project))
        .await
}

async fn open(
    context: &Arc<Context>,
    config: &Arc<Config>,
    repo: &Repo,
    survey: u64,
) -> Result<Opened, WorkError> {
    let project = Project::open(context, config, &repo.name).await?;
    let Some(tracker) = project.tracker().await? else {
        return Ok(Opened { project, listed: None, claims: Claims::new() });
    };
    let listing = context
        .boards
        .of(&project)
        .lock()
        .await
        .list(&*tracker, survey, context.clock.now())
        .await?;
    let claims = if issues::on_same_board(&project).count() > 1 {
        // For the tickets of the others too.
        project.clone.claims(|_| true).await?
    } else {
        Claims::new()
    };
    Ok(Opened { project, listed: Some((tracker, listing)), claims })
}

async fn judge<'a>(
    Opened { project, listed, .. }: &'a Opened,
    all: impl Iterator<Item = &'a Opened> + Clone,
    purpose: Purpose,
) -> Result<Queue, WorkError> {
    let Some((tracker, listing)) = listed else {
        pulls::note_ends(project, false).await?;
        return match purpose {
            Purpose::Look => survey(project).await,
            Purpose::Drain => backlog::maintain(project, &project.fetch().await?).await,
        };
    };
    let unasked = issues::rivals_unasked(project);
    let rival = |repo: &'a Repo| match all.clone().find(|it| it.project.repo.name == repo.name) {
        Some(Opened { listed: Some((_, listing)), claims, .. }) => Some(Rival {
            repo,
            keys: Some(listing.issues.iter().map(|issue| &issue.key).collect()),
            claims: Some(claims),
        }),
        // The routes of one that is held still hold.
        _ => (!repo.routes.is_empty() || unasked.iter().any(|it| it.repo.name == repo.name))
            .then_some(Rival { repo, keys: None, claims: None }),
    };
    let rivals: Rivals<'_> = issues::on_same_board(project).filter_map(rival).collect();
    let memory = project.context.boards.of(project);
    Judge { project, tracker: &**tracker, memory: &mut *memory.lock().await }
        .survey(listing, &rivals)
        .await
}
