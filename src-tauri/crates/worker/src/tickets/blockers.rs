//! What a tracker's ticket waits for: by the tracker's own links, and by lines in its text.

use nightjar_model::{
    dependency,
    ids::TicketKey,
    issue::{Blocker, Blockers, Issue},
    queue::WaitReason,
    stack::OpenBlockers,
};
use nightjar_services::trackers::Reference;

use super::checker::{Depth, TicketChecker};
use crate::error::RepoError;

/// Of the tickets that a description names as its dependencies, those that hold it up.
#[derive(Clone, Default)]
pub(super) struct Unmet {
    open: Vec<String>,
    missing: Vec<String>,
    /// Whether it names others, which are closed.
    has_closed: bool,
}

impl Unmet {
    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty() && self.missing.is_empty()
    }
}

impl TicketChecker<'_> {
    pub(super) async fn blocked(
        &mut self,
        issue: &Issue,
        depth: Depth,
    ) -> Result<Option<WaitReason>, RepoError> {
        let linked = self.linked_blockers(issue, depth).await?;
        let Unmet { mut open, missing, has_closed } = self.written_dependencies(issue).await?;
        let has_closed = has_closed || linked.iter().any(|it| !it.is_open);
        let mut blockers =
            Vec::from_iter(linked.into_iter().filter(|it| it.is_open).map(|it| it.name));
        open.retain(|name| !blockers.contains(name));
        blockers.extend(open);
        Ok(match (missing.is_empty(), blockers.is_empty()) {
            (false, _) => Some(WaitReason::BlockerUnknown(missing.join(", "))),
            (true, false) => {
                let tickets: Option<_> =
                    blockers.iter().map(|name| self.neighbour(name, issue)).collect();
                Some(WaitReason::Blocked {
                    names: blockers.join(", "),
                    blockers: OpenBlockers { tickets: tickets.unwrap_or_default(), has_closed },
                })
            }
            (true, true) => None,
        })
    }

    /// The key of the ticket `name`, if that is in the same project as `issue`.
    fn neighbour(&self, name: &str, issue: &Issue) -> Option<TicketKey> {
        let Reference { project, key, is_merge_request } =
            self.repo.source.as_ref()?.reference(name, issue)?;
        (project.is_none() && !is_merge_request).then_some(key)
    }

    /// Whether its links have not been asked for, because it is far down the queue.
    pub(super) fn may_have_blockers(&mut self, issue: &Issue) -> bool {
        issue.blockers == Blockers::Unknown && self.cache.details(issue).blockers.is_none()
    }

    async fn linked_blockers(
        &mut self,
        issue: &Issue,
        depth: Depth,
    ) -> Result<Vec<Blocker>, RepoError> {
        match (&issue.blockers, self.cache.details(issue).blockers.clone()) {
            (Blockers::Listed(listed), _) => Ok(listed.clone()),
            (_, Some(known)) => Ok(known),
            (Blockers::Unknown, None) if depth == Depth::Glance => Ok(Vec::new()),
            (_, None) => {
                let blockers = self.tracker.blockers(issue).await?;
                Ok(self.cache.details(issue).blockers.insert(blockers).clone())
            }
        }
    }

    async fn written_dependencies(&mut self, issue: &Issue) -> Result<Unmet, RepoError> {
        if let Some(known) = &self.cache.details(issue).dependencies {
            return Ok(known.clone());
        }
        let mut unmet = Unmet::default();
        let mut seen = Vec::new();
        for name in dependency::written_in(&issue.description) {
            let ticket = self.repo.source.as_ref().and_then(|it| it.reference(&name, issue));
            let Some(ticket) = ticket.filter(|it| !seen.contains(it)) else { continue };
            let Reference { project, key, is_merge_request } = &ticket;
            let neighbour = Some(key).filter(|_| project.is_none() && !is_merge_request);
            let is_open = match neighbour {
                Some(key) if *key == issue.key => continue,
                Some(key) if self.cache.is_listed(key) => Some(true),
                _ => self.tracker.is_open(&ticket).await?,
            };
            match is_open {
                Some(true) => unmet.open.push(ticket.to_string()),
                Some(false) => unmet.has_closed = true,
                None => unmet.missing.push(ticket.to_string()),
            }
            seen.push(ticket);
        }
        Ok(self.cache.details(issue).dependencies.insert(unmet).clone())
    }
}
