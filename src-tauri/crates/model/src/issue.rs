//! A ticket in a tracker that has a server, and whether it may be taken.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    Timestamp,
    ids::{CommentId, Revision, TicketKey},
    trust::Person,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Issue {
    pub key: TicketKey,
    pub title: String,
    /// Markdown.
    pub description: String,
    pub url: String,
    pub author: Person,
    pub column: Column,
    pub is_closed: bool,
    /// Lowest first.
    pub priority: i64,
    /// Every name that its project goes by.
    pub projects: Vec<String>,
    pub labels: Vec<String>,
    pub components: Vec<String>,
    pub blockers: Blockers,
    /// Changes when anything about it does, its comments too.
    pub stamp: String,
}

/// A ticket that another is linked to as blocked by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Blocker {
    pub name: String,
    pub is_open: bool,
}

/// What a tracker's list tells of the tickets that a ticket is linked to as blocked by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Blockers {
    Listed(Vec<Blocker>),
    /// Some are open, and it takes a request to learn which.
    Counted,
    /// It takes a request to learn whether there are any.
    Unknown,
}

/// Stored in the outbox.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "title_case")]
pub enum Column {
    ToDo,
    InProgress,
    InReview,
    /// Only ever moved to. A ticket that is there is closed.
    Done,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Comment {
    pub id: CommentId,
    pub author: Person,
    /// Markdown.
    pub body: String,
    pub at: Timestamp,
    pub marker: Option<Marker>,
}

/// Hidden in a comment of ours: the token is often the user's own, so the author tells nothing.
/// It has the form of a UUID, which is all that Linear lets us choose.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Marker(String);

impl Marker {
    /// "njar" in ASCII.
    const PREFIX: &str = "6e6a6172-";

    /// The same `name` gives the same marker.
    pub fn of(name: &str) -> Self {
        let digest = Revision::of(name);
        let part = |range| &digest.as_str()[range];
        Self(format!(
            "{}{}-4{}-8{}-{}",
            Self::PREFIX,
            part(0..4),
            part(4..7),
            part(7..10),
            part(10..22)
        ))
    }

    pub fn parse(text: &str) -> Option<Self> {
        text.starts_with(Self::PREFIX).then(|| Self(text.to_owned()))
    }

    /// A reply that quotes one of ours has `>` in front of the marker.
    pub fn in_markdown(body: &str) -> Option<Self> {
        body.lines().find_map(|line| {
            Self::parse(line.trim_end().strip_prefix("<!-- nightjar:")?.strip_suffix(" -->")?)
        })
    }

    pub fn below(&self, markdown: &str) -> String {
        format!("{markdown}\n\n<!-- nightjar:{self} -->")
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// In the description of a follow-up, which is an agent's text under a trusted name.
pub const FOLLOW_UP_LINE: &str = "Filed by Nightjar as the rest of";

impl Comment {
    pub fn is_ours(&self) -> bool {
        self.marker.is_some()
    }
}

impl Issue {
    pub fn revision(&self) -> Revision {
        Revision::of(&self.description)
    }
}
