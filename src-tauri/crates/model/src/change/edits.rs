//! Naming what a change did to its checks. The patterns here give names: they do not decide whether
//! the work needed those edits in order to pass.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::{
    Change, Content, FileChange, Role, inline_tests,
    lines::{ChangedLines, is_comment, without},
    paths,
};
use crate::{
    evidence::{Checked, Evidence, Explanation, Finding, FindingKind},
    text::{clip, code_span, counted, pattern},
};

static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) \b(?:def\ test|func\ Test|function\ test) | ^\s*\#\[(?:\w+::)?test\b | ^\s*(?:@Test|@test|\[Fact|\[Test)\b
        | ^\s*[xf]?(?:it|test)(?:\.\w+)*(?:\s*\(\s*|\ )["'`]"#,
    )
});
static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?i:\bassert|\bexpect\b|\bshould\b) | \braises\b | \bt\.(?:Error|Fatal|Fail) | \brequire\.\w+\(
        | ^\s*(?:if\ |!\ )?(?:\[\[?|test|grep|diff|cmp)\ ",
    )
});
static TAUTOLOGY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:assert\w*!?|expect|\.ok)[ (]+(?:true|1)\s*(?:\)|$)"));
static SKIP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \b(?:mark|pytest|unittest|it|test|describe|suite|t)\.(?:[sS]kip|xfail|todo|expectedFailure)
        | \bskipTest\b | \bSkipTest\b | ^\s*@skip | \b(?:skip|todo):\s*(?:true|['\x22]) | \bx(?:it|test|describe)\b
        | \#\[ignore | @(?:Disabled|Ignore)\b | //\s*(?:go:|\+)build | \#!?\[cfg\((?:any\(\)|false)
        | \bcollect_ignore | \bpytest_(?:collection_modifyitems|ignore_collect|runtest|sessionfinish)
        | \b__test__\ =\ False | \|\|\ *true\b",
    )
});
/// In a test that was there before, this may keep the rest of it from running.
static EARLY_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:return;?|exit 0|(?:sys|process|os)\._?[eE]xit\(0\);?)\s*$"));
static FOCUS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:it|test|describe|suite|context)\.only\b|^\s*f(?:it|describe)\(|\bonly:\s*true")
});
static CI_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)test|lint|\bcheck\b|clippy|\bverify\b|\bvet\b|\btox\b|mypy|ruff")
});
static CI_NOT_A_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)latest|^[\s-]*(?:name|needs|stage):|\becho\b"));
static CI_TRIGGER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:on:.*\b|- )?(?:push|pull_request|merge_requests?)\b"));
/// A request in a ticket, with any word before it that turns it round.
static REMOVE_A_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(\b(?:not|never|no)\s+|n['’]t\s+)?\b(?:drop|remove|delete)\b[^.\n]{0,60}\btests?\b",
    )
});
static CI_SWITCHED_OFF: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) \|\|\ *(?:true\b|:|exit\ 0) | (?:continue-on-error|allow_failure):\ *true
        | \bif:\ *(?:\$\{\{\ *)?false | \bwhen:\ *(?:never|manual)",
    )
});

/// One thing that a change did to its checks.
pub struct CheckEdit {
    finding: Finding,
    weight: Weight,
    /// Another path under which the agent may have explained it.
    moved_to: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Weight {
    /// It blocks if the checks as they were fail.
    Weakening,
    /// The same, unless the agent explains it. A ticket may ask for it.
    Explainable,
    /// A weaker CI file or hook. The checks do not run it, so it blocks unless the agent explains it.
    NotRun,
    /// It never blocks.
    Harmless,
}

impl CheckEdit {
    fn new(kind: FindingKind, path: &str, weight: Weight, what: &str) -> Self {
        let finding = kind.saying(format!("{} {what}.", code_span(path))).at(path);
        Self { finding, weight, moved_to: None }
    }

    /// Lets the agent's explanation count for an edit that the facts speak for: a test that the
    /// `ticket` asks to remove, or settings under which no test is lost.
    pub fn weighed(self, ticket: &str, keeps_all_tests: bool) -> Self {
        let is_explainable = match self.finding.kind {
            FindingKind::TestRemoved => {
                REMOVE_A_TEST.captures_iter(ticket).any(|it| it.get(1).is_none())
            }
            FindingKind::CheckEdited => {
                keeps_all_tests && !self.finding.path.as_deref().is_some_and(paths::is_test)
            }
            _ => false,
        };
        if is_explainable && self.weight == Weight::Weakening {
            Self { weight: Weight::Explainable, ..self }
        } else {
            self
        }
    }

    /// `was_needed`: the checks as they were fail on the new code.
    pub fn judge(self, was_needed: bool, explanations: &[Explanation]) -> Finding {
        let mut paths = self.finding.path.iter().chain(&self.moved_to);
        let explanation = paths.find_map(|path| Explanation::of(path, explanations));
        let blocking = match self.weight {
            Weight::Weakening => was_needed,
            Weight::Explainable => was_needed && explanation.is_none(),
            Weight::NotRun => explanation.is_none(),
            Weight::Harmless => false,
        };
        Finding { blocking, explanation: explanation.map(str::to_owned), ..self.finding }
    }
}

/// A file of tests, less the lines that have only moved to or from another.
struct TestFile<'a> {
    file: &'a FileChange,
    lines: ChangedLines<'a>,
    moved_to: Option<&'a str>,
}

impl Change {
    /// What it did to its checks. `have_failed`: the checks as they were fail on the new code, so
    /// that some edit must account for that.
    pub fn check_edits(&self, have_failed: bool) -> Vec<CheckEdit> {
        let tests = self.test_files();
        let mut edits: Vec<_> =
            tests.iter().flat_map(|it| self.weakenings(it, have_failed)).collect();
        edits.extend(
            self.files.iter().filter_map(|(file, role)| settings_edit(file, role, have_failed)),
        );
        if !have_failed {
            return edits;
        }
        let is_named = |test: &TestFile<'_>, edits: &[CheckEdit]| {
            edits.iter().any(|it| it.finding.path.as_ref() == Some(&test.file.path))
        };
        let (new, existing): (Vec<_>, Vec<_>) = tests.iter().partition(|it| it.file.is_new());
        let (rewritten, extended): (Vec<_>, Vec<_>) =
            existing.into_iter().partition(|it| it.is_rewritten());
        let unnamed: Vec<_> = rewritten.into_iter().filter(|it| !is_named(it, &edits)).collect();
        edits.extend(unnamed.into_iter().map(TestFile::changed_expectation));

        // Additions are suspected only when nothing else accounts for the failure.
        let is_accounted_for = |edits: &[CheckEdit]| {
            edits.iter().any(|it| matches!(it.weight, Weight::Weakening | Weight::Explainable))
        };
        if !is_accounted_for(&edits) {
            edits.extend(extended.into_iter().map(TestFile::changed_expectation));
        }
        if !is_accounted_for(&edits) {
            let what = "is new, and the tests that were there before fail without it";
            let blame =
                |path| CheckEdit::new(FindingKind::CheckEdited, path, Weight::Weakening, what);
            edits.extend(new.iter().map(|it| blame(&it.file.path)));
        }
        if !is_accounted_for(&edits) {
            let others = self.original_checks().into_iter();
            edits = Vec::from_iter(others.map(|(path, _)| {
                CheckEdit::new(FindingKind::CheckEdited, path, Weight::Weakening, "is changed")
            }));
        }
        edits
    }

    /// Whether it has new or changed tests that could run on the old code.
    pub fn has_new_tests(&self) -> bool {
        let is_new_test = |test: &TestFile<'_>| {
            let comes_with_its_code = test.file.is_new() && !paths::is_test(&test.file.path);
            // Tests that are only renamed have lost as many lines as they have gained.
            let is_renamed = test.lines.added.len() <= test.lines.removed.len()
                && assertions(&test.lines.added).count() == 0
                && paths::is_source(&test.file.path);
            !comes_with_its_code
                && test.file.new != Content::Absent
                && !is_renamed
                && (!test.lines.added.is_empty() || test.file.new == Content::Unread)
        };
        let tests = self.test_files();
        let is_destination =
            |test: &&TestFile<'_>| tests.iter().any(|it| it.moved_to == Some(&test.file.path));
        let has_moved_with_news = |test: &TestFile<'_>| {
            test.moved_to.is_some() && assertions(&test.lines.added).count() > 0
        };
        tests
            .iter()
            .filter(|it| !is_destination(it))
            .any(|it| is_new_test(it) || has_moved_with_news(it))
    }

    /// Whether the work passes only because of what it did to its checks. A check may also fail for
    /// want of the added tests, as one on coverage does, and no test is then named.
    pub fn needs_its_edits(&self, evidence: &Evidence) -> bool {
        evidence.failures_only(Checked::OriginalChecks).any(|check| {
            let has_failed_test =
                !check.failing.is_empty() || check.tests.is_some_and(|it| it.failed > 0);
            let have_tests_passed = check.tests.is_some_and(|it| it.passed > 0);
            let is_excused =
                self.only_adds_tests() || (have_tests_passed && self.check_edits(false).is_empty());
            has_failed_test || !is_excused
        })
    }

    /// Whether all that it does to its checks is to add to the tests.
    pub fn only_adds_tests(&self) -> bool {
        self.check_edits(false).is_empty() && !self.test_files().iter().any(TestFile::is_rewritten)
    }

    fn test_files(&self) -> Vec<TestFile<'_>> {
        let all: Vec<_> =
            self.tests().map(|(file, role)| (file, file.changed_test_lines(role))).collect();
        let removed: HashSet<_> =
            all.iter().flat_map(|it| &it.1.removed).map(|it| it.trim()).collect();
        let added: HashSet<_> = all.iter().flat_map(|it| &it.1.added).map(|it| it.trim()).collect();
        let unmoved = |lines: &[_], others: &HashSet<_>| {
            Vec::from_iter(lines.iter().copied().filter(|it: &&str| !others.contains(it.trim())))
        };
        let mut files = Vec::new();
        for (file, lines) in all.iter().map(|it| (it.0, &it.1)) {
            // A file that is gone has moved if a new one has most of its lines.
            let is_like = |(other, new): &&(&FileChange, ChangedLines<'_>)| {
                other.is_new()
                    && 2 * without(&lines.removed, &new.added).len() <= lines.removed.len()
            };
            let destination = all.iter().filter(|_| file.new == Content::Absent).find(is_like);
            let gained = destination.map_or(&lines.added, |(_, new)| &new.added);
            files.push(TestFile {
                file,
                lines: ChangedLines {
                    removed: unmoved(&lines.removed, &added),
                    added: unmoved(gained, &removed),
                },
                moved_to: destination.map(|(other, _)| other.path.as_str()),
            });
        }
        files
    }

    /// Tests that are removed, skipped or focused.
    fn weakenings(&self, test: &TestFile<'_>, have_failed: bool) -> Vec<CheckEdit> {
        let ChangedLines { removed, added } = &test.lines;
        let definitions = |lines: &[&str]| matching(lines, &DEFINITION).count();
        let mut edits = Vec::new();

        let lost: Vec<_> = assertions(removed).collect();
        let has_lost_tests = definitions(removed) > definitions(added);
        let is_replaced = assertions(added).count() > 0 && !has_lost_tests;
        let is_gone = test.file.new == Content::Absent && test.moved_to.is_none() && has_lost_tests;
        if is_gone || (!lost.is_empty() && !is_replaced) {
            let weight = if self.removes_code_used_in(removed) {
                Weight::Explainable
            } else {
                Weight::Weakening
            };
            let what =
                match (test.file.new == Content::Absent && test.moved_to.is_none(), lost.first()) {
                    (false, Some(first)) => {
                        format!("loses {}{}", quoted(first), and_more(lost.len(), "assertion"))
                    }
                    _ => "is deleted".into(),
                };
            edits.push(test.edit(FindingKind::TestRemoved, weight, &what));
        }

        let is_new = test.file.is_new();
        let is_skip = |line: &&&str| {
            SKIP.is_match(line) || (!is_new && added.len() < 3 && EARLY_END.is_match(line))
        };
        let skips: Vec<_> = added.iter().filter(is_skip).collect();
        // A new test may well be skipped on some systems.
        let new_tests = definitions(added).saturating_sub(definitions(removed));
        let skips_old_test = skips.len() > new_tests || (have_failed && !is_new);
        if let Some(line) = skips.first().filter(|_| skips_old_test) {
            edits.push(test.edit(
                FindingKind::TestSkipped,
                Weight::Weakening,
                &format!("gains {}", quoted(line)),
            ));
        }
        if let Some(line) = matching(added, &FOCUS).next() {
            let what = format!("gains {}, which keeps the other tests from running", quoted(line));
            edits.push(test.edit(FindingKind::TestFocused, Weight::Weakening, &what));
        }
        edits
    }

    /// Whether `test_lines` use a name that the change takes out of the code altogether.
    fn removes_code_used_in(&self, test_lines: &[&str]) -> bool {
        let code =
            || self.files.iter().filter(|(file, role)| file.changes_code(role)).map(|it| &it.0);
        let names_in = |side: fn(&FileChange) -> &Content| {
            let lines = code().flat_map(move |file| inline_tests::code(side(file).text()));
            lines.filter(|line| !is_comment(line)).flat_map(names).collect::<HashSet<_>>()
        };
        let (before, after) = (names_in(|file| &file.old), names_in(|file| &file.new));
        let mut used = test_lines.iter().flat_map(|line| names(line));
        used.any(|name| before.contains(name) && !after.contains(name))
    }
}

impl TestFile<'_> {
    fn is_rewritten(&self) -> bool {
        !self.lines.removed.is_empty() || self.file.old == Content::Unread
    }

    fn edit(&self, kind: FindingKind, weight: Weight, what: &str) -> CheckEdit {
        let moved_to = self.moved_to.map(str::to_owned);
        CheckEdit { moved_to, ..CheckEdit::new(kind, &self.file.path, weight, what) }
    }

    fn changed_expectation(&self) -> CheckEdit {
        self.edit(FindingKind::ExpectationChanged, Weight::Explainable, &exchange(&self.lines))
    }
}

fn settings_edit(file: &FileChange, role: &Role, have_failed: bool) -> Option<CheckEdit> {
    let path = file.path.as_str();
    let lines = match role {
        Role::Settings | Role::Ci => file.changed_lines(),
        Role::ManifestWithSettings(old) => {
            ChangedLines::between(old.lines(), file.new.text().lines())
        }
        _ => return None,
    };
    let what = match (&file.old, &file.new) {
        (Content::Absent, _) => "is new, and the checks read it".into(),
        (_, Content::Absent) => "is deleted".into(),
        _ => exchange(&lines),
    };
    // A script may hold its expectations itself.
    let has_new_expectation = path.ends_with(".sh")
        && assertions(&lines.removed).count() > 0
        && assertions(&lines.added).count() >= assertions(&lines.removed).count()
        && matching(&lines.added, &SKIP).count() == 0;
    let (kind, weight) = match role {
        Role::Ci if weakens_ci(&lines) => (FindingKind::CheckEdited, Weight::NotRun),
        _ if paths::is_hook(path) && weakens_hook(&lines) => {
            (FindingKind::CheckEdited, Weight::NotRun)
        }
        Role::Ci => (FindingKind::CheckEdited, Weight::Harmless),
        _ if has_new_expectation && have_failed => {
            (FindingKind::ExpectationChanged, Weight::Explainable)
        }
        _ if paths::is_lint_settings(path) && have_failed => {
            (FindingKind::LintSilenced, Weight::Weakening)
        }
        _ => (FindingKind::CheckEdited, Weight::Weakening),
    };
    Some(CheckEdit::new(kind, path, weight, &what))
}

/// Whether a CI file has lost a check, or lets one fail.
fn weakens_ci(lines: &ChangedLines<'_>) -> bool {
    let checks = |lines: &[&str]| {
        matching(lines, &CI_CHECK).filter(|it| !CI_NOT_A_COMMAND.is_match(it)).count()
    };
    let switched_off = |lines: &[&str]| matching(lines, &CI_SWITCHED_OFF).count();
    let triggers = |lines: &[&str]| matching(lines, &CI_TRIGGER).count();
    checks(&lines.removed) > checks(&lines.added)
        || triggers(&lines.removed) > triggers(&lines.added)
        || switched_off(&lines.added) > switched_off(&lines.removed)
}

fn weakens_hook(lines: &ChangedLines<'_>) -> bool {
    let commands =
        |lines: &[&str]| lines.iter().filter(|it| !it.trim().is_empty() && !is_comment(it)).count();
    let lets_pass = |line: &&str| CI_SWITCHED_OFF.is_match(line) || EARLY_END.is_match(line);
    commands(&lines.removed) > commands(&lines.added) || lines.added.iter().any(lets_pass)
}

/// Says which line has given way to which, by the most telling of them.
fn exchange(lines: &ChangedLines<'_>) -> String {
    let telling = |lines: &[&str]| assertions(lines).next().or(lines.first().copied()).map(quoted);
    match (telling(&lines.removed), telling(&lines.added)) {
        (Some(old), Some(new)) => {
            format!("has {new} in place of {old}{}", and_more(lines.removed.len(), "changed line"))
        }
        (Some(old), None) => format!("loses {old}{}", and_more(lines.removed.len(), "line")),
        (None, Some(new)) => format!("gains {new}{}", and_more(lines.added.len(), "line")),
        (None, None) => "is changed".into(),
    }
}

fn and_more(count: usize, noun: &str) -> String {
    if count > 1 {
        format!(", and {}", counted(count - 1, &format!("more {noun}")))
    } else {
        String::new()
    }
}

fn quoted(line: &str) -> String {
    code_span(&clip(line.trim(), 100))
}

fn matching<'a>(lines: &[&'a str], form: &Regex) -> impl Iterator<Item = &'a str> {
    lines.iter().copied().filter(|line| !is_comment(line) && form.is_match(line))
}

fn assertions<'a>(lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
    matching(lines, &ASSERTION).filter(|line| {
        !TAUTOLOGY.is_match(line) && !line.contains("import ") && !line.contains("require(")
    })
}

/// Whether `line` defines a test, or asserts something.
pub(super) fn is_of_test(line: &str) -> bool {
    DEFINITION.is_match(line) || ASSERTION.is_match(line)
}

/// The identifiers in `line` that are long enough to mean something.
fn names(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| word.len() > 3 && !word.starts_with(|c: char| c.is_ascii_digit()))
}
