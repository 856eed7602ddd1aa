//! Branches and commits, and the branch names that tickets get.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use unicode_normalization::UnicodeNormalization;

use crate::ids::{Revision, TicketKey};

/// Refs are files, and a file name holds 255 bytes.
const MAX_STEM_BYTES: usize = 120;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct BranchName(String);

impl BranchName {
    /// A name that git itself reported.
    pub fn existing(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether git could not hold both, on a file system that ignores letter case too.
    fn collides_with(&self, other: &Self) -> bool {
        let ours = self.0.to_lowercase() + "/";
        let theirs = other.0.to_lowercase() + "/";
        ours.starts_with(&theirs) || theirs.starts_with(&ours)
    }
}

impl fmt::Display for BranchName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CommitId(String);

impl CommitId {
    pub fn new(hash: impl Into<String>) -> Self {
        Self(hash.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The names that a ticket's work may go to: `feature/<key>`, `feature/<key>-2`, and so on.
#[derive(Debug)]
pub struct BranchFamily {
    stem: String,
}

impl BranchFamily {
    pub fn of(key: &TicketKey) -> Self {
        let composed: String = key.as_str().nfc().collect();
        let words = composed.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
        let words = words.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty());
        let mut stem =
            words.collect::<Vec<_>>().join("-").replace("..", "-").replace(".lock", "-lock");
        stem.truncate(stem.floor_char_boundary(MAX_STEM_BYTES));
        let stem = stem.trim_end_matches(['.', '-']);
        Self { stem: if stem.is_empty() { "task" } else { stem }.to_owned() }
    }

    pub(crate) fn stem(&self) -> &str {
        &self.stem
    }

    /// The first name that none of `taken` stands in the way of.
    pub fn first_free(&self, taken: &[BranchName]) -> BranchName {
        // A branch called "feature" rules out every name below it.
        let folder_is_taken = taken.iter().any(|name| name.0.eq_ignore_ascii_case("feature"));
        let first = format!("feature{}{}", if folder_is_taken { '-' } else { '/' }, self.stem);
        let mut name = BranchName(first.clone());
        for number in 2.. {
            if !taken.iter().any(|other| name.collides_with(other)) {
                break;
            }
            name = BranchName(format!("{first}-{number}"));
        }
        name
    }

    pub fn contains(&self, branch: &BranchName) -> bool {
        let is_number = |digits: &str| digits.parse::<u32>().is_ok();
        (branch.0.strip_prefix("feature"))
            .and_then(|rest| rest.strip_prefix(['/', '-']))
            .and_then(|rest| rest.strip_prefix(&self.stem))
            .is_some_and(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(is_number))
    }
}

/// The name of a ticket's ref, below the folder of claims. It is the same on every machine.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ClaimName(pub String);

impl ClaimName {
    /// `project` tells apart the trackers whose keys are mere numbers.
    pub fn of(tracker: &str, project: &str, key: &TicketKey) -> Self {
        let digest = Revision::of(&format!("{}\n{key}", project.to_lowercase()));
        Self(format!("{tracker}/{}-{}", BranchFamily::of(key).stem(), digest.short()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_free(key: &str, taken: &[&str]) -> String {
        let family = BranchFamily::of(&TicketKey::new(key));
        let name =
            family.first_free(&taken.iter().copied().map(BranchName::existing).collect::<Vec<_>>());
        assert!(family.contains(&name), "{name}");
        name.0
    }

    #[test]
    fn keys_are_made_safe_for_git() {
        for (key, name) in [
            ("PROJ-12", "feature/PROJ-12"),
            ("bump-1.2_x", "feature/bump-1.2_x"),
            ("-rf $(touch x) 'a' \"b\"", "feature/rf-touch-x-a-b"),
            ("a..b...c.lock", "feature/a-b-.c-lock"),
            ("../.hidden@{1}~^:?*[\\", "feature/hidden-1"),
            ("cafe\u{301} 夜鷹", "feature/café-夜鷹"),
            ("🌙", "feature/task"),
        ] {
            assert_eq!(first_free(key, &[]), name);
        }
        assert_eq!(first_free(&"夜".repeat(200), &[]), format!("feature/{}", "夜".repeat(40)));
    }

    #[test]
    fn a_name_that_is_taken_or_cannot_be_created_is_passed_over() {
        assert_eq!(first_free("a", &["feature/ab", "main"]), "feature/a");
        assert_eq!(first_free("a", &["feature/A", "feature/a-2/x"]), "feature/a-3");
        assert_eq!(first_free("a", &["feature"]), "feature-a");
    }

    #[test]
    fn another_tickets_branch_is_not_in_the_family() {
        let family = BranchFamily::of(&TicketKey::new("login"));
        assert!(!family.contains(&BranchName::existing("feature/login-page")));
    }
}
