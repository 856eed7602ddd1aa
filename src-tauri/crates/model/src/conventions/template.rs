//! A repository's pull request template, and filling it in with an agent's words.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    quotation::quote,
    text::{clip, pattern, searchable, without_bom},
};

/// Longer than any template that people fill in.
const MAX_CHARS: usize = 8000;
const UNANSWERED: &str = "_The agent did not fill this in._";

/// A box with any other word, such as "staging" or "every", claims more than Nightjar has seen.
const PLAIN_WORDS: &str = "a add added all an and any applicable appropriate are accordingly be been \
    change changelog changes code commit commits dco docs documentation entry existing for has have i if \
    included is lint linter linters linting lints locally md my necessary needed new off or pass passed passes \
    passing ran readme relevant run sign signed successfully suite test tests the these they this to unit \
    update updated ve was were where with written wrote";

/// Other prose in a section only asks for what the agent has now written there.
static LEGAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:cla|dco|licen[cs]e\w*|agree\w*|confirm|certify)\b"));
static HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ {0,3}(?:#{1,6} +\S|\*\*[^*]+\*\*:?\s*$)"));
static BOX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\s*(?:[-*+]|\d+[.)]) +)\[([ xX])\](.*)$"));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?(?:-->|\z)"));
static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\A---\n.*?\n---\n"));
static ABOUT_THE_CHANGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"summary|descri|\bwhat\b|overview|^changes?$|proposed"));
static ABOUT_TESTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\btest|verif|validat"));
static ABOUT_THE_TICKET: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bissues?\b|\btickets?\b"));

/// What Nightjar has seen to be true of a change. Only these let a box stay ticked.
#[derive(Debug, Default, Clone, Copy)]
pub struct Facts<'a> {
    pub tests_pass: bool,
    pub lints_pass: bool,
    pub has_new_tests: bool,
    pub changes_documentation: bool,
    pub changes_changelog: bool,
    pub is_signed_off: bool,
    /// The line that names the ticket.
    pub ticket: Option<&'a str>,
}

impl Facts<'_> {
    /// Whether a box with these words is true in every part that can be told.
    fn support(&self, words: &str) -> bool {
        let words = key_of(words);
        let has = |parts: &[&str]| parts.iter().any(|part| words.contains(part));
        let is_new = has(&["add", "wrote", "written", "updat", "includ"]);
        let has_passed = has(&["pass", " ran ", " run "]) || words.starts_with("ran ");
        let claims = [
            (has(&["test"]) && has_passed, self.tests_pass),
            (has(&["test"]) && is_new, self.has_new_tests),
            (has(&["lint"]), self.lints_pass),
            (has(&["docs", "documentation", "readme"]) && is_new, self.changes_documentation),
            (has(&["changelog"]), self.changes_changelog),
            (has(&["signed off", "sign off", "dco"]), self.is_signed_off),
        ];
        let made: Vec<_> = claims.iter().filter(|(is_made, _)| *is_made).collect();
        let says_no_more =
            words.split(' ').all(|word| PLAIN_WORDS.split_whitespace().any(|it| it == word));
        !made.is_empty() && made.iter().all(|(_, is_true)| *is_true) && says_no_more
    }

    /// `markdown` with each box unticked that nothing supports.
    pub fn without_unproved_ticks(&self, markdown: &str) -> String {
        let check = |line: &str| match BOX.captures(line) {
            Some(parts) if !self.support(&parts[3]) => format!("{}[ ]{}", &parts[1], &parts[3]),
            _ => line.to_owned(),
        };
        markdown.lines().map(check).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Debug)]
pub struct Template {
    pub path: String,
    pub text: String,
}

/// A heading and the lines below it. The first section of a text may have no heading.
struct Section<'a> {
    heading: &'a str,
    lines: Vec<&'a str>,
}

/// Whether a forge would take `path` for the template. The lowest rank comes first.
pub(super) fn rank(path: &str) -> Option<u8> {
    let path = path.to_lowercase();
    let stem = path.strip_suffix(".md").or(path.strip_suffix(".txt")).unwrap_or(&path);
    let is_one_of_several = path.ends_with(".md")
        && ["pull_request_template/", "merge_request_templates/"]
            .iter()
            .any(|it| path.contains(it));
    match stem.rsplit('/').next()? {
        "pull_request_template" => Some(0),
        "default" if is_one_of_several => Some(1),
        _ => is_one_of_several.then_some(2),
    }
}

impl Template {
    pub(super) fn parse(path: &str, text: &str) -> Option<Self> {
        let text = without_bom(text).replace("\r\n", "\n");
        let text = clip(FRONT_MATTER.replace(&text, "").trim(), MAX_CHARS);
        (!text.is_empty()).then(|| Self { path: path.to_owned(), text })
    }

    /// The template with the agent's words quoted under its headings. `summary` stands in where
    /// the agent has not followed it.
    pub fn filled(&self, answer: &str, summary: &str, facts: &Facts<'_>) -> String {
        let text = COMMENT.replace_all(&self.text, "");
        let answer = COMMENT.replace_all(answer, "");
        let asked = sections(&text, |_| true);
        let is_asked = |heading: &str| asked.iter().any(|it| key_of(it.heading) == key_of(heading));
        let answers = sections(&answer, is_asked);
        let is_the_templates = |line: &str| {
            text.lines().any(|it| key_of(it) == key_of(line) && !key_of(it).is_empty())
        };
        let words_under = |heading: &str| {
            let own = answers.iter().filter(|it| key_of(it.heading) == key_of(heading));
            let lines =
                own.flat_map(|it| &it.lines).copied().filter(|line| !is_the_templates(line));
            facts.without_unproved_ticks(lines.collect::<Vec<_>>().join("\n").trim())
        };
        let ticked: Vec<_> = answer
            .lines()
            .filter_map(|it| BOX.captures(it))
            .filter(|it| &it[2] != " ")
            .map(|it| key_of(&it[3]))
            .collect();
        let with_tick = |line: &str| match BOX.captures(line) {
            Some(parts) => {
                let is_claimed = ticked.contains(&key_of(&parts[3]));
                let mark = if is_claimed && facts.support(&parts[3]) { 'x' } else { ' ' };
                format!("{}[{mark}]{}", &parts[1], &parts[3])
            }
            None => line.to_owned(),
        };

        // What the agent wrote under no heading of the template's goes where the change is described.
        let main = asked
            .iter()
            .position(|it| ABOUT_THE_CHANGE.is_match(&key_of(it.heading)) && !it.has_boxes());
        let mut parts = Vec::new();
        for (place, section) in asked.iter().enumerate() {
            let mut words = if place == 0 { String::new() } else { words_under(section.heading) };
            if place == main.unwrap_or(0) {
                words = format!("{}\n\n{words}", words_under("")).trim().to_owned();
                let is_silent = answers.iter().all(|it| words_under(it.heading).is_empty());
                if words.is_empty() && (is_silent || place > 0) {
                    words = facts.without_unproved_ticks(summary);
                }
            }
            let lines = section
                .lines
                .iter()
                .filter(|line| words.is_empty() || BOX.is_match(line) || LEGAL.is_match(line));
            let own = lines.map(|line| with_tick(line)).collect::<Vec<_>>().join("\n");
            let supplied = section.supplied(facts).filter(|_| words.is_empty());
            let quoted = (!words.is_empty()).then(|| quote(&words));
            parts.extend([section.heading.to_owned(), quoted.unwrap_or_default()]);
            parts.extend([
                own.trim_matches('\n').to_owned(),
                supplied.unwrap_or_default().to_owned(),
            ]);
        }
        parts.retain(|part| !part.trim().is_empty());
        parts.join("\n\n")
    }
}

impl Section<'_> {
    fn has_boxes(&self) -> bool {
        self.lines.iter().any(|line| BOX.is_match(line))
    }

    /// What Nightjar can say here itself.
    fn supplied<'a>(&self, facts: &Facts<'a>) -> Option<&'a str> {
        let about = key_of(self.heading);
        if about.is_empty() || self.has_boxes() {
            None
        } else if ABOUT_TESTING.is_match(&about) {
            Some("What Nightjar ran is under “How it was checked” below.")
        } else {
            Some(facts.ticket.filter(|_| ABOUT_THE_TICKET.is_match(&about)).unwrap_or(UNANSWERED))
        }
    }
}

/// Splits `markdown` at those of its headings that `is_wanted`.
fn sections(markdown: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Section<'_>> {
    let mut all = Vec::new();
    let mut current = Section { heading: "", lines: Vec::new() };
    let mut is_in_code = false;
    for line in markdown.lines() {
        is_in_code ^= line.trim_start().starts_with("```");
        if !is_in_code && HEADING.is_match(line) && is_wanted(line) {
            all.push(std::mem::replace(&mut current, Section { heading: line, lines: Vec::new() }));
        } else {
            current.lines.push(line);
        }
    }
    all.push(current);
    all
}

/// A line's words alone, so that it is known again with other marks, case or ticks.
fn key_of(line: &str) -> String {
    let line = searchable(&BOX.replace(line, "$3"));
    line.split(|c: char| !c.is_alphanumeric())
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEMPLATE: &str = "\u{feff}---\r\nname: PR\r\n---\r\n## Summary\r\n<!-- Say what. -->\r\nDescribe it here.\r\n\r\n\
        ## Related issue\r\n\r\n## Testing\r\n\r\n## Risks\r\n\r\n## Checklist\r\n- [ ] Tests pass\r\n- [ ] I added tests\r\n- [x] I tried it by hand\r\n";

    fn filled(answer: &str) -> String {
        let facts = Facts { tests_pass: true, ticket: Some("Closes #7"), ..Facts::default() };
        Template::parse("a", TEMPLATE).unwrap().filled(answer, "It greets.", &facts)
    }

    #[test]
    fn the_agents_words_are_quoted_under_the_templates_headings() {
        let answer = "### summary:\nDescribe it here.\nIt greets @all.\n\n## Risks\nNone.\n- [x] Reviewed by QA\n\n\
                      ## Checklist\n* [X] Tests pass.\n- [x] I added tests\n- [x] I tried it by hand";
        assert_eq!(
            filled(answer),
            "## Summary\n\n> It greets `@all`.\n\n## Related issue\n\nCloses #7\n\n\
             ## Testing\n\nWhat Nightjar ran is under “How it was checked” below.\n\n\
             ## Risks\n\n> None.\n> - [ ] Reviewed by QA\n\n\
             ## Checklist\n\n- [x] Tests pass\n- [ ] I added tests\n- [ ] I tried it by hand"
        );
    }

    #[test]
    fn a_box_that_claims_more_than_was_seen_is_not_supported() {
        let facts = Facts { tests_pass: true, has_new_tests: true, ..Facts::default() };
        assert!(facts.support("New and existing unit tests pass locally with my changes"));
        for words in
            ["e2e tests pass on Windows", "I added tests for every new endpoint", "Lint passes"]
        {
            assert!(!facts.support(words), "{words}");
        }
    }

    #[test]
    fn what_the_agent_left_out_is_supplied() {
        let text = filled("");
        assert!(text.starts_with("## Summary\n\n> It greets.\n\n## Related issue"), "{text}");
        assert!(
            text.contains(&format!("## Risks\n\n{UNANSWERED}")) && !text.contains("[x]"),
            "{text}"
        );
        assert!(filled("Free words.").starts_with("## Summary\n\n> Free words.\n\n"));
    }

    #[test]
    fn templates_are_found_where_each_forge_has_them() {
        let paths = [
            "docs/PULL_REQUEST_TEMPLATE.md",
            ".gitlab/merge_request_templates/Default.md",
            ".github/PULL_REQUEST_TEMPLATE/bug.md",
            "docs/default.md",
        ];
        assert_eq!(paths.map(rank), [Some(0), Some(1), Some(2), None]);
    }
}
