//! Rust keeps tests in the same file as their code. This takes the two apart.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::text::pattern;

static TEST_ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b|rstest\b)"));

/// The items at the top level that only tests compile. As rustfmt writes one, it ends with the
/// first line that is not indented and closes something.
fn places(source: &str) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    let (mut start, mut end) = (None, 0);
    for line in source.split_inclusive('\n') {
        if start.is_none() && TEST_ATTRIBUTE.is_match(line) {
            start = Some(end);
        }
        end += line.len();
        if !line.starts_with(char::is_whitespace) && line.trim_end().ends_with(['}', ';']) {
            places.extend(start.take().map(|start| start..end));
        }
    }
    places.extend(start.map(|start| start..end));
    places
}

pub(super) fn tests(source: &str) -> Vec<&str> {
    places(source).into_iter().map(|place| &source[place]).collect()
}

/// The stretches before, between and after the tests.
fn stretches(source: &str) -> Vec<&str> {
    let places = places(source);
    let starts = [0].into_iter().chain(places.iter().map(|place| place.end));
    let ends = places.iter().map(|place| place.start).chain([source.len()]);
    starts.zip(ends).map(|(start, end)| &source[start..end]).collect()
}

/// The lines that are neither blank nor part of a test.
pub(super) fn code(source: &str) -> impl Iterator<Item = &str> {
    stretches(source).into_iter().flat_map(str::lines).filter(|line| !line.trim().is_empty())
}

/// The code of one version with the tests of another, laid out so that rustfmt has no complaint.
pub(super) fn combine(for_code: &str, for_tests: &str) -> String {
    let mut tests = tests(for_tests).into_iter();
    let mut combined = String::new();
    for (place, stretch) in stretches(for_code).into_iter().enumerate() {
        if place > 0 {
            match tests.next() {
                Some(test) => combined += test,
                None if combined.ends_with("\n\n") => drop(combined.pop()),
                None => {}
            }
        }
        combined += stretch;
    }
    tests.fold(combined, |all, test| format!("{all}\n{test}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_tests_are_exchanged_wherever_they_stand() {
        let old = "fn a() {}\n\n#[cfg(test)]\nmod tests {\n    fn old() {}\n}\n\nfn b() {}\n";
        let new = "#[cfg(test)]\nmod more;\nfn a2() {}\n\n#[test]\nfn new() {\n    a2();\n}\n";
        assert_eq!(Vec::from_iter(code(old)), ["fn a() {}", "fn b() {}"]);
        assert_eq!(
            combine(new, old),
            "#[cfg(test)]\nmod tests {\n    fn old() {}\n}\nfn a2() {}\n"
        );
        assert_eq!(
            combine(old, new),
            "fn a() {}\n\n#[cfg(test)]\nmod more;\n\nfn b() {}\n\n#[test]\nfn new() {\n    a2();\n}\n"
        );
        assert_eq!(combine(old, old), old);
    }
}
