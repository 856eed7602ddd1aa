//! The latest commit of a result's branch, and which of its commits a person has seen.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{branch::CommitId, ids::Revision, text::counted};

/// How much a result changes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ChangeSize {
    pub files: usize,
    pub added: u64,
    pub removed: u64,
}

/// A result's branch at one moment. The commit alone does not tell what a merge would bring: the same
/// one has more in its diff once it targets another branch, or once its base has lost a commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub commit: CommitId,
    /// `None` until it has been measured.
    #[serde(default)]
    pub diff: Option<Measured>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measured {
    /// The commit that the diff is against.
    pub base: CommitId,
    pub size: ChangeSize,
    /// Of the lines that it changes.
    pub digest: Revision,
}

/// It is stored with the run that began the branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResultHead {
    /// The branch as it was when Nightjar last looked.
    pub latest: Version,
    /// As a run last delivered it. The evidence is about this one.
    pub delivered: Version,
    /// Whether a round has started from someone else's commit.
    #[serde(default)]
    had_others_commits: bool,
    /// Commits that differ only by Nightjar's own clean merges of the base.
    #[serde(default)]
    same_work: Vec<CommitId>,
    /// As a person last opened its diff, and the commit that they opened before that.
    #[serde(default)]
    seen: Option<Version>,
    #[serde(default)]
    seen_before: Option<CommitId>,
    /// What `delivered` was when `nightjar report` last listed the result.
    #[serde(default)]
    listed: Option<Version>,
}

impl Version {
    fn has_diff_of(&self, other: &Self) -> bool {
        self.diff.iter().zip(&other.diff).all(|(one, other)| one.digest == other.digest)
    }
}

impl ResultHead {
    pub fn at(version: Version) -> Self {
        Self {
            delivered: version.clone(),
            latest: version,
            had_others_commits: false,
            same_work: Vec::new(),
            seen: None,
            seen_before: None,
            listed: None,
        }
    }

    pub fn is_same_work(&self, one: &CommitId, other: &CommitId) -> bool {
        one == other || (self.same_work.contains(one) && self.same_work.contains(other))
    }

    /// Whether a person who knows `version` knows all that a merge would bring now.
    pub fn is_still(&self, version: &Version) -> bool {
        self.is_same_work(&version.commit, &self.latest.commit) && version.has_diff_of(&self.latest)
    }

    /// The same for a person who names a commit, or the start of one.
    pub fn is_still_at(&self, named: &CommitId) -> bool {
        let mut known = self.seen.iter().chain(&self.listed).chain([&self.delivered, &self.latest]);
        match known.find(|version| named.is_start_of(&version.commit)) {
            Some(version) => self.is_still(version),
            // The base was merged in after the window had shown it.
            None => self.is_same_work(named, &self.latest.commit) && self.is_still(&self.delivered),
        }
    }

    /// Notes that `merged` is `earlier` with the base merged in, and with nothing else.
    pub fn note_base_merged(&mut self, earlier: &CommitId, merged: &CommitId) {
        if !self.same_work.contains(earlier) {
            self.same_work = vec![earlier.clone()];
        }
        self.same_work.push(merged.clone());
    }

    /// Notes what a run which started from `start` has delivered.
    pub fn note_delivered(&mut self, start: &CommitId, version: &Version) {
        let last = &self.delivered.commit;
        self.had_others_commits |= !self.is_same_work(start, last) && *last != version.commit;
        (self.delivered, self.latest) = (version.clone(), version.clone());
    }

    pub fn has_others_commits(&self) -> bool {
        self.had_others_commits || !self.is_same_work(&self.latest.commit, &self.delivered.commit)
    }

    pub fn note_listed(&mut self, delivered: &Version) {
        self.listed = Some(delivered.clone());
    }

    /// Notes that a person has opened the diff of `commit`. One that is not the latest does not count.
    pub fn note_seen(&mut self, commit: &CommitId) {
        if *commit == self.latest.commit {
            let last = self.seen.replace(self.latest.clone()).map(|it| it.commit);
            let last = last.filter(|last| !self.is_same_work(last, commit));
            self.seen_before = last.or(self.seen_before.take());
        }
    }

    /// The commit from which "since I last looked" starts.
    pub fn last_looked(&self) -> Option<&CommitId> {
        let mut earlier = self.seen.iter().map(|it| &it.commit).chain(&self.seen_before);
        earlier.find(|it| !self.is_same_work(it, &self.latest.commit))
    }

    pub fn has_changed_since_seen(&self) -> bool {
        self.seen.as_ref().is_some_and(|seen| !self.is_still(seen))
    }

    /// What a person means who has the report before them: the diff that they have opened, or else
    /// what its evidence is about.
    pub fn known(&self) -> &Version {
        self.seen.as_ref().unwrap_or(&self.delivered)
    }

    /// The same in a terminal, where the report that they have read may be an old one.
    pub fn known_in_terminal(&self) -> &Version {
        self.seen.as_ref().or(self.listed.as_ref()).unwrap_or(&self.delivered)
    }
}

impl fmt::Display for ChangeSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, +{} −{}", counted(self.files, "file"), self.added, self.removed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its commit is seven times `letter`.
    fn version(letter: &str, diff: &str) -> Version {
        let (commit, digest) = (CommitId::new(letter.repeat(7)), Revision::of(diff));
        Version {
            diff: Some(Measured { base: commit.clone(), size: ChangeSize::default(), digest }),
            commit,
        }
    }

    fn versions() -> [Version; 3] {
        ["a", "b", "c"].map(|letter| version(letter, letter))
    }

    #[test]
    fn a_push_that_is_neither_seen_nor_checked_is_not_known() {
        let [a, b, _] = versions();
        let mut head = ResultHead { latest: b.clone(), ..ResultHead::at(a.clone()) };
        assert!(!head.is_still(head.known()) && !head.is_still_at(&a.commit));
        head.note_seen(&b.commit);
        assert_eq!(head.known(), &b);
    }

    #[test]
    fn the_same_commit_with_more_in_its_diff_needs_another_look() {
        let [a, ..] = versions();
        let mut head = ResultHead { latest: version("a", "more"), ..ResultHead::at(a.clone()) };
        assert!(!head.is_still_at(&a.commit));
        head.note_seen(&a.commit);
        assert!(head.is_still_at(&a.commit));
    }

    #[test]
    fn a_round_hides_neither_an_earlier_push_nor_that_the_printed_report_is_old() {
        let [a, b, c] = versions();
        let mut head = ResultHead::at(a.clone());
        head.note_listed(&a);
        head.note_delivered(&b.commit, &c);
        assert!(head.has_others_commits());
        assert_eq!((head.known(), head.known_in_terminal()), (&c, &a));
    }

    #[test]
    fn the_last_look_outlasts_opening_the_same_commit_again() {
        let [a, b, c] = versions();
        let mut head = ResultHead::at(a.clone());
        head.note_seen(&a.commit);
        assert_eq!(head.last_looked(), None);
        head.latest = b.clone();
        head.note_seen(&c.commit);
        assert!(head.has_changed_since_seen());
        for _ in 0..3 {
            assert_eq!(head.last_looked(), Some(&a.commit));
            head.note_seen(&b.commit);
        }
        assert!(!head.has_changed_since_seen());
    }

    #[test]
    fn a_merge_of_the_base_is_the_same_work_but_bridges_no_other_change() {
        let [a, b, c, d] = ["a", "b", "c", "d"].map(CommitId::new);
        let mut head = ResultHead::at(version("a", ""));
        head.note_base_merged(&a, &b);
        assert!(head.is_same_work(&a, &b));
        head.note_base_merged(&c, &d);
        assert!(head.is_same_work(&c, &d) && !head.is_same_work(&b, &d));
    }
}
