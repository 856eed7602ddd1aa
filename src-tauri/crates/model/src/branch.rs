//! Branches and commits, and the branch names that tickets get.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use unicode_normalization::UnicodeNormalization;

use crate::{
    conventions::{type_of, without_type},
    ids::{Revision, TicketKey},
};

/// Refs are files, and a file name holds 255 bytes.
const MAX_STEM_BYTES: usize = 120;
const MAX_TITLE_BYTES: usize = 40;
const MAX_PATTERN_BYTES: usize = 60;
const PLACEHOLDERS: [&str; 3] = ["{key}", "{title}", "{type}"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct BranchName(String);

impl BranchName {
    /// For the worktree of a run that may only read. It is never pushed.
    pub fn for_reading(claim: &ClaimName) -> Self {
        Self::existing(format!("local/read-{}", Revision::of(&claim.0).short()))
    }

    pub fn is_for_reading(&self) -> bool {
        self.as_str().starts_with("local/read-")
    }

    /// A name that git itself reported.
    pub fn existing(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it has the key of this ticket in it, whatever pattern it was made from.
    pub(crate) fn names(&self, key: &TicketKey) -> bool {
        let words = |text: &str| format!("-{}-", text.replace(['/', '_'], "-"));
        words(&self.0).contains(&words(&stem_of(key)))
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

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct CommitId(String);

impl CommitId {
    pub fn new(hash: impl Into<String>) -> Self {
        Self(hash.into())
    }

    /// Whether it is a hash, or enough of the start of one. What a request names has to be, before git gets it.
    pub fn is_well_formed(&self) -> bool {
        (7..=64).contains(&self.0.len()) && self.0.bytes().all(|it| it.is_ascii_hexdigit())
    }

    pub fn is_start_of(&self, whole: &Self) -> bool {
        self.is_well_formed() && whole.0.starts_with(&self.0.to_ascii_lowercase())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The `branch` setting: a name with `{key}` in it, and perhaps `{title}` and `{type}`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(try_from = "String")]
pub struct BranchPattern(String);

impl Default for BranchPattern {
    fn default() -> Self {
        Self("feature/{key}".into())
    }
}

impl TryFrom<String> for BranchPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let pattern = text.trim();
        let example =
            PLACEHOLDERS.iter().fold(pattern.to_owned(), |text, it| text.replace(it, "a"));
        let is_valid = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
                && !(part.ends_with('.') || part.ends_with(".lock") || part.contains(".."))
        };
        if !pattern.contains("{key}") {
            Err(
                "it needs {key}, so that each ticket has a branch of its own, as in \"feature/{key}-{title}\"",
            )
        } else if !example.split('/').all(is_valid) || pattern.len() > MAX_PATTERN_BYTES {
            Err(
                "write a short branch name with letters, digits, - _ . / and {key}, {title} or {type}",
            )
        } else if ["local/", "refs/"].iter().any(|it| pattern.to_lowercase().starts_with(it)) {
            Err("names that start with local/ or refs/ are kept for other uses. Choose another")
        } else {
            Ok(Self(pattern.to_owned()))
        }
    }
}

impl BranchPattern {
    /// What the wizard proposes, given the branches that the remote has.
    pub fn like<'a>(branches: impl Iterator<Item = &'a BranchName>) -> Self {
        let folders: Vec<_> = branches.filter_map(|it| Some(it.0.split_once('/')?.0)).collect();
        let typed =
            folders.iter().filter(|it| ["feat", "fix", "chore", "docs", "refactor"].contains(it));
        let folder = if 2 * typed.count() > folders.len() { "{type}" } else { "feature" };
        Self(format!("{folder}/{{key}}-{{title}}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn family(&self, key: &TicketKey, title: &str) -> BranchFamily {
        let mut words = slug::slugify(without_type(title));
        if words.len() > MAX_TITLE_BYTES {
            words.truncate(words[..=MAX_TITLE_BYTES].rfind('-').unwrap_or(MAX_TITLE_BYTES));
        }
        let key = stem_of(key);
        // A backlog's key is often its title already.
        let words = if words.starts_with(&key.to_lowercase()) && !key.starts_with(char::is_numeric)
        {
            ""
        } else {
            &words
        };
        let pattern = match words {
            "" => ["-{title}", "_{title}", "/{title}", "{title}-", "{title}/", "{title}"]
                .iter()
                .fold(self.0.clone(), |pattern, part| pattern.replace(part, "")),
            _ => self.0.replace("{title}", words),
        };
        BranchFamily { first: pattern.replace("{type}", type_of(title)).replace("{key}", &key) }
    }
}

/// A ticket's key, made safe for git.
fn stem_of(key: &TicketKey) -> String {
    let composed: String = key.as_str().nfc().collect();
    let words = composed.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
    let words = words.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty());
    let mut stem = words.collect::<Vec<_>>().join("-").replace("..", "-").replace(".lock", "-lock");
    stem.truncate(stem.floor_char_boundary(MAX_STEM_BYTES));
    let stem = stem.trim_end_matches(['.', '-']);
    if stem.is_empty() { "task" } else { stem }.to_owned()
}

/// The names that a ticket's work may go to: `feature/<key>`, `feature/<key>-2`, and so on.
#[derive(Debug)]
pub struct BranchFamily {
    first: String,
}

impl BranchFamily {
    /// The first name that none of `taken` stands in the way of.
    pub fn first_free(&self, taken: &[BranchName]) -> BranchName {
        // A branch called "feature" rules out every name below it.
        let is_its_folder = |name: &BranchName| {
            self.first.to_lowercase().starts_with(&(name.0.to_lowercase() + "/"))
        };
        let first = if taken.iter().any(is_its_folder) {
            self.first.replace('/', "-")
        } else {
            self.first.clone()
        };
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
        let names = [self.first.clone(), self.first.replace('/', "-")];
        (names.iter().filter_map(|name| branch.0.strip_prefix(name)))
            .any(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(is_number))
    }
}

/// The name of a ticket's ref, below the folder of claims. It is the same on every machine.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ClaimName(pub String);

impl ClaimName {
    /// `project` tells apart the trackers whose keys are mere numbers.
    pub fn of(tracker: &str, project: &str, key: &TicketKey) -> Self {
        let digest = Revision::of(&format!("{}\n{key}", project.to_lowercase()));
        Self(format!("{tracker}/{}-{}", stem_of(key), digest.short()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_free(key: &str, taken: &[&str]) -> String {
        let family = BranchPattern::default().family(&TicketKey::new(key), "");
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
    fn a_pattern_gets_the_key_the_title_and_the_type() {
        let name = |key: &str, title: &str| {
            let pattern = BranchPattern::try_from(" {type}/{key}-{title} ".to_owned()).unwrap();
            pattern.family(&TicketKey::new(key), title).first
        };
        assert_eq!(name("7", "Fix the café’s $(login)"), "fix/7-fix-the-cafe-s-login");
        assert_eq!(name("7", "docs: {key} ../x"), "docs/7-key-x");
        assert_eq!(
            name("APP-7", &"Long words ".repeat(9)),
            "feat/APP-7-long-words-long-words-long-words-long"
        );
        assert_eq!(name("greet-by-name", "Greet by name"), "feat/greet-by-name");
        assert_eq!(name("7", "!!!"), "feat/7");
    }

    #[test]
    fn a_pattern_that_git_would_refuse_is_refused() {
        for pattern in [
            "",
            "{title}",
            "a b/{key}",
            "/{key}",
            "-{key}",
            "{key}.lock",
            "{key}/{who}",
            "local/{key}",
        ] {
            assert!(BranchPattern::try_from(pattern.to_owned()).is_err(), "{pattern}");
        }
    }

    #[test]
    fn another_tickets_branch_is_not_in_the_family() {
        let family = BranchPattern::default().family(&TicketKey::new("login"), "");
        assert!(!family.contains(&BranchName::existing("feature/login-page")));
    }
}
