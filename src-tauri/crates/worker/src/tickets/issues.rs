//! Which of a tracker's tickets are a repository's, and ready.

use std::collections::HashSet;

use futures_util::future::join_all;
use nightjar_model::{
    config::Repo,
    issue::{Column, Issue},
    queue::{Queue, WaitReason, Waiting},
    retry::LastRun,
    routing,
    ticket::{Ticket, TicketKey},
    visible,
};
use nightjar_services::trackers::{self, Attachment, Tracker};

use super::{
    Brief, Offer,
    judge::{Depth, Judge},
    memory::{Listing, Memory},
    pulls,
};
use crate::{
    error::WorkError,
    git::{ClaimRef, Claims},
    project::Project,
};

/// How far into the queue each ticket is judged thoroughly. Any ticket is, before it is claimed.
const HEAD: usize = 25;

/// A repository on the same board, which may be the one in hand.
pub(super) struct Rival<'a> {
    pub repo: &'a Repo,
    /// What its query matches, where that is known.
    pub keys: Option<HashSet<&'a TicketKey>>,
    pub claims: Option<&'a Claims>,
}

pub(super) type Rivals<'a> = Vec<Rival<'a>>;

/// Each repository that has the same board, itself among them.
pub(super) fn on_same_board(project: &Project) -> impl Iterator<Item = &Repo> {
    project
        .config
        .repos
        .iter()
        .filter(|repo| trackers::board(&project.config, repo) == project.board)
}

/// Those whose list is not known are rivals if they ask the same.
pub(super) fn rivals_unasked(project: &Project) -> Rivals<'_> {
    let query = |repo| Some(project.config.tracker(repo)).map(|it| (it.query, it.project));
    on_same_board(project)
        .filter(|repo| query(repo) == query(&project.repo))
        .map(|repo| Rival { repo, keys: None, claims: None })
        .collect()
}

/// `Ok(false)` if it is another repository's, or is for another to report.
fn is_routed_here(
    project: &Project,
    issue: &Issue,
    rivals: &Rivals<'_>,
) -> Result<bool, WaitReason> {
    let seeing =
        rivals.iter().filter(|it| it.keys.as_ref().is_none_or(|keys| keys.contains(&issue.key)));
    let seeing: Vec<_> = seeing.map(|it| it.repo).collect();
    match routing::destination(issue, &seeing) {
        Err(why) if seeing.first().is_some_and(|first| first.name == project.repo.name) => Err(why),
        found => Ok(found.is_ok_and(|repo| repo.name == project.repo.name)),
    }
}

impl Judge<'_> {
    /// The remote is read only if the tickets have changed, or if one looks ready.
    pub(super) async fn survey(
        &mut self,
        listing: &Listing,
        rivals: &Rivals<'_>,
    ) -> Result<Queue, WorkError> {
        let (project, name) = (self.project, &self.project.repo.name);
        let is_caught_up = self.memory.caught_up.remove(name);
        // The pulse of a forge's own issues covers its pull requests.
        if !is_caught_up
            || !project.source.as_ref().is_some_and(|source| source.is_part_of(&project.repo))
        {
            let ends = pulls::note_ends(
                project,
                listing.issues.iter().any(|it| it.column != Column::ToDo),
            )
            .await?;
            self.memory.pull_ends.insert(name.clone(), ends);
        }
        let queue = match is_caught_up {
            true => {
                Some(self.sort_out(listing, rivals).await?).filter(|queue| queue.ready.is_empty())
            }
            false => None,
        };
        let queue = match queue {
            Some(queue) => queue,
            None => {
                project.fetch().await?;
                self.sort_out(listing, rivals).await?
            }
        };
        self.memory.caught_up.insert(name.clone());
        Ok(queue)
    }

    async fn sort_out(
        &mut self,
        listing: &Listing,
        rivals: &Rivals<'_>,
    ) -> Result<Queue, WorkError> {
        let (project, repo, mut queue) = (self.project, &self.project.repo.name, Queue::default());
        let listed: HashSet<_> = listing.issues.iter().map(|issue| &issue.key).collect();
        let claims = project.clone.claims(|key| listed.contains(key)).await?;
        let strays = self.strays(listing, &claims).await?;
        for (place, issue) in strays.iter().chain(&*listing.issues).enumerate() {
            let name = project.claim_name(&issue.key);
            let staked = rivals
                .iter()
                .filter_map(|it| it.claims)
                .chain([&claims])
                .filter_map(|claims| claims.get(&name));
            let mut last = project.last_run(&issue.key, latest(staked))?;
            match last.as_mut().filter(|last| last.attempt.pull_end.is_none()) {
                Some(last) if issue.column == Column::ToDo => {
                    pulls::follow_foreign_pull(project, last).await
                }
                Some(last) => {
                    last.attempt.pull_end = last
                        .attempt
                        .pull
                        .and_then(|number| self.memory.pull_ends.get(repo)?.get(&number).copied())
                }
                None => {}
            }
            let depth = if queue.ready.len() < HEAD { Depth::Thorough } else { Depth::Glance };
            let obstacle = match if place < strays.len() {
                Ok(true)
            } else {
                is_routed_here(project, issue, rivals)
            } {
                Ok(true) => self.obstacle(issue, last.as_ref(), depth).await?,
                Ok(false) => continue,
                Err(why) => Some(why),
            };
            match obstacle {
                Some(why) => {
                    let title = Some(issue.title.clone());
                    queue.waiting.push(Waiting::new(repo, &issue.key, title, last.as_ref(), why))
                }
                None => queue.ready.push(Ticket {
                    reason: self
                        .may_have_blockers(issue)
                        .then(|| "not checked for blockers yet".into()),
                    ..ticket(project, issue, last.as_ref(), false)
                }),
            }
        }
        Ok(queue)
    }

    /// Tickets with an abandoned claim, which a query by status no longer finds.
    async fn strays(
        &mut self,
        listing: &Listing,
        claims: &Claims,
    ) -> Result<Vec<Issue>, WorkError> {
        let (project, mut strays) = (self.project, Vec::new());
        for (name, staked) in claims.iter().filter(|_| moves_by_status(project)) {
            let Some(claim) = staked
                .claim
                .as_ref()
                .filter(|it| it.until.is_some() && project.claim_name(&it.key) == *name)
            else {
                continue;
            };
            let is_known = self.memory.settled.contains(&staked.tip)
                || listing.issues.iter().any(|it| it.key == claim.key);
            if !is_known
                && project
                    .last_run(&claim.key, Some(staked))?
                    .is_some_and(|last| last.is_abandoned())
            {
                match self
                    .tracker
                    .issue(&claim.key)
                    .await?
                    .filter(|it| !it.is_closed && it.column == Column::InProgress)
                {
                    Some(issue) => strays.push(issue),
                    None => drop(self.memory.settled.insert(staked.tip.clone())),
                }
            }
        }
        Ok(strays)
    }

    async fn attachments(
        &mut self,
        issue: &Issue,
        texts: &[&str],
    ) -> Result<Vec<Attachment>, WorkError> {
        let texts: Vec<_> = texts.iter().map(|text| self.project.as_seen(text)).collect();
        let links: Vec<_> = texts.iter().flat_map(|text| visible::links(text)).collect();
        let mut trusted: Vec<Attachment> = Vec::new();
        for file in self.tracker.attachments(issue, &links).await? {
            let is_trusted = match &file.added_by {
                Some(person) => self.is_trusted(person).await?,
                None => true,
            };
            trusted.extend(
                Some(file).filter(|file| is_trusted && trusted.iter().all(|it| it.url != file.url)),
            );
        }
        Ok(trusted)
    }
}

/// Judges the ticket afresh, with nothing taken from memory.
pub(super) async fn offer(
    project: &Project,
    tracker: &dyn Tracker,
    wanted: &Ticket,
    claim: Option<ClaimRef>,
) -> Result<Offer, WorkError> {
    let (key, is_named) = (&wanted.key, wanted.is_named);

    let issue =
        tracker.issue(key).await?.filter(|issue| !issue.is_closed).ok_or(WaitReason::Closed)?;
    let elsewhere = claims_elsewhere(project, key).await;
    let mut last = project.last_run(key, latest(elsewhere.iter().chain(&claim)))?;
    if let Some(last) = &mut last {
        pulls::follow_foreign_pull(project, last).await;
    }
    let is_stray = moves_by_status(project)
        && issue.column == Column::InProgress
        && last.as_ref().is_some_and(LastRun::is_abandoned);
    let is_wanted = is_named
        || is_stray
        || (is_routed_here(project, &issue, &rivals_unasked(project))?
            && tracker.matches_query(key).await?);
    if !is_wanted {
        return Err(WaitReason::Withdrawn.into());
    }
    let mut judge = Judge { project, tracker, memory: &mut Memory::default() };
    if let Some(why) = judge
        .obstacle(&issue, last.as_ref(), if is_named { Depth::Named } else { Depth::Thorough })
        .await?
    {
        // Otherwise the next survey would call it ready again.
        project
            .context
            .boards
            .of(project)
            .lock()
            .await
            .dossiers
            .extend(judge.memory.dossiers.drain());
        return Err(why.into());
    }
    let comments = judge.comments(&issue, last.as_ref()).await?;
    let texts: Vec<_> = [&issue.description]
        .into_iter()
        .chain(comments.iter().map(|it| &it.body))
        .map(String::as_str)
        .collect();
    let attachments = judge.attachments(&issue, &texts).await?;
    Ok(Offer {
        ticket: ticket(project, &issue, last.as_ref(), is_named),
        brief: Brief::Issue(issue.into(), comments),
        attachments,
        last,
        claim_tip: claim.map(|it| it.tip),
    })
}

/// A ticket may have been routed to another repository before. One that cannot be read stops nothing.
async fn claims_elsewhere(project: &Project, key: &TicketKey) -> Vec<ClaimRef> {
    let looks =
        on_same_board(project).filter(|repo| repo.name != project.repo.name).map(async |repo| {
            let other = Project::open(&project.context, &project.config, &repo.name).await.ok()?;
            other.fetch().await.ok();
            other.clone.claim(&project.claim_name(key)).await.ok()?
        });
    join_all(looks).await.into_iter().flatten().collect()
}

/// Of two that are as far, the later in `claims`.
fn latest<'a>(claims: impl Iterator<Item = &'a ClaimRef>) -> Option<&'a ClaimRef> {
    claims.max_by_key(|it| it.claim.as_ref().map(|claim| claim.attempt.number))
}

pub(crate) fn moves_by_status(project: &Project) -> bool {
    project.source.as_ref().is_some_and(|source| source.kind.forge.is_none())
}

fn ticket(project: &Project, issue: &Issue, last: Option<&LastRun>, is_named: bool) -> Ticket {
    Ticket {
        key: issue.key.clone(),
        title: issue.title.clone(),
        repo: project.repo.name.clone(),
        priority: issue.priority,
        reason: None,
        resumes: last.is_some_and(LastRun::is_deferred),
        is_named,
    }
}
