//! Stacks: a ticket starts from the open pull request of the ticket that blocks it, and its own pull
//! request targets that branch.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    branch::{BranchName, CommitId},
    ids::TicketKey,
    open_pulls::OpenPull,
};

/// The open tickets that block another.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OpenBlockers {
    /// Empty unless all of them are in the blocked ticket's own project.
    pub tickets: Vec<TicketKey>,
    /// Whether it has closed blockers too. It needs their work, which a branch may be older than.
    pub has_closed: bool,
}

/// A ticket's open pull request, which another builds on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct PullBelow {
    pub key: TicketKey,
    pub number: u32,
    pub url: String,
    pub branch: BranchName,
}

/// What a run's work builds on. It is stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct StackedOn {
    /// The pull request whose branch it targets.
    #[serde(flatten)]
    pub blocker: PullBelow,
    /// Those under that one, the nearest first.
    pub lower: Vec<PullBelow>,
    /// The blocker's latest commit that the work is known to have.
    #[ts(type = "string | null")]
    pub tip: Option<CommitId>,
    /// Whether Nightjar has made it a draft, because the blocker was closed unmerged.
    pub is_set_aside: bool,
}

/// What a pull request's place in a stack asks for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum StackNeed {
    #[default]
    None,
    /// Its base is to be merged in. The id stands for what has happened below it.
    Update(String),
    /// The pull request below it, at this address, was closed unmerged.
    SetAside(String),
}

impl StackedOn {
    /// `pulls` are from the top down. `None` if there are none.
    pub fn on(pulls: &[PullBelow]) -> Option<Self> {
        let (blocker, lower) = pulls.split_first()?;
        Some(Self {
            blocker: blocker.clone(),
            lower: lower.to_vec(),
            tip: None,
            is_set_aside: false,
        })
    }

    /// What a ticket with these open `blockers` can start from: a pull request that has the work of
    /// them all, and has only ready ones under it. `results` are the tickets' open pull requests.
    pub fn choose(
        blockers: &[TicketKey],
        results: &[(&TicketKey, &OpenPull)],
        max_depth: u8,
    ) -> Option<Self> {
        let under = |(_, above): &(&TicketKey, &OpenPull)| {
            results.iter().copied().find(|(_, pull)| pull.head == above.base)
        };
        let tops = results.iter().copied().filter(|(key, _)| blockers.contains(key));
        // One too many shows that it is too deep, and ends a circle.
        let mut chains = tops.map(|top| {
            Vec::from_iter(std::iter::successors(Some(top), under).take(usize::from(max_depth) + 1))
        });
        let chain = chains.find(|chain| {
            chain.len() <= max_depth.into()
                && chain.iter().all(|(_, pull)| !pull.is_draft)
                && blockers.iter().all(|blocker| chain.iter().any(|(key, _)| *key == blocker))
        })?;
        let below = |(key, pull): (&TicketKey, &OpenPull)| PullBelow {
            key: key.clone(),
            number: pull.number,
            url: pull.url.clone(),
            branch: pull.head.clone(),
        };
        Self::on(&Vec::from_iter(chain.into_iter().map(below)))
    }

    /// From the top down.
    pub fn pulls(&self) -> Vec<PullBelow> {
        [&self.blocker].into_iter().chain(&self.lower).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{open_pulls::tests::a_pull, pull::Pull};

    #[test]
    fn a_ticket_stacks_on_one_ready_chain_that_has_all_of_its_blockers() {
        let draft = Pull { is_draft: true, ..a_pull(5, "e", "main") };
        let pulls = [
            a_pull(1, "a", "main"),
            a_pull(2, "b", "a"),
            a_pull(3, "c", "b"),
            a_pull(4, "d", "main"),
            draft,
            a_pull(6, "f", "e"),
            a_pull(7, "g", "h"),
            a_pull(8, "h", "g"),
        ];
        let pulls = pulls.map(|pull| (TicketKey::new(pull.head.as_str()), OpenPull::from(pull)));
        let results = Vec::from_iter(pulls.iter().map(|(key, pull)| (key, pull)));
        for (blockers, max_depth, expected) in [
            ("a", 3, "a"),
            ("c", 3, "cba"),
            ("ab", 3, "ba"),
            ("c", 2, ""),
            ("a", 0, ""),
            ("ad", 3, ""),
            ("az", 3, ""),
            ("e", 3, ""),
            ("f", 3, ""),
            ("g", 255, ""),
            ("", 3, ""),
        ] {
            let keys = Vec::from_iter(blockers.chars().map(TicketKey::new));
            let stack = StackedOn::choose(&keys, &results, max_depth)
                .map(|it| it.pulls())
                .unwrap_or_default();
            assert_eq!(
                String::from_iter(stack.iter().map(|it| it.key.as_str())),
                expected,
                "{blockers}"
            );
        }
    }
}
