//! Keeping text from closing tickets. Forges and trackers obey a phrase such as "fix #1" in a
//! title, a description or a commit message, whatever the sentence around it means.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::pattern;

/// The keywords of GitHub, GitLab, Gitea and Linear together, and the gap after one.
static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (?: (?-u:\b) | _ )
        (?: (?:clos|resolv|complet)(?:e[sd]?|ing) | fix(?:e[sd]|ing)? | (?:implement|reopen)(?:s|ed|ing)? | linear\ issue )
        [*_~]* (?: :[*_~]* | [^\S\n] | \n>* )+",
    )
});
/// One item of the list that follows a keyword. GitLab closes every ticket in such a list.
static ITEM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^ (?<noun>issues?\ +)? [*_~(\[<\\]*
        (?: (?:\[[^\]\n]*\]\()? (?<address>https?://[^\s<>()\[\],]+)
          | (?<number>[\w./-]*[\#!]\d+ | g[hl]-\d+ | issue:[\w./-]*\d)
          | (?<key>[a-z][a-z0-9_]*-\d+) )
        [\ ,*_~)\]>]* (?:and\ +)?",
    )
});
static TICKET_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"/(?:issues?|pulls?|work_items|browse)/"));
static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[A-Za-z][A-Za-z0-9_]*-\d+\b"));
/// Jira reads `#close` as a command for each ticket that the same line names.
static JIRA_COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\s#)([A-Za-z])"));
/// These begin names that have the form of a ticket's key, such as `UTF-8`.
const STANDARDS: [&str; 18] = [
    "AES", "CRC", "CVE", "CWE", "ECMA", "ES", "GHSA", "GPT", "HTTP", "IEEE", "ISO", "PEP", "RFC",
    "RSA", "RUSTSEC", "SHA", "TLS", "UTF",
];

/// The one ticket that a text may close. By default there is none.
#[derive(Debug, Default)]
pub struct OwnTicket {
    /// Each way to refer to it, such as `#5` and its address.
    pub names: Vec<String>,
    /// Its key, if its tracker has keys such as `APP-5`. Elsewhere a word of that form is no ticket.
    pub key: Option<String>,
}

impl OwnTicket {
    /// The keys of other tickets in `text`.
    pub fn other_keys<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        keys_in(text).filter(|it| self.is_key(it) && !self.is(it))
    }

    fn is(&self, name: &str) -> bool {
        let name = name.trim_end_matches(['.', ';', ':']);
        self.names.iter().chain(&self.key).any(|own| own.eq_ignore_ascii_case(name))
    }

    fn is_key(&self, word: &str) -> bool {
        self.key.as_ref().is_some_and(|own| is_ticket_key(word, own))
    }

    fn is_another(&self, item: &Captures<'_>) -> bool {
        match (item.name("address"), item.name("number"), item.name("key")) {
            (Some(it), ..) => TICKET_ADDRESS.is_match(it.as_str()) && !self.is(it.as_str()),
            (_, Some(it), _) => !self.is(it.as_str()),
            (.., key) => key.is_some_and(|it| self.is_key(it.as_str()) && !self.is(it.as_str())),
        }
    }

    /// Whether `text` begins with a list of tickets in which there is another.
    fn lists_another(&self, mut text: &str) -> bool {
        while let Some(item) = ITEM.captures(text) {
            if self.is_another(&item) {
                return true;
            }
            text = &text[item.get_match().end()..];
        }
        false
    }
}

/// Whether `word` is likely to be a key of the tracker that has the ticket `known`. A key of the
/// same project may be in any letter case, and another project's is in capitals.
pub fn is_ticket_key(word: &str, known: &str) -> bool {
    let project = |key: &str| key.rsplit_once('-').map(|(project, _)| project.to_owned());
    let is_whole = KEY.find(word).is_some_and(|it| it.as_str() == word);
    project(word).filter(|_| is_whole).is_some_and(|it| {
        project(known).is_some_and(|known| known.eq_ignore_ascii_case(&it))
            || (it.len() > 1 && it == it.to_uppercase() && !STANDARDS.contains(&it.as_str()))
    })
}

/// The tickets that `text` would close, each as it is written there.
pub fn closed_by(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for keyword in KEYWORD.find_iter(text) {
        let mut rest = &text[keyword.end()..];
        while let Some(item) = ITEM.captures(rest) {
            let name = ["address", "number", "key"].iter().find_map(|form| item.name(form));
            names.extend(name.map(|it| it.as_str().trim_end_matches(['.', ';', ':'])));
            rest = &rest[item.get_match().end()..];
        }
    }
    names
}

/// The words of `text` that have the form of a key, such as `APP-5`.
pub fn keys_in(text: &str) -> impl Iterator<Item = &str> {
    KEY.find_iter(text).map(|it| it.as_str())
}

/// The same text, except that "fix #1" becomes "fix ticket #1", which closes nothing. The change
/// is visible on purpose: the text goes into git, where a search has to find it.
pub fn without_closing(text: &str, own: &OwnTicket) -> String {
    let mut safe = String::new();
    let mut done = 0;
    for keyword in KEYWORD.find_iter(text) {
        let rest = &text[keyword.end()..];
        if keyword.start() >= done && own.lists_another(rest) {
            safe += &text[done..keyword.end()];
            // GitLab also obeys "fix issue #1", so there the noun is exchanged.
            let has_noun = ITEM.captures(rest).is_some_and(|item| item.name("noun").is_some());
            let space = if safe.ends_with(char::is_whitespace) { "" } else { " " };
            safe.extend([space, if has_noun { "ticket" } else { "ticket " }]);
            done = keyword.end() + if has_noun { "issue".len() } else { 0 };
        }
    }
    safe += &text[done..];
    let without_commands = |line: &str| match own.other_keys(line).next() {
        Some(_) => JIRA_COMMAND.replace_all(line, "$1 $2").into_owned(),
        None => line.to_owned(),
    };
    safe.split_inclusive('\n').map(without_commands).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_a_forge() -> OwnTicket {
        OwnTicket { names: vec!["#5".into(), "https://x.org/a/b/issues/5".into()], key: None }
    }

    fn with_keys() -> OwnTicket {
        OwnTicket { names: Vec::new(), key: Some("APP-5".into()) }
    }

    /// In each case `^` stands where the word is to be put.
    fn assert_marked(own: &OwnTicket, cases: &[&str]) {
        for case in cases {
            let safe = without_closing(&case.replace('^', ""), own);
            assert_eq!(safe, case.replace('^', "ticket "));
            assert_eq!(without_closing(&safe, own), safe);
        }
    }

    #[test]
    fn no_forges_phrase_closes_another_ticket() {
        let cases = [
            "Add logging so that we can fix ^#1 later",
            "CLOSES: ^#1, resolved ^acme/web#2 (fixing ^!3)",
            "Implements ^group/sub/app#12 and reopens ^#7",
            "Fixes ^#5, #6",
            "Fixes ^https://example.com and #6",
            "Fixes ^GH-1; closed ^https://x.org/a/b/issues/50.",
            "**Fixes:** ^#1, _fixes_ ^**#2**, fixes ^[the crash](https://x.org/a/b/-/issues/3)",
            "This does not fix\n^#1",
            "> It may fix\n> ^#1",
            "修正fix ^#1",
        ];
        assert_marked(&on_a_forge(), &cases);
        let safe = without_closing("Fixes issues #1 and #2, fix:#3", &on_a_forge());
        assert_eq!(safe, "Fixes tickets #1 and #2, fix: ticket #3");
    }

    #[test]
    fn other_text_and_the_tickets_own_phrase_stay_as_they_are() {
        let cases = [
            "Fixes #5",
            "Closes https://x.org/a/b/issues/5.",
            "Bump @types/json-schema to 7.0.15",
            "Fix the prefix #1 has, see #2",
            "Fix APP-1 and https://example.com/docs",
            "Fix the link to https://x.org/a/b/issues/1",
            "fix: a colour, #fff\n\nTask: #6\n",
        ];
        assert_marked(&on_a_forge(), &cases);
    }

    #[test]
    fn keys_count_where_the_tracker_has_them() {
        let cases = [
            "Completes ^APP-1, fixes ^app-2, implemented ^DES-3, fix ^#5",
            "Fixes ^APP-5, DES-3",
            "Fixes APP-5 #done",
            "Fix UTF-8, implement SHA-256, fix CVE-2026-1 and fix step-2",
        ];
        assert_marked(&with_keys(), &cases);
        let safe = without_closing("Log APP-1 #close\nUse #fff", &with_keys());
        assert_eq!(safe, "Log APP-1 # close\nUse #fff");
    }
}
