//! Whether one of a tracker's tickets may be taken, asking the tracker as little as it can.

use nightjar_model::{
    ids::TicketKey,
    issue::{Comment, FOLLOW_UP_LINE, Issue},
    queue::WaitReason,
    retry::{self, LastRun},
    trust::{self, Access, ActKind, Person, Standing},
};
use nightjar_services::trackers::Tracker;

use super::cache::TrackerCache;
use crate::{error::RepoError, repo::OpenRepo};

pub(super) struct TicketChecker<'a> {
    pub repo: &'a OpenRepo,
    pub tracker: &'a dyn Tracker,
    pub cache: &'a mut TrackerCache,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    /// For the far end of a long queue: links to blockers, and edits to a trusted person's ticket, are not asked for.
    Glance,
    Thorough,
    /// Thorough, and the retry rule does not apply.
    Named,
}

impl TicketChecker<'_> {
    pub(super) async fn obstacle(
        &mut self,
        issue: &Issue,
        last: Option<&LastRun>,
        depth: Depth,
    ) -> Result<Option<WaitReason>, RepoError> {
        let gated = last.filter(|last| last.attempt.has_no_result());
        let comments = if gated.is_some() { self.comments(issue, last).await? } else { Vec::new() };
        if let Some(why) = retry::issue_obstacle(issue, last, &comments, depth == Depth::Named) {
            return Ok(Some(why));
        }
        if let Some(why) = self.distrust(issue, depth).await? {
            return Ok(Some(why));
        }
        self.blocked(issue, depth).await
    }

    /// Those of trusted people, and the one that `last` delivered.
    pub(super) async fn comments(
        &mut self,
        issue: &Issue,
        last: Option<&LastRun>,
    ) -> Result<Vec<Comment>, RepoError> {
        let delivered = last.and_then(|last| last.attempt.comment.clone());
        let all = match self.cache.details(issue).comments.clone() {
            Some((then, known)) if then == delivered => known,
            _ => self.tracker.comments(&issue.key).await?,
        };
        self.cache.details(issue).comments = Some((delivered.clone(), all.clone()));
        let mut trusted = Vec::new();
        for comment in all {
            if delivered.as_ref() == Some(&comment.id) || self.is_trusted(&comment.author).await? {
                trusted.push(comment);
            }
        }
        Ok(trusted)
    }

    pub(super) async fn is_trusted(&mut self, person: &Person) -> Result<bool, RepoError> {
        let is_listed =
            self.repo.source.iter().any(|source| person.is_among(&source.settings.trusted));
        if self.is_member(person) || is_listed {
            return Ok(true);
        }
        if let Some(known) = self.cache.is_trusted.get(person) {
            return Ok(*known);
        }
        if self.cache.me.is_none() {
            self.cache.me = Some(self.tracker.me().await?);
        }
        let is_me = self.cache.me.iter().flatten().any(|me| person.is_among(&me.handles));
        let is_trusted = is_me || self.tracker.access(person).await? == Access::Write;
        self.cache.is_trusted.insert(person.clone(), is_trusted);
        Ok(is_trusted)
    }

    fn is_member(&self, person: &Person) -> bool {
        !person.is_guest && self.repo.source.iter().all(|source| source.trusts_everyone())
    }

    async fn distrust(
        &mut self,
        issue: &Issue,
        depth: Depth,
    ) -> Result<Option<WaitReason>, RepoError> {
        let is_follow_up = issue.description.contains(FOLLOW_UP_LINE);
        let acts = match self.cache.details(issue).history.clone() {
            Some(known) => known,
            None if depth == Depth::Glance
                && !is_follow_up
                && self.is_trusted(&issue.author).await? =>
            {
                return Ok(None);
            }
            None => {
                self.cache.details(issue).history.insert(self.tracker.history(issue).await?).clone()
            }
        };
        let mut trusted = Vec::new();
        for person in acts.iter().map(|act| &act.by).chain([&issue.author]) {
            trusted.extend(self.is_trusted(person).await?.then_some(person));
        }
        // Not every tracker lists every edit, so the text is also held against what was vouched for.
        let text = issue.revision();
        let is_as_vouched = |at, first_seen| {
            Ok::<_, RepoError>(
                self.repo.context.store.vouched_text(
                    &self.repo.tracker_project,
                    &issue.key,
                    at,
                    first_seen,
                )? == text,
            )
        };
        // A trusted person's own edit vouches for the text anew.
        let edits =
            acts.iter().filter(|act| act.kind == ActKind::Edited && trusted.contains(&&act.by));
        let renewed = |at| edits.clone().map(|act| act.at).fold(at, Ord::max);
        Ok(match trust::standing(&issue.author, &acts, |person| trusted.contains(&person)) {
            Standing::Trusted
                if is_follow_up
                    && depth != Depth::Named
                    && acts.iter().all(|act| {
                        act.kind != ActKind::Labelled || !trusted.contains(&&act.by)
                    }) =>
            {
                Some(WaitReason::Unreviewed)
            }
            Standing::Trusted => None,
            Standing::Unvouched(author) => Some(match self.tracker.unrecorded_minutes() {
                // It has its label, and the history does not say from whom.
                Some(minutes) if acts.iter().all(|act| act.kind != ActKind::Labelled) => {
                    WaitReason::LabelledUnrecorded { author, minutes }
                }
                _ => WaitReason::Unvouched(author),
            }),
            Standing::Vouched(at) if is_as_vouched(renewed(at), Some(&text))? => None,
            Standing::Vouched(_) => Some(WaitReason::EditedByOutsider(issue.author.name.clone())),
            Standing::EditedSince(_, Some(at)) if is_as_vouched(renewed(at), None)? => None,
            Standing::EditedSince(editor, _) => Some(WaitReason::EditedByOutsider(editor)),
        })
    }
}

/// The comments of trusted people, or else why the ticket itself may not direct an agent.
pub(crate) async fn trusted_comments(
    repo: &OpenRepo,
    tracker: &dyn Tracker,
    issue: &Issue,
) -> Result<Vec<Comment>, RepoError> {
    let mut checker = TicketChecker { repo, tracker, cache: &mut TrackerCache::default() };
    match checker.distrust(issue, Depth::Named).await? {
        Some(why) => Err(why.into()),
        None => checker.comments(issue, None).await,
    }
}

/// Of the comments on the ticket `key` that `is_wanted`, those of trusted people. A backlog has none.
pub(crate) async fn trusted_among(
    repo: &OpenRepo,
    key: &TicketKey,
    is_wanted: impl Fn(&Comment) -> bool,
) -> Result<Vec<Comment>, RepoError> {
    let Some(tracker) = repo.tracker().await? else { return Ok(Vec::new()) };
    let mut checker =
        TicketChecker { repo, tracker: &*tracker, cache: &mut TrackerCache::default() };
    let mut trusted = Vec::new();
    for comment in tracker.comments(key).await? {
        if is_wanted(&comment) && checker.is_trusted(&comment.author).await? {
            trusted.push(comment);
        }
    }
    Ok(trusted)
}
