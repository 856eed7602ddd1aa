//! The style of a repository's commit messages, and making a message fit it.

use std::sync::LazyLock;

use regex::Regex;

use super::commitlint::Rules;
use crate::{
    ids::TicketKey,
    text::{one_line, pattern, printable},
};

/// Fewer commits than this show no habit.
const MIN_EXAMPLES: usize = 3;
const BODY_LINE_CHARS: usize = 72;

static CONVENTIONAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?<type>[A-Za-z]+)(?:\((?<scope>[^()]*)\))?(?<breaking>!)?: +(?<words>\S.*)$")
});
static KEY_FIRST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<open>\[?)[A-Z][A-Z0-9]+-[0-9]+(?<close>\]?:? )"));
/// Commit linters pass over these.
static MADE_BY_GIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?:Merge (?:.+ into |branch |pull request |remote-tracking )|Revert ")"#)
});
/// Each type with the words that suggest it. The first that matches counts.
static TYPES: LazyLock<[(&str, Regex); 7]> = LazyLock::new(|| {
    [
        ("docs", pattern(r"(?i)\b(?:docs?|document[a-z]*|readme|typo|changelog)\b")),
        ("test", pattern(r"(?i)^(?:add |write )?(?:a |more )?tests?\b")),
        (
            "fix",
            pattern(r"(?i)\b(?:fix[a-z]*|mend|bug|crash[a-z]*|repair|broken|fails?|wrong|error)\b"),
        ),
        ("refactor", pattern(r"(?i)^(?:refactor|rename|move|extract|simplify|split)\b")),
        ("perf", pattern(r"(?i)\b(?:speed up|faster|performance)\b")),
        (
            "chore",
            pattern(
                r"(?i)^(?:bump|upgrade|update|remove|drop|save|merge|apply|address|answer|work)\b",
            ),
        ),
        ("feat", pattern(r"")),
    ]
});

#[derive(Debug, Default)]
pub struct CommitStyle {
    /// Those of Conventional Commits, if the repository follows them.
    rules: Option<Rules>,
    /// Whether a tool checks them, and they are not only a habit.
    is_enforced: bool,
    /// What stands before and after the ticket's key, where subjects begin with that.
    around_key: Option<(String, String)>,
}

/// The type of Conventional Commits that a title suggests.
pub fn type_of(title: &str) -> &'static str {
    let own = CONVENTIONAL.captures(title).map(|it| it["type"].to_lowercase());
    let named = TYPES.iter().find(|(name, _)| own.as_deref() == Some(name));
    named.or(TYPES.iter().find(|(_, words)| words.is_match(title))).map_or("feat", |(name, _)| name)
}

/// A title without the `type(scope): ` that it may start with.
pub fn without_type(title: &str) -> &str {
    let typed =
        CONVENTIONAL.captures(title).filter(|it| type_of(title).eq_ignore_ascii_case(&it["type"]));
    typed.and_then(|it| it.name("words")).map_or(title, |words| words.as_str())
}

impl CommitStyle {
    pub(super) fn new(settings: Option<Rules>, subjects: &[&str]) -> Self {
        let subjects: Vec<_> =
            subjects.iter().copied().filter(|it| !MADE_BY_GIT.is_match(it)).collect();
        let is_habit = |count: usize| count >= MIN_EXAMPLES && count * 5 >= subjects.len() * 3;
        let usual = Rules::default();
        // `net: …` and the like name a part of the code, which is another style.
        let conventional: Vec<_> = (subjects.iter().filter_map(|it| CONVENTIONAL.captures(it)))
            .filter(|it| usual.types.iter().any(|name| *name == it["type"]))
            .collect();
        let capitalised =
            conventional.iter().filter(|it| it["words"].starts_with(char::is_uppercase));
        let habit = Rules { is_capitalised: is_habit(capitalised.count()), ..usual };
        let keyed: Vec<_> = subjects.iter().filter_map(|it| KEY_FIRST.captures(it)).collect();
        let around_key = keyed.first().filter(|_| is_habit(keyed.len()) && settings.is_none());
        Self {
            around_key: around_key.map(|it| (it["open"].to_owned(), it["close"].to_owned())),
            is_enforced: settings.is_some(),
            rules: settings.or(is_habit(conventional.len()).then_some(habit)),
        }
    }

    /// The style that most commit hooks want, for one whose rules are not known.
    pub fn conventional() -> Self {
        Self { rules: Some(Rules::default()), ..Self::default() }
    }

    pub fn is_enforced(&self) -> bool {
        self.is_enforced
    }

    pub(super) fn rules(&self) -> Option<&Rules> {
        self.rules.as_ref()
    }

    /// For an agent's prompt.
    pub fn describe(&self, key: &TicketKey) -> String {
        let Some(rules) = &self.rules else {
            return match self.key_prefix(key) {
                Some(prefix) => {
                    format!("Both start with `{prefix}`, as the subjects in `git log` do.")
                }
                None => "Both follow the style of the subjects in `git log`.".into(),
            };
        };
        let scope = match (&rules.scopes[..], rules.needs_scope) {
            ([], false) => "The scope may be left out.".into(),
            ([], true) => "A scope is needed.".into(),
            (scopes, false) => format!("A scope, if any, is one of {}.", scopes.join(", ")),
            (scopes, true) => format!("The scope is one of {}.", scopes.join(", ")),
        };
        format!(
            "Both start with `type(scope): words`, in at most {} characters. The type is one of {}. {scope} \
             The words start with a {} letter, and have no full stop.",
            rules.max_subject_chars,
            rules.types.join(", "),
            if rules.is_capitalised { "capital" } else { "small" },
        )
    }

    fn key_prefix(&self, key: &TicketKey) -> Option<String> {
        let (open, close) = self.around_key.as_ref()?;
        Some(format!("{open}{key}{close}")).filter(|prefix| KEY_FIRST.is_match(prefix))
    }

    /// `wish` as a subject or a title in this style. One that fits already stays as it is.
    pub fn subject(&self, wish: &str, key: &TicketKey) -> String {
        let wish = one_line(wish);
        match (&self.rules, self.key_prefix(key)) {
            _ if MADE_BY_GIT.is_match(&wish) => wish,
            (Some(rules), _) => conventional_subject(&wish, rules),
            (None, Some(prefix)) if !wish.contains(key.as_str()) => prefix + &wish,
            (None, _) => wish,
        }
    }

    /// The same for a whole message.
    pub fn message(&self, wish: &str, key: &TicketKey) -> String {
        let wish = printable(wish);
        let (subject, body) = wish.trim().split_once('\n').unwrap_or((&wish, ""));
        let body = body.trim_matches('\n');
        let body = if self.is_enforced { wrapped(body) } else { body.to_owned() };
        format!("{}\n\n{body}", self.subject(subject, key)).trim_end().to_owned()
    }

    /// The message of a backlog's entry. Its format fixes the subject, so that gives way only to a linter.
    pub fn backlog_message(&self, message: &str) -> String {
        let (subject, rest) = message.split_at(message.find('\n').unwrap_or(message.len()));
        match self.rules.as_ref().filter(|_| self.is_enforced) {
            Some(rules) => conventional_subject(&format!("chore: {subject}"), rules) + rest,
            None => message.to_owned(),
        }
    }
}

fn conventional_subject(wish: &str, rules: &Rules) -> String {
    let allowed = |name: &str| rules.types.iter().find(|it| it.eq_ignore_ascii_case(name));
    let is_a_type = |name: &str| {
        allowed(name).is_some() || TYPES.iter().any(|(it, _)| it.eq_ignore_ascii_case(name))
    };
    let parts = CONVENTIONAL
        .captures(wish)
        .filter(|it| is_a_type(&it["type"]) || it.name("scope").is_some());
    let part = |name| parts.as_ref().and_then(|it| it.name(name)).map(|it| it.as_str());
    let kind = (part("type").into_iter().chain([type_of(wish), "chore"]).find_map(allowed))
        .or(rules.types.first())
        .map_or("chore", String::as_str);

    let words = part("words").unwrap_or(wish);
    let is_allowed = |scope: &&str| {
        !scope.is_empty() && (rules.scopes.is_empty() || rules.scopes.iter().any(|it| it == scope))
    };
    let likeliest = || {
        let named =
            rules.scopes.iter().find(|it| words.to_lowercase().contains(&it.to_lowercase()));
        named.or(rules.scopes.first()).map_or("repo", String::as_str)
    };
    let scope = part("scope").filter(is_allowed).or(rules.needs_scope.then(likeliest));
    let scope = scope.map(|it| format!("({it})")).unwrap_or_default();
    let lead = format!("{kind}{scope}{}: ", part("breaking").unwrap_or_default());
    let room = rules.max_subject_chars.saturating_sub(lead.chars().count());
    lead + shortened(&with_first_letter(words, rules.is_capitalised), room)
        .trim_end_matches(['.', ',', ' '])
}

fn with_first_letter(words: &str, is_capital: bool) -> String {
    let first_word = words.split(' ').next().unwrap_or_default();
    let first_letter = words.chars().next().map_or(0, char::len_utf8);
    // `API` and `GitHub` would look wrong with only their first letter small.
    let has_more_capitals = first_word.starts_with(char::is_uppercase)
        && first_word.chars().skip(1).any(char::is_uppercase);
    let (first, rest) = words.split_at(if has_more_capitals && !is_capital {
        first_word.len()
    } else {
        first_letter
    });
    (if is_capital { first.to_uppercase() } else { first.to_lowercase() }) + rest
}

/// At most `limit` characters, cut between words if there are several.
fn shortened(text: &str, limit: usize) -> &str {
    let Some((end, next)) = text.char_indices().nth(limit) else { return text };
    if next == ' ' {
        &text[..end]
    } else {
        text[..end].rsplit_once(' ').map_or(&text[..end], |it| it.0)
    }
}

/// Breaks long lines between words. A trailer stays whole.
fn wrapped(body: &str) -> String {
    let mut lines = Vec::new();
    for mut line in body.lines() {
        let is_trailer = line
            .split_once(": ")
            .is_some_and(|(name, _)| name.contains('-') && !name.contains(' '));
        while !is_trailer && line.chars().count() > BODY_LINE_CHARS {
            let first = shortened(line, BODY_LINE_CHARS);
            let end = line[first.len()..].find(' ').map_or(line.len(), |gap| first.len() + gap);
            if end == line.len() {
                break;
            }
            lines.push(&line[..end]);
            line = line[end..].trim_start();
        }
        lines.push(line);
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn subject(style: &CommitStyle, wish: &str) -> String {
        let subject = style.subject(wish, &TicketKey::new("APP-7"));
        assert_eq!(style.subject(&subject, &TicketKey::new("APP-7")), subject, "it is stable");
        subject
    }

    #[test]
    fn a_subject_is_made_to_fit_and_one_that_fits_stays() {
        let style =
            CommitStyle::new(Some(Rules { max_subject_chars: 40, ..Rules::default() }), &[]);
        for (wish, made) in [
            ("Bump the schema types", "chore: bump the schema types"),
            ("README has a typo.", "docs: readme has a typo"),
            ("Fix: Crash on start", "fix: crash on start"),
            (
                "Login: let people stay signed in for a week",
                "feat: login: let people stay signed in",
            ),
            ("feature(api)!: Écrire", "feat(api)!: écrire"),
            ("fix(ui): keep `URL` as it is", "fix(ui): keep `URL` as it is"),
            ("Merge trunk into feature/7", "Merge trunk into feature/7"),
        ] {
            assert_eq!(subject(&style, wish), made);
        }
        let rules = Rules {
            scopes: vec!["api".into(), "ui".into()],
            needs_scope: true,
            ..Rules::default()
        };
        let style = CommitStyle::new(Some(rules), &[]);
        assert_eq!(subject(&style, "feat(web): tidy the UI"), "feat(ui): tidy the UI");
    }

    #[test]
    fn without_settings_the_history_decides() {
        let cases: [(&[&str], &str); 5] = [
            (&["feat: a", "fix(b): c", "Merge branch 'x'", "docs: d", "Other"], "feat: add it"),
            (&["feat: A", "fix: B", "docs: C"], "feat: Add it"),
            (&["[APP-1] a", "[APP-2] b", "[WEB-3] c"], "[APP-7] Add it"),
            (&["net: a", "mm: b", "fs: c"], "Add it"),
            (&["feat: a", "fix: b"], "Add it"),
        ];
        for (history, made) in cases {
            assert_eq!(subject(&CommitStyle::new(None, history), "Add it"), made);
        }
    }

    #[test]
    fn a_linter_gets_short_lines_and_typed_backlog_entries() {
        let style = CommitStyle::new(Some(Rules::default()), &[]);
        let (words, address) =
            ("word ".repeat(20), format!("https://example.com/{}", "a".repeat(80)));
        let message =
            style.message(&format!("Add it\r\n{words}\r\n{address}"), &TicketKey::new("7"));
        let lengths: Vec<_> = message.lines().map(str::len).collect();
        assert_eq!(lengths, [12, 0, 69, 30, 100], "{message}");

        let entry = "advance(a) → doing\n\nClaim-Id: 1";
        assert_eq!(style.backlog_message(entry), format!("chore: {entry}"));
        assert_eq!(CommitStyle::conventional().backlog_message(entry), entry);
    }
}
