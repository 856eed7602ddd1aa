//! A piece of work, whichever tracker it came from.

mod address;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    config::{Config, Repo},
    ids::{RepoName, TicketKey},
    text::caseless,
};
use address::TicketAddress;

/// One ticket, named as `key`, `repo:key` or `repo#key`, or by its web address.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct TicketName(pub String);

impl TicketName {
    pub fn of(ticket: &Ticket) -> Self {
        Self(format!("{}:{}", ticket.repo, ticket.key))
    }

    /// The repository, if it names one of the workspace's, and the key.
    pub fn parts<'a>(&self, config: &'a Config) -> (Option<&'a Repo>, TicketKey) {
        if let Some(address) = TicketAddress::parse(&self.0) {
            return (None, address.key);
        }
        let in_repo = |(name, key)| {
            Some((
                config.repos.iter().find(|it| caseless(it.name.as_str()) == caseless(name))?,
                key,
            ))
        };
        let (repo, key) = self.0.split_once([':', '#']).and_then(in_repo).unzip();
        let key = key.unwrap_or(&self.0).trim();
        (
            repo,
            TicketKey::new(
                key.strip_prefix('#').filter(|it| it.parse::<u64>().is_ok()).unwrap_or(key),
            ),
        )
    }

    /// Many projects have a ticket 14, and an address means only one of them. `url` is that of a
    /// ticket with the right key, if it has one.
    pub fn may_mean(&self, url: Option<&str>) -> bool {
        TicketAddress::parse(&self.0)
            .is_none_or(|address| url.and_then(TicketAddress::parse) == Some(address))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Ticket {
    pub key: TicketKey,
    pub title: String,
    pub repo: RepoName,
    /// Lowest first.
    pub priority: i64,
    /// Why it has its place in a backlog's order.
    pub reason: Option<String>,
    /// Whether it goes on from a run that was deferred.
    pub resumes: bool,
    /// The ticket whose open pull request it would start from.
    pub stacks_on: Option<TicketKey>,
    /// Whether a person has put it first for tonight.
    pub is_first: bool,
    /// Whether a person asked for it by name, which overrules the query and the retry rule.
    #[serde(skip)]
    pub is_named: bool,
}

impl Ticket {
    /// One of which nothing more is known.
    pub fn new(repo: &RepoName, key: &TicketKey, title: String) -> Self {
        Self {
            key: key.clone(),
            title,
            repo: repo.clone(),
            priority: DEFAULT_PRIORITY,
            reason: None,
            resumes: false,
            stacks_on: None,
            is_first: false,
            is_named: false,
        }
    }
}

/// Which of a backlog's tasks to show. The default is all of them.
#[derive(Debug, Default, Deserialize)]
pub struct TicketFilter {
    pub arc: Option<String>,
    pub key: Option<TicketKey>,
}

/// For a ticket that states none.
pub const DEFAULT_PRIORITY: i64 = 999;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_is_named_by_key_by_repository_and_key_or_by_address() {
        let config = Config::parse("[[repos]]\nname = 'app'\nremote = '/app.git'").unwrap();
        for (name, has_repo, key) in [
            ("#14", false, "14"),
            ("app#14", true, "14"),
            ("App #14", true, "14"),
            ("app:#14", true, "14"),
            ("app:c#-port", true, "c#-port"),
            ("c#-port", false, "c#-port"),
            ("https://github.com/acme/app/issues/14", false, "14"),
        ] {
            let (repo, found) = TicketName(name.into()).parts(&config);
            assert_eq!((repo.is_some(), found.as_str()), (has_repo, key), "{name}");
        }
    }

    #[test]
    fn an_address_means_only_the_ticket_that_has_it() {
        let url = "https://github.com/acme/app/issues/14";
        let name = TicketName(url.into());
        assert!(name.may_mean(Some(url)) && TicketName("14".into()).may_mean(Some(url)));
        assert!(!name.may_mean(Some("https://github.com/acme/site/issues/14")));
        assert!(!name.may_mean(None));
    }
}
